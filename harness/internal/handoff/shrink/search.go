package shrink

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/wedge/wedge/harness/internal/scenario"
	"github.com/wedge/wedge/reports"
)

const (
	// A group this small is tried cut by cut, since more rounds would take longer than more trials.
	smallGroup = 5
	// A part is called necessary after so many runs without the symptom that chance explains it once in twenty.
	chanceOfAMiss = 0.05
	fewestRuns    = 2
	mostRuns      = 8
)

// A group is cuts that are tried together, on top of those already made.
type group struct {
	cuts []int
	// misses counts its runs that showed no symptom.
	misses int
	// postponed is set once a trial of it could not be judged.
	postponed bool
}

// A refusal is why a single cut was not made.
type refusal struct {
	outcome
	// made is how many other cuts had been made by then.
	made int
}

// A search makes as many cuts as keep the incident. At every moment, those made have passed a trial together.
type search struct {
	*trials
	cuts    []cut
	made    []int
	refused map[int]refusal
	// runs is how often a cut must miss the symptom to be refused.
	runs int
}

func newSearch(doc *scenario.Document, try Try, say func(string)) *search {
	return &search{
		trials:  &trials{original: doc, try: try, say: say},
		cuts:    newCandidate(doc).cuts,
		refused: map[int]refusal{},
		runs:    fewestRuns,
	}
}

// run starts no fault arm once faults has ended, and no control arm once controls has.
func (s *search) run(faults, controls context.Context) error {
	var details, others []int
	for i, c := range s.cuts {
		if c.kind == detail {
			details = append(details, i)
		} else {
			others = append(others, i)
		}
	}
	// Of a few steps and mechanisms most are needed, so no half of them would pass.
	groups := slices.Concat(halves(details), split(others, 2*smallGroup))
	if err := s.drain(faults, controls, groups); err != nil {
		return err
	}
	return s.drain(faults, controls, s.worthAnotherTry())
}

func (s *search) drain(faults, controls context.Context, groups []group) (err error) {
	for len(groups) > 0 && faults.Err() == nil && err == nil {
		groups, err = s.round(faults, controls, groups)
	}
	return err
}

// worthAnotherTry has the cuts that may have needed another first, as a volume that only a dropped GPU used,
// and those that were refused before the symptom was seen to come only sometimes.
func (s *search) worthAnotherTry() (groups []group) {
	for i, c := range s.cuts {
		r, isRefused := s.refused[i]
		wasBlocked := r.verdict == reports.Inconclusive && c.kind != wholeStep && r.made < len(s.made)
		if isRefused && (wasBlocked || r.misses > 0 && r.misses < s.runs) {
			groups = append(groups, group{cuts: []int{i}, misses: r.misses})
		}
	}
	return groups
}

func halves(cuts []int) (groups []group) {
	for half := range slices.Chunk(cuts, max(1, (len(cuts)+1)/2)) {
		groups = append(groups, group{cuts: half})
	}
	return groups
}

func split(cuts []int, mostSingles int) (groups []group) {
	if len(cuts) > mostSingles {
		return halves(cuts)
	}
	for _, i := range cuts {
		groups = append(groups, group{cuts: []int{i}})
	}
	return groups
}

// round tries all the groups side by side, makes the cuts of the largest that passed, and returns what to try next.
func (s *search) round(faults, controls context.Context, groups []group) (next []group, err error) {
	groups = s.valid(groups)
	if len(groups) == 0 {
		return nil, nil
	}
	var due []trial
	for _, g := range groups {
		t := trial{cuts: slices.Concat(s.made, g.cuts), runs: 1, controlRuns: s.runs - fewestRuns + 1}
		if g.misses > 0 {
			t.runs = max(1, s.runs-g.misses)
		}
		due = append(due, t)
	}
	s.say(fmt.Sprintf("%d of %d parts dropped; trying %d smaller scenarios", len(s.made), len(s.cuts), len(due)))
	outcomes, err := s.judge(faults, controls, due)
	if err != nil {
		return nil, err
	}
	var passed [][]int
	for i, g := range groups {
		o := outcomes[i]
		o.misses += g.misses
		s.learn(o)
		switch {
		case o.passed():
			passed = append(passed, g.cuts)
		case o.untried && !g.postponed:
			g.postponed = true
			next = append(next, g)
		case o.untried:
		case len(g.cuts) > 1:
			next = append(next, split(g.cuts, smallGroup)...)
		case o.shown == 0 && o.misses > g.misses && o.misses < s.runs:
			g.misses = o.misses
			next = append(next, g)
		default:
			s.refused[g.cuts[0]] = refusal{o, len(s.made)}
		}
	}
	if len(passed) > 0 {
		slices.SortStableFunc(passed, func(a, b []int) int { return len(b) - len(a) })
		s.made = append(s.made, passed[0]...)
	}
	if len(passed) > 1 { // each passed alone, which does not show that they pass together
		next = slices.Insert(next, 0, group{cuts: slices.Concat(passed[1:]...)})
	}
	return next, nil
}

// valid takes out of the groups each cut that leaves no valid scenario, which needs no lab to tell.
func (s *search) valid(groups []group) (kept []group) {
	for _, g := range groups {
		if _, err := s.document(slices.Concat(s.made, g.cuts)); err == nil {
			kept = append(kept, g)
			continue
		}
		var rest []int
		for _, i := range g.cuts {
			if _, err := s.document(slices.Concat(s.made, rest, []int{i})); err != nil {
				s.refused[i] = refusal{outcome{verdict: reports.Inconclusive, why: "the scenario has no cause, or is not valid"}, len(s.made)}
			} else {
				rest = append(rest, i)
			}
		}
		if len(rest) > 0 {
			kept = append(kept, group{cuts: rest})
		}
	}
	return kept
}

// learn raises the number of runs when a scenario shows its symptom only sometimes.
func (s *search) learn(o outcome) {
	if o.shown > 0 && o.misses > 0 {
		missRate := float64(o.misses) / float64(o.shown+o.misses)
		needed := int(math.Ceil(math.Log(chanceOfAMiss) / math.Log(missRate)))
		s.runs = min(max(s.runs, needed), mostRuns)
	}
}
