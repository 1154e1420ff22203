package fault

import (
	"context"
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/wedge/wedge/harness/internal/agent/nodeops"
	"github.com/wedge/wedge/harness/internal/lab"
	"github.com/wedge/wedge/harness/internal/remedy/apply"
	"github.com/wedge/wedge/harness/internal/scenario"
	"github.com/wedge/wedge/harness/internal/verdict/history"
)

func init() {
	register(&StopKubelet{}, &RestartKubelet{}, &KillNode{}, &StartNode{}, &MarkNode{}, &EvictPods{})
}

// StopKubelet stops kubelet.
type StopKubelet struct{ scenario.Nodes }

func (*StopKubelet) Verb() scenario.Verb { return scenario.Verb{Name: "stopKubelet", Held: true} }

func (s *StopKubelet) run(ctx context.Context, step *stepRun) error {
	return step.onNodes(ctx, s.Nodes, func(t target) error {
		t.node.Disturb()
		return step.holdShell(ctx, t, nodeops.Shell{Inject: "systemctl stop kubelet", Undo: "systemctl start kubelet"})
	})
}

// RestartKubelet restarts kubelet.
type RestartKubelet struct{ scenario.Nodes }

func (*RestartKubelet) Verb() scenario.Verb { return scenario.Verb{Name: "restartKubelet"} }

func (r *RestartKubelet) run(ctx context.Context, step *stepRun) error {
	return step.onNodes(ctx, r.Nodes, func(t target) error {
		t.node.Disturb()
		return step.doShell(ctx, t, "systemctl restart kubelet")
	})
}

// KillNode pulls a node's network and power, with no warning.
type KillNode struct{ scenario.Nodes }

func (*KillNode) Verb() scenario.Verb { return scenario.Verb{Name: "killNode"} }

func (k *KillNode) run(ctx context.Context, step *stepRun) error {
	return step.onNodes(ctx, k.Nodes, func(t target) error { return step.tookEffect(t, step.cluster().KillNode(ctx, t.node.Name())) })
}

// StartNode boots nodes that were killed.
type StartNode struct{ scenario.Nodes }

func (*StartNode) Verb() scenario.Verb { return scenario.Verb{Name: "startNode"} }

func (s *StartNode) run(ctx context.Context, step *stepRun) error {
	return step.onNodes(ctx, s.Nodes, func(t target) error { return step.tookEffect(t, step.cluster().BootNode(ctx, t.node.Name())) })
}

// MarkNode labels or taints nodes, as a cloud provider does, or takes such marks away.
type MarkNode struct {
	scenario.Nodes
	// Labels to set.
	Set map[string]string `json:"set,omitempty"`
	// The key of a NoSchedule taint to add.
	Taint string `json:"taint,omitempty"`
	// The keys of labels and taints to remove.
	Remove []string `json:"remove,omitempty"`
}

func (*MarkNode) Verb() scenario.Verb { return scenario.Verb{Name: "markNode"} }

func (m *MarkNode) run(ctx context.Context, step *stepRun) error {
	if _, sets := m.Set[lab.PoolLabel]; sets || slices.Contains(m.Remove, lab.PoolLabel) {
		return fmt.Errorf("the label %s ties the node to this arm, and cannot be changed", lab.PoolLabel)
	}
	return step.onNodes(ctx, m.Nodes, func(t target) error {
		var node corev1.Node
		if err := step.api().Get(ctx, client.ObjectKey{Name: t.node.Name()}, &node); err != nil {
			return err
		}
		before := client.MergeFrom(node.DeepCopy())
		m.mark(&node)
		patch, err := before.Data(&node)
		if err != nil {
			return err
		}
		return step.merge(ctx, &node, string(patch))
	})
}

func (m *MarkNode) mark(node *corev1.Node) {
	maps.DeleteFunc(node.Labels, func(key, _ string) bool { return slices.Contains(m.Remove, key) })
	maps.Copy(node.Labels, m.Set)
	node.Spec.Taints = slices.DeleteFunc(node.Spec.Taints, func(t corev1.Taint) bool { return slices.Contains(m.Remove, t.Key) || t.Key == m.Taint })
	if m.Taint != "" {
		node.Spec.Taints = append(node.Spec.Taints, corev1.Taint{Key: m.Taint, Effect: corev1.TaintEffectNoSchedule})
	}
}

// EvictPods evicts the arm's pods from nodes, through the eviction API.
type EvictPods struct{ scenario.Nodes }

func (*EvictPods) Verb() scenario.Verb { return scenario.Verb{Name: "evictPods"} }

func (e *EvictPods) run(ctx context.Context, step *stepRun) error {
	return step.onNodes(ctx, e.Nodes, func(t target) error {
		err := apply.EvictPods(ctx, step.api(), step.cluster().Namespace(), t.node.Name(), 2*scenario.DefaultWait)
		if err == nil {
			step.recordCall(&corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: t.node.Name()}}, history.Call{Method: history.Evict})
		}
		return err
	})
}
