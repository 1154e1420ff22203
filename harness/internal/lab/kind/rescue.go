package kind

import (
	"context"
	"errors"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/wedge/wedge/harness/internal/evidence"
	"github.com/wedge/wedge/harness/internal/lab"
)

// RescueControllers frees a controller that an arm's objects crash each time it starts. They cannot be removed while its
// webhooks are down, so those are taken away meanwhile. Call it only when no arm is under way.
func (l *Lab) RescueControllers(ctx context.Context) error {
	pods, err := l.controllerPods(ctx)
	if err != nil || !slices.ContainsFunc(pods, hasCrashed) {
		return err
	}
	return l.log.Do("removing the objects that crash a controller", func() error {
		// If this run is killed meanwhile, the next must not take the lab for a sound one.
		kept := l.Kept
		if err := l.discard(); err != nil {
			return err
		}
		if err := l.withoutWebhooks(ctx, l.removeEveryArm); err != nil {
			return err
		}
		if err := l.ResetControllers(ctx); err != nil || !kept {
			return err
		}
		return l.Keep()
	})
}

func hasCrashed(pod corev1.Pod) bool {
	const goPanic = 2
	return evidence.Owner(&pod).Kind == "ReplicaSet" && slices.ContainsFunc(pod.Status.ContainerStatuses, func(s corev1.ContainerStatus) bool {
		last := s.LastTerminationState.Terminated
		return last != nil && (!s.Ready || last.ExitCode == goPanic)
	})
}

func (l *Lab) removeEveryArm(ctx context.Context) error {
	var namespaces corev1.NamespaceList
	if err := l.Kube.List(ctx, &namespaces, client.HasLabels{lab.PoolLabel}); err != nil {
		return err
	}
	for _, namespace := range namespaces.Items {
		if err := l.sweep(ctx, namespace.Name, nil); err != nil {
			return err
		}
	}
	return l.RemoveLeftovers(ctx, 0)
}

func (l *Lab) withoutWebhooks(ctx context.Context, work func(context.Context) error) (err error) {
	for _, kind := range []string{"MutatingWebhookConfigurationList", "ValidatingWebhookConfigurationList"} {
		var list unstructured.UnstructuredList
		list.SetAPIVersion("admissionregistration.k8s.io/v1")
		list.SetKind(kind)
		if err := l.Kube.List(ctx, &list); err != nil {
			return err
		}
		for _, configuration := range list.Items {
			if err := l.Kube.Delete(ctx, &configuration); err != nil {
				return err
			}
			configuration.SetResourceVersion("")
			defer func() { err = errors.Join(err, l.Kube.Create(ctx, &configuration)) }()
		}
	}
	return work(ctx)
}
