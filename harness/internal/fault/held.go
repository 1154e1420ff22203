package fault

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/wedge/wedge/harness/internal/agent/nodeops"
	"github.com/wedge/wedge/harness/internal/lab"
	"github.com/wedge/wedge/harness/internal/scenario"
	"github.com/wedge/wedge/harness/internal/verdict/history"
)

func init() { register(&Release{}) }

// Release ends held faults. A plain value is the verb. The arm's end releases the rest.
type Release struct {
	// Those of this verb, or `all`.
	Faults HeldVerb `json:"faults"`
}

func (*Release) Verb() scenario.Verb { return scenario.Verb{Name: "release", AnyLab: true} }
func (Release) ShortKey() string     { return "faults" }

func (r *Release) run(_ context.Context, step *stepRun) error {
	return step.release(func(held *heldFault) bool { return r.Faults == all || string(r.Faults) == held.Verb })
}

// A HeldVerb is the name of a verb whose faults are held, or all.
type HeldVerb string

const all HeldVerb = "all"

// Choices lists them.
func (HeldVerb) Choices() (string, []string) {
	names := []string{string(all)}
	for _, args := range scenario.Verbs() {
		if args.Verb().Held {
			names = append(names, args.Verb().Name)
		}
	}
	return "held fault", names
}

// A heldFault is in place until undo is called.
type heldFault struct {
	history.Fault
	step *stepRun
	undo func() error
}

// hold has the node's agent keep a fault in place.
func (s *stepRun) hold(ctx context.Context, target target, fault nodeops.Fault) error {
	record := s.faultOn(target)
	if fault.Shell != nil {
		record.Inject, record.Undo = fault.Shell.Inject, fault.Shell.Undo
	}
	release, err := target.node.Hold(ctx, fault, func(reason error) { s.lapsed(record, reason) })
	if err == nil {
		s.recordFault(record)
		s.addHeld(record, release)
	}
	return err
}

// holdShell is hold for a fault that shell commands cause.
func (s *stepRun) holdShell(ctx context.Context, target target, shell nodeops.Shell) error {
	return s.hold(ctx, target, nodeops.Fault{Shell: &shell})
}

// holdUntilUndone makes a held fault of a step that has an `undo`.
func (s *stepRun) holdUntilUndone(ctx context.Context) {
	s.addHeld(history.Fault{Verb: s.Verb, Target: s.At.String()}, func() error {
		ctx, cancel := lab.CleanUpContext(ctx)
		defer cancel()
		return s.Run(ctx, "undo", s.Undo)
	})
}

// afterRelease runs wait once the faults that the step goes on to hold have been released.
func (s *stepRun) afterRelease(ctx context.Context, target string, wait func(context.Context) error) {
	s.addHeld(history.Fault{Verb: s.Verb, Target: target}, func() error {
		ctx, cancel := lab.CleanUpContext(ctx)
		defer cancel()
		return wait(ctx)
	})
}

func (s *stepRun) addHeld(record history.Fault, undo func() error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.held = append(s.held, &heldFault{Fault: record, step: s, undo: undo})
}

func (s *stepRun) faultOn(target target) history.Fault {
	return history.Fault{Verb: s.Verb, Target: target.name, Node: target.node.Name()}
}

// do has the node's agent cause a fault that needs no undoing.
func (s *stepRun) do(ctx context.Context, target target, action nodeops.Action) error {
	return s.tookEffect(target, target.node.Do(ctx, action))
}

// doShell is do for a fault that a shell command causes. The command must fail unless it has taken effect.
func (s *stepRun) doShell(ctx context.Context, target target, script string) error {
	output, status, err := target.node.Shell(ctx, "set -e\n"+script)
	if err != nil {
		return err
	}
	if status != 0 {
		return fmt.Errorf("on %s: exit status %d: %.400s", target.node.Name(), status, output)
	}
	record := s.faultOn(target)
	record.Inject = script
	s.recordFault(record)
	return nil
}

// tookEffect records the fault, unless err says that it could not be caused.
func (s *stepRun) tookEffect(target target, err error) error {
	if err == nil {
		s.recordFault(s.faultOn(target))
	}
	return err
}

// lapsed ends the arm, which no longer tests what it says.
func (r *Runner) lapsed(record history.Fault, reason error) {
	record.Ended = true
	record.Lapsed = reason.Error()
	r.Record(history.Entry{Fault: &record})
	if r.OnLapse != nil {
		r.OnLapse(errors.New(record.Lapse()))
	}
}

// ReleaseAll ends every fault that is still held.
func (r *Runner) ReleaseAll() error {
	return r.release(func(*heldFault) bool { return true })
}

// release ends the chosen faults, the newest first.
func (r *Runner) release(chosen func(*heldFault) bool) (err error) {
	for held := r.takeNewest(chosen); held != nil; held = r.takeNewest(chosen) {
		record := held.Fault
		record.Ended = true
		if failure := held.undo(); failure != nil {
			record.Lapsed = failure.Error()
			err = errors.Join(err, errors.New(record.Lapse()))
		} else if record.Node != "" {
			r.Record(history.Entry{Fault: &record})
		}
	}
	return err
}

func (r *Runner) takeNewest(chosen func(*heldFault) bool) *heldFault {
	r.mu.Lock()
	defer r.mu.Unlock()
	for i, held := range slices.Backward(r.held) {
		if chosen(held) {
			r.held = slices.Delete(r.held, i, i+1)
			return held
		}
	}
	return nil
}
