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
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/moby/moby/api/types/container"
	"github.com/moby/moby/api/types/mount"
	"github.com/testcontainers/testcontainers-go"
	tclog "github.com/testcontainers/testcontainers-go/log"
	"github.com/testcontainers/testcontainers-go/network"
	"golang.org/x/sync/errgroup"

	"github.com/wedge/wedge/harness/internal/agent/nodeops"
	"github.com/wedge/wedge/harness/internal/lab"
	"github.com/wedge/wedge/harness/internal/lab/docker"
	"github.com/wedge/wedge/harness/internal/lab/images"
	"github.com/wedge/wedge/harness/internal/util/await"
	"github.com/wedge/wedge/harness/internal/util/progress"
	"github.com/wedge/wedge/harness/internal/util/timescale"
)

const (
	controller = "controller"
	startTime  = 90 * time.Second
	startPath  = nodeops.Home + "/bin/start"
)

// Spec is one lab.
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

// Files returns what a host needs beside Wedge's programs, by path. Its first process is bin/start.
func (s Spec) Files(host, secret string) map[string]string {
	return schedulers[s.Scheduler].files(s, host, secret)
}

// Logs gives each daemon's log on a host, as a shell word.
func (s Spec) Logs(host string) map[string]string { return schedulers[s.Scheduler].logs(host) }

// A Builder has what labs are made from.
type Builder struct {
	engine docker.Info
	store  *images.Store
	// agent is a folder, and program the path of wedge.
	agent, program string
}

// NewBuilder finds the engine, and removes any lab that a killed run left.
func NewBuilder(ctx context.Context, source images.Source, program string, progress *progress.Log) (b *Builder, err error) {
	b = &Builder{}
	if b.program, err = exec.LookPath(program); err != nil {
		return nil, fmt.Errorf("these labs run the wedge program on their nodes; install it: %w", err)
	}
	tclog.SetDefault(log.New(io.Discard, "", 0))
	if b.engine, err = docker.Find(ctx); err != nil {
		return nil, err
	}
	// testcontainers has its own way of finding an engine, and must get the one that the docker client uses.
	host, err := docker.Command("context", "inspect", "--format", "{{.Endpoints.docker.Host}}").Run(ctx)
	// Its reaper is an image to pull, and knows nothing of kept labs; our records do its work.
	if err := errors.Join(err, os.Setenv("DOCKER_HOST", cmp.Or(os.Getenv("DOCKER_HOST"), host)), os.Setenv("TESTCONTAINERS_RYUK_DISABLED", "true")); err != nil {
		return nil, err
	}
	if b.store, err = images.Open(source, progress); err != nil {
		return nil, err
	}
	if b.agent, err = b.store.Agent(ctx, false); err != nil {
		return nil, err
	}
	return b, lab.RemoveAbandoned(ctx, progress)
}

// Image gets a lab's image into the engine. Call it from one goroutine at a time.
func (b *Builder) Image(ctx context.Context, spec Spec) (string, error) {
	return b.store.Scheduler(ctx, spec.Scheduler, spec.Image)
}

// A Lab is running.
type Lab struct {
	*lab.Record
	Spec Spec
	// Version is the scheduler's.
	Version string

	builder   *Builder
	scheduler scheduler
	// hosts has the controller first.
	hosts []*lab.Node
}

// Start returns a lab even with an error, if there is something to save logs from and to remove.
func (b *Builder) Start(ctx context.Context, spec Spec, image string) (*Lab, error) {
	record, err := lab.NewRecord(lab.Record{Scheduler: spec.Scheduler, Workers: len(spec.Workers)})
	if err != nil {
		return nil, err
	}
	l := &Lab{Record: record, Spec: spec, builder: b, scheduler: schedulers[spec.Scheduler]}
	for _, name := range append([]string{controller}, spec.Workers...) {
		l.hosts = append(l.hosts, &lab.Node{Name: name, Container: l.Name + "-" + name})
	}
	// The engine finishes what it was asked for even if we stop waiting, and Remove would then miss it.
	creation, cancel := lab.CleanUpContext(ctx)
	defer cancel()
	if err := l.create(creation, image); err != nil {
		return l, err
	}
	return l, await.Until(ctx, startTime, "the workers to take jobs", func(ctx context.Context) (err error) {
		l.Version, err = l.scheduler.ready(runnerOn(ctx, l.hosts[0]), spec)
		return err
	})
}

func (l *Lab) labels() map[string]string { return map[string]string{lab.Label: l.Name} }

