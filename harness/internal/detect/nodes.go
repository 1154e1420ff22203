package detect

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/wedge/wedge/harness/internal/evidence"
	"github.com/wedge/wedge/reports"
)

const nodeNotReadyID = "node-not-ready"

var nodeNotReady = Detector{
	ID:      nodeNotReadyID,
	Summary: "A node has taken no pods for `pending`, because it is not ready or is under pressure.",
	Causes: []Cause{
		{"unreachable", "Its kubelet has stopped reporting."},
		{"network-not-ready", "Its network plugin does not work."},
		{"runtime-down", "Its container runtime does not answer."},
		{"shutting-down", "It is shutting down."},
		{"pressure", "It is short of disk, memory or process ids."},
	},
	detect: func(in Input) (findings []Finding) {
		for _, node := range in.Nodes {
			c, troubled := troubledCondition(node)
			since := c.LastTransitionTime.Time
			if since.IsZero() {
				since = node.CreationTimestamp.Time
			}
			if troubled && in.lasted(since, in.Pending) {
				findings = append(findings, notReadyFinding(node.Name, c))
			}
		}
		return in.withLogged(nodeNotReadyID, append(findings, in.lostInEvents()...))
	},
}

var pressures = []corev1.NodeConditionType{corev1.NodeDiskPressure, corev1.NodeMemoryPressure, corev1.NodePIDPressure, corev1.NodeNetworkUnavailable}

// troubledCondition prefers Ready.
func troubledCondition(node *corev1.Node) (found corev1.NodeCondition, troubled bool) {
	for _, c := range node.Status.Conditions {
		if c.Type == corev1.NodeReady && c.Status != corev1.ConditionTrue {
			return c, true
		}
		if c.Status == corev1.ConditionTrue && slices.Contains(pressures, c.Type) {
			found = c
			troubled = true
		}
	}
	return found, troubled
}

func notReadyFinding(node string, c corev1.NodeCondition) Finding {
	seen := strings.TrimSpace("condition " + string(c.Type) + " is " + string(c.Status) + " " + c.Reason + " " + c.Message)
	f := Finding{
		Cause:      Unknown,
		Confidence: reports.Likely,
		Subject:    "node/" + node,
		Summary:    nodeName(node) + " is not ready, and the evidence does not say why",
		Evidence:   []reports.Evidence{quote("node/"+node, seen)},
		Next:       "kubectl describe node " + node,
	}
	if s := classify(nodeCondition, seen); s != nil {
		f.Cause = s.Cause
		f.Confidence = reports.Confirmed
		f.Summary = fillIn(s.Summary, map[string]string{"node": nodeName(node)})
		f.Next = onNode(node, s.Next)
	}
	setDetail(&f, "node", node)
	return f
}

// lostInEvents is for files that have a node's events and not its conditions.
func (in Input) lostInEvents() (findings []Finding) {
	latest := map[string]*corev1.Event{}
	for _, event := range in.Events {
		name := event.InvolvedObject.Name
		if event.InvolvedObject.Kind != "Node" || event.Reason != "NodeNotReady" && event.Reason != "NodeReady" {
			continue
		}
		if latest[name] == nil || !evidence.LastSeen(event).Before(evidence.LastSeen(latest[name])) {
			latest[name] = event
		}
	}
	for name, event := range latest {
		shown := in.nodes[name] != nil && len(in.nodes[name].Status.Conditions) > 0
		if in.Excerpt != nil && !shown && event.Reason == "NodeNotReady" && in.lasted(evidence.LastSeen(event), in.Pending) {
			f := notReadyFinding(name, corev1.NodeCondition{})
			f.Evidence = []reports.Evidence{quoteEvent(event)}
			findings = append(findings, f)
		}
	}
	return findings
}
