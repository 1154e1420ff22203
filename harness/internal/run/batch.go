package run

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/wedge/wedge/harness/internal/fault"
	"github.com/wedge/wedge/harness/internal/lab"
	"github.com/wedge/wedge/harness/internal/lab/batch"
	"github.com/wedge/wedge/harness/internal/remedy"
	"github.com/wedge/wedge/harness/internal/scenario"
	"github.com/wedge/wedge/harness/internal/verdict/history"
	"github.com/wedge/wedge/harness/internal/watch"
	"github.com/wedge/wedge/harness/internal/watch/plugin"
)

const batchLabsAtOnce = 3

// BatchSpec is the Slurm or HTCondor lab that an arm wants.
func BatchSpec(arm scenario.Arm) batch.Spec {
	scheduler, own := arm.Lab.Batch()
	spec := batch.Spec{Scheduler: scheduler, GPUs: own.GPUs, Image: own.Image, Settings: own.Settings()}
	for i := range int(own.Workers) {
		spec.Workers = append(spec.Workers, scenario.WorkerName(i))
	}
	return spec
}

// runInBatchLabs gives each arm a Slurm cluster or an HTCondor pool of its own.
func (r *runner) runInBatchLabs(ctx context.Context, jobs []job) error {
	builder, err := batch.NewBuilder(ctx, r.Images, r.Program, r.Log)
	if err != nil {
		return r.labFailure(ctx, err)
	}
	var running errgroup.Group
	running.SetLimit(batchLabsAtOnce)
	for _, j := range r.schedule(jobs) {
		image, err := builder.Image(ctx, BatchSpec(j.arm()))
		if err != nil || ctx.Err() != nil {
			r.trouble(ctx, j, r.labFailure(ctx, err))
			continue
		}
		running.Go(func() error {
			defer r.load.admit(ctx)()
			r.Log.Report(j.title(), func() string {
				r.trouble(ctx, j, r.runInBatchLab(ctx, j, builder, image))
				return r.verdictOf(j)
			})
			return nil
		})
	}
	return running.Wait()
}

func (r *runner) runInBatchLab(ctx context.Context, j job, builder *batch.Builder, image string) error {
	spec := BatchSpec(j.arm())
	l, err := builder.Start(ctx, spec, image)
	if l == nil {
		return err
	}
	logs := filepath.Join(r.armDir(j), "logs")
	if err != nil {
		err = fmt.Errorf("the lab did not come up, and its logs are in %s: %w", logs, err)
	} else {
		r.history.For(j.scenario(), "")(history.Entry{Lab: &history.Lab{
			Versions: map[string]string{spec.Scheduler: l.Version}, Images: map[string]string{spec.Scheduler: image}}})
		err = r.conduct(ctx, j, scenario.Bindings{ID: l.Name, Nodes: spec.Workers, Version: l.Version}, &batchStage{Lab: l})
	}
	ctx, cancel := lab.CleanUpContext(ctx)
	defer cancel()
	err = errors.Join(err, l.SaveLogs(ctx, logs))
	if j.leave {
		r.advise(l.HowToLook())
		return errors.Join(err, l.Keep(), l.Unclaim())
	}
	return errors.Join(err, l.Remove(ctx))
}

// A batchStage runs detectors and remedies as a site would: as Wedge's commands, on the nodes.
type batchStage struct{ *batch.Lab }

func (s *batchStage) runner() *fault.Runner {
	return &fault.Runner{Hosts: s, Place: plugin.Place{Nodes: s.Spec.Workers, Node: s.Node}}
}

func (s *batchStage) observe(ctx context.Context, _ string, record history.Recorder) (watch.Config, func(), error) {
	observer := s.Observe(ctx, record)
	return watch.Config{Snapshot: observer.Snapshot, Diagnosed: observer.Diagnosed}, observer.Stop, nil
}

func (s *batchStage) treat(ctx context.Context, x *experiment, r remedy.Remedy, subject string, tried *attempt) error {
	done, err := s.Remediate(ctx, strings.TrimPrefix(subject, "node/"), r.Risk)
	for _, step := range done {
		if step.Status == remedy.Refused || step.Status == remedy.Withheld {
			x.noteRefusal(tried, subject, step.Reason)
			continue
		}
		err = errors.Join(err, x.notePlan(tried, *step.Plan))
		for _, action := range step.Plan.Actions {
			x.Record(history.Entry{Action: strings.TrimSuffix(action.Description+"; this failed: "+step.Reason, "; this failed: ")})
		}
	}
	return err
}
