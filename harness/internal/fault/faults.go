package fault

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/wedge/wedge/harness/internal/agent/nodeops"
	"github.com/wedge/wedge/harness/internal/lab"
	"github.com/wedge/wedge/harness/internal/scenario"
)

// All names every held fault.
const All scenario.Held = "all"

type heldFault struct {
	verb scenario.Held
	*lab.Hold
}

func (r *Runner) hold(ctx context.Context, verb string, node *lab.Node, fault nodeops.Fault) error {
	hold, err := node.Hold(ctx, fault)
	if err == nil {
		r.held = append(r.held, heldFault{scenario.Held(verb), hold})
	}
	return err
}

// Release ends held faults, the newest first. It is an error if one had lapsed, since the arm then did not test what it says.
func (r *Runner) Release(which scenario.Held) (err error) {
	for i, fault := range slices.Backward(r.held) {
		if which == All || which == fault.verb {
			if lapse := fault.Release(); lapse != nil {
				err = errors.Join(err, fmt.Errorf("%s did not hold: %w", fault.verb, lapse))
			}
			r.held = slices.Delete(r.held, i, i+1)
		}
	}
	return err
}

func (r *Runner) holdOnNodes(ctx context.Context, verb string, target scenario.Nodes, fault nodeops.Fault) error {
	return r.onNodes(ctx, target, func(node *lab.Node) error {
		node.Disturb()
		return r.hold(ctx, verb, node, fault)
	})
}

func holdInPods(ctx context.Context, r *Runner, s scenario.Step) error {
	target, fault := PodFault(s)
	return r.inPods(ctx, target, func(node *lab.Node, pod nodeops.Pod) error { return r.hold(ctx, s.Verb, node, fault(pod)) })
}

func actOnNodes(ctx context.Context, r *Runner, s scenario.Step) error {
	target, action := NodeAction(s)
	return r.onNodes(ctx, target, func(node *lab.Node) error {
		if action.RestartKubelet {
			node.Disturb()
		}
		return node.Do(ctx, *action)
	})
}

func (r *Runner) mark(ctx context.Context, name string, marks *scenario.MarkNode) error {
	if _, sets := marks.Set[lab.PoolLabel]; sets || slices.Contains(marks.Remove, lab.PoolLabel) {
		return fmt.Errorf("the label %s ties the node to this arm, and cannot be changed", lab.PoolLabel)
	}
	return r.Site.Kube.EditNode(ctx, name, func(node *corev1.Node) {
		maps.DeleteFunc(node.Labels, func(key, _ string) bool { return slices.Contains(marks.Remove, key) })
		maps.Copy(node.Labels, marks.Set)
		node.Spec.Taints = slices.DeleteFunc(node.Spec.Taints, func(t corev1.Taint) bool { return slices.Contains(marks.Remove, t.Key) || t.Key == marks.Taint })
		if marks.Taint != "" {
			node.Spec.Taints = append(node.Spec.Taints, corev1.Taint{Key: marks.Taint, Effect: corev1.TaintEffectNoSchedule})
		}
	})
}
