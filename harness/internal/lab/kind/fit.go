package kind

import (
	"context"
	"errors"
	"os"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/kind/pkg/cluster"

	"github.com/wedge/wedge/harness/internal/agent/nodeops"
	"github.com/wedge/wedge/harness/internal/collect/kube"
	"github.com/wedge/wedge/harness/internal/lab/docker"
	"github.com/wedge/wedge/harness/internal/util/await"
)

// fitNodes adds all that kind does not, while kind is still at work.
func (l *Lab) fitNodes(ctx context.Context) error {
	forControlPlane, forWorkers, err := l.store.NodeArchives(ctx, l.Images, l.Versions)
	if err != nil {
		return err
	}
	if err := awaitEnterable(ctx, l.ControlPlane(), time.Second, 2*startTime); err != nil {
		return err
	}
	// Until etcd runs, kubeadm needs the CPU itself, and kind may still restart containerd.
	if err := await.Every(ctx, time.Second, 2*startTime, "etcd to start", func(ctx context.Context) error {
		return docker.Exec(l.ControlPlane(), "test", "-e", "/var/lib/etcd/member").Do(ctx)
	}); err != nil {
		return err
	}
	// On a busy host each container gets an equal share of CPU, and a starved API server makes every node look dead.
	if err := docker.Command("update", "--cpu-shares", "4096", l.ControlPlane()).Do(ctx); err != nil {
		return err
	}
	l.pool = newPool(l)
	group, ctx := errgroup.WithContext(ctx)
	connected := sync.OnceValue(func() error { return l.connectEarly(ctx) })
	inTurn := func(steps ...func() error) {
		group.Go(func() error {
			for _, step := range steps {
				if err := step(); err != nil {
					return err
				}
			}
			return nil
		})
	}
	inTurn(func() error { return l.load(ctx, l.ControlPlane(), forControlPlane) }, connected,
		func() error { return l.configureDNS(ctx) },
		func() error { return l.installComponents(ctx) },
		func() error { return l.awaitAPIService(ctx) },
		func() error { return l.givePodRange(ctx, l.ControlPlane()) },
		func() error { return l.addRoutes(ctx, l.ControlPlane()) })
	inTurn(func() error { return l.copyAgent(ctx, l.ControlPlane()) })
	for _, node := range l.pool.nodes {
		inTurn(func() error { return l.copyAgent(ctx, node.Name()) },
			func() error { return l.load(ctx, node.Name(), forWorkers) }, connected,
			func() error { return l.givePodRange(ctx, node.Name()) },
			func() error { return l.fitGPUs(ctx, node, defaultGPUs) },
			func() error { return l.addRoutes(ctx, node.Name()) })
	}
	return group.Wait()
}

func (l *Lab) copyAgent(ctx context.Context, node string) error {
	return docker.CopyIn(ctx, l.Images.AgentDir, node, nodeops.Home)
}

// connectEarly returns once kind has applied its last manifest, which Kueue's webhook would refuse while Kueue is starting.
func (l *Lab) connectEarly(ctx context.Context) error {
	config, err := cluster.NewProvider(cluster.ProviderWithDocker()).KubeConfig(l.Name, false)
	// kind writes the lab's kubeconfig only at its end.
	path := l.Kubeconfig() + ".early"
	if err := errors.Join(err, os.WriteFile(path, []byte(config), 0o600)); err != nil {
		return err
	}
	l.Kube, err = kube.Connect(path)
	if err != nil {
		return err
	}
	return await.Until(ctx, startTime, "the control plane", func(ctx context.Context) error {
		classes, err := l.Kube.Core.StorageV1().StorageClasses().List(ctx, metav1.ListOptions{})
		if err == nil && len(classes.Items) == 0 {
			err = errors.New("kind has not added its storage class")
		}
		return err
	})
}
