package run

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/wedge/wedge/harness/internal/evidence"
	"github.com/wedge/wedge/harness/internal/fault"
	"github.com/wedge/wedge/harness/internal/lab"
	"github.com/wedge/wedge/harness/internal/scenario"
	"github.com/wedge/wedge/harness/internal/verdict/history"
	"github.com/wedge/wedge/harness/internal/watch"
	"github.com/wedge/wedge/reports"
)

func (r *runner) armDir(j *job) string { return filepath.Join(r.Out, j.scenario(), j.name) }

// runArm returns what kept the arm from being judged, if anything.
func (r *runner) runArm(ctx context.Context, j *job, sandbox lab.Sandbox) error {
	err := r.conductIn(ctx, j, sandbox)
	ending := lab.Clean
	switch {
	case j.leave, hostFailed(ctx) && sandbox.Cluster() != nil: // on a broken host, sweeping is left to the next run
		ending = lab.Keep
	case ctx.Err() != nil:
		ending = lab.Abandon
	}
	return errors.Join(err, sandbox.Release(ctx, r.armDir(j), ending))
}

func (r *runner) conductIn(ctx context.Context, j *job, sandbox lab.Sandbox) error {
	defer j.progress.update(func(s *armState) { s.ended = true })
	if err := os.MkdirAll(r.armDir(j), 0o755); err != nil {
		return err
	}
	bindings, err := sandbox.Start(ctx)
	if err != nil {
		return err
	}
	j.sandboxID = bindings.ID
	r.history.For(j.scenario(), "")(history.Entry{Lab: new(sandbox.Describe())})
	arm, err := j.doc.Bind(j.index, bindings)
	if err != nil {
		return err
	}
	if err := sandbox.Equip(ctx, arm.Lab); err != nil {
		return err
	}
	record := r.recorderOf(j)
	start := time.Now()
	record(history.Entry{Began: declarations(arm, bindings, j.untreated)})

	// Watching outlasts an interruption, since a step's `undo` may wait on a condition.
	observer, err := sandbox.Observe(context.WithoutCancel(ctx), r.armDir(j), arm.Kinds, record)
	if err != nil {
		return err
	}
	defer observer.Stop()
	x := &experiment{Arm: arm, job: j, dir: r.armDir(j), without: slices.Concat(r.Without, j.without), Runner: &fault.Runner{Sandbox: sandbox, Record: record, IntendLoad: r.host.IntendLoad}}
	x.Share = j.share
	x.AllStill = j.allStill
	err = x.run(ctx, observer)

	// With --without, the cause of a failure is known.
	if overload := r.host.OverloadSince(start); overload != "" && len(x.without) == 0 {
		record(history.Entry{Overload: overload})
	}
	if err != nil || r.verdictSoFar(j) != reports.Pass {
		r.host.check(ctx)
		if hostFailed(ctx) {
			record(history.Entry{HostFailure: context.Cause(ctx).Error()})
		}
	}
	return err
}

func declarations(arm scenario.Arm, bindings scenario.Bindings, untreated bool) *history.Began {
	began := &history.Began{ID: bindings.ID, Nodes: bindings.Nodes, Symptom: arm.Broken(), AllowsNewer: !arm.StrictFindings}
	for _, detector := range arm.Detectors {
		began.Detectors = append(began.Detectors, string(detector.ID))
	}
	expected := arm.Findings
	if arm.Remedy != nil && !untreated {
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
