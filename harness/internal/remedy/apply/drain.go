package apply

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	cmdutil "k8s.io/kubectl/pkg/cmd/util"
	"k8s.io/kubectl/pkg/drain"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/wedge/wedge/harness/internal/collect/cluster"
	"github.com/wedge/wedge/harness/internal/collect/kube"
	"github.com/wedge/wedge/harness/internal/detect"
	"github.com/wedge/wedge/harness/internal/evidence"
	"github.com/wedge/wedge/harness/internal/remedy"
	"github.com/wedge/wedge/harness/internal/util/await"
)

const evictEvery = 500 * time.Millisecond

// DrainOptions mean what the flags of `kubectl drain` mean.
type DrainOptions struct {
	// Force allows pods that have no controller.
	Force bool
	// DeleteEmptyDirData allows pods that have an emptyDir volume.
	DeleteEmptyDirData bool
	// RefuseDaemonSets is --ignore-daemonsets=false. Either way, their pods are not evicted.
	RefuseDaemonSets bool
	// SkipWaitForDeleteTimeout, if set, passes over pods that should have gone more than this many seconds ago.
	SkipWaitForDeleteTimeout int
	// Namespace, if set, is the only one whose pods are evicted.
	Namespace string
}

// A drainer lists and evicts pods with kubectl's own code.
type drainer struct {
	api *kube.Client
	DrainOptions
}

// EvictPods evicts a namespace's running pods from a node, whatever they hold, and waits until they have stopped.
// It leaves DaemonSets' pods and static pods, and does not cordon the node. The time scale stretches within.
func EvictPods(ctx context.Context, api *kube.Client, namespace, node string, within time.Duration) error {
	d := drainer{api, DrainOptions{Namespace: namespace, Force: true, DeleteEmptyDirData: true}}
	pods, err := d.podsToEvict(ctx, node)
	if err != nil {
		return err
	}
	return d.evict(ctx, node, pods, within)
}

func (d drainer) helper(ctx context.Context) *drain.Helper {
	// A pod that has ended holds nothing, and its logs may be wanted.
	onlyRunning := func(pod corev1.Pod) drain.PodDeleteStatus {
		if evidence.PodEnded(&pod) || d.Namespace != "" && pod.Namespace != d.Namespace {
			return drain.MakePodDeleteStatusSkip()
		}
		return drain.MakePodDeleteStatusOkay()
	}
	return &drain.Helper{
		Ctx:                             ctx,
		Client:                          d.api.Core,
		Force:                           d.Force,
		DeleteEmptyDirData:              d.DeleteEmptyDirData,
		IgnoreAllDaemonSets:             !d.RefuseDaemonSets,
		SkipWaitForDeleteTimeoutSeconds: d.SkipWaitForDeleteTimeout,
		GracePeriodSeconds:              -1, // each pod's own
		PodSelector:                     cluster.AgentLabel + "!=" + cluster.AgentName,
		AdditionalFilters:               []drain.PodFilter{onlyRunning},
		Out:                             io.Discard,
		ErrOut:                          io.Discard,
	}
}

// podsToEvict lists what a drain would evict if the options allowed everything.
func (d drainer) podsToEvict(ctx context.Context, node string) ([]corev1.Pod, error) {
	helper := d.helper(ctx)
	helper.Force = true
	helper.DeleteEmptyDirData = true
	helper.IgnoreAllDaemonSets = true
	list, problems := helper.GetPodsForDeletion(node)
	if len(problems) > 0 {
		return nil, fmt.Errorf("listing the pods to evict from %s: %w", node, errors.Join(problems...))
	}
	return list.Pods(), nil
}

// objections are kubectl's. It stops at a pod's first, so it is asked about each flag with the other one given.
func (d drainer) objections(ctx context.Context, node string) error {
	withForce := d.helper(ctx)
	withForce.Force = true
	withEmptyDir := d.helper(ctx)
	withEmptyDir.DeleteEmptyDirData = true
	var lines []string
	for _, helper := range []*drain.Helper{withForce, withEmptyDir} {
		_, objections := helper.GetPodsForDeletion(node)
		for _, objection := range objections {
			lines = append(lines, objection.Error())
		}
	}
	if len(lines) == 0 {
		return nil
	}
	slices.Sort(lines)
	return errors.New(strings.Join(slices.Compact(lines), "\n"))
}

