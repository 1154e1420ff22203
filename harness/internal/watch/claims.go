package watch

import (
	"fmt"
	"time"

	"github.com/wedge/wedge/harness/internal/verdict/history"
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
