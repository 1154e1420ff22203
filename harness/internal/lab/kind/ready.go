package kind

import (
	"context"
	"errors"
	"fmt"
	"net"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/wedge/wedge/harness/internal/evidence"
	"github.com/wedge/wedge/harness/internal/lab/docker"
	"github.com/wedge/wedge/harness/internal/scenario/versions"
	"github.com/wedge/wedge/harness/internal/util/await"
)

// awaitReady returns once the webhooks and DNS answer, and every worker has allocatable GPUs.
func (l *Lab) awaitReady(ctx context.Context) error {
	if err := l.awaitControllers(ctx); err != nil {
		return err
	}
	if err := await.Until(ctx, startTime, "the workers' GPUs", l.checkWorkers); err != nil {
		return err
	}
	for _, c := range l.Versions.Components() {
		if c.DaemonSet == "" {
			continue
		}
		if err := l.awaitComponent(ctx, c, "DaemonSet", c.DaemonSet); err != nil {
			return err
		}
	}
	return await.Until(ctx, changeTime, "cluster DNS", l.checkDNS)
}

// awaitControllers waits for the components that run on the control plane.
func (l *Lab) awaitControllers(ctx context.Context) error {
	// The last goes first, since its webhook may judge the objects of those before it, and should get the blame if it is down.
	for _, c := range slices.Backward(l.Versions.Components()) {
		if c.Deployment == "" {
			continue
		}
		if err := l.awaitComponent(ctx, c, "Deployment", c.Deployment); err != nil {
			return err
		}
	}
	return nil
}

func (l *Lab) awaitComponent(ctx context.Context, c versions.Component, kind, name string) error {
	key := client.ObjectKey{Namespace: c.Namespace, Name: name}
	err := await.Until(ctx, startTime, c.Title, func(ctx context.Context) error {
		if err := l.checkRolledOut(ctx, kind, key); err != nil {
			return err
		}
		return l.checkAccepted(ctx, c.Accepts, c.Namespace)
	})
	return l.withLog(ctx, err, key)
}

func (l *Lab) checkWorkers(ctx context.Context) error {
	for _, worker := range l.pool.nodes {
		node, err := l.node(ctx, worker.Name())
		if err != nil {
			return err
		}
		if gpus := evidence.GPUsIn(node.Status.Allocatable); !evidence.NodeReady(node) || gpus == 0 {
			return fmt.Errorf("%s: ready %t, %d GPUs allocatable", node.Name, evidence.NodeReady(node), gpus)
		}
	}
	return nil
}

// checkDNS asks the cluster's DNS service from a worker, which also proves kube-proxy and the routes.
func (l *Lab) checkDNS(ctx context.Context) error {
	var dns corev1.Service
	if err := l.Kube.Get(ctx, client.ObjectKey{Namespace: metav1.NamespaceSystem, Name: "kube-dns"}, &dns); err != nil {
		return err
	}
	const lookUp = `echo "nameserver $0" >/run/cluster-resolv.conf
mount --bind /run/cluster-resolv.conf /etc/resolv.conf
RES_OPTIONS="timeout:1 attempts:1" getent ahostsv4 kubernetes.default.svc.cluster.local.`
	answer, err := docker.Exec(l.pool.nodes[0].Name(), "unshare", "--mount", "sh", "-ec", lookUp, dns.Spec.ClusterIP).Run(ctx)
	if address, _, _ := strings.Cut(answer, " "); err != nil || net.ParseIP(address) == nil {
		return fmt.Errorf("%s did not resolve the API server's name", dns.Spec.ClusterIP)
	}
	return nil
}

func (l *Lab) node(ctx context.Context, name string) (*corev1.Node, error) {
	var node corev1.Node
	return &node, l.Kube.Get(ctx, client.ObjectKey{Name: name}, &node)
}

// withLog adds to the error of a wait for a workload, if there is one, what its first pod has to say.
func (l *Lab) withLog(ctx context.Context, err error, workload client.ObjectKey) error {
	if err == nil || ctx.Err() != nil {
		return err
	}
	api := l.Kube.Core.CoreV1().Pods(workload.Namespace)
	pods, listErr := api.List(ctx, metav1.ListOptions{})
	if listErr != nil {
		return errors.Join(err, listErr)
	}
	i := slices.IndexFunc(pods.Items, func(pod corev1.Pod) bool { return strings.HasPrefix(pod.Name, workload.Name+"-") })
	if i < 0 {
		return fmt.Errorf("%w\n%s has no pod", err, workload.Name)
	}
	pod := pods.Items[i]
	for _, status := range slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses) {
		if status.State.Waiting != nil && strings.Contains(status.State.Waiting.Reason, "Image") {
			return fmt.Errorf("%w\nThe lab has no image %s; list it under lab.kind.images", err, status.Image)
		}
	}
	// Of a pod that has not started, the answer says why.
	text, _ := api.GetLogs(pod.Name, &corev1.PodLogOptions{Container: pod.Spec.Containers[0].Name, TailLines: new(int64(2))}).DoRaw(ctx)
	return fmt.Errorf("%w\nThe log of %s ends: %.600s", err, pod.Name, text)
}
