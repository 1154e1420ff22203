package run

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/wedge/wedge/harness/internal/scenario"
	"github.com/wedge/wedge/harness/internal/verdict"
	"github.com/wedge/wedge/harness/internal/verdict/history"
	"github.com/wedge/wedge/harness/internal/watch"
)

// expectSymptom takes the steps of `when`, and checks that the symptom appears or stays away.
// It returns the time from which findings are due.
func (x *experiment) expectSymptom(ctx context.Context) (time.Time, error) {
	symptom := x.trackedSymptom()
	x.Watch.Track(symptom)
	first, err := x.Watch.Next(ctx)
	if err != nil {
		return time.Time{}, err
	}
	if err := x.Run(ctx, "when", x.When); err != nil {
		return time.Time{}, err
	}
	if err := x.prepareBreach(ctx); err != nil {
		return time.Time{}, err
	}
	x.stepsEnded.Store(true)
	if x.Broken() {
		return x.symptomAppears(ctx, symptom, first)
	}
	return time.Now(), x.symptomStaysAway(ctx, symptom, first)
}

func (x *experiment) trackedSymptom() watch.Symptom {
	if invariant, named := x.symptomInvariant(); named {
		return x.breachOf(invariant)
	}
	return watch.Symptom{
		Shows:   watch.Holds(x.Symptom.When.Expr),
		Explain: func(o *watch.Observation) string { return x.Symptom.When.Explain(o.Input) },
		For:     x.Symptom.For.Scaled(),
	}
}

func (x *experiment) symptomWithin() time.Duration { return x.Symptom.Within.Or(scenario.DefaultWait) }

func (x *experiment) symptomAppears(ctx context.Context, symptom watch.Symptom, first *watch.Observation) (time.Time, error) {
	stepsEnd := time.Now()
	expected := fmt.Sprintf("for %s: %s", symptom.For, x.Symptom)
	last, met, err := x.Watch.Until(ctx, x.symptomWithin(), 0, func(o *watch.Observation) (bool, error) { return o.Symptom != nil, nil })
	if err != nil {
		return stepsEnd, err
	}
	if !met && x.Symptom.Race != nil {
		x.Record(history.Entry{MissedRace: true})
		return stepsEnd, fmt.Errorf("the symptom did not appear this time: it is %s; try it with --repeat", x.Symptom.Race)
	}
	if !met {
		return stepsEnd, x.check(false, "the symptom appears", fmt.Sprintf("within %s, %s", x.symptomWithin(), expected), symptom.Explain(last)+x.Watch.Shortfall())
	}
	start := first.Time
	if cause := x.FirstCause(); !cause.IsZero() && cause.Before(start) {
		start = cause
	}
	x.appeared = history.Appeared{
		After:  history.Span(last.Symptom.Counted.Sub(start)),
		Steps:  history.Span(stepsEnd.Sub(start)),
		Within: history.Span(x.symptomWithin()),
	}
	x.Record(history.Entry{Appeared: &x.appeared})
	// The job outlives the experiment, and a pointer into that would keep all its evidence in memory.
	x.job.progress.update(func(s *armState) { s.appeared = new(x.appeared) })

	findingsDue := stepsEnd
	if last.Symptom.Onset.After(stepsEnd) {
		findingsDue = last.Symptom.Onset
	}
	return findingsDue, x.check(true, fmt.Sprintf("the symptom appears, and holds for %s", symptom.For), expected, last.Symptom.Seen)
}

func (x *experiment) symptomStaysAway(ctx context.Context, symptom watch.Symptom, first *watch.Observation) error {
	stepsEnd, err := x.Watch.Next(ctx)
	if err != nil {
		return err
	}
	expected := fmt.Sprintf("never for %s: %s", symptom.For, x.Symptom)
	for now := stepsEnd; err == nil; now, err = x.Watch.Next(ctx) {
		if now.Symptom != nil {
			return x.check(false, "the symptom stays away", expected,
				fmt.Sprintf("it appeared after %s: %s", history.Span(now.Symptom.Counted.Sub(first.Time)), now.Symptom.Seen))
		}
		absent := history.Absent{Watched: history.Span(now.Observed - first.Observed), AfterSteps: history.Span(now.Observed - stepsEnd.Observed)}
		// If it shows as the time ends, we watch on until it either counts or breaks off.
		if !now.Showing && x.longEnough(absent) {
			x.Record(history.Entry{Absent: &absent})
			err := x.check(true, fmt.Sprintf("the symptom stays away for %s", time.Duration(absent.Watched).Round(time.Second)), expected, "")
			return errors.Join(err, x.expect(ctx, "the workload makes progress", x.Healthy))
		}
	}
	return err
}

// longEnough tells whether an absence outlasts every fault arm. One that has no time to give is outlasted by all of `within`.
func (x *experiment) longEnough(absent history.Absent) bool {
	if time.Duration(absent.AfterSteps) < x.Symptom.Absence() {
		return false
	}
	allOfWithin := time.Duration(absent.AfterSteps) >= x.symptomWithin()
	if len(x.job.peers) == 0 {
		return allOfWithin
	}
	return x.job.everyPeer(func(peer armState) bool {
		if peer.appeared != nil {
			return verdict.Outlasts(absent, *peer.appeared)
		}
		return allOfWithin && !peer.underWay()
	})
}
