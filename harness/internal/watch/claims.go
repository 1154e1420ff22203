package watch

import (
	"fmt"
	"time"

	"github.com/wedge/wedge/harness/internal/scenario"
	"github.com/wedge/wedge/harness/internal/verdict/history"
	"github.com/wedge/wedge/reports"
)

// A Symptom is a test that counts once it has held for a time.
type Symptom struct {
	Shows   Test
	Explain func(*Observation) string
	For     time.Duration
}

// An Appearance is a symptom that has held for its time.
type Appearance struct {
	history.Symptom
	Counted time.Time
}

type trackedSymptom struct {
	Symptom
	streak     Streak
	appearance *Appearance
}

// Track watches for the symptom from now on.
func (w *Watcher) Track(symptom Symptom) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.symptom = &trackedSymptom{Symptom: symptom, streak: Streak{For: symptom.For}}
}

// Untrack ends that, so that what clean-up causes is not taken for the symptom.
func (w *Watcher) Untrack() {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.symptom = nil
}

// Shortfall says how near the symptom has come to counting.
func (w *Watcher) Shortfall() string {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.symptom.streak.Shortfall()
}

func (s *trackedSymptom) look(o *Observation, record history.Recorder) (err error) {
	o.Showing, err = s.Shows(o)
	if err != nil {
		return fmt.Errorf("the symptom %w", err)
	}
	if s.streak.Add(o.Showing, o.Time) && s.appearance == nil {
		s.appearance = &Appearance{history.Symptom{Onset: s.streak.Since, Seen: s.Explain(o)}, o.Time}
		record(history.Entry{Symptom: &s.appearance.Symptom})
	}
	o.Symptom = s.appearance
	return nil
}

type trackedInvariant struct {
	scenario.Invariant
	breach   Streak
	breached bool
}

// look records the first breach at once, and lets the arm go on.
func (i *trackedInvariant) look(o *Observation, record history.Recorder) error {
	holds, err := Holds(i.Always.Expr)(o)
	if err != nil {
		return fmt.Errorf("the invariant %s: %w", i.Name, err)
	}
	if i.breach.Add(!holds, o.Time) && !i.breached {
		i.breached = true
		check := InvariantCheck(i.Invariant, o, false)
		record(history.Entry{Check: &check, Timeless: i.For == 0})
	}
	return nil
}

// EndInvariants stops judging them, and records a passed check for each that has held.
func (w *Watcher) EndInvariants() {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, i := range w.invariants {
		if !i.breached {
			w.Record(history.Entry{Check: new(InvariantCheck(i.Invariant, w.latest, true))})
		}
	}
	w.invariants = nil
}

// InvariantCheck words an invariant's result. A breach has its time, and the objects that caused it.
func InvariantCheck(invariant scenario.Invariant, o *Observation, holds bool) reports.Check {
	check := reports.Check{What: fmt.Sprintf("the invariant %s always holds", invariant.Name), Passed: holds}
	if invariant.AtRest != nil {
		check.What = fmt.Sprintf("the invariant %s holds at rest", invariant.Name)
	}
	if !holds {
		check.Expected = invariant.Test().Source
		check.Seen = fmt.Sprintf("at %s: %s", o.Time.UTC().Format("15:04:05.0Z"), invariant.Test().Explain(o.Input))
	}
	return check
}
