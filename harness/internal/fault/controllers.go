package fault

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/wedge/wedge/harness/internal/agent/nodeops"
	"github.com/wedge/wedge/harness/internal/evidence"
	"github.com/wedge/wedge/harness/internal/lab"
	"github.com/wedge/wedge/harness/internal/scenario"
	"github.com/wedge/wedge/harness/internal/util/await"
	"github.com/wedge/wedge/harness/internal/util/suggest"
)

func init() { register(&KillController{}, &RestartController{}, &FreezeController{}) }

// A Controller runs on the control plane. A plain value is its name.
type Controller struct {
	// `kueue`, `jobset`, or the name of a Deployment that the scenario has installed.
	Name scenario.Name `json:"name"`
}

func (Controller) ShortKey() string { return "name" }

// A foundController is a Controller as it runs now.
type foundController struct {
	*stepRun
	plane      lab.ControlPlane
	deployment appsv1.Deployment
	pods       []corev1.Pod
}

// A controller gets this long to come back: kubelet waits longer before each restart.
const controllerTime = 4 * time.Minute

func (c Controller) find(ctx context.Context, step *stepRun) (*foundController, error) {
	plane, err := step.cluster().ControlPlane()
	if err != nil {
		return nil, err
	}
	var deployments appsv1.DeploymentList
	if err := step.api().List(ctx, &deployments); err != nil {
		return nil, err
	}
	var names []string
	for _, deployment := range deployments.Items {
		if deployment.Namespace == step.cluster().Namespace() {
			continue // the arm's own pods have verbs of their own
		}
		short := strings.TrimSuffix(deployment.Name, "-controller-manager")
		names = append(names, short)
		if short == string(c.Name) || deployment.Name == string(c.Name) {
			found := &foundController{stepRun: step, plane: plane, deployment: deployment}
			return found, found.findPods(ctx)
		}
	}
	return nil, suggest.Unknown("controller", string(c.Name), names)
}

func (c *foundController) findPods(ctx context.Context) error {
	pods, err := c.listOwnPods(ctx)
	c.pods = running(pods)
	if err == nil && len(c.pods) == 0 {
		return fmt.Errorf("%w: %s has no running pod", errNoTarget, c.deployment.Name)
	}
	return err
}

func (c *foundController) listOwnPods(ctx context.Context) ([]corev1.Pod, error) {
	selector, err := metav1.LabelSelectorAsSelector(c.deployment.Spec.Selector)
	if err != nil {
		return nil, err
	}
	var pods corev1.PodList
	err = c.api().List(ctx, &pods, client.InNamespace(c.deployment.Namespace), client.MatchingLabelsSelector{Selector: selector})
	return pods.Items, err
}

func (c *foundController) targetOf(pod *corev1.Pod) target {
	return target{name: "pod/" + pod.Name, node: c.plane.Node(), processes: nodeops.Pod{UID: string(pod.UID)}, pod: pod}
}

// awaitReplaced returns once the controller answers, in none of the containers that it had.
func (c *foundController) awaitReplaced(ctx context.Context) error {
	starting, giveUp := context.WithCancelCause(ctx)
	defer giveUp(nil)
	// A controller may be ready for a moment before each crash, so the watch lasts until its webhooks answer.
	go func() {
		if c.awaitCrashLoop(starting) == nil {
			giveUp(&unmet{expected: c.deployment.Name + " to come back", seen: "it crashes each time that it starts"})
		}
	}()
	err := c.awaitNewContainers(starting)
	if err == nil {
		err = c.plane.AwaitWebhooks(starting)
	}
	if err != nil {
		return cmp.Or(context.Cause(starting), err)
	}
	for _, pod := range c.pods {
		c.recordEnd(c.targetOf(&pod))
	}
	return nil
}

