package plugin

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"sync"
	"time"

	"github.com/wedge/wedge/harness/internal/collect/kube"
	"github.com/wedge/wedge/harness/internal/detect"
	"github.com/wedge/wedge/harness/internal/evidence"
	"github.com/wedge/wedge/harness/internal/scenario"
	"github.com/wedge/wedge/reports"
)

const defaultEvery = 2 * time.Second

// A source is one detector in one place.
type source struct {
	id    string
	every time.Duration
	ask   func(context.Context, *evidence.Set) ([]reports.Finding, error)
	// asking is held during a run.
	asking sync.Mutex
	latest []reports.Finding
}

// Detectors runs a scenario's own, each at its own pace.
type Detectors struct {
	sources []*source
	workers sync.WaitGroup
	stop    chan struct{}
	start   func()

	mu       sync.Mutex
	evidence *evidence.Set
	broken   error
}

// Start prepares the detectors. They begin with the first call of Findings. api is nil outside a kind lab.
func Start(ctx context.Context, place Place, api *kube.Client, specs []scenario.Detector) (*Detectors, error) {
	d := &Detectors{stop: make(chan struct{})}
	for _, spec := range specs {
		id := string(spec.ID)
		switch {
		case spec.Event != "":
			d.sources = append(d.sources, &source{id: id, every: time.Second, ask: events(api, place, spec.Event, time.Now())})
		case spec.NodeCondition != "":
			d.sources = append(d.sources, &source{id: id, every: time.Second / 4, ask: nodeCondition(spec.NodeCondition, time.Now())})
		default:
			launchers, err := place.launchers(ctx, spec.Program.Executable)
			if err != nil {
				return nil, fmt.Errorf("the detector %s: %w", id, err)
			}
			for _, l := range launchers {
				d.sources = append(d.sources, &source{id: id, every: spec.Program.Every.Or(defaultEvery), ask: l.detect(spec.Program.Reports)})
			}
		}
	}
	d.start = sync.OnceFunc(func() {
		for _, s := range d.sources {
			s.asking.Lock() // so that Settle waits for the first run too
			d.workers.Go(func() { d.poll(ctx, s) })
		}
	})
	return d, nil
}

// detect gives a program on the host the evidence, as a run folder's evidence.json has it.
func (l launcher) detect(protocol scenario.Protocol) func(context.Context, *evidence.Set) ([]reports.Finding, error) {
	return func(ctx context.Context, ev *evidence.Set) (_ []reports.Finding, err error) {
		var input []byte
		if l.node == nil {
			input, err = json.Marshal(evidence.Saved{SchemaVersion: reports.SchemaVersion, CapturedAt: time.Now().UTC(), Set: ev})
			if err != nil {
				return nil, err
			}
		}
		result, err := l.run(ctx, input)
		if l.node != nil && l.node.Down() {
			return nil, nil
		}
		if err != nil {
			return nil, err
		}
		return l.findings(result, protocol)
	}
}

func (d *Detectors) poll(ctx context.Context, s *source) {
	for {
		d.mu.Lock()
		ev := d.evidence
		d.mu.Unlock()
		found, err := s.ask(ctx, ev)
		for i := range found {
			f := &found[i]
			f.ID = s.id
			f.Cause = cmp.Or(f.Cause, detect.Unknown)
			f.Subject = cmp.Or(f.Subject, "cluster")
			f.Confidence = cmp.Or(f.Confidence, reports.Confirmed)
		}
		d.mu.Lock()
		s.latest = found
		if err != nil && d.broken == nil {
			d.broken = fmt.Errorf("the detector %s: %w", s.id, err)
		}
		d.mu.Unlock()
		s.asking.Unlock()
		select {
		case <-d.stop:
			return
		case <-ctx.Done():
			return
		case <-time.After(s.every):
		}
		if err != nil {
			return
		}
		s.asking.Lock()
	}
}

// Findings passes on the latest evidence, and returns what the detectors last reported, or why one cannot be trusted.
func (d *Detectors) Findings(ev *evidence.Set) (findings []reports.Finding, err error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.evidence = ev
	d.start()
	for _, s := range d.sources {
		findings = append(findings, s.latest...)
	}
	return findings, d.broken
}

// Settle waits for the runs under way, since silence from one that hangs says nothing.
func (d *Detectors) Settle() error {
	for _, s := range d.sources {
		s.asking.Lock()
		s.asking.Unlock() //nolint:staticcheck // only to wait
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.broken
}

// Stop lets the runs under way end.
func (d *Detectors) Stop() {
	close(d.stop)
	d.workers.Wait()
}
