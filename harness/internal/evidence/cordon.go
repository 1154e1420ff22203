package evidence

import (
	"encoding/json"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
)

// CordonAnnotation is on a node for as long as a remedy keeps it cordoned. Its value is a CordonMark.
const CordonAnnotation = "wedge/cordon"

// A CordonMark holds what a later run needs to finish the remedy.
type CordonMark struct {
	Remedy  string `json:"remedy"`
	Subject string `json:"subject"`
	// GPUs is how many the node must offer again.
	GPUs int `json:"gpus,omitempty"`
}

// CordonMarkOf returns the mark of a node that is cordoned and has one.
func CordonMarkOf(node *corev1.Node) (CordonMark, bool) {
	var mark CordonMark
	err := json.Unmarshal([]byte(node.Annotations[CordonAnnotation]), &mark)
	if err != nil || mark.Remedy == "" || !node.Spec.Unschedulable {
		return CordonMark{}, false
	}
	return mark, true
}

// MovedAnnotation has the time at which a quarantine saw the node on its new host.
const MovedAnnotation = "wedge/moved-at"

// HostAt returns the host that a node was on at an earlier time, or "" if that is not known.
// A node that a quarantine has moved must not bring its old host's failures to the new one.
func HostAt(node *corev1.Node, at time.Time) string {
	mark, _ := CordonMarkOf(node)
	if host, quarantined := strings.CutPrefix(mark.Subject, "host/"); quarantined {
		return host
	}
	moved, _ := time.Parse(time.RFC3339, node.Annotations[MovedAnnotation])
	if at.Before(moved) {
		return ""
	}
	return node.Labels[HostLabel]
}
