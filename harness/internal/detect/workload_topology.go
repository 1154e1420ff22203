package detect

import (
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	kueue "sigs.k8s.io/kueue/apis/kueue/v1beta2"

	"github.com/wedge/wedge/harness/internal/evidence"
	"github.com/wedge/wedge/reports"
)

func hasTopologyAssignment(w *kueue.Workload) bool {
	return w.Status.Admission != nil && slices.ContainsFunc(w.Status.Admission.PodSetAssignments, func(set kueue.PodSetAssignment) bool {
		return set.TopologyAssignment != nil
	})
}

// assignedNodeFull finds a pod that topology-aware scheduling has pinned to a node where kube-scheduler sees no room.
func (in Input) assignedNodeFull(w *kueue.Workload) (Finding, bool) {
	if !hasTopologyAssignment(w) {
		return Finding{}, false
	}
	for _, pod := range in.podsOf(w) {
		node := pod.Spec.NodeSelector[corev1.LabelHostname]
		message := evidence.PodCondition(pod, corev1.PodScheduled).Message
		if node == "" || !awaitsNode(pod) || !strings.Contains(message, "Insufficient ") || !in.lasted(lastProgress(pod), in.errorPatience()) {
			continue
		}
		f := Finding{
			Cause:      "assigned-node-full",
			Confidence: reports.Confirmed,
			Summary:    fmt.Sprintf("Kueue has pinned %s to %s, which has no room for it; it cannot move to a free node", pod.Name, node),
			Evidence:   []reports.Evidence{quote(Subject("pod", pod), message)},
			Next:       fmt.Sprintf("kubectl describe nodes -l %s=%s", corev1.LabelHostname, node),
		}
		setDetail(&f, "node", node)
		return f, true
	}
	return Finding{}, false
}
