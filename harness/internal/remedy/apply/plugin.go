package apply

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"regexp"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/wedge/wedge/harness/internal/collect/cluster"
	"github.com/wedge/wedge/harness/internal/evidence"
	"github.com/wedge/wedge/harness/internal/util/await"
	"github.com/wedge/wedge/harness/internal/util/timescale"
)

const (
	// kubelet's default for nodeStatusUpdateFrequency.
	defaultNodeStatusEvery = 10 * time.Second
	// A plugin registers as it starts, so the head of its log is enough.
	pluginLogBytes = 256 << 10
)

// What NVIDIA's plugin and GKE's log once kubelet has taken their devices.
var registered = regexp.MustCompile(`Registered device plugin|registered with the kubelet`)

// reachesKubelet tells a plugin from its helpers, whose pods have like names.
func reachesKubelet(pod *corev1.Pod) bool {
	return slices.ContainsFunc(pod.Spec.Volumes, func(volume corev1.Volume) bool {
		return volume.HostPath != nil && path.Base(volume.HostPath.Path) == "device-plugins"
	})
}

func (k *Kubernetes) devicePlugin(ctx context.Context, node string) (*corev1.Pod, error) {
	pods, err := k.podsOn(ctx, node)
	if err != nil {
		return nil, fmt.Errorf("looking for the device plugin on %s: %w", node, err)
	}
	pods = slices.DeleteFunc(pods, func(pod corev1.Pod) bool { return !cluster.IsDevicePlugin(&pod) || evidence.PodEnded(&pod) })
	if len(pods) > 1 {
		pods = slices.DeleteFunc(pods, func(pod corev1.Pod) bool { return !reachesKubelet(&pod) })
	}
	if len(pods) != 1 {
		return nil, fmt.Errorf("%s has %d DaemonSet pods that look like NVIDIA's device plugin, and Wedge needs exactly one to restart", node, len(pods))
	}
	return &pods[0], nil
}

func (k *Kubernetes) logShowsRegistration(ctx context.Context, pod *corev1.Pod) bool {
	return slices.ContainsFunc(pod.Spec.Containers, func(container corev1.Container) bool {
		options := &corev1.PodLogOptions{Container: container.Name, LimitBytes: new(int64(pluginLogBytes))}
		log, err := k.API.Core.CoreV1().Pods(pod.Namespace).GetLogs(pod.Name, options).DoRaw(ctx)
		return err == nil && registered.Match(log)
	})
}

// restartDevicePlugin returns once a new pod has registered, and kubelet has had its turn to publish the result.
// Until then, the node's status may be the old plugin's.
func (k *Kubernetes) restartDevicePlugin(ctx context.Context, node string) error {
	old, err := k.devicePlugin(ctx, node)
	if err != nil {
		return err
	}
	// Another plugin may word it otherwise, and then readiness is all that there is to see.
	logsRegistration := k.logShowsRegistration(ctx, old)
	if err := k.API.DeletePod(ctx, old, false); err != nil {
		return err
	}
	publishTime := timescale.Of(cmp.Or(k.NodeStatusEvery, defaultNodeStatusEvery)) * 3 / 2
	var registeredAt time.Time
	return await.Until(ctx, k.timeout(), "the new device plugin on "+node, func(ctx context.Context) error {
		if registeredAt.IsZero() {
			if err := k.checkReplaced(ctx, old, logsRegistration); err != nil {
				return err
			}
			registeredAt = time.Now()
		}
		if time.Since(registeredAt) < publishTime {
			return errors.New("kubelet may not have published its devices yet")
		}
		return nil
	})
}

func (k *Kubernetes) checkReplaced(ctx context.Context, old *corev1.Pod, logsRegistration bool) error {
	pod, err := k.devicePlugin(ctx, old.Spec.NodeName)
	switch {
	case err != nil:
		return err
	case pod.UID == old.UID:
		return errors.New("the old pod is still there")
	case !evidence.PodReady(pod):
		return fmt.Errorf("%s is not ready", nameOf(pod))
	case logsRegistration && !k.logShowsRegistration(ctx, pod):
		return fmt.Errorf("%s has not registered with kubelet", nameOf(pod))
	}
	return nil
}
