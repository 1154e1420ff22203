package fault

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/wedge/wedge/harness/internal/agent/nodeops"
	"github.com/wedge/wedge/harness/internal/evidence"
	"github.com/wedge/wedge/harness/internal/lab"
	"github.com/wedge/wedge/harness/internal/scenario"
)

// A target is one of the things that a step's selector chose.
type target struct {
	// name is such as pod/train-0 or node/worker-1.
	name string
	node lab.Node
	// processes are a pod's, or else the node's own.
	processes nodeops.Pod
	// pod is nil for a node.
	pod *corev1.Pod
}

var errNoTarget = errors.New("the step has nothing to act on")

func nodeTarget(node lab.Node) target { return target{name: "node/" + node.Name(), node: node} }

func (r *Runner) listPods(ctx context.Context, selector scenario.Selector) ([]corev1.Pod, error) {
	var pods corev1.PodList
	err := r.api().List(ctx, &pods, client.InNamespace(r.cluster().Namespace()))
	return slices.DeleteFunc(pods.Items, func(p corev1.Pod) bool { return !selector.Matches(p.Labels) }), err
}

func running(pods []corev1.Pod) []corev1.Pod {
	return slices.DeleteFunc(pods, func(p corev1.Pod) bool { return p.DeletionTimestamp != nil || p.Status.Phase != corev1.PodRunning })
}

// RunningPods is an error if there is none, since a fault that hit nothing proves nothing.
func (r *Runner) RunningPods(ctx context.Context, selector scenario.Selector) ([]corev1.Pod, error) {
	pods, err := r.listPods(ctx, selector)
	pods = running(pods)
	if err == nil && len(pods) == 0 {
		err = fmt.Errorf("%w: no running pod matches %q; check the labels, and wait until the pods are ready", errNoTarget, selector)
	}
	return pods, err
}

func (r *Runner) chosen(ctx context.Context, target scenario.Nodes, name string) (bool, error) {
	switch {
	case target.Labels != "":
		var node corev1.Node
		err := r.api().Get(ctx, client.ObjectKey{Name: name}, &node)
		return target.Labels.Matches(node.Labels), err
	case target.Hosting != "":
		pods, err := r.listPods(ctx, target.Hosting)
		return slices.ContainsFunc(running(pods), func(p corev1.Pod) bool { return p.Spec.NodeName == name }), err
	}
	return string(target.Node) == name, nil
}

// inPods calls do for each pod chosen, or for the node that stands in their place.
func (r *Runner) inPods(ctx context.Context, chosen scenario.Pods, do func(target) error) error {
	if chosen.Node != "" {
		node, err := r.Sandbox.Node(string(chosen.Node))
		if err != nil {
			return err
		}
		return do(nodeTarget(node))
	}
	pods, err := r.RunningPods(ctx, chosen.Pods)
	if err != nil {
		return err
	}
	for _, pod := range pods {
		target, err := r.podTarget(&pod, chosen.Container)
		if err != nil {
			return err
		}
		if err := do(target); err != nil {
			return err
		}
	}
	return nil
}

// podTarget narrows the pod to one container, if one is named.
func (r *Runner) podTarget(pod *corev1.Pod, container string) (target, error) {
	processes := nodeops.Pod{UID: string(pod.UID)}
	for _, status := range evidence.Statuses(pod) {
		if status.Name == container {
			_, processes.ContainerID, _ = strings.Cut(status.ContainerID, "://")
		}
	}
	if container != "" && processes.ContainerID == "" {
		return target{}, fmt.Errorf("%s has no container %q that has started", pod.Name, container)
	}
	node, err := r.Sandbox.Node(pod.Spec.NodeName)
	return target{name: "pod/" + pod.Name, node: node, processes: processes, pod: pod}, err
}

// onNodes calls do for each node chosen. All are chosen first, since a fault on one may move pods to another.
func (r *Runner) onNodes(ctx context.Context, selector scenario.Nodes, do func(target) error) error {
	var nodes []lab.Node
	for _, node := range r.Sandbox.Workers() {
		chosen, err := r.chosen(ctx, selector, node.Name())
		if err != nil {
			return err
		}
		if chosen {
			nodes = append(nodes, node)
		}
	}
	if len(nodes) == 0 && !selector.Optional {
		return fmt.Errorf("%w: none of the arm's nodes matches %q", errNoTarget, selector.Labels+selector.Hosting)
	}
	for _, node := range nodes {
		if err := do(nodeTarget(node)); err != nil {
			return err
		}
	}
	return nil
}
