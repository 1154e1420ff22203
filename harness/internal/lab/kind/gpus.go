package kind

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/wedge/wedge/fakegpu"
	"github.com/wedge/wedge/harness/internal/agent/nodeops"
	"github.com/wedge/wedge/harness/internal/evidence"
	"github.com/wedge/wedge/harness/internal/lab"
	"github.com/wedge/wedge/harness/internal/util/await"
	"github.com/wedge/wedge/harness/internal/util/timescale"
)

const productLabel = "nvidia.com/gpu.product"

var defaultGPUs = nodeops.GPUs{Model: "H200", Count: 8}

// fitGPUs installs healthy GPUs, and labels the node as NVIDIA's feature
// discovery would. Its capacity is left to the device plugin.
func (l *Lab) fitGPUs(ctx context.Context, n *lab.Container, gpus nodeops.GPUs) error {
	if err := n.Do(ctx, nodeops.Action{InstallGPUs: &gpus}); err != nil {
		return err
	}
	return l.label(ctx, n.Name(), gpuLabels(gpus))
}

// gpuLabels are those of a node with these GPUs.
func gpuLabels(gpus nodeops.GPUs) map[string]string {
	return map[string]string{"nvidia.com/gpu.present": "true", "nvidia.com/gpu.count": strconv.Itoa(gpus.Count), productLabel: fakegpu.Product(gpus.Model)}
}

// refitGPUs is fitGPUs for a node whose plugin is running, and may need to look again.
func (l *Lab) refitGPUs(ctx context.Context, n *lab.Container, gpus nodeops.GPUs) error {
	before, err := l.node(ctx, n.Name())
	marked, markErr := n.Exec("sh", "-c", `[ ! -e "$0" ] || echo "$0"`, lab.XIDMark).Run(ctx)
	if err := errors.Join(err, markErr, l.fitGPUs(ctx, n, gpus)); err != nil {
		return err
	}
	counted := func(node *corev1.Node) bool {
		return evidence.GPUsIn(node.Status.Allocatable) == gpus.Count && evidence.GPUsIn(node.Status.Capacity) == gpus.Count
	}
	changed := marked != "" || before.Labels[productLabel] != fakegpu.Product(gpus.Model) || !counted(before)
	if changed {
		if err := l.restartPlugin(ctx, n.Name()); err != nil {
			return err
		}
		if err := n.Exec("rm", "--force", lab.XIDMark).Do(ctx); err != nil {
			return err
		}
	}
	if err := l.refitDRADriver(ctx, n.Name(), gpus, changed); err != nil {
		return err
	}
	return await.Until(ctx, changeTime, fmt.Sprintf("%d GPUs on %s", gpus.Count, n.Name()), func(ctx context.Context) error {
		node, err := l.node(ctx, n.Name())
		if err == nil && (!counted(node) || !evidence.NodeReady(node)) {
			err = fmt.Errorf("%d allocatable, ready %t", evidence.GPUsIn(node.Status.Allocatable), evidence.NodeReady(node))
		}
		return err
	})
}

func (l *Lab) pluginPods(ctx context.Context, node string) ([]corev1.Pod, error) {
	var pods corev1.PodList
	err := l.Kube.List(ctx, &pods, client.InNamespace(metav1.NamespaceSystem),
		client.MatchingLabels{"name": "nvidia-device-plugin"}, client.MatchingFields{"spec.nodeName": node})
	return pods.Items, err
}

func (l *Lab) restartPlugin(ctx context.Context, node string) error {
	start := time.Now()
	pods, err := l.pluginPods(ctx, node)
	for _, pod := range pods {
		err = errors.Join(err, client.IgnoreNotFound(l.Kube.Delete(ctx, &pod)))
	}
	if err != nil {
		return err
	}
	return l.awaitPlugin(ctx, node, start)
}

// awaitPlugin returns once a plugin has registered after since, and kubelet has had its turn to publish the result.
func (l *Lab) awaitPlugin(ctx context.Context, node string, since time.Time) error {
	return await.Until(ctx, changeTime, "the device plugin on "+node, func(ctx context.Context) error {
		pods, err := l.pluginPods(ctx, node)
		if err != nil || len(pods) != 1 {
			return errors.Join(err, fmt.Errorf("it has %d pods", len(pods)))
		}
		log, err := l.Kube.Core.CoreV1().Pods(pods[0].Namespace).GetLogs(pods[0].Name, &corev1.PodLogOptions{Timestamps: true}).DoRaw(ctx)
		for line := range strings.Lines(string(log)) {
			stamp, message, _ := strings.Cut(line, " ")
			at, _ := time.Parse(time.RFC3339Nano, stamp)
			if strings.Contains(message, "Registered device plugin") && at.After(since) && time.Since(at) > timescale.Of(nodeStatusEvery)*3/2 {
				return nil
			}
		}
		return errors.Join(err, errors.New("it has not registered with kubelet"))
	})
}
