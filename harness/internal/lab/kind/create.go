package kind

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"
	"sigs.k8s.io/kind/pkg/apis/config/v1alpha4"
	"sigs.k8s.io/kind/pkg/cluster"
	kindcmd "sigs.k8s.io/kind/pkg/cmd"
	kindexec "sigs.k8s.io/kind/pkg/exec"
	kindlog "sigs.k8s.io/kind/pkg/log"

	"github.com/wedge/wedge/harness/internal/lab"
	"github.com/wedge/wedge/harness/internal/lab/docker"
	"github.com/wedge/wedge/harness/internal/lab/images"
)

const creationLog = "kind-create.log"

// create is the same list of steps whichever source the images came from.
func (l *Lab) create(ctx context.Context) error {
	for _, step := range []struct {
		name string
		do   func(context.Context) error
	}{
		{fmt.Sprintf("creating the cluster %s with %d workers, Kueue and JobSet", l.Name, l.Workers), l.createAndFit},
		{"waiting for webhooks, DNS and GPUs", l.awaitReady},
	} {
		if err := l.log.Do(step.name, func() error { return step.do(ctx) }); err != nil {
			return fmt.Errorf("%s: %w", step.name, err)
		}
	}
	return nil
}

func (l *Lab) addUsersOwn(ctx context.Context, ownImages []string) error {
	if err := l.LoadImages(ctx, ownImages); err != nil || len(l.additions.Install) == 0 {
		return err
	}
	return l.log.Do("installing the scenario's own components", func() error { return l.installOwn(ctx) })
}

// createAndFit fits each node as soon as kubeadm, which mostly waits, has got far enough with it.
func (l *Lab) createAndFit(ctx context.Context) error {
	select {
	case creating <- struct{}{}:
		defer func() { <-creating }()
	case <-ctx.Done():
		return context.Cause(ctx)
	}
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error { return l.createCluster(ctx) })
	group.Go(func() error { return l.fitNodes(ctx) })
	return group.Wait()
}

func (l *Lab) createCluster(ctx context.Context) error {
	if err := l.createNetwork(ctx); err != nil {
		return err
	}
	if err := l.createBuckets(ctx); err != nil {
		return err
	}
	buckets, err := docker.Command("volume", "inspect", "--format", "{{.Mountpoint}}", l.Name).Run(ctx)
	if err != nil {
		return err
	}
	restricted, err := l.lacksResourceCapability(ctx)
	if err != nil {
		return err
	}
	etcdTag, err := images.EtcdTag(ctx, l.Images.Node)
	if err != nil {
		return err
	}
	logFile, err := os.Create(filepath.Join(l.Dir(), creationLog))
	if err != nil {
		return err
	}
	defer logFile.Close()
	config := clusterConfig(l.Workers, buckets, etcdTag, restricted, l.additions)
	config.Networking.APIServerAddress = l.engine.Address()
	if err := l.bePatient(config); err != nil {
		return err
	}
	created := make(chan error, 1)
	go func() { created <- l.runKind(config, logFile) }()
	select {
	case err = <-created:
	case <-ctx.Done():
		l.abortCreation(ctx, created)
		return context.Cause(ctx)
	}
	if failed := kindexec.RunErrorForError(err); failed != nil {
		fmt.Fprintf(logFile, "%s\n", failed.Output)
		lines := strings.Split(strings.TrimSpace(string(failed.Output)), "\n")
		err = fmt.Errorf("%w\n%s", err, strings.Join(lines[max(0, len(lines)-8):], "\n"))
	}
	return err
}

// createBuckets makes the volume that every worker mounts.
func (l *Lab) createBuckets(ctx context.Context) error {
	return docker.Command("volume", "create", "--label", lab.Label+"="+l.Name, l.Name).Do(ctx)
}

// creating admits one cluster at a time, because kind takes its network from this process's environment.
var creating = make(chan struct{}, 1)

func (l *Lab) runKind(config *v1alpha4.Cluster, log io.Writer) error {
	const networkVariable = "KIND_EXPERIMENTAL_DOCKER_NETWORK"
	if err := os.Setenv(networkVariable, l.Name); err != nil {
		return err
	}
	defer os.Unsetenv(networkVariable)
	provider := cluster.NewProvider(cluster.ProviderWithDocker(), cluster.ProviderWithLogger(kindLogger(log)))
	return provider.Create(l.Name, cluster.CreateWithV1Alpha4Config(config), cluster.CreateWithNodeImage(l.Images.Node.Name),
		cluster.CreateWithKubeconfigPath(l.Kubeconfig()), cluster.CreateWithRetain(true))
}

// abortCreation stops kind, which takes no context, by removing its containers until it gives up.
func (l *Lab) abortCreation(ctx context.Context, created <-chan error) {
	ctx, cancel := lab.CleanUpContext(ctx)
	defer cancel()
	for tick := time.Tick(time.Second); ; {
		_ = l.RemoveContainers(ctx) // Close tries again, and reports
		select {
		case <-created:
			return
		case <-ctx.Done():
			return
		case <-tick:
		}
	}
}

func kindLogger(out io.Writer) kindlog.Logger {
	logger := kindcmd.NewLogger()
	if settable, ok := logger.(interface{ SetWriter(io.Writer) }); ok {
		settable.SetWriter(out)
	}
	return logger
}

// lacksResourceCapability tells whether even a privileged container has no CAP_SYS_RESOURCE, as in some sandboxes.
func (l *Lab) lacksResourceCapability(ctx context.Context) (bool, error) {
	const capSysResource = 24
	line, err := docker.Command("run", "--rm", "--privileged", "--network", "none", "--label", lab.Label+"="+l.Name,
		l.Images.Tools.Name, "grep", "CapEff", "/proc/self/status").Run(ctx)
	if err != nil {
		return false, fmt.Errorf("the engine cannot run a privileged container, which every kind node is: %w", err)
	}
	capabilities, err := strconv.ParseUint(strings.TrimSpace(strings.TrimPrefix(line, "CapEff:")), 16, 64)
	return capabilities&(1<<capSysResource) == 0, err
}
