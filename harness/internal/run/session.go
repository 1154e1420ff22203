package run

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/wedge/wedge/harness/internal/detect"
	"github.com/wedge/wedge/harness/internal/fault"
	"github.com/wedge/wedge/harness/internal/lab"
	"github.com/wedge/wedge/harness/internal/lab/kind"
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
func OpenSession(ctx context.Context, wanted *scenario.KindLab, thresholds detect.Thresholds, options Options) (_ *Session, err error) {
	s := &Session{}
	defer func() {
		if err != nil {
			err = errors.Join(err, s.Close(ctx))
		}
	}()
	l, err := kind.Open(ctx, options.kindSpec(wanted), options.Log)
	if err != nil {
		return nil, err
	}
	s.undo = append(s.undo, l.Close)

	sandbox, err := l.Lend(ctx, int(wanted.Workers), true)
	if err != nil {
		return nil, err
	}
	s.undo = append(s.undo, func(ctx context.Context) error { return sandbox.Release(ctx, "", lab.Abandon) })
	s.Kubeconfig = l.Kubeconfig()
	s.Bindings, err = sandbox.Start(ctx)
	if err != nil {
		return nil, err
	}
	if err := sandbox.Equip(ctx, scenario.Lab{Kind: wanted}); err != nil {
		return nil, err
	}

	lasting := context.WithoutCancel(ctx)
	unrecorded := func(history.Entry) {}
	observer, err := sandbox.Observe(lasting, options.Out, nil, unrecorded)
	if err != nil {
		return nil, err
	}
	watcher := watch.Start(lasting, watch.Config{Read: observer.Read, Thresholds: thresholds, Record: unrecorded})
	s.runner = &fault.Runner{Sandbox: sandbox, Watch: watcher, Record: unrecorded}
	s.undo = append(s.undo, func(context.Context) error {
		defer observer.Stop()
		defer watcher.Stop()
		return s.runner.ReleaseAll()
	})
	_, err = watcher.Next(ctx)
	return s, err
}

// Do takes steps, written as in a scenario.
func (s *Session) Do(ctx context.Context, text string) error {
	list, err := scenario.ParseSteps(text, s.Bindings)
	if err != nil {
		return err
	}
	if used := scenario.ImagesIn(list); len(used) > 0 {
		return fmt.Errorf("only a scenario file can use $(images.%s); these steps have $(images.tools)", used[0])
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
