package batch

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strconv"

	"github.com/moby/moby/api/types/container"
	"github.com/moby/moby/api/types/mount"
	"github.com/testcontainers/testcontainers-go"
	"github.com/testcontainers/testcontainers-go/network"
	"golang.org/x/sync/errgroup"

	"github.com/wedge/wedge/harness/internal/agent/nodeops"
	"github.com/wedge/wedge/harness/internal/lab"
	"github.com/wedge/wedge/harness/internal/lab/docker"
	"github.com/wedge/wedge/harness/internal/util/timescale"
)

// programFolder is a volume with the one copy of wedge, which is large. Each host's start script links to it.
const programFolder = nodeops.Home + "/program"

func (s *Sandbox) labels() map[string]string { return map[string]string{lab.Label: s.Name} }

func (s *Sandbox) create(ctx context.Context, image string) error {
	net, err := network.New(ctx, network.WithInternal(), network.WithLabels(s.labels()))
	if err != nil {
		return err
	}
	// The controller first, or a worker that cannot find it would wait long before it tried again.
	if err := s.startHost(ctx, s.hosts[0], image, net); err != nil {
		return err
	}
	var group errgroup.Group
	for _, host := range s.hosts[1:] {
		group.Go(func() error { return s.startHost(ctx, host, image, net) })
	}
	return group.Wait()
}

// volumes are shared by all hosts. The engine makes them with the first.
func (s *Sandbox) volumes() []mount.Mount {
	labelled := &mount.VolumeOptions{Labels: s.labels()}
	return []mount.Mount{
		{Type: mount.TypeVolume, Source: s.Name, Target: "/shared", VolumeOptions: labelled},
		{Type: mount.TypeVolume, Source: s.Name + "-program", Target: programFolder, VolumeOptions: labelled},
	}
}

func (s *Sandbox) startHost(ctx context.Context, host *lab.Container, image string, net *testcontainers.DockerNetwork) error {
	role := "compute"
	if host.Name() == controller {
		role = controller
	}
	_, err := testcontainers.Run(ctx, image, testcontainers.WithName(host.ID), testcontainers.WithLabels(s.labels()),
		network.WithNetwork([]string{host.Name()}, net),
		testcontainers.WithEntrypoint(startPath, role, fmt.Sprint(s.Spec.GPUs)),
		testcontainers.WithEnv(map[string]string{timescale.Variable: strconv.Itoa(timescale.Factor()),
			"PATH": nodeops.Home + "/bin:/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"}),
		testcontainers.WithConfigModifier(func(c *container.Config) { c.Hostname, c.User = host.Name(), "root" }),
		testcontainers.WithHostConfigModifier(func(c *container.HostConfig) {
			c.Mounts = s.volumes()
			c.CgroupnsMode = container.CgroupnsModePrivate
			// Slurm's nodes make cgroups and FUSE mounts, and come back from a reboot.
			if s.Spec.Scheduler == "slurm" && role != controller {
				c.Privileged, c.RestartPolicy = true, container.RestartPolicy{Name: container.RestartPolicyOnFailure, MaximumRetryCount: 3}
			}
		}),
		testcontainers.WithAdditionalLifecycleHooks(testcontainers.ContainerLifecycleHooks{PreStarts: []testcontainers.ContainerHook{
			func(ctx context.Context, _ testcontainers.Container) error { return s.copyFiles(ctx, host, net.ID) },
		}}))
	return err
}

// copyFiles goes through the client, which streams the programs: testcontainers would compress them in memory.
func (s *Sandbox) copyFiles(ctx context.Context, host *lab.Container, secret string) error {
	files := s.scheduler.files(s.Spec, host.Name(), secret)
	if conf, isSlurm := files[slurmConf]; isSlurm {
		files[slurmConf] = timescale.Numbers(conf, slurmTimeOuts)
	}
	if err := docker.WriteScripts(ctx, host.ID, files); err != nil {
		return err
	}
	err := host.Copy(ctx, filepath.Join(s.lab.agent, "bin", "wedge-agent"), nodeops.Agent)
	if host.Name() != controller {
		return err
	}
	return errors.Join(err, host.Copy(ctx, s.lab.program, programFolder+"/wedge"))
}
