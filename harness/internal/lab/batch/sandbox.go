package batch

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/wedge/wedge/harness/internal/agent/nodeops"
	"github.com/wedge/wedge/harness/internal/lab"
	"github.com/wedge/wedge/harness/internal/lab/docker"
	"github.com/wedge/wedge/harness/internal/scenario"
	"github.com/wedge/wedge/harness/internal/util/await"
	"github.com/wedge/wedge/harness/internal/verdict/history"
)

const (
	controller = "controller"
	startTime  = 90 * time.Second
	startPath  = nodeops.Home + "/bin/start"
)

// A Sandbox is one arm's own cluster or pool.
type Sandbox struct {
	*lab.Record
	Spec Spec

	lab       *Lab
	scheduler scheduler
	image     string
	// version is the scheduler's.
	version string
	// hosts has the controller first.
	hosts []*lab.Container
}

func (s *Sandbox) Start(ctx context.Context) (bindings scenario.Bindings, err error) {
	s.Record, err = lab.NewRecord(lab.Record{Scheduler: s.Spec.Scheduler, Workers: len(s.Spec.Workers)})
	if err != nil {
		return bindings, err
	}
	for _, name := range append([]string{controller}, s.Spec.Workers...) {
		s.hosts = append(s.hosts, lab.NewContainer(name, s.Name+"-"+name))
	}
	// The engine finishes what it was asked for even if we stop waiting, and Remove would then miss it.
	creation, cancel := lab.CleanUpContext(ctx)
	defer cancel()
	err = s.create(creation, s.image)
	if err == nil {
		err = s.awaitWorkers(ctx)
	}
	if err != nil {
		return bindings, fmt.Errorf("the lab did not come up, and its logs are in the arm's folder: %w", err)
	}
	return scenario.Bindings{ID: s.Name, Nodes: s.Spec.Workers, Version: s.version}, nil
}

func (s *Sandbox) awaitWorkers(ctx context.Context) error {
	return await.Every(ctx, pollEvery, startTime, "the workers to take jobs", func(ctx context.Context) (err error) {
		s.version, err = s.scheduler.ready(runnerOn(ctx, s.hosts[0]), s.Spec)
		return err
	})
}

// Equip has nothing to add: the hosts were started with their GPUs.
func (*Sandbox) Equip(context.Context, scenario.Lab) error { return nil }

func (*Sandbox) Cluster() lab.Cluster  { return nil }
func (s *Sandbox) Workers() []lab.Node { return lab.Nodes(s.hosts[1:]) }

func (s *Sandbox) Describe() history.Lab {
	return history.Lab{Versions: map[string]string{s.Spec.Scheduler: s.version}, Images: map[string]string{s.Spec.Scheduler: s.image}}
}

func (s *Sandbox) Node(name string) (lab.Node, error) { return s.host(name) }

func (s *Sandbox) host(name string) (*lab.Container, error) {
	if i := slices.IndexFunc(s.hosts, func(c *lab.Container) bool { return c.Name() == name }); i >= 0 {
		return s.hosts[i], nil
	}
	return nil, fmt.Errorf("the lab has no host %q", name)
}

func (s *Sandbox) Release(ctx context.Context, dir string, ending lab.Ending) error {
	defer s.lab.room.Release(1)
	if s.Record == nil {
		return nil
	}
	ctx, cancel := lab.CleanUpContext(ctx)
	defer cancel()
	unsaved := s.saveLogs(ctx, filepath.Join(dir, "logs"))
	if ending == lab.Keep {
		s.lab.kept.Store(s)
		return errors.Join(unsaved, s.Keep(), s.Unclaim())
	}
	return errors.Join(unsaved, s.Remove(ctx))
}

// saveLogs copies what each host's first process printed, its daemons' logs, and Wedge's captures.
func (s *Sandbox) saveLogs(ctx context.Context, dir string) (err error) {
	for _, host := range s.hosts {
		folder := filepath.Join(dir, host.Name())
		console, _ := docker.Command("logs", host.ID).Prepare(ctx).CombinedOutput()
		err = errors.Join(err, os.MkdirAll(folder, 0o755), os.WriteFile(filepath.Join(folder, "console.log"), console, 0o644))
		// A host that did not start has none of these.
		for daemon, path := range s.scheduler.logs(host.Name()) {
			if text, unread := host.Exec("sh", "-c", "cat "+path).Run(ctx); unread == nil {
				err = errors.Join(err, os.WriteFile(filepath.Join(folder, daemon+".log"), []byte(text+"\n"), 0o644))
			}
		}
		_ = docker.Command("cp", host.ID+":/var/log/wedge/.", folder).Do(ctx)
	}
	return err
}
