package kubetest

import (
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/wedge/wedge/harness/internal/evidence"
)

// GPUs is a resource list with that many.
func GPUs(count int64) corev1.ResourceList {
	return corev1.ResourceList{evidence.GPUResource: *resource.NewQuantity(count, resource.DecimalSI)}
}

// Node is ready, and offers both of its GPUs.
func Node(name string) *corev1.Node {
	return &corev1.Node{
		ObjectMeta: Named("", name),
		Status: corev1.NodeStatus{
			Capacity:    GPUs(2),
			Allocatable: GPUs(2),
			Conditions:  []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionTrue}},
		},
	}
}

// Pod is running and ready, and has no controller.
func Pod(namespace, name, node string) *corev1.Pod {
	return &corev1.Pod{
		ObjectMeta: Named(namespace, name),
		Spec:       corev1.PodSpec{NodeName: node, Containers: []corev1.Container{{Name: "main"}}},
		Status: corev1.PodStatus{
			Phase:      corev1.PodRunning,
			Conditions: []corev1.PodCondition{{Type: corev1.PodReady, Status: corev1.ConditionTrue}},
		},
	}
}

// StuckPod has ended, and should have gone an hour ago.
func StuckPod(namespace, name, node string) *corev1.Pod {
	pod := Pod(namespace, name, node)
	pod.DeletionTimestamp = new(metav1.NewTime(time.Now().Add(-time.Hour)))
	pod.Status = corev1.PodStatus{Phase: corev1.PodFailed}
	return pod
}

// LostLog is what kubelet answers for a container that it has removed.
const LostLog = "unable to retrieve container logs for containerd://1"
