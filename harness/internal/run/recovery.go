package run

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/wedge/wedge/harness/internal/scenario"
	"github.com/wedge/wedge/harness/internal/verdict"
	"github.com/wedge/wedge/harness/internal/verdict/history"
	"github.com/wedge/wedge/harness/internal/watch"
)

type recoveryState int

const (
	broken recoveryState = iota
	// recovering has yet to last long enough.
	recovering
	recovered
	relapsed
)

// A recovery is whole once `recovered` has held for its time with the symptom gone, and the symptom has then stayed away.
type recovery struct {
	test   watch.Test
	well   watch.Streak
	back   watch.Streak
	window time.Duration
	// since is the first observation of the present recovery, and held is set once `recovered` has held for its time.
	since *watch.Observation
	held  bool
}

func (x *experiment) newRecovery() *recovery {
	return &recovery{
		test:   watch.Holds(x.Recovered.Until.Expr),
		well:   watch.Streak{For: x.Recovered.For.Scaled()},
		back:   watch.Streak{For: x.trackedSymptom().For},
		window: verdict.RelapseWindow(x.appeared),
	}
}

func (r *recovery) look(o *watch.Observation) (recoveryState, error) {
	if !r.held {
		return r.awaitRecovered(o)
	}
	switch {
	case r.back.Add(o.Showing, o.Time):
		r.held = false
		r.well.Add(false, o.Time)
		r.back.Add(false, o.Time)
		return relapsed, nil
	case !o.Showing && o.Observed-r.since.Observed >= r.window:
		return recovered, nil
	}
	return recovering, nil
}

func (r *recovery) awaitRecovered(o *watch.Observation) (recoveryState, error) {
	holds, err := r.test(o)
	well := holds && !o.Showing
	r.held = r.well.Add(well, o.Time)
	if !well {
		return broken, err
	}
	if r.well.Since.Equal(o.Time) {
		r.since = o
	}
	return recovering, nil
}

func (x *experiment) recoveryWithin() time.Duration {
	return cmp.Or(x.Remedy.Within, x.Recovered.Within).Or(scenario.DefaultWait)
}

// watchOutcome follows the arm once the remedy, which began at start, has ended. Harm outranks recovery.
func (x *experiment) watchOutcome(ctx context.Context, start time.Time) (history.Outcome, error) {
	recovery := x.newRecovery()
	ended := time.Now()
	first, err := x.Watch.Next(ctx)
	for now := first; err == nil; now, err = x.Watch.Next(ctx) {
		if x.Harm != nil {
			if harmed, err := watch.Holds(x.Harm.Expr).Since(ended)(now); harmed || err != nil {
				return history.Outcome{Observed: string(scenario.Harmful), Seen: x.Harm.Explain(now.Input)}, err
			}
		}
		state, err := recovery.look(now)
		switch {
		case err != nil:
			return history.Outcome{}, err
		case state == recovered && !now.AsOf.Before(ended):
			return history.Outcome{
				Observed:   string(scenario.Cleared),
				Seen:       x.Recovered.Until.Explain(recovery.since.Input),
				Recovered:  recovery.since.Time,
				Took:       history.Span(recovery.since.Time.Sub(start)),
				StayedAway: history.Span(now.Observed - recovery.since.Observed),
			}, nil
		case state == relapsed:
			seen := fmt.Sprintf("a relapse: the symptom was back %s after the recovery: %s", history.Span(now.Time.Sub(recovery.since.Time)), x.trackedSymptom().Explain(now))
			return history.Outcome{Observed: string(scenario.Ineffective), Seen: seen}, nil
		case state == broken && now.Observed-first.Observed >= x.recoveryWithin():
			return history.Outcome{Observed: string(scenario.Ineffective), Seen: x.whyNotRecovered(now)}, nil
		}
	}
	return history.Outcome{}, err
}

func (x *experiment) whyNotRecovered(now *watch.Observation) string {
	if holds, _ := x.Recovered.Until.Holds(now.Input); holds {
		return "`recovered` holds, but the symptom has not ended: " + x.trackedSymptom().Explain(now)
	}
	return x.Recovered.Until.Explain(now.Input)
}
