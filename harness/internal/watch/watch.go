// Package watch looks at an arm several times a second. It runs every detector
// and tracks the symptom and the invariants, none of which sees another, and lets steps wait on what it sees.
package watch

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/wedge/wedge/harness/internal/collect"
	"github.com/wedge/wedge/harness/internal/detect"
	"github.com/wedge/wedge/harness/internal/evidence"
	"github.com/wedge/wedge/harness/internal/lab"
	"github.com/wedge/wedge/harness/internal/scenario/condition"
	"github.com/wedge/wedge/harness/internal/util/timescale"
	"github.com/wedge/wedge/harness/internal/verdict/history"
)

const (
	lookEvery = 250 * time.Millisecond
	// While a trigger is armed.
	hurriedEvery = 25 * time.Millisecond
	// Evidence that has had a gap for this long means that a collector has broken.
	longestGap = 45 * time.Second
)

// An Observation is one look.
type Observation struct {
	Time time.Time
	// AsOf is when the slowest source last answered.
	AsOf time.Time
	// Observed is a clock that runs only while every source answers. An absence is measured on it.
	Observed time.Duration
	// Quiet is how much of that has passed since an object last changed.
	Quiet time.Duration
	// ChangedAt is the time of the look that saw that change.
	ChangedAt time.Time
	// InDoubt is set while an invariant is breached, but not yet for long enough.
	InDoubt  bool
	Evidence detect.Input
	Input    condition.Input
	Findings []detect.Finding
	// Symptom is set from the moment it has held for its time, even if it ends later.
	Symptom *Appearance
	// Showing tells whether the symptom's condition holds in this look.
	Showing bool
}

// QuietSince is how much observed time has passed with no change, counting from an earlier look at most.
func (o *Observation) QuietSince(earlier *Observation) time.Duration {
	return min(o.Quiet, o.Observed-earlier.Observed)
}

// Config is what to watch.
type Config struct {
	Read func() (lab.Reading, error)
	// Own, if set, gives the findings of the user's own detectors.
	Own        func(*evidence.Set) ([]detect.Finding, error)
	Thresholds detect.Thresholds
	// Without names built-in detectors to leave out.
	Without []string
	// Always are the invariants to judge on every observation.
	Always []*Tally
	// AllStill, if set, hears whether the one invariant has been breached for its time. That counts only if it returns true.
	AllStill func(breached bool) bool
	Record   history.Recorder
}

// A Watcher may be used by several goroutines.
type Watcher struct {
	Config
	stop     context.CancelFunc
	done     chan struct{}
	hurrying atomic.Int32
	// kindsRead is the set of those that a condition has asked for.
	kindsRead sync.Map

	mu          sync.Mutex
	latest      *Observation
	changed     chan struct{}
	err         error
	clock       observedClock
	course      course
	remembered  map[string]condition.Value
	reported    map[history.Match]detect.Finding
	neverServed []evidence.Kind
	// blind is set once the detectors have been stopped.
	blind      bool
	symptom    *trackedSymptom
	invariants []*trackedInvariant
}

// Start begins to look.
func Start(ctx context.Context, config Config) *Watcher {
	w := &Watcher{Config: config, done: make(chan struct{}), changed: make(chan struct{}), remembered: map[string]condition.Value{}}
	for _, invariant := range config.Always {
		tracked := &trackedInvariant{Tally: invariant, breach: Streak{For: invariant.For.Scaled()}, allStill: config.AllStill}
		w.invariants = append(w.invariants, tracked)
	}
	w.clock.advanced = time.Now()
	w.course.lastStep = time.Now()
	ctx, w.stop = context.WithCancel(ctx)
	go w.run(ctx)
	return w
}

// Stop ends the looking.
func (w *Watcher) Stop() {
	w.stop()
	<-w.done
}

// StopDetectors returns the last observation in which they ran, if there was one. Steps can still wait on later ones.
func (w *Watcher) StopDetectors() *Observation {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.blind = true
	return w.latest
}

// Hurry has it look more often, until done is called.
func (w *Watcher) Hurry() (done func()) {
	w.hurrying.Add(1)
	return func() { w.hurrying.Add(-1) }
}

func (w *Watcher) run(ctx context.Context) {
	defer close(w.done)
	for w.err == nil {
		pace := lookEvery
		if w.hurrying.Load() > 0 {
			pace = hurriedEvery
		}
		next := time.After(timescale.Of(pace))
		w.take(ctx)
		select {
		case <-ctx.Done():
		case <-next:
		}
	}
}

// take reads the lab once, and wakes those who wait.
func (w *Watcher) take(ctx context.Context) {
	w.mu.Lock()
	defer w.mu.Unlock()
	reading, err := w.Read()
	if errors.Is(err, lab.ErrOutage) {
		// This gap is the fault's own. Its time is not observed, and no wait ends in it.
		w.clock.advanced = time.Now()
		err = collect.ErrSilent
	}
	now := time.Now()
	if err == nil {
		w.clock.add(reading, now)
		w.course.noteEdits(reading, now)
	}
	stalled := time.Since(w.clock.advanced) > timescale.Of(longestGap)
	switch {
	case ctx.Err() != nil:
		w.err = context.Cause(ctx)
	case stalled || err != nil && !errors.Is(err, collect.ErrSilent):
		w.err = fmt.Errorf("a collector broke: %w", cmp.Or(err, errors.New("its answers are too far apart to show what happens between them")))
	case err == nil:
		w.err = w.look(reading, now)
	}
	close(w.changed)
	w.changed = make(chan struct{})
}

func (w *Watcher) look(reading lab.Reading, now time.Time) error {
	o := &Observation{
		Time:      now,
		AsOf:      reading.AsOf,
		Observed:  w.clock.observed,
		Quiet:     w.clock.observed - w.clock.lastChange,
		ChangedAt: w.clock.changedAt,
		Evidence:  detect.Input{Set: reading.Evidence, Now: now, Thresholds: w.Thresholds},
		Input: condition.Input{
			State: condition.View(reading.Evidence, now), Objects: reading.Objects, Remembered: w.remembered, OnRead: w.noteRead,
			Lab: w.course.view(now, w.clock.changedAt), Controllers: reading.Controllers,
		},
	}
	if !w.blind {
		if err := w.detect(o, reading); err != nil {
			return err
		}
	}
	if w.symptom != nil {
		if err := w.symptom.look(o, w.Record); err != nil {
			return err
		}
	}
	for _, invariant := range w.invariants {
		if err := invariant.look(o, w.Record); err != nil {
			return err
		}
	}
	w.latest = o
	w.neverServed = reading.NeverServed
	return nil
}

func (w *Watcher) detect(o *Observation, reading lab.Reading) error {
	if reading.Diagnosed {
		o.Findings = slices.DeleteFunc(reading.Findings, func(f detect.Finding) bool { return slices.Contains(w.Without, f.ID) })
	} else {
		o.Findings = detect.Run(o.Evidence, w.Without...)
	}
	if w.Own != nil {
		own, err := w.Own(reading.Evidence)
		if err != nil {
			return err
		}
		o.Findings = append(o.Findings, own...)
	}
	w.recordChanges(o.Findings)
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
