package run

import (
	"context"
	"errors"
	"slices"
	"sync/atomic"

	"github.com/wedge/wedge/harness/internal/collect/kube"
	"github.com/wedge/wedge/harness/internal/fault"
	"github.com/wedge/wedge/harness/internal/lab"
	"github.com/wedge/wedge/harness/internal/scenario"
	"github.com/wedge/wedge/harness/internal/verdict/history"
	"github.com/wedge/wedge/harness/internal/watch"
	"github.com/wedge/wedge/harness/internal/watch/plugin"
	"github.com/wedge/wedge/reports"
)

// An experiment is one arm under way. It records what it sees; the verdict is drawn elsewhere.
type experiment struct {
	scenario.Arm
	*fault.Runner
	job *job
	own *plugin.Detectors
	// dir is the arm's folder in the run folder.
	dir     string
	without []string

	// stepsEnded is set once `when` has, and its faults have been released if the symptom is one at rest.
	stepsEnded atomic.Bool
	appeared   history.Appeared
	tallies    []*watch.Tally
	// baseline is set once the steps have been taken that the symptom's invariant is judged across.
	baseline atomic.Pointer[scenario.Baseline]
}

// run watches the arm from its first step to the undoing of its last fault.
func (x *experiment) run(ctx context.Context, observer lab.Observer) (err error) {
	ctx, abort := context.WithCancelCause(ctx)
	defer abort(nil)
	x.OnLapse = abort
	x.own, err = x.startDetectors(ctx)
	if err != nil {
		return err
	}
	config := watch.Config{Read: observer.Read, Own: x.own.Findings, Thresholds: x.Thresholds, Without: slices.Clone(x.without), Record: x.Record}
	for _, own := range x.Detectors {
		config.Without = append(config.Without, string(own.ID))
	}
	config.Always = x.startTallies()
	config.AllStill = x.AllStill
	x.Watch = watch.Start(context.WithoutCancel(ctx), config)
	defer x.Watch.Stop()

	err = x.conduct(ctx)
	x.own.Stop()
	if err == nil && len(x.Detectors) > 0 {
		_, err = x.Watch.Next(ctx) // for what their last runs said
	}
	last := x.Watch.StopDetectors()
	x.Watch.Untrack()
	if err == nil {
		err = x.judgeAtRest(ctx)
	}
	if unserved := x.Watch.CheckKindsExist(); unserved != nil && ctx.Err() == nil {
		err = unserved
	}
	x.endInvariants(err == nil)
	if err == nil || errors.Is(err, fault.ErrFailed) {
		err = nil
		x.Record(history.Entry{Ended: true})
	}
	return errors.Join(err, x.ReleaseAll(), saveEvidence(x.dir, last))
}

func (x *experiment) startDetectors(ctx context.Context) (*plugin.Detectors, error) {
	var api *kube.Client
	if cluster := x.Sandbox.Cluster(); cluster != nil {
		api = cluster.API()
	}
	running := slices.DeleteFunc(slices.Clone(x.Detectors), func(d scenario.Detector) bool { return slices.Contains(x.without, string(d.ID)) })
	return plugin.Start(ctx, plugin.PlaceOf(x.Sandbox), api, running)
}

// conduct takes the arm through its phases.
func (x *experiment) conduct(ctx context.Context) error {
	if _, err := x.Watch.Next(ctx); err != nil {
		return err
	}
	if err := x.Run(ctx, "given", x.Given); err != nil {
		return err
	}
	if x.Symptom.None() {
		return x.survive(ctx)
	}
	since, err := x.expectSymptom(ctx)
	if err != nil {
		return err
	}
	if err := x.findingsArrive(ctx, x.Findings, from(since)); err != nil {
		return err
	}
	if x.Remedy != nil {
		return x.tryRemedy(ctx)
	}
	return x.Run(ctx, fault.Then, x.Then)
}

// check records a check that depends on time, and returns fault.ErrFailed unless it passed.
func (x *experiment) check(passed bool, what, expected, seen string) error {
	return x.recordCheck(history.Entry{Check: &reports.Check{What: what, Passed: passed, Expected: expected, Seen: seen}})
}

func (x *experiment) recordCheck(entry history.Entry) error {
	x.Record(entry)
	if !entry.Check.Passed {
		return fault.ErrFailed
	}
	return nil
}

// expect is a wait that counts as a check.
func (x *experiment) expect(ctx context.Context, what string, wait scenario.Wait) error {
	return x.Run(ctx, fault.Then, []scenario.Step{{Verb: "wait", Args: &wait, Text: what}})
}
