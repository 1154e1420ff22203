package kind

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/kind/pkg/cluster"

	"github.com/wedge/wedge/harness/internal/agent/nodeops"
	"github.com/wedge/wedge/harness/internal/collect/kube"
	"github.com/wedge/wedge/harness/internal/evidence"
	"github.com/wedge/wedge/harness/internal/lab"
	"github.com/wedge/wedge/harness/internal/lab/docker"
	"github.com/wedge/wedge/harness/internal/lab/saved"
	"github.com/wedge/wedge/harness/internal/util/await"
)

// revive makes new nodes from the node image, and gives them a saved lab's files. The lab's network is there already.
// Every kubelet is held back until the API server is up, since it would otherwise back off from it.
func (l *Lab) revive(ctx context.Context, from saved.Lab) error {
	forControlPlane, forWorkers, err := l.store.NodeArchives(ctx, l.Images, l.Versions)
	if err != nil {
		return err
	}
	if err := l.createBuckets(ctx); err != nil {
		return err
	}
	// The control plane takes longest, and so has the host to itself at first.
	controlPlane := from.Nodes[0]
	if err := l.startNode(ctx, from, controlPlane); err != nil {
		return err
	}
	l.pool = newPool(l)
	group, groupCtx := errgroup.WithContext(ctx)
	apiUp := make(chan struct{})
	group.Go(func() error { return l.refitControlPlane(groupCtx, controlPlane, forControlPlane, apiUp) })
	for i, worker := range l.pool.nodes {
		group.Go(func() error {
			if err := l.startNode(groupCtx, from, from.Nodes[1+i]); err != nil {
				return err
			}
			return l.refitWorker(groupCtx, worker, forWorkers, apiUp)
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}
	if err := await.Until(ctx, startTime, "the lab's pods", l.checkPodsReady); err != nil {
		return err
	}
	if err := l.awaitReady(ctx); err != nil {
		return err
	}
	return l.bypassKubeProxy(ctx, "--delete", controlPlane)
}

func (l *Lab) startNode(ctx context.Context, from saved.Lab, node saved.Node) error {
	files, err := os.Open(from.Files(node.Name))
	if err != nil {
		return err
	}
	defer files.Close()
	if err := docker.Command(slices.Concat([]string{"create"}, node.Flags, []string{l.Images.Node.Name})...).Do(ctx); err != nil {
		return err
	}
	unpack := docker.Command("cp", "-", node.Name+":/")
	unpack.Stdin = files
	if err := unpack.Do(ctx); err != nil {
		return err
	}
	if err := docker.Command("start", node.Name).Do(ctx); err != nil {
		return err
	}
	return awaitEnterable(ctx, node.Name, 300*time.Millisecond, changeTime)
}

const staticPodsRun = `for program in etcd kube-apiserver kube-controller kube-scheduler; do pgrep --exact $program; done`

func (l *Lab) refitControlPlane(ctx context.Context, node saved.Node, archives []string, apiUp chan<- struct{}) error {
	err := await.Until(ctx, startTime, "the control plane's pods", docker.Exec(node.Name, "sh", "-ec", staticPodsRun).Do)
	if err != nil {
		return err
	}
	return inTurn(ctx,
		func(ctx context.Context) error { return stopKubelet(ctx, node.Name) },
		func(ctx context.Context) error { return l.load(ctx, node.Name, archives) },
		func(ctx context.Context) error { return l.copyAgent(ctx, node.Name) },
		l.connectAgain,
		l.forgetStatuses,
		func(ctx context.Context) error {
			close(apiUp)
			return l.bypassKubeProxy(ctx, "--append", node)
		},
		docker.Exec(node.Name, "systemctl", "start", "kubelet").Do,
		func(ctx context.Context) error { return l.addRoutes(ctx, node.Name) })
}

func (l *Lab) refitWorker(ctx context.Context, node *lab.Container, archives []string, apiUp <-chan struct{}) error {
	return inTurn(ctx,
		func(ctx context.Context) error { return stopKubelet(ctx, node.Name()) },
		func(ctx context.Context) error { return l.copyAgent(ctx, node.Name()) },
		func(ctx context.Context) error { return l.load(ctx, node.Name(), archives) },
		func(ctx context.Context) error { return node.Do(ctx, nodeops.Action{InstallGPUs: &defaultGPUs}) },
		func(ctx context.Context) error {
			select {
			case <-apiUp:
				return nil
			case <-ctx.Done():
				return context.Cause(ctx)
			}
		},
		node.Exec("systemctl", "start", "kubelet").Do,
		func(ctx context.Context) error { return l.addRoutes(ctx, node.Name()) })
}

// stopKubelet waits for containerd first. On cgroup v1 a node can be entered before systemd answers.
func stopKubelet(ctx context.Context, node string) error {
	err := await.Until(ctx, changeTime, "containerd on "+node, docker.Exec(node, "systemctl", "is-active", "containerd").Do)
	if err != nil {
		return err
	}
	return docker.Exec(node, "systemctl", "stop", "kubelet").Do(ctx)
}

func inTurn(ctx context.Context, steps ...func(context.Context) error) error {
	for _, step := range steps {
		if err := step(ctx); err != nil {
			return err
		}
	}
	return nil
}

// connectAgain asks for a new kubeconfig, since the engine has chosen another port.
func (l *Lab) connectAgain(ctx context.Context) error {
	config, err := cluster.NewProvider(cluster.ProviderWithDocker()).KubeConfig(l.Name, false)
	if err := errors.Join(err, os.WriteFile(l.Kubeconfig(), []byte(config), 0o600)); err != nil {
		return err
	}
	l.Kube, err = kube.Connect(l.Kubeconfig())
	if err != nil {
		return err
	}
	return await.Until(ctx, startTime, "the API server", func(ctx context.Context) error {
		return l.Kube.Core.Discovery().RESTClient().Get().AbsPath("/readyz").Do(ctx).Error()
	})
}

// forgetStatuses takes back what the old nodes reported. The lab would otherwise look ready at once, a webhook would be sought
// at an address that nothing has, and kubelet would count every container as restarted.
func (l *Lab) forgetStatuses(ctx context.Context) error {
	var pods corev1.PodList
	var endpoints discoveryv1.EndpointSliceList
	err := errors.Join(l.Kube.List(ctx, &pods), l.Kube.List(ctx, &endpoints, client.HasLabels{discoveryv1.LabelManagedBy}))
	for _, pod := range pods.Items {
		err = errors.Join(err, retry.RetryOnConflict(retry.DefaultRetry, func() error { return l.forgetStatus(ctx, &pod) }))
	}
	for _, slice := range endpoints.Items {
		err = errors.Join(err, client.IgnoreNotFound(l.Kube.Delete(ctx, &slice)))
	}
	const noGPUs = `{"status": {"capacity": {"nvidia.com/gpu": "0"}, "allocatable": {"nvidia.com/gpu": "0"}}}`
	for _, worker := range l.WorkerNames() {
		_, patchErr := l.Kube.Core.CoreV1().Nodes().PatchStatus(ctx, worker, []byte(noGPUs))
		err = errors.Join(err, patchErr)
	}
	return err
}

func (l *Lab) forgetStatus(ctx context.Context, pod *corev1.Pod) error {
	if _, isStatic := pod.Annotations[corev1.MirrorPodAnnotationKey]; isStatic {
		return nil
	}
	if err := l.Kube.Get(ctx, client.ObjectKeyFromObject(pod), pod); err != nil {
		return client.IgnoreNotFound(err)
	}
	pod.Status = corev1.PodStatus{Phase: corev1.PodPending, QOSClass: pod.Status.QOSClass}
	return l.Kube.Status().Update(ctx, pod)
}

// bypassKubeProxy appends or deletes a rule by which the controllers reach the API's service before kube-proxy runs. They would hang for 30 s.
func (l *Lab) bypassKubeProxy(ctx context.Context, action string, controlPlane saved.Node) error {
	var api corev1.Service
	if err := l.Kube.Get(ctx, client.ObjectKey{Namespace: metav1.NamespaceDefault, Name: "kubernetes"}, &api); err != nil {
		return err
	}
	return docker.Exec(controlPlane.Name, "iptables", "--wait", "--table", "nat", action, "PREROUTING", "--protocol", "tcp",
		"--destination", api.Spec.ClusterIP, "--jump", "DNAT", "--to-destination", controlPlane.Address+":6443").Do(ctx)
}

// checkPodsReady is for a time when the controllers may not have brought the statuses of their Deployments up to date.
func (l *Lab) checkPodsReady(ctx context.Context) error {
	var pods corev1.PodList
	if err := l.Kube.List(ctx, &pods); err != nil {
		return err
	}
	for _, pod := range pods.Items {
		if evidence.Owner(&pod).Kind != "Node" && !evidence.PodReady(&pod) {
			return fmt.Errorf("%s is not ready", pod.Name)
		}
	}
	return nil
}
