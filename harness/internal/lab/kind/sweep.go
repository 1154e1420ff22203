package kind

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"
	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	jobset "sigs.k8s.io/jobset/api/jobset/v1alpha2"

	"github.com/wedge/wedge/harness/internal/agent/nodeops"
	"github.com/wedge/wedge/harness/internal/evidence"
	"github.com/wedge/wedge/harness/internal/lab"
	"github.com/wedge/wedge/harness/internal/lab/docker"
	"github.com/wedge/wedge/harness/internal/util/await"
)

// sweepLeftovers cleans up after arms that were kept, or whose run was killed.
func (l *Lab) sweepLeftovers(ctx context.Context) error {
	var namespaces corev1.NamespaceList
	if err := errors.Join(l.Kube.List(ctx, &namespaces, client.HasLabels{lab.PoolLabel}), l.configureKueue(ctx, lab.KueueSettings{})); err != nil {
		return err
	}
	pools := map[string][]*lab.Container{}
	for _, namespace := range namespaces.Items {
		pools[namespace.Name] = nil
	}
	for _, worker := range l.pool.nodes {
		node, err := l.node(ctx, worker.Name())
		if err != nil {
			return err
		}
		if id := node.Labels[lab.PoolLabel]; id != "" {
			worker.SetDown(!docker.Runs(ctx, worker.Name()) || !l.attached(ctx, worker))
			pools[id] = append(pools[id], worker)
		}
	}
	var group errgroup.Group
	for id, nodes := range pools {
		group.Go(func() error { return l.sweep(ctx, id, nodes) })
	}
	for _, namespace := range namespaces.Items {
		group.Go(func() error { return l.awaitObjectsGone(ctx, &namespace) })
	}
	return cmp.Or(group.Wait(), l.pool.usedUp())
}

// sweep removes an arm. It needs no memory of what the arm did.
func (l *Lab) sweep(ctx context.Context, id string, nodes []*lab.Container) error {
	// Once the namespace is terminating, no controller can make new pods in it.
	err := client.IgnoreNotFound(l.Kube.Delete(ctx, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: id}}))
	for _, kind := range []client.Object{&jobset.JobSet{}, &batchv1.Job{}, &appsv1.Deployment{}, &appsv1.DaemonSet{}, &corev1.Pod{}} {
		err = errors.Join(err, l.Kube.DeleteAllOf(ctx, kind, client.InNamespace(id),
			client.GracePeriodSeconds(0), client.PropagationPolicy(metav1.DeletePropagationBackground)))
	}
	if err := errors.Join(err, l.Kube.DeleteAllOf(ctx, &corev1.Node{}, kwokNodesOf(id))); err != nil {
		return err
	}
	group, ctx := errgroup.WithContext(ctx)
	for _, node := range nodes {
		group.Go(func() error { return l.sweepNode(ctx, id, node) })
	}
	return group.Wait()
}

func (l *Lab) sweepNode(ctx context.Context, id string, n *lab.Container) error {
	if n.Down() {
		if err := errors.Join(l.kill(ctx, n), l.boot(ctx, n, defaultGPUs)); err != nil {
			return err
		}
	}
	var pods corev1.PodList
	if err := l.Kube.List(ctx, &pods, client.MatchingFields{"spec.nodeName": n.Name()}); err != nil {
		return err
	}
	sweep := nodeops.Sweep{Bucket: id}
	for _, pod := range pods.Items {
		if !sandboxName.MatchString(pod.Namespace) {
			sweep.Spare = append(sweep.Spare, string(pod.UID))
		}
	}
	if err := await.Until(ctx, changeTime, "the arm's processes and mounts to leave "+n.Name(), func(ctx context.Context) error {
		return n.Do(ctx, nodeops.Action{Sweep: &sweep})
	}); err != nil {
		return err
	}
	if err := l.restore(ctx, n); err != nil {
		return fmt.Errorf("restoring %s: %w", n.Name(), err)
	}
	if err := l.Kube.EditNode(ctx, n.Name(), unmark); err != nil {
		return fmt.Errorf("resetting %s: %w", n.Name(), err)
	}
	return nil
}

// unmark leaves only the labels and taints that kubelet, Kubernetes and the lab put on a node.
func unmark(node *corev1.Node) {
	own := []string{corev1.LabelHostname, corev1.LabelOSStable, corev1.LabelArchStable, "beta.kubernetes.io/os", "beta.kubernetes.io/arch",
		"nvidia.com/gpu.present", "nvidia.com/gpu.count", productLabel}
	maps.DeleteFunc(node.Labels, func(key, _ string) bool { return !slices.Contains(own, key) })
	node.Spec.Taints = slices.DeleteFunc(node.Spec.Taints, setByAdministrator)
	node.Spec.Unschedulable = false
	delete(node.Annotations, evidence.CordonAnnotation)
	delete(node.Annotations, evidence.MovedAnnotation)
}

// setByAdministrator says that nothing in Kubernetes would take the taint away again.
func setByAdministrator(taint corev1.Taint) bool {
	return taint.Key == corev1.TaintNodeOutOfService || !strings.HasPrefix(taint.Key, "node.kubernetes.io/")
}
