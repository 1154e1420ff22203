package fault

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/wedge/wedge/harness/internal/util/timescale"
	"github.com/wedge/wedge/harness/internal/watch"
)

const (
	// A cluster that is still changing after this long never comes to rest.
	restTime = 2 * time.Minute
	// The arms beside this one may need this long for their steps.
	othersTime = 5 * time.Minute
)

// rest ends early if all is well, so that a scenario can afford one after every step.
func (s *stepRun) rest(ctx context.Context, settle time.Duration) error {
	s.judging.Lock()
	defer s.judging.Unlock()
	pending := unbreached(s.AtRest)
	since, err := s.Watch.Next(ctx)
	if err != nil {
		return err
	}
	return s.untilAtRest(ctx, settle, func(o *watch.Observation) (done bool, err error) {
		if s.tripped.Load() > s.triggers {
			since = o // another step is still at work
		}
		if min(o.Time.Sub(o.ChangedAt), o.Time.Sub(since.Time)) < settle {
			if s.AllStill != nil {
				s.AllStill(false)
			}
			return false, nil
		}
		if s.holdsAFault() {
			return true, nil
		}
		pending, err = s.judge(pending, o, o.QuietSince(since), func(*watch.Tally) bool { return true })
		return len(pending) == 0 && !o.InDoubt, err
	})
}

// JudgeAtRest judges each invariant at rest, once nothing has changed for its time.
func (r *Runner) JudgeAtRest(ctx context.Context) error {
	pending := unbreached(r.AtRest)
	if len(pending) == 0 {
		return nil
	}
	since, err := r.Watch.Next(ctx)
	if err != nil {
		return err
	}
	return r.untilAtRest(ctx, 0, func(o *watch.Observation) (done bool, err error) {
		quiet := o.QuietSince(since)
		pending, err = r.judge(pending, o, quiet, func(t *watch.Tally) bool { return quiet >= t.QuietTime() })
		return len(pending) == 0, err
	})
}

// AwaitQuiet returns an observation before which nothing has changed for that long, counting from since.
func (r *Runner) AwaitQuiet(ctx context.Context, since *watch.Observation, length time.Duration) (last *watch.Observation, err error) {
	err = r.untilAtRest(ctx, length, func(o *watch.Observation) (bool, error) {
		last = o
		return o.QuietSince(since) >= length, nil
	})
	return last, err
}

func (r *Runner) untilAtRest(ctx context.Context, quiet time.Duration, test watch.Test) error {
	for _, tally := range r.AtRest {
		quiet = max(quiet, tally.Patience())
	}
	within := timescale.Of(restTime) + quiet
	if r.AllStill != nil {
		within += timescale.Of(othersTime)
	}
	_, atRest, err := r.Watch.Until(ctx, within, 0, test)
	if err == nil && !atRest {
		return fmt.Errorf("nothing could be judged at rest: for %s, the lab was never without a change for %s", within, quiet)
	}
	return err
}

// judge returns the invariants that are still open: those that are not due, and those that are breached but may yet recover.
func (r *Runner) judge(tallies []*watch.Tally, o *watch.Observation, quiet time.Duration, due func(*watch.Tally) bool) (open []*watch.Tally, err error) {
	for _, tally := range tallies {
		if !due(tally) {
			open = append(open, tally)
			continue
		}
		judgement, err := tally.Judge(o.Input, nil)
		if err != nil {
			return nil, err
		}
		lasting := !judgement.Holds() && quiet >= tally.Patience()
		if r.AllStill != nil {
			lasting = r.AllStill(lasting)
		}
		if !judgement.Holds() && !lasting {
			open = append(open, tally)
			continue
		}
		tally.Coverage.Add(judgement.Checked, judgement.Excepted)
		if !judgement.Holds() {
			tally.RecordBreach(r.Record, o, judgement)
		}
	}
	return open, nil
}

func unbreached(tallies []*watch.Tally) []*watch.Tally {
	return slices.DeleteFunc(slices.Clone(tallies), func(t *watch.Tally) bool { return t.Breached })
}

func (r *Runner) holdsAFault() bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return len(r.held) > 0
}
