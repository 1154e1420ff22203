// Package fault defines the verbs of a scenario's steps, and carries them out in a sandbox.
//
// A verb is one type. Its comment and fields are its documentation and its arguments, Validate checks them,
// and run injects the fault and says how to undo it. Nothing outside its file names it.
package fault

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/wedge/wedge/harness/internal/agent/nodeops"
	"github.com/wedge/wedge/harness/internal/collect/kube"
	"github.com/wedge/wedge/harness/internal/lab"
	"github.com/wedge/wedge/harness/internal/scenario"
	"github.com/wedge/wedge/harness/internal/util/timescale"
	"github.com/wedge/wedge/harness/internal/verdict/history"
	"github.com/wedge/wedge/harness/internal/watch"
	"github.com/wedge/wedge/reports"
)

// A verb can be carried out.
type verb interface {
	scenario.Args
	run(ctx context.Context, step *stepRun) error
}

// register adds verbs to the format.
func register(verbs ...verb) {
	for _, v := range verbs {
		scenario.Register(v)
	}
}

// Phase is the list that a step stands in.
type Phase string

// Then is the one phase whose steps are expectations. In any other, a step that fails leaves the arm inconclusive.
const Then Phase = "then"

// ErrFailed means that a check did not pass. It has been recorded, and the arm cannot go on.
var ErrFailed = errors.New("a check failed")

// A Runner runs one arm's steps.
type Runner struct {
	Sandbox lab.Sandbox
	Watch   *watch.Watcher
	Record  history.Recorder
	// OnLapse, if set, hears of a fault that has ended before it was released.
	OnLapse func(error)
	// IntendLoad, if set, hears that a fault keeps some threads busy until done is called.
	IntendLoad func(threads int) (done func())
	// AtRest are the invariants that `rest` judges.
	AtRest []*watch.Tally
	// Share, if set, takes a step on the control plane once for all the arms that run together.
	Share func(ctx context.Context, step func() error) error
	// AllStill, if set, hears whether the arm's one invariant is breached at rest. That counts only if it returns true.
	AllStill func(breached bool) bool

	mu   sync.Mutex
	held []*heldFault
	// tripped counts the steps whose trigger has turned true, and that have not ended.
	tripped atomic.Int32
	// judging keeps two rests from judging at once.
	judging sync.Mutex
	// firstCause is when the first step marked `cause` began.
	firstCause time.Time
	tookHold   atomic.Bool
}

// A stepRun is one step under way.
type stepRun struct {
	*Runner
	scenario.Step
	phase Phase
	// cause is set if this step, or one around it, is marked so.
	cause bool
	// triggers counts those that this step, and the steps around it, have.
	triggers int32
}

// unmet is a condition that was tried, and did not hold.
type unmet struct {
	expected, seen string
	// timeless is set if a slower host would have given the same answer.
	timeless bool
}

func (u *unmet) Error() string { return fmt.Sprintf("expected %s\nsaw %s", u.expected, u.seen) }

// Run takes the steps in order, and stops at the first that fails.
func (r *Runner) Run(ctx context.Context, phase Phase, steps []scenario.Step) error {
	return (&stepRun{Runner: r, phase: phase}).runInner(ctx, steps)
}

func (s *stepRun) runInner(ctx context.Context, steps []scenario.Step) error {
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error {
		for _, step := range steps {
			current := &stepRun{Runner: s.Runner, Step: step, phase: s.phase, cause: s.cause || step.Cause, triggers: s.triggers}
			if step.Trigger == nil {
				if err := current.take(ctx); err != nil {
					return err
				}
				continue
			}
			// The steps that follow may be what trips the trigger, so it is armed before them.
			await, err := current.arm(ctx)
			if current.skips(err) {
				continue
			}
			if err != nil {
				return current.conclude(err)
			}
			group.Go(func() error { return current.takeOnceTripped(ctx, await) })
		}
		return nil
	})
	return group.Wait()
}

