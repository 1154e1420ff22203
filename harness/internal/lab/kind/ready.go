package kind

import (
	"context"
	"errors"
	"fmt"
	"net"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	jobset "sigs.k8s.io/jobset/api/jobset/v1alpha2"
	kueue "sigs.k8s.io/kueue/apis/kueue/v1beta2"

	"github.com/wedge/wedge/harness/internal/evidence"
	"github.com/wedge/wedge/harness/internal/lab/docker"
	"github.com/wedge/wedge/harness/internal/util/await"
)

const kueueNamespace = "kueue-system"

// awaitReady returns once the webhooks and DNS answer, and every worker has allocatable GPUs.
func (l *Lab) awaitReady(ctx context.Context) error {
	if err := l.awaitControllers(ctx); err != nil {
		return err
	}
	if err := await.Until(ctx, startTime, "the workers' GPUs", l.checkWorkers); err != nil {
		return err
	}
	return await.Until(ctx, changeTime, "cluster DNS", l.checkDNS)
}

// A Deployment can be available before its webhook answers, so the last word is a dry run's.
func (l *Lab) awaitControllers(ctx context.Context) error {
	return await.Until(ctx, startTime, "Kueue's and JobSet's webhooks", func(ctx context.Context) error {
		for _, namespace := range []string{kueueNamespace, "jobset-system"} {
			if err := l.checkRolledOut(ctx, namespace); err != nil {
				return err
			}
		}
		name := metav1.ObjectMeta{Name: "probe", Namespace: metav1.NamespaceDefault}
		pod := corev1.PodSpec{RestartPolicy: corev1.RestartPolicyNever, Containers: []corev1.Container{{Name: "probe", Image: "probe"}}}
		job := batchv1.JobTemplateSpec{Spec: batchv1.JobSpec{Template: corev1.PodTemplateSpec{Spec: pod}}}
		return errors.Join(
			l.Kube.Create(ctx, &kueue.ClusterQueue{ObjectMeta: name}, client.DryRunAll),
			l.Kube.Create(ctx, &jobset.JobSet{ObjectMeta: name,
				Spec: jobset.JobSetSpec{ReplicatedJobs: []jobset.ReplicatedJob{{Name: "probe", Replicas: 1, Template: job}}}}, client.DryRunAll))
	})
}

func (l *Lab) checkRolledOut(ctx context.Context, namespace string) error {
	var deployments appsv1.DeploymentList
	if err := l.Kube.List(ctx, &deployments, client.InNamespace(namespace)); err != nil {
		return err
	}
	for _, d := range deployments.Items {
		if s := d.Status; s.ObservedGeneration < d.Generation || s.Replicas != 1 || s.UpdatedReplicas != 1 || s.AvailableReplicas != 1 {
			return fmt.Errorf("%s has %d pods, %d up to date and %d available", d.Name, s.Replicas, s.UpdatedReplicas, s.AvailableReplicas)
		}
	}
	return nil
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

// lastWords is the end of the log of a namespace's first pod, for an error message.
func (l *Lab) lastWords(ctx context.Context, namespace string) string {
	pods, err := l.Kube.Core.CoreV1().Pods(namespace).List(ctx, metav1.ListOptions{})
	if err != nil || len(pods.Items) == 0 {
		return "(no pod)"
	}
	text, _ := l.Kube.Core.CoreV1().Pods(namespace).GetLogs(pods.Items[0].Name, &corev1.PodLogOptions{TailLines: new(int64(2))}).DoRaw(ctx)
	return fmt.Sprintf("%.600s", text)
}
