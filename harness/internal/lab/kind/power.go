package kind

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/wedge/wedge/harness/internal/agent/nodeops"
	"github.com/wedge/wedge/harness/internal/evidence"
	"github.com/wedge/wedge/harness/internal/lab"
	"github.com/wedge/wedge/harness/internal/lab/docker"
	"github.com/wedge/wedge/harness/internal/util/await"
)

func (l *Lab) attached(ctx context.Context, n *lab.Container) bool {
	networks, err := docker.Command("container", "inspect", "--format", "{{len .NetworkSettings.Networks}}", n.Name()).Run(ctx)
	return err == nil && networks != "0"
}

// kill cuts the network first: the host's kernel would otherwise close the
// node's connections politely, which a dead machine does not.
func (l *Lab) kill(ctx context.Context, n *lab.Container) error {
	n.Disturb()
	n.SetDown(true)
	if l.attached(ctx, n) {
		if err := docker.Command("network", "disconnect", l.Name, n.Name()).Do(ctx); err != nil {
			return err
		}
	}
	if !docker.Runs(ctx, n.Name()) {
		return nil
	}
	return docker.Command("kill", n.Name()).Do(ctx)
}

// cgroupsReady matches the console lines that kind itself waits for.
var cgroupsReady = regexp.MustCompile(`Reached target .*Multi-User System|detected cgroup v1`)

// awaitEnterable returns once `docker exec` is safe in a booting node. On cgroup v2, a process that enters
// before systemd has left the root cgroup stays there, and the node can then give kubelet no controllers.
func awaitEnterable(ctx context.Context, node string, pace, within time.Duration) error {
	return await.Every(ctx, pace, within, node+" to boot", func(ctx context.Context) error { return checkEnterable(ctx, node) })
}

func checkEnterable(ctx context.Context, node string) error {
	started, err := docker.Command("container", "inspect", "--format", "{{.State.StartedAt}}", node).Run(ctx)
	if err != nil {
		return err
	}
	console, err := docker.Command("logs", "--since", started, node).Run(ctx)
	if err != nil {
		return err
	}
	if !cgroupsReady.MatchString(console) {
		return errors.New("systemd has not reached its multi-user target")
	}
	return nil
}

// boot starts a killed node at its old address, with its GPUs as new, and returns once its kubelet reports.
func (l *Lab) boot(ctx context.Context, n *lab.Container, gpus nodeops.GPUs) error {
	node, err := l.node(ctx, n.Name())
	if err != nil {
		return err
	}
	start := time.Now()
	if err := docker.Command("network", "connect", "--ip", addressOf(node), l.Name, n.Name()).Do(ctx); err != nil {
		return err
	}
	if err := docker.Command("start", n.Name()).Do(ctx); err != nil {
		return err
	}
	if err := awaitEnterable(ctx, n.Name(), 200*time.Millisecond, changeTime); err != nil {
		return err
	}
	if err := n.Do(ctx, nodeops.Action{InstallGPUs: &gpus}); err != nil {
		return err
	}
	if err := l.addRoutes(ctx, n.Name()); err != nil {
		return err
	}
	n.SetDown(false)
	err = await.Until(ctx, changeTime, n.Name()+" to report", func(ctx context.Context) error {
		var lease coordinationv1.Lease
		if err := l.Kube.Get(ctx, client.ObjectKey{Namespace: corev1.NamespaceNodeLease, Name: n.Name()}, &lease); err != nil {
			return err
		}
		node, err := l.node(ctx, n.Name())
		if err == nil && (lease.Spec.RenewTime.Time.Before(start) || !evidence.NodeReady(node)) {
			err = fmt.Errorf("ready %t, lease renewed at %s", evidence.NodeReady(node), lease.Spec.RenewTime)
		}
		return err
	})
	if err != nil {
		return err
	}
	return l.awaitPlugin(ctx, n.Name(), start)
}