func (l *Lab) create(ctx context.Context, image string) error {
	net, err := network.New(ctx, network.WithInternal(), network.WithLabels(l.labels()))
	if err := errors.Join(err, docker.Command("volume", "create", "--label", lab.Label+"="+l.Name, l.Name).Do(ctx)); err != nil {
		return err
	}
	// The controller first, or a worker that cannot find it would wait long before it tried again.
	if err := l.startHost(ctx, l.hosts[0], image, net); err != nil {
		return err
	}
	var group errgroup.Group
	for _, host := range l.hosts[1:] {
		group.Go(func() error { return l.startHost(ctx, host, image, net) })
	}
	return group.Wait()
}

func (l *Lab) startHost(ctx context.Context, host *lab.Node, image string, net *testcontainers.DockerNetwork) error {
	var files []testcontainers.ContainerFile
	for path, text := range l.scheduler.files(l.Spec, host.Name, net.ID) {
		if path == slurmConf {
			text = timescale.Numbers(text, slurmTimeOuts)
		}
		files = append(files, testcontainers.ContainerFile{Reader: strings.NewReader(text), ContainerFilePath: path, FileMode: 0o755})
	}
	role := map[bool]string{true: controller, false: "compute"}[host.Name == controller]
	_, err := testcontainers.Run(ctx, image, testcontainers.WithName(host.Container), testcontainers.WithLabels(l.labels()),
		network.WithNetwork([]string{host.Name}, net),
		testcontainers.WithEntrypoint(startPath, role, fmt.Sprint(l.Spec.GPUs)), testcontainers.WithFiles(files...),
		testcontainers.WithEnv(map[string]string{timescale.Variable: strconv.Itoa(timescale.Factor()),
			"PATH": nodeops.Home + "/bin:/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"}),
		testcontainers.WithConfigModifier(func(c *container.Config) { c.Hostname, c.User = host.Name, "root" }),
		testcontainers.WithHostConfigModifier(func(c *container.HostConfig) {
			c.Mounts = []mount.Mount{{Type: mount.TypeVolume, Source: l.Name, Target: "/shared"}}
			c.CgroupnsMode = container.CgroupnsModePrivate
			// Slurm's nodes make cgroups and FUSE mounts, and come back from a reboot.
			if l.Spec.Scheduler == "slurm" && role != controller {
				c.Privileged, c.RestartPolicy = true, container.RestartPolicy{Name: container.RestartPolicyOnFailure, MaximumRetryCount: 3}
			}
		}),
		// The programs go through the client, which streams them: testcontainers would compress them in memory.
		testcontainers.WithAdditionalLifecycleHooks(testcontainers.ContainerLifecycleHooks{PreStarts: []testcontainers.ContainerHook{
			func(ctx context.Context, _ testcontainers.Container) error {
				return errors.Join(docker.Command("cp", "--follow-link", l.builder.program, host.Container+":"+nodeops.Wedge).Do(ctx),
					docker.Command("cp", filepath.Join(l.builder.agent, "bin", "wedge-agent"), host.Container+":"+nodeops.Agent).Do(ctx))
			}}}))
	return err
}

// Node returns the controller or a worker.
func (l *Lab) Node(name string) (*lab.Node, error) {
	if i := slices.IndexFunc(l.hosts, func(n *lab.Node) bool { return n.Name == name }); i >= 0 {
		return l.hosts[i], nil
	}
	return nil, fmt.Errorf("the lab has no host %q", name)
}

// SaveLogs copies what each host's first process printed, its daemons' logs, and Wedge's captures.
func (l *Lab) SaveLogs(ctx context.Context, dir string) (err error) {
	for _, host := range l.hosts {
		folder := filepath.Join(dir, host.Name)
		console, _ := docker.Command("logs", host.Container).Prepare(ctx).CombinedOutput()
		err = errors.Join(err, os.MkdirAll(folder, 0o755), os.WriteFile(filepath.Join(folder, "console.log"), console, 0o644))
		// A host that did not start has none of these.
		for daemon, path := range l.scheduler.logs(host.Name) {
			if text, unread := host.Exec("sh", "-c", "cat "+path).Run(ctx); unread == nil {
				err = errors.Join(err, os.WriteFile(filepath.Join(folder, daemon+".log"), []byte(text+"\n"), 0o644))
			}
		}
		_ = docker.Command("cp", host.Container+":/var/log/wedge/.", folder).Do(ctx)
	}
	return err
}

// HowToLook tells a user how to reach a kept lab.
func (l *Lab) HowToLook() string {
	return fmt.Sprintf("The lab %s is running. To look around:\n  %s exec -it %s bash\nTo remove it:\n  wedge lab down\n",
		l.Name, l.builder.engine.Client(), l.hosts[1].Container)
}
