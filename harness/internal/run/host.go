package run

import (
	"cmp"
	"context"
	"path/filepath"
	"slices"
	"time"

	"github.com/wedge/wedge/harness/internal/lab"
	"github.com/wedge/wedge/harness/internal/lab/batch"
	"github.com/wedge/wedge/harness/internal/lab/doctor"
	"github.com/wedge/wedge/harness/internal/lab/kind"
	"github.com/wedge/wedge/harness/internal/scenario"
	"github.com/wedge/wedge/harness/internal/util/timescale"
)

// A host is the machine under a run. Tests have one whose labs are fake.
type host interface {
	// open returns a lab that suits these jobs.
	open(ctx context.Context, jobs []*job) (lab.Lab, error)
	// getImages pulls or builds what that lab needs.
	getImages(ctx context.Context, jobs []*job) error
	// labsAtOnce is how many labs may run side by side.
	labsAtOnce() int
	// admit waits for an arm's turn. Call done when the arm has ended.
	admit(ctx context.Context, exclusive bool) (done func())
	// OverloadSince describes an overload after start, or is empty.
	OverloadSince(start time.Time) string
	// IntendLoad keeps a fault's busy threads from counting as an overload, until done is called.
	IntendLoad(threads int) (done func())
	// check ends the run if the host has failed.
	check(ctx context.Context)
}

type thisHost struct {
	Options
	pacer
	*guard
}

func (h *thisHost) open(ctx context.Context, jobs []*job) (lab.Lab, error) {
	if jobs[0].arm().Lab.Kind == nil {
		return batch.Open(ctx, h.Images, h.Program, h.Log)
	}
	return kind.Open(ctx, h.clusterFor(jobs), h.Log)
}

func (h *thisHost) getImages(ctx context.Context, jobs []*job) error {
	if jobs[0].arm().Lab.Kind != nil {
		return kind.GetImages(ctx, h.clusterFor(jobs), h.Log)
	}
	var specs []batch.Spec
	for _, j := range jobs {
		specs = append(specs, batch.SpecOf(j.arm()))
	}
	return batch.GetImages(ctx, specs, h.Images, h.Log)
}

// labsAtOnce is one for a user who chose the size of the lab or keeps it, and on a host that needs a time scale.
func (h *thisHost) labsAtOnce() int {
	if h.Keep || h.Workers != 0 || timescale.Factor() > 1 {
		return 1
	}
	return doctor.RoomForLabs()
}

// clusterFor has a worker for each arm that can run beside others, as far as the host has room.
func (h *thisHost) clusterFor(jobs []*job) kind.Spec {
	spec := h.kindSpec(jobs[0].arm().Lab.Kind)
	allWorkers := 0
	for _, j := range jobs {
		own := j.arm().Lab.Kind
		if !j.doc.hasExclusiveArm() {
			allWorkers += int(own.Workers)
		}
		spec.FewestWorkers = max(spec.FewestWorkers, int(own.Workers))
		spec.Images = append(spec.Images, own.Images...)
		spec.WorkloadImages = append(spec.WorkloadImages, j.arm().Images()...)
	}
	spec.Images = slices.Compact(slices.Sorted(slices.Values(spec.Images)))
	spec.Workers = max(spec.FewestWorkers, cmp.Or(h.Workers, workersFor(allWorkers, doctor.RoomForWorkers())))
	return spec
}

// workersFor is the size of a lab whose arms want so many workers in all, on a host that has room for so many busy ones.
// A long run gets a third more, since at any time some of its arms only wait. The pacer keeps the rest from starting all at once.
func workersFor(wanted, room int) int {
	const turnsOfALongRun = 16
	if wanted >= turnsOfALongRun*room {
		return room + room/3
	}
	return min(wanted, room)
}

// kindSpec is the cluster that a scenario and these options ask for, with room for one arm.
func (o Options) kindSpec(wanted *scenario.KindLab) kind.Spec {
	spec := kind.SpecOf(wanted)
	spec.Source = o.Images
	spec.Keep = o.Keep
	spec.LogDir = filepath.Join(o.Out, labLogs)
	spec.Workers = spec.FewestWorkers
	return spec
}

// KeepWarm opens a lab that outlives its Close, of the size and with the images that the options ask for.
func KeepWarm(ctx context.Context, wanted *scenario.KindLab, options Options) (*kind.Lab, error) {
	spec := options.kindSpec(wanted)
	spec.Keep = true
	spec.FewestWorkers = max(spec.FewestWorkers, options.Workers)
	spec.Workers = max(spec.FewestWorkers, cmp.Or(options.Workers, doctor.RoomForWorkers()))
	return kind.Open(ctx, spec, options.Log)
}
