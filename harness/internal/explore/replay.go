package explore

import (
	"fmt"
	"slices"

	"github.com/wedge/wedge/harness/internal/run"
	"github.com/wedge/wedge/harness/internal/scenario"
	"github.com/wedge/wedge/reports"
)

// draftReplays returns the attempts that each inquiry has due, and all of them as one batch.
func (s *search) draftReplays(open []*inquiry) (due [][]attempt, b batch, err error) {
	for _, q := range open {
		attempts := q.due()
		due = append(due, attempts)
		for turn, a := range attempts {
			d, err := s.draftOf(q, a)
			if err != nil {
				return nil, b, err
			}
			if q.stage == confirming && turn == 0 {
				b.add(d, scenario.FaultArm, scenario.ControlArm)
			} else {
				b.add(d, scenario.FaultArm)
			}
			b.trials[len(b.trials)-1].Doubtful = true
		}
	}
	if len(open) > 0 {
		s.Say(fmt.Sprintf("replaying and shrinking %d breaches, in %d runs", len(open), len(b.drafts)))
	}
	return due, b, nil
}

func (s *search) draftOf(q *inquiry, a attempt) (draft, error) {
	s.attempts++
	s.spent[q.invariant]++
	f := form{name: fmt.Sprintf("replay-%d", s.attempts), only: &q.rule}
	if q.stage == isolating {
		f.also = q.across
	}
	if q.stage == confirming {
		f.finding = &finding{story: q.plan.name}
	}
	return s.space.draft(a.plan, f)
}

// readReplays takes each inquiry to its next stage, unless the search ended before all of its runs had.
func (s *search) readReplays(open []*inquiry, due [][]attempt, drafts []draft, results []run.TrialResult) {
	next := 0
	for i, q := range open {
		first := next
		next += len(due[i])
		if slices.ContainsFunc(results[first:next], func(r run.TrialResult) bool { return len(r.Arms) == 0 }) {
			continue
		}
		for j := range due[i] {
			q.read(&due[i][j], drafts[first+j], results[first+j])
		}
		q.learn(due[i])
	}
	s.settle(open)
}

func (q *inquiry) read(a *attempt, d draft, result run.TrialResult) {
	if q.stage != confirming {
		o := d.read(result)
		a.judged = o.problem == ""
		for _, b := range o.breaches {
			if b.invariant == q.invariant && (!isAboutCrashes(q.rule) || panicOf(b) == panicOf(q.breach)) {
				a.again = &b
			}
		}
		return
	}
	for _, arm := range result.Arms {
		for _, seen := range arm.Findings {
			if !slices.ContainsFunc(q.allowed, func(f reports.Finding) bool { return f.ID == seen.ID }) {
				q.allowed = append(q.allowed, seen)
			}
		}
		if arm.Kind == string(scenario.ControlArm) {
			q.control = controlVerdict(arm)
			continue
		}
		a.judged = arm.Symptom || arm.Verdict == reports.Fail
		if arm.Symptom {
			a.again = &q.breach
		}
	}
}

// controlVerdict overlooks false alarms, since the saved scenario allows the findings that were seen.
func controlVerdict(arm reports.Arm) reports.Verdict {
	failedOtherwise := slices.ContainsFunc(arm.Checks, func(c reports.Check) bool { return !c.Passed && c.What != "no false alarm" })
	if arm.Verdict == reports.Fail && !failedOtherwise {
		return reports.Pass
	}
	return arm.Verdict
}
