// Package batch starts a Slurm cluster or an HTCondor pool in containers, one for each arm.
package batch

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"os"
	"os/exec"
	"sync/atomic"

	tclog "github.com/testcontainers/testcontainers-go/log"
	"golang.org/x/sync/semaphore"

	"github.com/wedge/wedge/harness/internal/lab"
	"github.com/wedge/wedge/harness/internal/lab/docker"
	"github.com/wedge/wedge/harness/internal/lab/images"
	"github.com/wedge/wedge/harness/internal/scenario"
	"github.com/wedge/wedge/harness/internal/util/progress"
)

const armsAtOnce = 3

// Spec is one cluster or pool.
type Spec struct {
	// Scheduler is slurm or condor.
	Scheduler string
	Workers   []string
	GPUs      int
	// Image is the user's own, if any, and Settings are laid over the lab's configuration.
	Image, Settings string
}

// A scheduler is what differs between Slurm and HTCondor.
type scheduler interface {
	// files are what a host needs beside Wedge's programs, by path.
	files(spec Spec, host, secret string) map[string]string
	// ready returns the scheduler's version once every worker takes jobs.
	ready(run runner, spec Spec) (version string, err error)
	// logs gives each daemon's log on a host, as a shell word.
	logs(host string) map[string]string
	// readQueue asks on the controller.
	readQueue(run runner, into *reading) error
}

var schedulers = map[string]scheduler{"slurm": slurmLab{}, "condor": condorLab{}}

// SpecOf is what an arm wants.
func SpecOf(arm scenario.Arm) Spec {
	scheduler, own := arm.Lab.Batch()
	spec := Spec{Scheduler: scheduler, GPUs: own.GPUs, Image: own.Image, Settings: own.Settings()}
	for i := range int(own.Workers) {
		spec.Workers = append(spec.Workers, scenario.WorkerName(i))
	}
	return spec
}

// A Lab has what clusters are made from. Its arms share nothing else.
type Lab struct {
	engine docker.Info
	store  *images.Store
	// agent is a folder, and program the path of wedge.
	agent, program string
	room           *semaphore.Weighted
	kept           atomic.Pointer[Sandbox]
}

// Open finds the engine, and removes any lab that a killed run left.
func Open(ctx context.Context, source images.Source, program string, progress *progress.Log) (l *Lab, err error) {
	l = &Lab{room: semaphore.NewWeighted(armsAtOnce)}
	l.program, err = exec.LookPath(program)
	if err != nil {
		return nil, fmt.Errorf("these labs run the wedge program on their nodes; install it: %w", err)
	}
	tclog.SetDefault(log.New(io.Discard, "", 0))
	l.engine, err = docker.Find(ctx)
	if err != nil {
		return nil, err
	}
	// testcontainers has its own way of finding an engine, and must get the one that the docker client uses.
	host, err := docker.Command("context", "inspect", "--format", "{{.Endpoints.docker.Host}}").Run(ctx)
	// Its reaper is an image to pull, and knows nothing of kept labs; our records do its work.
	if err := errors.Join(err, os.Setenv("DOCKER_HOST", cmp.Or(os.Getenv("DOCKER_HOST"), host)), os.Setenv("TESTCONTAINERS_RYUK_DISABLED", "true")); err != nil {
		return nil, err
	}
	l.store, err = images.Open(source, progress)
	if err != nil {
		return nil, err
	}
	l.agent, err = l.store.Agent(ctx, false)
	if err != nil {
		return nil, err
	}
	return l, lab.RemoveAbandoned(ctx, progress)
}

// Reserve also gets the arm's image into the engine.
func (l *Lab) Reserve(ctx context.Context, arm scenario.Arm) (lab.Sandbox, error) {
	spec := SpecOf(arm)
	image, err := l.store.Scheduler(ctx, spec.Scheduler, spec.Image)
	if err != nil {
		return nil, fmt.Errorf("the lab did not come up (`wedge doctor` checks the host): %w", err)
	}
	if err := l.room.Acquire(ctx, 1); err != nil {
		return nil, context.Cause(ctx)
	}
	return &Sandbox{lab: l, Spec: spec, image: image, scheduler: schedulers[spec.Scheduler]}, nil
}

// SaveLogs has none to save, since each sandbox saves its own.
func (*Lab) SaveLogs(string) {}

// Close has nothing to remove, since each sandbox removes itself.
func (*Lab) Close(context.Context) error { return nil }

func (l *Lab) HowToLook() string {
	kept := l.kept.Load()
	if kept == nil {
		return ""
	}
	return fmt.Sprintf("The lab %s is running. To look around:\n  %s exec -it %s bash\nTo remove it:\n  wedge lab down\n",
		kept.Name, l.engine.Client(), kept.hosts[1].ID)
}
