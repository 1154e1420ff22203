package detect

import (
	"maps"
	"slices"
	"strings"

	"github.com/wedge/wedge/harness/internal/evidence"
	"github.com/wedge/wedge/reports"
)

// In a consequence, a finding is named by its id, or by its id and cause. No chain of them may loop.
type consequence struct {
	effect string
	// causes are tried in order, among the findings on the same node, or on the same subject if sameSubject is set.
	causes      []string
	sameSubject bool
}

var consequences = []consequence{
	{effect: "pod-stuck-terminating node-unreachable", causes: []string{"node-not-ready"}},
	{effect: "pod-stuck-terminating runtime-unavailable", causes: []string{"node-not-ready"}},
	{effect: "pod-stuck-terminating unkillable-process", causes: []string{"node-storage-hung"}},
	{effect: "pod-stuck-terminating unknown", causes: []string{"node-storage-hung", "mount-dead"}},
	{effect: "pod-logs-unavailable", causes: []string{"pod-stuck-terminating"}, sameSubject: true},
	{effect: "preemption-blocked", causes: []string{"pod-stuck-terminating"}},
	{effect: "gpu-admission-failed", causes: []string{"gpu-driver-broken", "gpu-unhealthy"}},
	{effect: "gpu-unhealthy none-allocatable", causes: []string{"gpu-driver-broken"}},
	{effect: "jobset-interrupted host-failure", causes: []string{"node-not-ready"}},
	{effect: "pod-cannot-start crash-loop", causes: []string{"pod-failed"}, sameSubject: true},
	{effect: "pod-cannot-start creating", causes: []string{"gpu-driver-broken", "node-not-ready", "node-storage-hung"}},
	{effect: "pod-failed evicted", causes: []string{"node-not-ready pressure"}},
	{effect: "node-storage-hung blocked-task", causes: []string{"node-storage-hung nfs-not-responding", "node-storage-hung lustre-connection-lost"}},
	{effect: "node-not-ready runtime-down", causes: []string{"node-storage-hung"}},
	{effect: "slurm-node-drained kill-task-failed", causes: []string{"node-storage-hung"}},
	{effect: "slurm-node-drained gres-mismatch", causes: []string{"gpu-driver-broken", "gpu-unhealthy"}},
	{effect: "slurm-job-failed node-fail", causes: []string{"slurm-node-drained"}},
	{effect: "slurm-job-failed prolog", causes: []string{"slurm-node-drained"}},
}

// nodeOf is empty if the finding's node is not known.
func nodeOf(f Finding) string {
	node := f.Details["node"]
	if name, isNode := strings.CutPrefix(f.Subject, "node/"); isNode {
		node = name
	}
	if node == evidence.SomeNode {
		return ""
	}
	return node
}

// LinkConsequences returns the findings, with the root cause noted in each that follows from another.
func LinkConsequences(findings []Finding) []Finding {
	// A place is a name as in a consequence, and a node or a subject.
	type place struct{ name, where string }
	first := map[place]int{}
	for i, f := range slices.Backward(findings) {
		for _, name := range namesOf(f) {
			first[place{name, f.Subject}] = i
			first[place{name, nodeOf(f)}] = i
		}
	}
	causeOf := func(f Finding) (Finding, bool) {
		for _, c := range consequences {
			where := nodeOf(f)
			if c.sameSubject {
				where = f.Subject
			}
			if where == "" || !slices.Contains(namesOf(f), c.effect) {
				continue
			}
			for _, name := range c.causes {
				if i, found := first[place{name, where}]; found {
					return findings[i], true
				}
			}
		}
		return f, false
	}
	linked := slices.Clone(findings)
	for i, f := range findings {
		root, follows := causeOf(f)
		if !follows {
			continue
		}
		for follows {
			root, follows = causeOf(root)
		}
		linked[i].Details = maps.Clone(f.Details)
		setDetail(&linked[i], reports.RootCauseDetail, root.ID+" / "+root.Cause)
	}
	return linked
}

func namesOf(f Finding) []string { return []string{f.ID, f.ID + " " + f.Cause} }