func (s *stepRun) takeOnceTripped(ctx context.Context, await func() error) error {
	err := await()
	if s.skips(err) {
		return nil
	}
	if err != nil {
		return s.conclude(err)
	}
	s.triggers++
	s.tripped.Add(1)
	defer s.tripped.Add(-1)
	return s.take(ctx)
}

func (s *stepRun) take(ctx context.Context) error {
	s.Record(history.Entry{Step: &history.Step{Phase: string(s.phase), Text: s.Text, At: s.At.String(), Cause: s.Cause}})
	s.noteCause()
	s.Watch.NoteStep()
	defer s.Watch.NoteStep()
	// Before the step, since one that fails may have done half its work.
	if len(s.Undo) > 0 {
		s.holdUntilUndone(ctx)
	}
	var err error
	if block, isBlock := s.Args.(scenario.Block); isBlock {
		err = s.runBlock(ctx, block)
	} else {
		err = s.runVerb(ctx)
	}
	if s.skips(err) {
		return s.release(func(held *heldFault) bool { return held.step == s })
	}
	if _, isBlock := s.Args.(scenario.Block); !isBlock {
		err = s.conclude(err)
	}
	if err != nil || s.For == 0 {
		return err
	}
	if err := pause(ctx, s.For.Scaled()); err != nil {
		return err
	}
	return s.release(func(held *heldFault) bool { return held.step == s })
}

func (s *stepRun) runVerb(ctx context.Context) error {
	if !s.Args.Verb().Exclusive {
		return s.run(ctx)
	}
	ended := s.Watch.Disturb()
	if s.Args.Verb().Held {
		s.afterRelease(ctx, s.At.String(), func(context.Context) error { ended(); return nil })
	} else {
		defer ended()
	}
	if s.Share == nil {
		return s.run(ctx)
	}
	return s.Share(ctx, func() error { return s.run(ctx) })
}

// skips tells whether the step is optional, and the error one of those that it may meet. It records why.
func (s *stepRun) skips(err error) bool {
	_, refused := errors.AsType[*apierrors.StatusError](err)
	skips := s.Optional && (refused || IsUnmet(err) || errors.Is(err, nodeops.ErrNoProcess) || errors.Is(err, errTripped))
	if skips {
		s.Record(history.Entry{Skipped: &history.Skipped{At: s.At.String(), Why: err.Error()}})
	}
	return skips
}

// conclude records the step as a check, if it is one, and gives an error its place in the file.
func (s *stepRun) conclude(err error) error {
	failure, failed := errors.AsType[*unmet](err)
	check := reports.Check{What: s.Text, Passed: err == nil, At: s.At.String()}
	switch {
	case s.phase == Then && failed:
		check.Expected, check.Seen = failure.expected, failure.seen
		s.Record(history.Entry{Check: &check, Timeless: failure.timeless})
		return ErrFailed
	case err != nil:
		return fmt.Errorf("%s: %s: %w", s.At, s.Text, err)
	case s.phase == Then && s.Args.Verb().Checks:
		s.Record(history.Entry{Check: &check})
	}
	return nil
}

// cluster is never nil for a verb that needs one, since a scenario with such a verb in another lab is refused.
func (r *Runner) cluster() lab.Cluster { return r.Sandbox.Cluster() }
func (r *Runner) api() *kube.Client    { return r.cluster().API() }

// await is for a verb's own effect, which must come or the verb has not worked.
func (r *Runner) await(ctx context.Context, what string, done func(*watch.Observation) bool) error {
	within := timescale.Of(scenario.DefaultWait)
	_, met, err := r.Watch.Until(ctx, within, 0, func(o *watch.Observation) (bool, error) { return done(o), nil })
	if err == nil && !met {
		err = fmt.Errorf("waited %s for %s", within, what)
	}
	return err
}

// IsUnmet tells whether a step failed for the state that the lab is in, and not because it could not be tried.
func IsUnmet(err error) bool {
	_, isUnmet := errors.AsType[*unmet](err)
	return isUnmet || errors.Is(err, errNoTarget) || apierrors.IsNotFound(err)
}
