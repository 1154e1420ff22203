package lab

import (
	"maps"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

const (
	// KwokLabel is on the nodes that kwok manages.
	KwokLabel = "kwok.x-k8s.io/node"
	// ExitAnnotation has kwok end a pod, with the exit code that is its value.
	ExitAnnotation = "kwok-exit-code"
)

// IsKwokNode tells a simulated node from a real one.
func IsKwokNode(node metav1.Object) bool { return node.GetLabels()[KwokLabel] != "" }

// KwokNode is a node of an arm's pool. It names no operating system, which keeps kube-proxy's DaemonSet off it.
func KwokNode(name, pool string, gpus int, labels map[string]string) *corev1.Node {
	node := &corev1.Node{
		TypeMeta:   metav1.TypeMeta{APIVersion: "v1", Kind: "Node"},
		ObjectMeta: metav1.ObjectMeta{Name: name, Labels: map[string]string{corev1.LabelHostname: name}},
	}
	maps.Copy(node.Labels, labels)
	node.Labels[PoolLabel] = pool
	node.Labels[KwokLabel] = "fake"
	node.Status.Capacity = corev1.ResourceList{
		corev1.ResourceCPU:    resource.MustParse("96"),
		corev1.ResourceMemory: resource.MustParse("1Ti"),
		corev1.ResourcePods:   resource.MustParse("110"),
		"nvidia.com/gpu":      *resource.NewQuantity(int64(gpus), resource.DecimalSI),
	}
	node.Status.Allocatable = node.Status.Capacity
	return node
}
