package kind

import (
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"
)

func TestOnlyTheTaintsThatKubernetesManagesOutliveAnArm(t *testing.T) {
	notReady := corev1.Taint{Key: corev1.TaintNodeNotReady}
	taints := []corev1.Taint{{Key: "example.test/broken"}, notReady, {Key: corev1.TaintNodeOutOfService}}
	node := corev1.Node{Spec: corev1.NodeSpec{Taints: taints}}
	unmark(&node)
	if !slices.Equal(node.Spec.Taints, []corev1.Taint{notReady}) {
		t.Errorf("the node keeps %v", node.Spec.Taints)
	}
}
