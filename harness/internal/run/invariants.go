package run

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/wedge/wedge/harness/internal/scenario"
	"github.com/wedge/wedge/harness/internal/util/timescale"
	"github.com/wedge/wedge/harness/internal/verdict/history"
	"github.com/wedge/wedge/harness/internal/watch"
)

// A cluster that is still changing after this long never comes to rest.
const restTime = 2 * time.Minute

func (x *experiment) symptomInvariant() (scenario.Invariant, bool) {
	i := slices.IndexFunc(x.Invariants, func(i scenario.Invariant) bool { return i.Name == x.Symptom.Invariant })
	if i < 0 {
		return scenario.Invariant{}, false
	}
	return x.Invariants[i], true
}

// invariantsToKeep leaves out the one whose breach the arm is meant to show. An untreated arm has no verdict, and so keeps none.
func (x *experiment) invariantsToKeep() []scenario.Invariant {
	return slices.DeleteFunc(slices.Clone(x.Invariants), func(i scenario.Invariant) bool {
		return x.job.untreated || x.Broken() && i.Name == x.Symptom.Invariant
	})
}

// breachOf makes a symptom of an invariant. One at rest begins only at rest, and then lasts for as long as it is breached.
func (x *experiment) breachOf(invariant scenario.Invariant) watch.Symptom {
	holds := watch.Holds(invariant.Test().Expr)
	symptom := watch.Symptom{
		Explain: func(o *watch.Observation) string { return invariant.Test().Explain(o.Input) },
		For:     x.Symptom.For.Scaled(),
	}
	if invariant.Always != nil {
		symptom.For = max(symptom.For, invariant.For.Scaled())
	}
	var showing bool
	var busyUntil time.Duration
	symptom.Shows = func(o *watch.Observation) (bool, error) {
		if !x.stepsEnded.Load() {
			busyUntil = o.Observed
		}
		if invariant.AtRest != nil && !showing && min(o.Quiet, o.Observed-busyUntil) < invariant.QuietTime() {
			return false, nil
		}
		held, err := holds(o)
		showing = !held
		return showing, err
	}
	return symptom
}

// judgeAtRest releases the faults, and judges each atRest once nothing has changed for its time.
func (x *experiment) judgeAtRest(ctx context.Context) (failure error) {
	invariants := slices.DeleteFunc(x.invariantsToKeep(), func(i scenario.Invariant) bool { return i.AtRest == nil })
	if len(invariants) == 0 {
		return nil
	}
	if err := x.ReleaseAll(); err != nil {
		return err
	}
	released, err := x.Watch.Next(ctx)
	if err != nil {
		return err
	}
	for _, invariant := range invariants {
		within := timescale.Of(restTime) + invariant.QuietTime()
		rest, atRest, err := x.Watch.Until(ctx, within, 0, func(o *watch.Observation) (bool, error) {
			return min(o.Quiet, o.Observed-released.Observed) >= invariant.QuietTime(), nil
		})
		if err != nil {
			return err
		}
		if !atRest {
			return fmt.Errorf("the invariant %s could not be judged: for %s, the lab was never without a change for %s", invariant.Name, within, invariant.QuietTime())
		}
		holds, err := watch.Holds(invariant.AtRest.Expr)(rest)
		if err != nil {
			return err
		}
		failure = cmp.Or(x.recordCheck(history.Entry{Check: new(watch.InvariantCheck(invariant, rest, holds))}), failure)
	}
	return failure
}
