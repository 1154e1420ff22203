package detect

import (
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/wedge/wedge/harness/internal/evidence"
	"github.com/wedge/wedge/harness/internal/evidence/nodefacts"
)

// poolOfOne is the node n1, in the pool a.
func poolOfOne(change func(*corev1.Node)) []*corev1.Node {
	node := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: "n1", Labels: map[string]string{"pool": "a"}}}
	node.Status.Conditions = []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionTrue}}
	change(node)
	return []*corev1.Node{node}
}

func waitingForPool(pool, message string, tolerations ...corev1.Toleration) []*corev1.Pod {
	return pods(pod("p", func(p *corev1.Pod) {
		p.Spec = corev1.PodSpec{NodeSelector: map[string]string{"pool": pool}, Tolerations: tolerations}
		p.Status.Phase = corev1.PodPending
		p.Status.Conditions = []corev1.PodCondition{{Type: corev1.PodScheduled, Status: corev1.ConditionFalse, Reason: corev1.PodReasonUnschedulable, Message: message}}
	}))
}

func TestOtherPoolsDoNotHideWhyAPodFindsNoNode(t *testing.T) {
	const (
		fewTainted  = "0/7 nodes are available: 2 node(s) had untolerated taint(s), 5 node(s) didn't match Pod's node affinity/selector."
		mostTainted = "0/7 nodes are available: 5 node(s) had untolerated taint(s), 2 node(s) didn't match Pod's node affinity/selector."
	)
	tainted := poolOfOne(func(n *corev1.Node) {
		n.Spec.Taints = []corev1.Taint{{Key: "reserved", Effect: corev1.TaintEffectNoSchedule}}
	})
	toleration := corev1.Toleration{Key: "reserved", Operator: corev1.TolerationOpExists}
	cases{
		"its pool is tainted": {evidence.Set{Nodes: tainted, Pods: waitingForPool("a", fewTainted)}, []string{"taint confirmed pod/ns/p"}},
		"no such pool":        {evidence.Set{Nodes: tainted, Pods: waitingForPool("b", mostTainted)}, []string{"affinity confirmed pod/ns/p"}},
		"it tolerates that":   {evidence.Set{Nodes: tainted, Pods: waitingForPool("a", fewTainted, toleration)}, []string{"affinity likely pod/ns/p"}},
	}.run(t, podUnschedulable)
}

func TestAHealthyGPUThatIsWithheld(t *testing.T) {
	offering := func(count string) []*corev1.Node {
		return poolOfOne(func(n *corev1.Node) {
			n.Status.Capacity = corev1.ResourceList{evidence.GPUResource: resource.MustParse("2")}
			n.Status.Allocatable = corev1.ResourceList{evidence.GPUResource: resource.MustParse(count)}
		})
	}
	starved := waitingForPool("a", "0/1 nodes are available: 1 Insufficient nvidia.com/gpu.")
	well := readByNVML(nodefacts.GPU{}, nodefacts.GPU{Index: 1})
	broken := readByNVML(nodefacts.GPU{}, nodefacts.GPU{Index: 1, Recovery: nodefacts.NeedsReset})
	cases{
		"a pod waits":         {evidence.Set{Nodes: offering("1"), Facts: well, Pods: starved}, []string{"withdrawn likely node/n1"}},
		"no pod waits":        {evidence.Set{Nodes: offering("1"), Facts: well}, nil},
		"all are offered":     {evidence.Set{Nodes: offering("2"), Facts: well, Pods: starved}, nil},
		"the plugin restarts": {evidence.Set{Nodes: offering("0"), Facts: well, Pods: starved}, nil},
		"NVML is not read":    {evidence.Set{Nodes: offering("1"), Pods: starved}, nil},
		"it is broken":        {evidence.Set{Nodes: offering("1"), Facts: broken, Pods: starved}, []string{"xid likely gpu/n1/1"}},
	}.run(t, gpuUnhealthy)
}

func TestANodeThatReportsItsRuntimeDownIsNotUnreachable(t *testing.T) {
	notReady := func(status corev1.ConditionStatus, message string) evidence.Set {
		return evidence.Set{Pods: pods(pod("p", overdue(10))), Nodes: poolOfOne(func(n *corev1.Node) {
			n.Status.Conditions[0].Status = status
			n.Status.Conditions[0].Message = message
		})}
	}
	cases{
		"runtime down": {notReady(corev1.ConditionFalse, "container runtime is down"), []string{"runtime-unavailable confirmed pod/ns/p"}},
		"silent":       {notReady(corev1.ConditionUnknown, "Kubelet stopped posting node status."), []string{"node-unreachable confirmed pod/ns/p"}},
	}.run(t, podStuckTerminating)
}
