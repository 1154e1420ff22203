package run

import (
	"context"
	"slices"
	"time"

	"github.com/wedge/wedge/harness/internal/scenario"
	"github.com/wedge/wedge/harness/internal/verdict/history"
	"github.com/wedge/wedge/harness/internal/watch"
)

func (x *experiment) symptomInvariant() (scenario.Invariant, bool) {
	i := slices.IndexFunc(x.Invariants, func(i scenario.Invariant) bool { return i.Name == x.Symptom.Invariant })
	if i < 0 {
		return scenario.Invariant{}, false
	}
	return x.Invariants[i], true
}

// startTallies leaves out the invariant whose breach the arm is meant to show. An untreated arm has no verdict, and so keeps none.
func (x *experiment) startTallies() (always []*watch.Tally) {
	for _, invariant := range x.Invariants {
		// The steps of `across` are taken once, and the symptom has them.
		isSymptom := invariant.Name == x.Symptom.Invariant && (x.Broken() || invariant.Unchanged != nil)
		if isSymptom || x.job.untreated {
			continue
		}
		tally := watch.NewTally(invariant)
		x.tallies = append(x.tallies, tally)
		if invariant.Always != nil {
			always = append(always, tally)
		}
		if invariant.AtRest != nil {
			x.AtRest = append(x.AtRest, tally)
		}
	}
	return always
}

// breachOf makes a symptom of an invariant. One at rest begins only at rest, and then lasts for as long as it is breached.
func (x *experiment) breachOf(invariant scenario.Invariant) watch.Symptom {
	judge := func(o *watch.Observation) (scenario.Judgement, error) {
		if before := x.baseline.Load(); before != nil {
			return invariant.Judge(o.Input, *before)
		}
		return invariant.Judge(o.Input, nil)
	}
	symptom := watch.Symptom{For: x.Symptom.For.Scaled()}
	symptom.Explain = func(o *watch.Observation) string {
		judgement, _ := judge(o) // Shows has reported any error
		return judgement.Explain()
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
		if invariant.Always == nil && !showing && min(o.Quiet, o.Observed-busyUntil) < invariant.Patience() {
			return false, nil
		}
		judgement, err := judge(o)
		showing = !judgement.Holds()
		return showing, err
	}
	return symptom
}

// prepareBreach follows the steps of `when`, if the symptom is an invariant that is judged at rest.
func (x *experiment) prepareBreach(ctx context.Context) error {
	invariant, named := x.symptomInvariant()
	if !named || invariant.Always != nil {
		return nil
	}
	if err := x.ReleaseAll(); err != nil || invariant.Unchanged == nil {
		return err
	}
	since, err := x.Watch.Next(ctx)
	if err != nil {
		return err
	}
	before, err := x.takeStepsAcross(ctx, invariant, since)
	x.baseline.Store(&before)
	return err
}

// takeStepsAcross returns the values that the steps must not have changed.
func (x *experiment) takeStepsAcross(ctx context.Context, invariant scenario.Invariant, since *watch.Observation) (scenario.Baseline, error) {
	if _, err := x.AwaitQuiet(ctx, since, invariant.QuietTime()); err != nil {
		return nil, err
	}
	// Arms that share the steps meet first, so that no baseline grows old while another arm is still at work.
	if x.Share != nil {
		if err := x.Share(ctx, func() error { return nil }); err != nil {
			return nil, err
		}
	}
	now, err := x.AwaitQuiet(ctx, since, invariant.QuietTime())
	if err != nil {
		return nil, err
	}
	before, err := invariant.Baseline(now.Input)
	if err != nil {
		return nil, err
	}
	if err := x.Run(ctx, "across", invariant.Across); err != nil {
		return nil, err
	}
	return before, x.ReleaseAll()
}

// judgeAtRest releases the faults, and judges each invariant that needs quiet. Those with steps go last, since a restart erases stale state.
func (x *experiment) judgeAtRest(ctx context.Context) error {
	if !slices.ContainsFunc(x.tallies, func(t *watch.Tally) bool { return t.Always == nil }) {
		return nil
	}
	if err := x.ReleaseAll(); err != nil {
		return err
	}
	since, err := x.Watch.Next(ctx)
	if err != nil {
		return err
	}
	if err := x.JudgeAtRest(ctx); err != nil {
		return err
	}
	for _, tally := range x.tallies {
		if tally.Unchanged == nil {
			continue
		}
		if err := x.judgeAcross(ctx, tally, since); err != nil {
			return err
		}
	}
	return nil
}

func (x *experiment) judgeAcross(ctx context.Context, tally *watch.Tally, since *watch.Observation) error {
	before, err := x.takeStepsAcross(ctx, tally.Invariant, since)
	if err != nil {
		return err
	}
	taken, err := x.Watch.Next(ctx)
	if err != nil {
		return err
	}
	now, err := x.AwaitQuiet(ctx, taken, tally.Patience())
	if err != nil {
		return err
	}
	judgement, err := tally.Judge(now.Input, before)
	if err != nil {
		return err
	}
	tally.Coverage.Add(judgement.Checked, judgement.Excepted)
	if !judgement.Holds() {
		tally.RecordBreach(x.Record, now, judgement)
	}
	return nil
}

// endInvariants records how often each was judged, and if the arm ran whole, that it held.
func (x *experiment) endInvariants(whole bool) {
	x.Watch.EndInvariants()
	var coverage []history.Coverage
	for _, tally := range x.tallies {
		coverage = append(coverage, tally.Coverage)
		if whole {
			tally.RecordHeld(x.Record)
		}
	}
	if coverage != nil {
		x.Record(history.Entry{Coverage: coverage})
	}
}
