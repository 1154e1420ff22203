package explore

import (
	"context"
	"fmt"
	"slices"

	"github.com/wedge/wedge/harness/internal/run"
	"github.com/wedge/wedge/harness/internal/scenario"
	"github.com/wedge/wedge/reports"
)

// inquire takes each open inquiry one stage further, all side by side.
func (s *search) inquire(ctx context.Context, open []*inquiry) error {
	due := make([][]attempt, len(open))
	var drafts []draft
	var trials []run.Trial
	for i, q := range open {
		due[i] = q.due()
		for turn, a := range due[i] {
			d, arms, err := s.draftOf(q, a, turn)
			if err != nil {
				return err
			}
			drafts = append(drafts, d)
			trials = append(trials, run.Trial{Document: d.doc, Arms: arms})
		}
	}
	s.Say(fmt.Sprintf("replaying and shrinking %d breaches, in %d runs", len(open), len(trials)))
	results, err := s.lab.Run(ctx, trials)
	if err != nil {
		return err
	}
	for i, q := range open {
		for j := range due[i] {
			q.read(&due[i][j], drafts[0], results[0])
			drafts = drafts[1:]
			results = results[1:]
		}
		q.learn(due[i])
	}
	s.settle(open)
	return nil
}

func (s *search) draftOf(q *inquiry, a attempt, turn int) (d draft, arms []string, err error) {
	s.attempts++
	f := form{name: fmt.Sprintf("replay-%d", s.attempts), only: &q.rule}
	arms = []string{string(scenario.FaultArm)}
	if q.stage == isolating {
		f.only = nil // the crash may have come with another invariant's steps
	}
	if q.stage == confirming {
		f.finding = &finding{story: q.plan.name}
		if turn == 0 {
			arms = append(arms, string(scenario.ControlArm))
		}
	}
	d, err = s.space.draft(a.plan, f)
	return d, arms, err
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
