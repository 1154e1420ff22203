package kind

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/wedge/wedge/harness/internal/evidence"
	"github.com/wedge/wedge/harness/internal/lab"
	"github.com/wedge/wedge/harness/internal/util/await"
)

// A controlPlane is the cluster's, in the hands of one arm.
type controlPlane struct{ sandbox *Sandbox }

func (s *Sandbox) ControlPlane() (lab.ControlPlane, error) {
	if !s.hasWholeLab() {
		return nil, errors.New("only an arm that has the whole lab may disturb the control plane")
	}
	return controlPlane{s}, nil
}

func (c controlPlane) Node() lab.Node {
	name := c.sandbox.cluster.ControlPlane()
	return lab.NewContainer(name, name)
}

// PodRange is kind's default, which a scenario cannot change.
func (controlPlane) PodRange() string { return "10.244.0.0/16" }

func (c controlPlane) ExpectOutage() (ended func()) {
	c.sandbox.outages.Add(1)
	return func() { c.sandbox.outages.Add(-1) }
}

func (c controlPlane) SaveLogs(ctx context.Context) error { return c.sandbox.saveControllerLogs(ctx) }

func (c controlPlane) AwaitWebhooks(ctx context.Context) error {
	return c.sandbox.cluster.awaitControllers(ctx)
}

func (c controlPlane) AwaitAPI(ctx context.Context) error {
	api := c.sandbox.API()
	return await.Until(ctx, startTime, "the API server to take writes", func(ctx context.Context) error {
		if err := api.Core.Discovery().RESTClient().Get().AbsPath("/readyz").Do(ctx).Error(); err != nil {
			return err
		}
		stamp := fmt.Sprintf(`{"metadata": {"annotations": {"written": %q}}}`, time.Now().Format(time.RFC3339Nano))
		return api.Merge(ctx, c.sandbox.namespace.DeepCopy(), stamp)
	})
}

// ResetControllers gives the next arm controllers with their default settings.
func (l *Lab) ResetControllers(ctx context.Context) error {
	if err := l.replaceRestartedControllers(ctx); err != nil {
		return err
	}
	return l.configureKueue(ctx, lab.KueueSettings{})
}

// replaceRestartedControllers ends kubelet's back-off, which would make the next arm's restart slower than this one's.
func (l *Lab) replaceRestartedControllers(ctx context.Context) error {
	pods, err := l.controllerPods(ctx)
	for _, pod := range pods {
		restarted := slices.ContainsFunc(pod.Status.ContainerStatuses, func(s corev1.ContainerStatus) bool { return s.RestartCount > 0 })
		if !restarted || evidence.Owner(&pod).Kind != "ReplicaSet" {
			continue
		}
		err = errors.Join(err, l.Kube.Delete(ctx, &pod))
		err = errors.Join(err, await.Until(ctx, changeTime, pod.Name+" to go", func(ctx context.Context) error {
			err := l.Kube.Get(ctx, client.ObjectKeyFromObject(&pod), &corev1.Pod{})
			if err == nil {
				return errors.New("it is still there")
			}
			return client.IgnoreNotFound(err)
		}))
	}
	return err
}
