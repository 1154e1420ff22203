package fault

import (
	"context"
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

func (r *Runner) listPods(ctx context.Context, selector scenario.Selector) ([]corev1.Pod, error) {
	var pods corev1.PodList
	err := r.Site.Kube.List(ctx, &pods, client.InNamespace(r.Site.ID))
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
		err = fmt.Errorf("no running pod matches %q; check the labels, and wait until the pods are ready", selector)
	}
	return pods, err
}

func (r *Runner) inPods(ctx context.Context, target scenario.Pods, do func(*lab.Node, nodeops.Pod) error) error {
	if target.Node != "" {
		node, err := r.Hosts.Node(string(target.Node))
		if err != nil {
			return err
		}
		return do(node, nodeops.Pod{})
	}
	pods, err := r.RunningPods(ctx, target.Pods)
	if err != nil {
		return err
	}
	for _, pod := range pods {
		processes := nodeops.Pod{UID: string(pod.UID)}
		for _, status := range evidence.Statuses(&pod) {
			if status.Name == target.Container {
				_, processes.ContainerID, _ = strings.Cut(status.ContainerID, "://")
			}
		}
		if target.Container != "" && processes.ContainerID == "" {
			return fmt.Errorf("%s has no container %q that has started", pod.Name, target.Container)
		}
		node, err := r.Site.Node(pod.Spec.NodeName)
		if err != nil {
			return err
		}
		if err := do(node, processes); err != nil {
			return err
		}
	}
	return nil
}

func (r *Runner) chosen(ctx context.Context, target scenario.Nodes, name string) (bool, error) {
	switch {
	case target.Labels != "":
		var node corev1.Node
		err := r.Site.Kube.Get(ctx, client.ObjectKey{Name: name}, &node)
		return target.Labels.Matches(node.Labels), err
	case target.Hosting != "":
		pods, err := r.listPods(ctx, target.Hosting)
		return slices.ContainsFunc(running(pods), func(p corev1.Pod) bool { return p.Spec.NodeName == name }), err
	}
	return string(target.Node) == name, nil
}

func (r *Runner) onNodes(ctx context.Context, target scenario.Nodes, do func(*lab.Node) error) error {
	var nodes []*lab.Node
	for _, node := range r.Site.Nodes {
		if ok, err := r.chosen(ctx, target, node.Name); err != nil {
			return err
		} else if ok {
			nodes = append(nodes, node)
		}
	}
	if len(nodes) == 0 && !target.Optional {
		return fmt.Errorf("none of the arm's nodes matches %q", target.Labels+target.Hosting)
	}
	for _, node := range nodes {
		if err := do(node); err != nil {
			return err
		}
	}
	return nil
}
