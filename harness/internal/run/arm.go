package run

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/wedge/wedge/harness/internal/collect/kube"
	"github.com/wedge/wedge/harness/internal/evidence"
	"github.com/wedge/wedge/harness/internal/fault"
	"github.com/wedge/wedge/harness/internal/remedy"
	"github.com/wedge/wedge/harness/internal/scenario"
	"github.com/wedge/wedge/harness/internal/verdict/history"
	"github.com/wedge/wedge/harness/internal/watch"
	"github.com/wedge/wedge/harness/internal/watch/plugin"
	"github.com/wedge/wedge/reports"
)

// A stage is an arm's place in a lab of any kind.
type stage interface {
	runner() *fault.Runner
	// observe starts to collect evidence, and returns how to read it and how to stop.
	observe(ctx context.Context, dir string, record history.Recorder) (config watch.Config, stop func(), err error)
	// treat has a built-in remedy plan for one subject, act, and verify its effect.
	treat(ctx context.Context, x *experiment, r remedy.Remedy, subject string, tried *attempt) error
}

// A job is one arm of one scenario, waiting for its turn.
type job struct {
	doc   Entry
	index int
	// leave keeps the arm's state for the user to look at.
	leave bool
}

func (j job) arm() scenario.Arm { return j.doc.Arms[j.index] }
func (j job) scenario() string  { return j.doc.Folder() }
func (j job) title() string     { return j.scenario() + " / " + j.arm().Name }

func (r *runner) armDir(j job) string { return filepath.Join(r.Out, j.scenario(), j.arm().Name) }

// conduct returns what kept the arm from being judged, if anything.
func (r *runner) conduct(ctx context.Context, j job, bindings scenario.Bindings, s stage) error {
	record := r.history.For(j.scenario(), j.arm().Name)
	dir := r.armDir(j)
	arm, err := j.doc.Bind(j.index, bindings)
	if err := errors.Join(err, os.MkdirAll(dir, 0o755)); err != nil {
		return err
	}
	start := time.Now()
	record(history.Entry{Began: declarations(arm, bindings)})
	config, stopCollecting, err := s.observe(ctx, dir, record)
	if err != nil {
		return err
	}
	x := &experiment{Arm: arm, Runner: s.runner(), stage: s, dir: dir}
	if x.own, err = x.startDetectors(ctx, r.Without); err != nil {
		stopCollecting()
		return err
	}
	config.Thresholds, config.Without, config.Record, config.Own = arm.Thresholds, r.Without, record, x.own.Findings
	x.Watch = watch.Start(ctx, config)
	x.Record = record
	_, err = x.Watch.Next(ctx)
	if err == nil {
		err = x.conduct(ctx)
	}
	x.own.Stop()
	if err == nil && len(arm.Detectors) > 0 {
		_, err = x.Watch.Next(ctx) // for what their last runs said
	}
	last := x.Watch.Stop()
	stopCollecting()
	// With --without, the cause of a failure is known.
	if overload := r.load.OverloadSince(start); overload != "" && len(r.Without) == 0 {
		record(history.Entry{Overload: overload})
	}
	if err == nil || errors.Is(err, fault.ErrFailed) {
		err = nil
		record(history.Entry{Ended: true})
	}
	if r.verdictOf(j) != string(reports.Pass) {
		r.guard.check(ctx)
		if hostFailed(ctx) {
			record(history.Entry{HostFailure: context.Cause(ctx).Error()})
		}
	}
	return errors.Join(err, x.Release(fault.All), saveEvidence(dir, last))
}

func (x *experiment) startDetectors(ctx context.Context, without []string) (*plugin.Detectors, error) {
	var api *kube.Client
	if x.Site != nil {
		api = x.Site.Kube
	}
	return plugin.Start(ctx, x.Place, api, slices.DeleteFunc(slices.Clone(x.Detectors), func(d scenario.Detector) bool { return slices.Contains(without, string(d.ID)) }))
}

func declarations(arm scenario.Arm, bindings scenario.Bindings) *history.Began {
	began := &history.Began{ID: bindings.ID, Nodes: bindings.Nodes, Symptom: arm.Broken()}
	for _, detector := range arm.Detectors {
		began.Detectors = append(began.Detectors, string(detector.ID))
	}
	expected := arm.Findings
	if arm.Remedy != nil {
		expected = slices.Concat(expected, arm.Remedy.Findings)
		began.Outcome = string(arm.Remedy.Outcome)
	}
	for _, f := range expected {
		began.Expected = append(began.Expected, matchOf(f))
	}
	for _, a := range arm.Allow {
		began.Allowed = append(began.Allowed, history.Match{ID: string(a.ID), Cause: a.Cause, Subject: a.Subject})
	}
	return began
}

// saveEvidence keeps what was seen at the arm's end.
func saveEvidence(dir string, last *watch.Observation) error {
	if last == nil {
		return nil
	}
	text, err := json.MarshalIndent(evidence.Saved{SchemaVersion: reports.SchemaVersion, CapturedAt: last.Time.UTC(),
		Thresholds: last.Evidence.ByName(), Set: last.Evidence.Set}, "", " ")
	if err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(dir, "evidence.json"), text, 0o644)
}
