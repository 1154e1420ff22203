// Package watch looks at an arm several times a second. It runs every detector
// and tracks the symptom, neither of which sees the other, and lets steps wait
// on what it sees.
package watch

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/wedge/wedge/harness/internal/collect"
	"github.com/wedge/wedge/harness/internal/detect"
	"github.com/wedge/wedge/harness/internal/evidence"
	"github.com/wedge/wedge/harness/internal/scenario/condition"
	"github.com/wedge/wedge/harness/internal/util/timescale"
	"github.com/wedge/wedge/harness/internal/verdict/history"
)

const (
	lookEvery = 250 * time.Millisecond
	// Evidence that has had a gap for this long means that a collector has broken.
	longestGap = 45 * time.Second
)

// An Observation is one look.
type Observation struct {
	Time     time.Time
	Evidence detect.Input
	Input    condition.Input
	Findings []detect.Finding
	// Symptom is set from the moment it has held for its time, even if it ends later.
	Symptom *history.Symptom
	// Showing tells whether the symptom's condition holds in this look.
	Showing bool
}

// Config is what to watch.
type Config struct {
	Snapshot func() (*evidence.Set, error)
	// Diagnosed, if set, gives the findings of detectors that run elsewhere. Unless set, they run here.
	Diagnosed func() []detect.Finding
	// Own, if set, gives the findings of the user's own detectors.
	Own        func(*evidence.Set) ([]detect.Finding, error)
	Thresholds detect.Thresholds
	// Without names detectors to leave out.
	Without []string
	Record  history.Recorder
}

// A Watcher may be used by several goroutines.
type Watcher struct {
	Config
	stop context.CancelFunc
	done chan struct{}

	mu         sync.Mutex
	latest     *Observation
	changed    chan struct{}
	err        error
	remembered map[string]condition.Value
	reported   map[history.Match]detect.Finding
	tracked    *condition.Expr
	streak     Streak
	symptom    *history.Symptom
}

// Start begins to look.
func Start(ctx context.Context, config Config) *Watcher {
	w := &Watcher{Config: config, done: make(chan struct{}), changed: make(chan struct{}), remembered: map[string]condition.Value{}}
	ctx, w.stop = context.WithCancel(ctx)
	go w.run(ctx)
	return w
}

// Stop returns the last observation, if there was one. No finding is recorded after it.
func (w *Watcher) Stop() *Observation {
	w.stop()
	<-w.done
	return w.latest
}

func (w *Watcher) run(ctx context.Context) {
	defer close(w.done)
	lastWhole := time.Now()
	for tick := time.Tick(timescale.Of(lookEvery)); w.err == nil; {
		ev, err := w.Snapshot()
		w.mu.Lock()
		switch {
		case ctx.Err() != nil:
			w.err = context.Cause(ctx)
		case err == nil:
			lastWhole = time.Now()
			w.err = w.look(ev)
		case !errors.Is(err, collect.ErrSilent) || time.Since(lastWhole) > timescale.Of(longestGap):
			w.err = fmt.Errorf("a collector broke: %w", err)
		}
		close(w.changed)
		w.changed = make(chan struct{})
		w.mu.Unlock()
		select {
		case <-ctx.Done():
		case <-tick:
		}
	}
}

func (w *Watcher) look(ev *evidence.Set) error {
	now := time.Now()
	o := &Observation{Time: now, Evidence: detect.Input{Set: ev, Now: now, Thresholds: w.Thresholds},
		Input: condition.Input{State: condition.View(ev, now), Remembered: w.remembered}}
	if w.Diagnosed == nil {
		o.Findings = detect.Run(o.Evidence, w.Without...)
	} else {
		o.Findings = slices.DeleteFunc(w.Diagnosed(), func(f detect.Finding) bool { return slices.Contains(w.Without, f.ID) })
	}
	if w.Own != nil {
		own, err := w.Own(ev)
		if err != nil {
			return err
		}
		o.Findings = append(o.Findings, own...)
	}
	w.recordChanges(o.Findings)
	if w.tracked != nil {
		var err error
		if o.Showing, err = w.tracked.Holds(o.Input); err != nil {
			return fmt.Errorf("the symptom `%s` cannot be evaluated: %w", w.tracked.Source, err)
		}
		if w.streak.Add(o.Showing, now) && w.symptom == nil {
			w.symptom = &history.Symptom{Onset: w.streak.Since, Seen: w.tracked.Explain(o.Input)}
			w.Record(history.Entry{Symptom: w.symptom})
		}
	}
	o.Symptom, w.latest = w.symptom, o
	return nil
}

func (w *Watcher) recordChanges(findings []detect.Finding) {
	current := map[history.Match]detect.Finding{}
	for _, f := range findings {
		current[history.MatchOf(f)] = f
		if before, known := w.reported[history.MatchOf(f)]; !known || !maps.Equal(before.Details, f.Details) {
			w.Record(history.Entry{Finding: &f})
		}
	}
	for key, f := range w.reported {
		if _, still := current[key]; !still {
			w.Record(history.Entry{Withdrawn: &f})
		}
	}
	w.reported = current
}

// Track watches for the symptom from now on.
func (w *Watcher) Track(symptom *condition.Expr, holdFor time.Duration) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.tracked, w.streak = symptom, Streak{For: holdFor}
}

// Remember saves a value for later conditions.
func (w *Watcher) Remember(name string, value condition.Value) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.remembered = maps.Clone(w.remembered)
	w.remembered[name] = value
}

// Next returns an observation made after the call.
func (w *Watcher) Next(ctx context.Context) (*Observation, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for old := w.latest; w.latest == old && w.err == nil; {
		changed := w.changed
		w.mu.Unlock()
		select {
		case <-changed:
		case <-ctx.Done():
		}
		w.mu.Lock()
		if ctx.Err() != nil {
			return nil, context.Cause(ctx)
		}
	}
	return w.latest, w.err
}
