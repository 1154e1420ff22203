package run

import (
	mathrand "math/rand/v2"
	"reflect"
	"slices"

	"github.com/wedge/wedge/harness/internal/scenario"
)

// schedule starts the long arms first, and ends with those that need the whole lab.
// With Keep, the last fault arm runs after all others, and is left as it is.
func (r *runner) schedule(jobs []*job) []*job {
	if r.Shuffle != 0 {
		mathrand.New(mathrand.NewPCG(r.Shuffle, 0)).Shuffle(len(jobs), reflect.Swapper(jobs))
	}
	if r.Keep && len(jobs) > 0 {
		armToKeep(jobs).leave = true
	}
	turn := func(j *job) int {
		switch {
		case j.leave:
			return 3
		case j.arm().Exclusive():
			return 2
		case j.arm().Kind == scenario.RemedyArm && r.Shuffle == 0:
			return 0
		}
		return 1
	}
	slices.SortStableFunc(jobs, func(a, b *job) int { return turn(a) - turn(b) })
	return afterTheirPeers(jobs)
}

func armToKeep(jobs []*job) (kept *job) {
	for _, j := range jobs {
		if j.name == string(scenario.FaultArm) || !j.untreated && (kept == nil || kept.name != string(scenario.FaultArm)) {
			kept = j
		}
	}
	return kept
}

// afterTheirPeers holds each job back until its peers have started, so that it can wait for them without keeping them from their nodes.
func afterTheirPeers(jobs []*job) (ordered []*job) {
	placed := map[*job]bool{}
	due := func(peer *job) bool { return !placed[peer] && !peer.leave && slices.Contains(jobs, peer) }
	ready := func(j *job) bool { return !placed[j] && !slices.ContainsFunc(j.peers, due) }
	for range jobs {
		next := jobs[slices.IndexFunc(jobs, ready)]
		placed[next] = true
		ordered = append(ordered, next)
	}
	return ordered
}
