package evidence

import (
	"slices"
	"strconv"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// GPUResource is what NVIDIA's device plugin advertises.
const GPUResource corev1.ResourceName = "nvidia.com/gpu"

// What GKE writes on its nodes.
const (
	SpotLabel        = "cloud.google.com/gke-spot"
	PreemptibleLabel = "cloud.google.com/gke-preemptible"
	PoolLabel        = "cloud.google.com/gke-nodepool"
	HostLabel        = "cloud.google.com/gce-topology-host"
	MaintenanceLabel = "cloud.google.com/active-node-maintenance"
	NoticeTaint      = "cloud.google.com/impending-node-termination"
)

// MarkedSpot tells whether a node's labels, or a pod's node selector, name capacity that the provider may take back.
func MarkedSpot(labels map[string]string) bool {
	return labels[SpotLabel] == "true" || labels[PreemptibleLabel] == "true"
}

// SignsOf reads a node's signs.
func SignsOf(node *corev1.Node) NodeSigns {
	return NodeSigns{
		Ready:       NodeReady(node),
		Spot:        MarkedSpot(node.Labels),
		Notice:      slices.ContainsFunc(node.Spec.Taints, func(t corev1.Taint) bool { return t.Key == NoticeTaint }),
		Maintenance: node.Labels[MaintenanceLabel] == "ONGOING",
		Host:        node.Labels[HostLabel],
	}
}

// NodeReady tells whether the node's Ready condition is true.
func NodeReady(node *corev1.Node) bool {
	return slices.ContainsFunc(node.Status.Conditions, func(c corev1.NodeCondition) bool {
		return c.Type == corev1.NodeReady && c.Status == corev1.ConditionTrue
	})
}

// GPUsIn reads the number of GPUs in a resource list.
func GPUsIn(resources corev1.ResourceList) int {
	quantity := resources[GPUResource]
	return int(quantity.Value())
}

// GPUsOf counts the GPUs that a pod asks for.
func GPUsOf(spec *corev1.PodSpec) (count int) {
	for _, container := range spec.Containers {
		count += GPUsIn(container.Resources.Limits)
	}
	return count
}

// PodCondition returns a pod's condition, or the zero value.
func PodCondition(pod *corev1.Pod, kind corev1.PodConditionType) corev1.PodCondition {
	for _, condition := range pod.Status.Conditions {
		if condition.Type == kind {
			return condition
		}
	}
	return corev1.PodCondition{}
}

// PodReady tells whether a pod is ready and not being deleted.
func PodReady(pod *corev1.Pod) bool {
	return pod.DeletionTimestamp == nil && PodCondition(pod, corev1.PodReady).Status == corev1.ConditionTrue
}

// PodEnded tells whether a pod has succeeded or failed.
func PodEnded(pod *corev1.Pod) bool {
	return pod.Status.Phase == corev1.PodSucceeded || pod.Status.Phase == corev1.PodFailed
}

// Overdue is how long ago a deleted pod's grace period ended, or zero.
func Overdue(pod *corev1.Pod, now time.Time) time.Duration {
	if pod.DeletionTimestamp == nil {
		return 0
	}
	return max(0, now.Sub(pod.DeletionTimestamp.Time))
}

// Statuses lists the statuses of all of a pod's containers, init containers first.
func Statuses(pod *corev1.Pod) []corev1.ContainerStatus {
	return slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses)
}

// CompletionIndex is a pod's index in an Indexed Job, or -1.
func CompletionIndex(pod *corev1.Pod) int {
	index, err := strconv.Atoi(pod.Annotations[batchv1.JobCompletionIndexAnnotation])
	if err != nil {
		return -1
	}
	return index
}

// Owner returns the object's controller, or the zero value.
func Owner(object metav1.Object) metav1.OwnerReference {
	if owner := metav1.GetControllerOf(object); owner != nil {
		return *owner
	}
	return metav1.OwnerReference{}
}
