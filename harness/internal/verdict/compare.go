package verdict

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/wedge/wedge/harness/internal/util/timescale"
	"github.com/wedge/wedge/harness/internal/verdict/history"
	"github.com/wedge/wedge/reports"
)

// A recovery that comes less than this much later without the remedy may be chance.
const clearMargin = 10 * time.Second

// Outlasts tells whether an absence is long enough to be set against an appearance: twice as long as the symptom needed,
// up to as long as it was allowed. That must be so from the first step, and from the last too, since the two arms' steps take different times.
func Outlasts(absent history.Absent, appeared history.Appeared) bool {
	steps := max(appeared.Steps, absent.Watched-absent.AfterSteps)
	fromFirstStep := min(2*appeared.After, steps+appeared.Within)
	fromLastStep := min(2*(appeared.After-appeared.Steps), appeared.Within)
	return absent.Watched >= fromFirstStep && absent.AfterSteps >= fromLastStep
}

// RelapseWindow is how long a symptom must stay away after a remedy.
func RelapseWindow(appeared history.Appeared) time.Duration {
	return time.Duration(min(2*appeared.After, appeared.Within))
}

// ClearlyLonger is how long a cluster must stay broken without a remedy that led to recovery after took.
func ClearlyLonger(took history.Span) history.Span {
	return max(2*took, took+history.Span(timescale.Of(clearMargin)))
}

// StaysBroken tells whether the untreated arm shows that the remedy was needed.
func StaysBroken(untreated history.Untreated, treated history.Outcome) bool {
	return brokenFor(untreated, treated) >= ClearlyLonger(treated.Took)
}

// brokenFor is on the remedy arm's clock, which starts at the first action.
func brokenFor(untreated history.Untreated, treated history.Outcome) history.Span {
	if untreated.Paused {
		return treated.Acting + untreated.Broken
	}
	return untreated.Broken
}

func (a *armRecord) note(comparison string) { a.Comparisons = append(a.Comparisons, comparison) }

// compareAbsence holds a control or a prevention against the slowest of its fault arms.
func (a *armRecord) compareAbsence(arms []*armRecord) {
	if a.absent == nil {
		return
	}
	var slowest *armRecord
	for _, other := range arms {
		if other.appeared == nil || !slices.Contains(a.plan.ComparedWith, other.Name) {
			continue
		}
		if slowest == nil || other.appeared.After > slowest.appeared.After {
			slowest = other
		}
		if !Outlasts(*a.absent, *other.appeared) && a.absent.AfterSteps < other.appeared.Within {
			a.Problems = append(a.Problems, fmt.Sprintf("it watched for %s, which is too short: the symptom needed %s in the arm %s", a.absent.Watched, other.appeared.After, other.Name))
		}
	}
	switch {
	case slowest == nil:
		a.note(fmt.Sprintf("absent for %s; not compared, since no fault arm of this run showed the symptom", a.absent.Watched))
	case !Outlasts(*a.absent, *slowest.appeared):
		a.note(fmt.Sprintf("absent for %s; not compared, since the arm %s ran later and needed %s", a.absent.Watched, slowest.Name, slowest.appeared.After))
	default:
		a.note(fmt.Sprintf("absent for %s; appeared after %s in the arm %s", a.absent.Watched, slowest.appeared.After, slowest.Name))
	}
}

// compareAppearance sets a fault arm beside the control.
func (a *armRecord) compareAppearance(arms []*armRecord) {
	if a.appeared == nil || a.Kind != "fault" {
		return
	}
	control := "not compared, since no control arm of this run watched for this symptom"
	for _, other := range arms {
		switch {
		case other.Kind != "control" || !slices.Contains(other.plan.ComparedWith, a.Name):
		case other.Symptom:
			control = "it appeared in the control too, without the cause"
		case other.absent != nil:
			control = fmt.Sprintf("absent for %s in the control", other.absent.Watched)
		}
	}
	a.note(fmt.Sprintf("appeared after %s; %s", a.appeared.After, control))
}

func (a *armRecord) cleared() bool { return a.outcome != nil && a.outcome.Observed == "cleared" }

func (a *armRecord) describeRecovery() {
	switch {
	case !a.cleared() || a.appeared == nil:
	case a.outcome.SwitchedOff:
		a.note(fmt.Sprintf("it recovers without the remedy, after %s: the remedy is not needed", a.outcome.Took))
	default:
		a.note(fmt.Sprintf("first appeared after %s; absent for %s after the recovery", a.appeared.After, a.outcome.StayedAway))
	}
}

// compareRecovery gives a remedy credit only for what would not have happened anyway.
func (a *armRecord) compareRecovery(other *armRecord) {
	if !a.cleared() {
		return
	}
	if other.untreated == nil || other.invalid != "" {
		reasons := append(slices.Clone(other.Problems), "it did not get as far as the remedy")
		a.Problems = append(a.Problems, fmt.Sprintf("the remedy could not be compared with %s: %s", other.Name, cmp.Or(other.invalid, reasons[0])))
		return
	}
	took := a.outcome.Took
	broken := brokenFor(*other.untreated, *a.outcome)
	check := reports.Check{What: "the remedy is needed", Expected: fmt.Sprintf("still broken after %s without the remedy", ClearlyLonger(took))}
	switch {
	case StaysBroken(*other.untreated, *a.outcome):
		check.Passed = true
		a.note(fmt.Sprintf("recovered after %s; broken for %s without the remedy", took, broken))
	case other.untreated.Recovered:
		check.Seen = fmt.Sprintf("it recovers without the remedy, after %s; with it, after %s", broken, took)
	default:
		a.Problems = append(a.Problems, fmt.Sprintf("%s was watched for %s, which is too short beside a recovery that took %s", other.Name, broken, took))
		return
	}
	a.Checks = append(a.Checks, check)
}
