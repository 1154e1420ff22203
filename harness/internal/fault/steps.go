// Package fault carries out a scenario's verbs on an arm's share of a lab.
package fault

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/wedge/wedge/harness/internal/lab"
	"github.com/wedge/wedge/harness/internal/scenario"
	"github.com/wedge/wedge/harness/internal/util/timescale"
	"github.com/wedge/wedge/harness/internal/verdict/history"
	"github.com/wedge/wedge/harness/internal/watch"
	"github.com/wedge/wedge/harness/internal/watch/plugin"
	"github.com/wedge/wedge/reports"
)

// Phase is the list that a step stands in.
type Phase string

// Then is the one phase whose steps are expectations. In any other, a step that fails leaves the arm inconclusive.
const Then Phase = "then"

// ErrFailed means that a check did not pass. It has been recorded, and the arm cannot go on.
var ErrFailed = errors.New("a check failed")

// Hosts is what every kind of lab has.
type Hosts interface {
	Node(name string) (*lab.Node, error)
}

// A Runner runs one arm's steps, one at a time.
type Runner struct {
	Hosts Hosts
	// Site is nil outside a kind lab, where a scenario cannot use the verbs that need it.
	Site *lab.Site
	// Place is where the user's own programs run.
	Place  plugin.Place
	Watch  *watch.Watcher
	Record history.Recorder
	held   []heldFault
}

// unmet is a condition that was tried, and did not hold.
type unmet struct{ expected, seen string }

func (u *unmet) Error() string { return fmt.Sprintf("expected %s\nsaw %s", u.expected, u.seen) }

// Run stops at the first step that fails.
func (r *Runner) Run(ctx context.Context, phase Phase, steps []scenario.Step) error {
	for _, step := range steps {
		r.Record(history.Entry{Step: &history.Step{Phase: string(phase), Text: step.Text, At: step.At.String(), Cause: step.Cause}})
		if step.Repeat != nil {
			for range step.Repeat.Times {
				if err := r.Run(ctx, phase, step.Repeat.Steps); err != nil {
					return err
				}
			}
			continue
		}
		err := r.do(ctx, step)
		failure, failed := errors.AsType[*unmet](err)
		check := reports.Check{What: step.Text, Passed: err == nil, At: step.At.String()}
		switch {
		case phase == Then && failed:
			check.Expected, check.Seen = failure.expected, failure.seen
			r.Record(history.Entry{Check: &check})
			return ErrFailed
		case err != nil:
			return fmt.Errorf("%s: %s: %w", step.At, step.Text, err)
		case phase == Then && (step.Wait != nil || step.Stays != nil || step.Exec != nil || step.Program != nil):
			r.Record(history.Entry{Check: &check})
		}
	}
	return nil
}

func (r *Runner) do(ctx context.Context, s scenario.Step) error {
	verb, known := verbs[s.Verb]
	if !known {
		return fmt.Errorf("this lab has no verb %s", s.Verb)
	}
	return verb(ctx, r, s)
}

func (r *Runner) wait(ctx context.Context, w *scenario.Wait) error {
	within := w.Within.Or(scenario.DefaultWait)
	last, met, err := r.Watch.Until(ctx, within, w.For.Scaled(), watch.Holds(w.Until.Expr))
	if err != nil || met {
		return err
	}
	return &unmet{fmt.Sprintf("within %s: %s", within, w.Until.Source), w.Until.Explain(last.Input)}
}

func (r *Runner) stays(ctx context.Context, s *scenario.Stays) error {
	last, met, err := r.Watch.Until(ctx, 0, s.For.Scaled(), watch.Holds(s.That.Expr))
	if err != nil || met {
		return err
	}
	return &unmet{fmt.Sprintf("for %s: %s", s.For.Scaled(), s.That.Source), s.That.Explain(last.Input)}
}

func (r *Runner) remember(ctx context.Context, values scenario.Remember) error {
	now, err := r.Watch.Next(ctx)
	if err != nil {
		return err
	}
	for _, name := range slices.Sorted(maps.Keys(values)) {
		value, err := values[name].Value(now.Input)
		if err != nil {
			return err
		}
		r.Watch.Remember(name, value)
	}
	return nil
}

// await is for a verb's own effect, which must come or the verb has not worked.
func (r *Runner) await(ctx context.Context, what string, done func(*watch.Observation) bool) error {
	_, met, err := r.Watch.Until(ctx, timescale.Of(scenario.DefaultWait), 0, func(o *watch.Observation) (bool, error) { return done(o), nil })
	if err == nil && !met {
		err = fmt.Errorf("waited %s for %s", timescale.Of(scenario.DefaultWait), what)
	}
	return err
}