func (c *foundController) awaitNewContainers(ctx context.Context) error {
	old := containerIDs(c.pods)
	return await.Until(ctx, controllerTime, c.deployment.Name+" to be back", func(ctx context.Context) error {
		pods, err := c.listOwnPods(ctx)
		if err != nil {
			return err
		}
		remains := slices.ContainsFunc(containerIDs(pods), func(id string) bool { return slices.Contains(old, id) })
		if remains || !slices.ContainsFunc(pods, func(pod corev1.Pod) bool { return evidence.PodReady(&pod) }) {
			return errors.New("it has no new, ready container")
		}
		return nil
	})
}

func (c *foundController) awaitCrashLoop(ctx context.Context) error {
	old := containerIDs(c.pods)
	return await.Every(ctx, time.Second, controllerTime, c.deployment.Name+" to crash", func(ctx context.Context) error {
		pods, err := c.listOwnPods(ctx)
		if err == nil && !crashesAtStart(pods, old) {
			return errors.New("it has not crashed")
		}
		return err
	})
}

// crashesAtStart tells whether kubelet is backing off from a container that is none of the old ones.
func crashesAtStart(pods []corev1.Pod, old []string) bool {
	for _, pod := range pods {
		for _, status := range pod.Status.ContainerStatuses {
			last := status.LastTerminationState.Terminated
			if last != nil && status.State.Waiting != nil && !slices.Contains(old, last.ContainerID) && status.RestartCount > 0 {
				return true
			}
		}
	}
	return false
}

func containerIDs(pods []corev1.Pod) (ids []string) {
	for _, pod := range pods {
		for _, status := range pod.Status.ContainerStatuses {
			ids = append(ids, status.ContainerID)
		}
	}
	return ids
}

// KillController kills a controller with SIGKILL, and waits until kubelet has brought it back. A plain value is its name.
type KillController struct{ Controller }

func (*KillController) Verb() scenario.Verb {
	return scenario.Verb{Name: "killController", Exclusive: true}
}

func (k *KillController) run(ctx context.Context, step *stepRun) error {
	controller, err := k.find(ctx, step)
	if err != nil {
		return err
	}
	for _, pod := range controller.pods {
		// One container at a time, so that the pod's sandbox lives, as after a crash.
		for _, status := range pod.Status.ContainerStatuses {
			t := controller.targetOf(&pod)
			_, t.processes.ContainerID, _ = strings.Cut(status.ContainerID, "://")
			if err := step.do(ctx, t, nodeops.Action{Signal: &nodeops.Signal{Pod: t.processes, Name: "KILL"}}); err != nil {
				return err
			}
		}
	}
	if err := controller.awaitReplaced(ctx); err != nil {
		return err
	}
	// Kubelet keeps the log of only one earlier container.
	return controller.plane.SaveLogs(ctx)
}

// RestartController deletes a controller's pods, as an upgrade does, and waits until new ones are ready. A plain value is its name.
type RestartController struct{ Controller }

func (*RestartController) Verb() scenario.Verb {
	return scenario.Verb{Name: "restartController", Exclusive: true}
}

func (r *RestartController) run(ctx context.Context, step *stepRun) error {
	controller, err := r.find(ctx, step)
	if err != nil {
		return err
	}
	if err := controller.plane.SaveLogs(ctx); err != nil {
		return err
	}
	for _, pod := range controller.pods {
		if err := step.tookEffect(controller.targetOf(&pod), step.api().Delete(ctx, &pod)); err != nil {
			return err
		}
	}
	return controller.awaitReplaced(ctx)
}

// FreezeController stops a controller with SIGSTOP, its webhooks too. A plain value is its name.
type FreezeController struct{ Controller }

func (*FreezeController) Verb() scenario.Verb {
	return scenario.Verb{Name: "freezeController", Held: true, Exclusive: true}
}

func (f *FreezeController) run(ctx context.Context, step *stepRun) error {
	controller, err := f.find(ctx, step)
	if err != nil {
		return err
	}
	step.afterRelease(ctx, string(f.Name), controller.plane.AwaitWebhooks)
	for _, pod := range controller.pods {
		t := controller.targetOf(&pod)
		if err := step.hold(ctx, t, nodeops.Fault{Freeze: &t.processes}); err != nil {
			return err
		}
	}
	return nil
}