// evict tries again while a PodDisruptionBudget forbids. Unlike kubectl it waits only until the pods
// have stopped, since one whose volume cannot be unmounted stays in the API for ever.
func (d drainer) evict(ctx context.Context, node string, pods []corev1.Pod, within time.Duration) error {
	return await.Every(ctx, evictEvery, within, "the pods on "+node+" to stop", func(ctx context.Context) error {
		running, err := d.podsToEvict(ctx, node)
		if err != nil {
			return err
		}
		var waiting []error
		for _, pod := range running {
			if !slices.ContainsFunc(pods, func(p corev1.Pod) bool { return p.UID == pod.UID }) {
				continue
			}
			waiting = append(waiting, fmt.Errorf("%s still runs", nameOf(&pod)))
			if pod.DeletionTimestamp == nil {
				waiting = append(waiting, d.helper(ctx).EvictPod(pod, policyv1.SchemeGroupVersion))
			}
		}
		return errors.Join(waiting...)
	})
}

// prepareDrains names the pods that the plan would evict, and says what stands in the way.
func (k *Kubernetes) prepareDrains(ctx context.Context, in detect.Input, plan *remedy.Plan) error {
	d := drainer{k.API, k.Drain}
	var evicted []corev1.Pod
	var problems []error
	for i := range plan.Actions {
		action := &plan.Actions[i]
		if action.Verb != remedy.Drain {
			continue
		}
		pods, err := d.podsToEvict(ctx, action.Node)
		if err != nil {
			return err
		}
		for _, pod := range pods {
			action.Evicts = append(action.Evicts, nameOf(&pod))
			problems = append(problems, d.checkItWouldStop(in, &pod))
		}
		slices.Sort(action.Evicts)
		evicted = append(evicted, pods...)
		problems = append(problems, d.objections(ctx, action.Node))
	}
	problems = append(problems, checkBudgets(ctx, k.API, evicted))
	if err := errors.Join(problems...); err != nil || !k.Apply {
		return err
	}
	return d.tryEvictions(ctx, evicted)
}

// checkItWouldStop finds the pods for which a drain would wait in vain.
func (d drainer) checkItWouldStop(in detect.Input, pod *corev1.Pod) error {
	const override = "(use --skip-wait-for-delete-timeout to override)"
	node := in.Node(pod.Spec.NodeName)
	switch {
	case d.SkipWaitForDeleteTimeout > 0:
		return nil
	case evidence.Overdue(pod, in.Now) > in.Overdue:
		return fmt.Errorf("%s is stuck terminating %s", nameOf(pod), override)
	case node != nil && !evidence.NodeReady(node):
		return fmt.Errorf("%s would not be seen to stop, since its node is not ready %s", nameOf(pod), override)
	}
	return nil
}

// tryEvictions has the API server put each through authorization and admission, and evicts none.
func (d drainer) tryEvictions(ctx context.Context, pods []corev1.Pod) error {
	helper := d.helper(ctx)
	helper.DryRunStrategy = cmdutil.DryRunServer
	for _, pod := range pods {
		if pod.DeletionTimestamp != nil {
			continue
		}
		if err := helper.EvictPod(pod, policyv1.SchemeGroupVersion); client.IgnoreNotFound(err) != nil {
			return fmt.Errorf("the API server would not evict %s: %w", nameOf(&pod), err)
		}
	}
	return nil
}

// drain evicts nothing if the node has a pod that the plan does not name.
func (k *Kubernetes) drain(ctx context.Context, action remedy.Action) error {
	node, err := k.node(ctx, action.Node)
	if err != nil {
		return err
	}
	if !node.Spec.Unschedulable {
		return errors.New("someone has uncordoned it since the plan was made")
	}
	d := drainer{k.API, k.Drain}
	pods, err := d.podsToEvict(ctx, action.Node)
	if err != nil {
		return err
	}
	for _, pod := range pods {
		if !slices.Contains(action.Evicts, nameOf(&pod)) {
			return fmt.Errorf("%s has arrived since the plan was made, so no pod was evicted", nameOf(&pod))
		}
	}
	return d.evict(ctx, action.Node, pods, k.timeout())
}

// evictionState says what has become of each pod that the drain names.
func (k *Kubernetes) evictionState(ctx context.Context, action remedy.Action) []string {
	pods, err := k.podsOn(ctx, action.Node)
	if err != nil {
		return []string{fmt.Sprintf("the pods on %s could not be listed: %v", action.Node, err)}
	}
	var lines []string
	for _, name := range action.Evicts {
		i := slices.IndexFunc(pods, func(pod corev1.Pod) bool { return nameOf(&pod) == name })
		switch {
		case i < 0:
			lines = append(lines, name+" has gone")
		case pods[i].DeletionTimestamp != nil:
			lines = append(lines, name+" is terminating")
		default:
			lines = append(lines, name+" is still on "+action.Node)
		}
	}
	return lines
}
