package run

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/wedge/wedge/harness/internal/agent/nodeops"
	"github.com/wedge/wedge/harness/internal/lab"
	"github.com/wedge/wedge/harness/internal/lab/doctor"
	"github.com/wedge/wedge/harness/internal/scenario"
	"github.com/wedge/wedge/harness/internal/util/timescale"
	"github.com/wedge/wedge/harness/internal/verdict/history"
)

const journalTime = 15 * time.Second

// KindSpec is the cluster that a scenario wants, but for its size and where its images come from.
func KindSpec(kind *scenario.KindLab) lab.Spec {
	spec := lab.Spec{Versions: kind.Versions, Images: slices.Clone(kind.Images), FewestWorkers: int(kind.Workers)}
	if kind.Config != nil {
		spec.Additions.Kind = kind.Config.Cluster
	}
	for _, file := range kind.Install {
		spec.Additions.Manifests = append(spec.Additions.Manifests, file.Text)
	}
	return spec
}

// runInKindLab runs arms that want the same cluster.
func (r *runner) runInKindLab(ctx context.Context, jobs []job) error {
	spec := KindSpec(jobs[0].arm().Lab.Kind)
	spec.Source = r.Images
	spec.Keep = r.Keep
	spec.LogDir = filepath.Join(r.Out, labLogs)
	all := 0
	for _, j := range jobs {
		workers := int(j.arm().Lab.Kind.Workers)
		spec.FewestWorkers = max(spec.FewestWorkers, workers)
		all = all + workers
		spec.Images = append(spec.Images, j.arm().Lab.Kind.Images...)
	}
	spec.Images = slices.Compact(slices.Sorted(slices.Values(spec.Images)))
	spec.Workers = max(spec.FewestWorkers, cmp.Or(r.Workers, min(all, doctor.RoomForWorkers())))
	l, err := lab.Open(ctx, spec, r.Log)
	r.kindLabUp()
	if err != nil {
		return r.labFailure(ctx, err)
	}
	for _, name := range scenariosOf(jobs) {
		r.history.For(name, "")(history.Entry{Lab: &history.Lab{Timers: lab.Timers(), Images: map[string]string{
			"node": l.Images.Node.Name, "kueue": l.Images.Kueue.Name, "jobset": l.Images.JobSet.Name,
			"devicePlugin": l.Images.DevicePlugin.Name, "tools": l.Images.Tools.Name}}})
	}
	if troubled := r.shareWorkers(ctx, l, r.schedule(jobs)); troubled && ctx.Err() == nil && !r.Trial {
		l.SaveLogs(spec.LogDir)
	}
	if r.Keep {
		r.advise(l.HowToLook())
	}
	return l.Close(ctx)
}

// shareWorkers runs arms side by side, as workers come free and the host has room. It tells whether any could not be judged.
func (r *runner) shareWorkers(ctx context.Context, l *lab.Lab, jobs []job) bool {
	var running sync.WaitGroup
	var troubled atomic.Bool
	for _, j := range jobs {
		site, err := l.Reserve(ctx, int(j.arm().Lab.Kind.Workers), j.arm().Exclusive())
		if r.trouble(ctx, j, err) {
			continue
		}
		done := r.load.admit(ctx)
		running.Go(func() {
			defer done()
			r.Log.Report(j.title(), func() string {
				err := r.runOnSite(ctx, j, l, site)
				// A lab that is about to be removed needs no sweeping, and on a broken host that is left to the next run.
				if dirty := site.Release(ctx, j.leave || ctx.Err() != nil && !l.Kept || hostFailed(ctx)); dirty != nil {
					err = errors.Join(err, fmt.Errorf("cleaning up: %w", dirty))
				}
				troubled.CompareAndSwap(false, r.trouble(ctx, j, err))
				if j.leave {
					return r.verdictOf(j) + "; left as it is, in the namespace " + site.ID
				}
				return r.verdictOf(j)
			})
		})
	}
	running.Wait()
	return troubled.Load()
}

func gpusOf(kind *scenario.KindLab) nodeops.GPUs {
	return nodeops.GPUs{Model: string(kind.GPUs.Model), Count: int(kind.GPUs.PerNode)}
}

func bindingsOf(l *lab.Lab, site *lab.Site) scenario.Bindings {
	return scenario.Bindings{ID: site.ID, Nodes: site.NodeNames(), ToolsImage: l.Images.Tools.Name, Version: l.Versions.Kubernetes}
}

func (r *runner) runOnSite(ctx context.Context, j job, l *lab.Lab, site *lab.Site) error {
	bindings := bindingsOf(l, site)
	arm, err := j.doc.Bind(j.index, bindings)
	if err != nil {
		return err
	}
	spec := arm.Lab.Kind
	start := time.Now()
	labels := make([]map[string]string, spec.Workers)
	for i := range labels {
		labels[i] = spec.Labels[scenario.WorkerName(i)]
	}
	if err := site.Prepare(ctx, gpusOf(spec), labels); err != nil {
		return err
	}
	return errors.Join(r.conduct(ctx, j, bindings, kindStage{site}), saveJournals(ctx, r.armDir(j), site, start))
}

func saveJournals(ctx context.Context, dir string, site *lab.Site, since time.Time) (err error) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), timescale.Of(journalTime))
	defer cancel()
	for _, node := range site.Nodes {
		// A node that is down has no journal to give, and the verdict does not rest on it.
		journal, unread := node.Exec("journalctl", "--unit", "kubelet", "--no-pager", "--output", "short-iso", fmt.Sprintf("--since=@%d", since.Unix())).Run(ctx)
		if unread == nil {
			err = errors.Join(err, os.WriteFile(filepath.Join(dir, "kubelet-"+node.Name+".log"), []byte(journal+"\n"), 0o644))
		}
	}
	return err
}

// KeepWarm opens a lab that outlives its Close, of the size and with the images that the options ask for.
func KeepWarm(ctx context.Context, kind *scenario.KindLab, options Options) (*lab.Lab, error) {
	spec := KindSpec(kind)
	spec.Source = options.Images
	spec.Keep = true
	spec.LogDir = filepath.Join(options.Out, labLogs)
	spec.FewestWorkers = max(spec.FewestWorkers, options.Workers)
	spec.Workers = max(spec.FewestWorkers, cmp.Or(options.Workers, doctor.RoomForWorkers()))
	return lab.Open(ctx, spec, options.Log)
}
