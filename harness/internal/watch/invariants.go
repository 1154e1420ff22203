package watch

import (
	"cmp"
	"fmt"

	"github.com/wedge/wedge/harness/internal/scenario"
	"github.com/wedge/wedge/harness/internal/verdict/history"
	"github.com/wedge/wedge/reports"
)

// A Tally is what an arm has found of one invariant.
type Tally struct {
	scenario.Invariant
	Coverage history.Coverage
	Breached bool
}

// NewTally has counted nothing yet.
func NewTally(invariant scenario.Invariant) *Tally {
	return &Tally{Invariant: invariant, Coverage: history.Coverage{Name: string(invariant.Name)}}
}

func (t *Tally) claim() string {
	switch {
	case t.Always != nil:
		return fmt.Sprintf("the invariant %s always holds", t.Name)
	case t.AtRest != nil:
		return fmt.Sprintf("the invariant %s holds at rest", t.Name)
	}
	return fmt.Sprintf("the invariant %s holds across its steps", t.Name)
}

// RecordBreach gives its time, and the objects that caused it.
func (t *Tally) RecordBreach(record history.Recorder, o *Observation, judgement scenario.Judgement) {
	t.Breached = true
	check := reports.Check{
		What:     t.claim(),
		Expected: cmp.Or(t.Summary, t.Rule().Source),
		Seen:     fmt.Sprintf("at %s: %s", o.Time.UTC().Format("15:04:05.0Z"), judgement.Explain()),
	}
	record(history.Entry{Check: &check, Breach: string(t.Name), Timeless: t.Always != nil && t.For == 0})
}

// RecordHeld records a passed check, unless the invariant has been breached.
func (t *Tally) RecordHeld(record history.Recorder) {
	if t.Breached {
		return
	}
	check := reports.Check{What: t.claim(), Passed: true}
	switch {
	case t.Coverage.Checked == 0:
		check.What += "; but it is untested, since it never had anything to judge"
	case t.Each != nil || len(t.Except) > 0:
		check.What += fmt.Sprintf(" (%d checked, %d excepted)", t.Coverage.Checked, t.Coverage.Excepted)
	}
	record(history.Entry{Check: &check})
}

type trackedInvariant struct {
	*Tally
	breach Streak
	// allStill may be nil.
	allStill func(breached bool) bool
}

// look records the first breach at once, and lets the arm go on.
func (i *trackedInvariant) look(o *Observation, record history.Recorder) error {
	if i.Breached {
		return nil
	}
	judgement, err := i.Judge(o.Input, nil)
	if err != nil {
		return err
	}
	// Another look at the same objects is no further check.
	if o.ChangedAt.Equal(o.Time) || i.Coverage.Checked == 0 && judgement.Checked > 0 {
		i.Coverage.Add(judgement.Checked, judgement.Excepted)
	}
	lasting := i.breach.Add(!judgement.Holds(), o.Time)
	// The time that a breach may last is there for a controller to act in, and one with a backlog needs more.
	if i.allStill != nil && i.For > 0 {
		lasting = i.allStill(lasting)
	}
	if lasting {
		i.RecordBreach(record, o, judgement)
	}
	o.InDoubt = o.InDoubt || !judgement.Holds() && !i.Breached
	return nil
}

// EndInvariants stops judging them. Their tallies may be read after it.
func (w *Watcher) EndInvariants() {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.invariants = nil
}
