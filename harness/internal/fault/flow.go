package fault

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/wedge/wedge/harness/internal/scenario"
	"github.com/wedge/wedge/harness/internal/util/timescale"
	"github.com/wedge/wedge/harness/internal/verdict/history"
	"github.com/wedge/wedge/harness/internal/watch"
)

// run also carries out the verbs that package scenario defines.
func (s *stepRun) run(ctx context.Context) error {
	switch args := s.Args.(type) {
	case verb:
		return args.run(ctx, s)
	case *scenario.Apply:
		return s.apply(ctx, string(args.Namespace), args.Objects)
	case *scenario.Wait:
		return s.noteIfMet(s.wait(ctx, args))
	case *scenario.Stays:
		return s.noteIfMet(s.stays(ctx, args))
	case *scenario.Pause:
		return pause(ctx, args.For.Scaled())
	case *scenario.Rest:
		return s.rest(ctx, args.For.Scaled())
	case *scenario.Remember:
		return s.remember(ctx, *args)
	case *scenario.Measure:
		return s.measure(ctx, *args)
	}
	return fmt.Errorf("nothing carries out the verb %s", s.Verb)
}

func (s *stepRun) runBlock(ctx context.Context, block scenario.Block) error {
	switch block := block.(type) {
	case *scenario.Repeat:
		return s.runInner(ctx, slices.Repeat(block.Steps, int(block.Times)))
	case *scenario.Parallel:
		group, ctx := errgroup.WithContext(ctx)
		for _, branch := range block.Inner() {
			group.Go(func() error { return s.runInner(ctx, []scenario.Step{branch}) })
		}
		return group.Wait()
	}
	return s.runInner(ctx, block.Inner())
}

var errTripped = errors.New("its trigger holds already, and so cannot turn true")

// arm checks that the step's trigger has yet to turn true, and returns a function that waits for that.
func (s *stepRun) arm(ctx context.Context) (await func() error, err error) {
	now, holds, err := s.Watch.Until(ctx, 0, 0, watch.Holds(s.Trigger.Until.Expr))
	if holds {
		err = fmt.Errorf("%w; put the step before those that trip it: %s", errTripped, s.Trigger.Until.Explain(now.Input))
	}
	return func() error {
		defer s.Watch.Hurry()()
		return s.wait(ctx, s.Trigger)
	}, err
}

func (s *stepRun) wait(ctx context.Context, w *scenario.Wait) error {
	within := w.Within.Or(scenario.DefaultWait)
	holds := watch.Holds(w.Until.Expr)
	streak := watch.Streak{For: w.For.Scaled()}
	reported := time.Now()
	last, met, err := s.Watch.Until(ctx, within, streak.For, func(o *watch.Observation) (bool, error) {
		held, err := holds(o)
		streak.Add(held, o.Time)
		if !held && o.Time.Sub(reported) >= timescale.Of(stuckAfter) {
			reported = o.Time
			s.Record(history.Entry{Waiting: s.Text + ": " + w.Until.Explain(o.Input)})
		}
		return held, err
	})
	if err != nil || met {
		return err
	}
	return &unmet{expected: fmt.Sprintf("within %s: %s", within, w.Until.Source), seen: w.Until.Explain(last.Input) + streak.Shortfall()}
}

// A wait shows its present values this often.
const stuckAfter = 20 * time.Second

func (s *stepRun) stays(ctx context.Context, stays *scenario.Stays) error {
	start := time.Now()
	last, met, err := s.Watch.Until(ctx, 0, stays.For.Scaled(), watch.Holds(stays.That.Expr))
	if err != nil || met {
		return err
	}
	return &unmet{expected: fmt.Sprintf("for %s: %s", stays.For.Scaled(), stays.That.Source),
		seen: fmt.Sprintf("%s; it held for %.0f s of %.0f s", stays.That.Explain(last.Input), last.Time.Sub(start).Seconds(), stays.For.Scaled().Seconds())}
}

func pause(ctx context.Context, length time.Duration) error {
	select {
	case <-time.After(length):
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

func (s *stepRun) remember(ctx context.Context, values scenario.Remember) error {
	now, err := s.Watch.Next(ctx)
	if err != nil {
		return err
	}
	for _, name := range slices.Sorted(maps.Keys(values)) {
		value, err := values[name].Value(now.Input)
		if err != nil {
			return err
		}
		s.Watch.Remember(name, value)
	}
	return nil
}
