package detect

import (
	"fmt"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	kueue "sigs.k8s.io/kueue/apis/kueue/v1beta2"

	"github.com/wedge/wedge/harness/internal/evidence"
	"github.com/wedge/wedge/reports"
)

var quotaOverrun = Detector{
	ID:      "quota-overrun",
	Summary: "For `settle`, a Workload has run more pods than Kueue counts, so its ClusterQueue can admit more than its quota.",
	Causes: []Cause{
		{"stale-reclaimable", "A JobSet's restart has run Jobs again whose quota Kueue gave back when they succeeded (Kueue issue 14609)."},
	},
	detect: func(in Input) (findings []Finding) {
		for _, w := range in.Workloads {
			if !holdsQuota(w) || len(w.Status.ReclaimablePods) == 0 || evidence.Owner(w).Kind != "JobSet" {
				continue
			}
			counted := countedPods(w)
			running := in.settledPods(w)
			// Files may leave out the pod sets.
			if running <= counted || len(w.Spec.PodSets) == 0 {
				continue
			}
			subject := Subject("workload", w)
			findings = append(findings, Finding{
				Cause:      "stale-reclaimable",
				Confidence: confirmedIf(in.Excerpt == nil), // files may show the two at different times
				Subject:    subject,
				Summary:    fmt.Sprintf("%s runs %d pods, and Kueue counts %d against its quota", w.Name, running, counted),
				Details:    map[string]string{"uncountedPods": strconv.Itoa(running - counted)},
				Evidence:   []reports.Evidence{quote(subject, fmt.Sprintf("its pod sets, less its reclaimablePods, count %d", counted))},
				Next:       kubectl(w, "get -o yaml workload") + "\nthe count is right again once the JobSet is created anew",
			})
		}
		return findings
	},
}

func countedPods(w *kueue.Workload) (count int) {
	for _, set := range w.Spec.PodSets {
		count += int(set.Count)
	}
	for _, set := range w.Status.ReclaimablePods {
		count -= int(set.Count)
	}
	return count
}

// settledPods counts the pods that run, and are neither new nor on their way out.
func (in Input) settledPods(w *kueue.Workload) (count int) {
	for _, pod := range in.podsOf(w) {
		if pod.Status.Phase == corev1.PodRunning && pod.DeletionTimestamp == nil && in.lasted(lastProgress(pod), in.Settle) {
			count++
		}
	}
	return count
}
