package run

import (
	"context"
	"errors"
	"path/filepath"
	"slices"

	"github.com/wedge/wedge/harness/internal/detect"
	"github.com/wedge/wedge/harness/internal/fault"
	"github.com/wedge/wedge/harness/internal/lab"
	"github.com/wedge/wedge/harness/internal/scenario"
	"github.com/wedge/wedge/harness/internal/verdict/history"
	"github.com/wedge/wedge/harness/internal/watch"
	"github.com/wedge/wedge/reports"
)

// A Session is a share of a kind lab, in which a caller takes steps of its own choosing.
type Session struct {
	scenario.Bindings
	Kubeconfig string

	runner *fault.Runner
	// undo is run from its end.
	undo []func(context.Context) error
}

// OpenSession uses a warm lab if one fits. ctx bounds only the start. Containers' logs go to options.Out.
func OpenSession(ctx context.Context, kind *scenario.KindLab, thresholds detect.Thresholds, options Options) (_ *Session, err error) {
	s := &Session{}
	defer func() {
		if err != nil {
			err = errors.Join(err, s.Close(ctx))
		}
	}()
	spec := KindSpec(kind)
	spec.Source = options.Images
	spec.Workers = spec.FewestWorkers
	spec.LogDir = filepath.Join(options.Out, labLogs)
	l, err := lab.Open(ctx, spec, options.Log)
	if err != nil {
		return nil, err
	}
	s.undo = append(s.undo, l.Close)
	site, err := l.Reserve(ctx, spec.Workers, true)
	if err != nil {
		return nil, err
	}
	s.undo = append(s.undo, func(ctx context.Context) error { return site.Release(ctx, !l.Kept) })
	if err := site.Prepare(ctx, gpusOf(kind), make([]map[string]string, spec.Workers)); err != nil {
		return nil, err
	}
	stage, lasting, unrecorded := kindStage{site}, context.WithoutCancel(ctx), func(history.Entry) {}
	config, stopCollecting, err := stage.observe(lasting, options.Out, unrecorded)
	if err != nil {
		return nil, err
	}
	config.Thresholds, config.Record = thresholds, unrecorded
	s.Bindings = bindingsOf(l, site)
	s.Kubeconfig = l.Kubeconfig()
	s.runner = stage.runner()
	s.runner.Watch = watch.Start(lasting, config)
	s.runner.Record = unrecorded
	s.undo = append(s.undo, func(context.Context) error {
		s.runner.Watch.Stop()
		stopCollecting()
		return s.runner.Release(fault.All)
	})
	_, err = s.runner.Watch.Next(ctx)
	return s, err
}

// Do takes steps, written as in a scenario.
func (s *Session) Do(ctx context.Context, text string) error {
	list, err := scenario.ParseSteps(text, s.Bindings)
	if err != nil {
		return err
	}
	return s.runner.Run(ctx, "when", list)
}

// Findings is what the detectors report from evidence gathered after the call.
func (s *Session) Findings(ctx context.Context) ([]reports.Finding, error) {
	now, err := s.runner.Watch.Next(ctx)
	if err != nil {
		return nil, err
	}
	return now.Findings, nil
}

// Close releases the faults, and removes the lab, or in a warm one what the session made.
func (s *Session) Close(ctx context.Context) (err error) {
	for _, undo := range slices.Backward(s.undo) {
		err = errors.Join(err, undo(ctx))
	}
	s.undo = nil
	return err
}
