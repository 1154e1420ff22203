package kind

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	resourcev1 "k8s.io/api/resource/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/wedge/wedge/fakegpu"
	"github.com/wedge/wedge/harness/internal/agent/nodeops"
	"github.com/wedge/wedge/harness/internal/evidence"
	"github.com/wedge/wedge/harness/internal/scenario/versions"
	"github.com/wedge/wedge/harness/internal/util/await"
)

const draDriverName = "gpu.nvidia.com"

// refitDRADriver returns once the DRA driver, in a lab that has it, runs on the node and offers these GPUs.
// It reads NVML only at its start, so it is restarted if they have changed.
func (l *Lab) refitDRADriver(ctx context.Context, node string, gpus nodeops.GPUs, changed bool) error {
	driver, _ := versions.ComponentNamed("dra")
	if l.Versions[driver.Name] == "" {
		return nil
	}
	onNode := client.MatchingFields{"spec.nodeName": node}
	ofDriver := client.MatchingLabels{"name": driver.DaemonSet}
	if changed {
		if err := l.Kube.DeleteAllOf(ctx, &corev1.Pod{}, client.InNamespace(driver.Namespace), ofDriver, onNode); err != nil {
			return err
		}
	}
	return await.Until(ctx, changeTime, driver.Title+" on "+node, func(ctx context.Context) error {
		var pods corev1.PodList
		var offers resourcev1.ResourceSliceList
		if err := errors.Join(l.Kube.List(ctx, &pods, client.InNamespace(driver.Namespace), ofDriver, onNode), l.Kube.List(ctx, &offers, onNode)); err != nil {
			return err
		}
		if !slices.ContainsFunc(pods.Items, readyAndStaying) {
			return errors.New("it has no ready pod")
		}
		if offered := countOffered(offers.Items, gpus.Model); offered != gpus.Count {
			return fmt.Errorf("it offers %d GPUs of the model %s, and not %d", offered, gpus.Model, gpus.Count)
		}
		return nil
	})
}

func readyAndStaying(pod corev1.Pod) bool {
	return pod.DeletionTimestamp == nil && evidence.PodCondition(&pod, corev1.PodReady).Status == corev1.ConditionTrue
}

func countOffered(offers []resourcev1.ResourceSlice, model string) (count int) {
	for _, offer := range offers {
		for _, device := range offer.Spec.Devices {
			name := device.Attributes["productName"].StringValue
			if offer.Spec.Driver == draDriverName && name != nil && strings.ReplaceAll(*name, " ", "-") == fakegpu.Product(model) {
				count++
			}
		}
	}
	return count
}
