package detect

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/wedge/wedge/harness/internal/evidence"
	"github.com/wedge/wedge/reports"
)

var podLogsUnavailable = Detector{
	ID:      "pod-logs-unavailable",
	Summary: "The API lists a stuck pod, but has lost its logs. The finding points to the newest pod of each of the Job's indexes.",
	Causes:  []Cause{{"container-removed", "Kubelet has removed the deleted pod's containers, and their logs with them."}},
	detect: func(in Input) (findings []Finding) {
		// Any deleted pod loses its logs a moment before it goes, so only a stuck one counts.
		for _, pod := range in.Pods {
			logs := in.logs[pod.UID]
			i := slices.IndexFunc(logs, func(l evidence.Log) bool { return l.Refusal != "" })
			// Files may not show the deletion: from 1.34, kubectl calls such a pod Failed.
			if unseen := in.Excerpt != nil && pod.DeletionTimestamp == nil; i >= 0 && (unseen || in.stuck(pod)) {
				findings = append(findings, in.lostLogs(pod, logs[i]))
			}
		}
		return findings
	},
}

func (in Input) lostLogs(pod *corev1.Pod, log evidence.Log) Finding {
	f := Finding{
		Cause: "container-removed", Confidence: reports.Confirmed, Subject: Subject("pod", pod),
		Summary:  fmt.Sprintf("the logs of %s are gone for good", pod.Name),
		Evidence: []reports.Evidence{quote(kubectl(pod, strings.TrimSuffix("logs -c "+log.Container, " -c ")), log.Refusal)},
		Details:  map[string]string{},
	}
	if pod.DeletionTimestamp.IsZero() {
		f.Confidence = reports.Likely
	}
	if in.Excerpt != nil {
		f.Next = kubectl(pod, "get -o yaml pod")
	}
	newest := in.newestByIndex(pod)
	var pointers []string
	for _, index := range slices.Sorted(maps.Keys(newest)) {
		pointers = append(pointers, fmt.Sprintf("%s (index %d)", newest[index].Name, index))
		f.Details[fmt.Sprintf("newest.%d", index)] = newest[index].Name
	}
	if len(pointers) > 0 {
		f.Summary += "; read the newest pod of each index instead: " + strings.Join(pointers, ", ")
	}
	if successor := newest[evidence.CompletionIndex(pod)]; successor != nil {
		f.Details["newest"] = successor.Name
		f.Next = kubectl(successor, "logs --all-containers")
	}
	return f
}

// newestByIndex looks among the pods of the same Job that are not being deleted.
func (in Input) newestByIndex(stuck *corev1.Pod) map[int]*corev1.Pod {
	newest := map[int]*corev1.Pod{}
	for _, pod := range in.owned[evidence.Owner(stuck).UID] {
		index := evidence.CompletionIndex(pod)
		if pod == stuck || index < 0 || pod.DeletionTimestamp != nil {
			continue
		}
		if best := newest[index]; best == nil || pod.CreationTimestamp.After(best.CreationTimestamp.Time) {
			newest[index] = pod
		}
	}
	return newest
}
