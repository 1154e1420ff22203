package kube

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/tools/remotecommand"
	utilexec "k8s.io/client-go/util/exec"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/wedge/wedge/harness/internal/evidence"
	"github.com/wedge/wedge/harness/internal/util/await"
)

// DeletePod deletes that very pod, and never a later one of the same name.
func (c *Client) DeletePod(ctx context.Context, pod *corev1.Pod, force bool) error {
	options := metav1.DeleteOptions{Preconditions: metav1.NewUIDPreconditions(string(pod.UID))}
	if force {
		options.GracePeriodSeconds = new(int64)
	}
	err := c.Core.CoreV1().Pods(pod.Namespace).Delete(ctx, pod.Name, options)
	if apierrors.IsConflict(err) {
		return nil
	}
	return client.IgnoreNotFound(err)
}

// Cordon keeps new pods off a node, or lets them back.
func (c *Client) Cordon(ctx context.Context, node string, cordoned bool) error {
	return c.Merge(ctx, &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: node}}, fmt.Sprintf(`{"spec": {"unschedulable": %t}}`, cordoned))
}

// Drain evicts a node's running pods, and waits until they have stopped. It leaves DaemonSets' and static pods, and any that spare chooses.
func (c *Client) Drain(ctx context.Context, namespace, node string, within time.Duration, spare func(*corev1.Pod) bool) error {
	evicted := map[types.UID]bool{}
	return await.Until(ctx, within, "the pods on "+node+" to go", func(ctx context.Context) error {
		var pods corev1.PodList
		err := c.List(ctx, &pods, client.InNamespace(namespace), client.MatchingFields{"spec.nodeName": node})
		first := len(evicted) == 0
		for _, pod := range pods.Items {
			owner := evidence.Owner(&pod).Kind
			if owner == "DaemonSet" || owner == "Node" || evidence.PodEnded(&pod) || spare != nil && spare(&pod) || !first && !evicted[pod.UID] {
				continue
			}
			evicted[pod.UID] = true
			err = errors.Join(err, fmt.Errorf("%s is still there", pod.Name))
			if pod.DeletionTimestamp == nil {
				err = errors.Join(err, c.SubResource("eviction").Create(ctx, &pod, &policyv1.Eviction{}))
			}
		}
		return err
	})
}

// Exec runs a command in a container. A status other than 0 is no error.
func (c *Client) Exec(ctx context.Context, pod *corev1.Pod, container string, args ...string) (output string, status int, err error) {
	return c.ExecWith(ctx, pod, container, nil, args...)
}

// ExecWith is Exec with a standard input.
func (c *Client) ExecWith(ctx context.Context, pod *corev1.Pod, container string, stdin io.Reader, args ...string) (output string, status int, err error) {
	request := c.Core.CoreV1().RESTClient().Post().Namespace(pod.Namespace).Resource("pods").Name(pod.Name).SubResource("exec").
		VersionedParams(&corev1.PodExecOptions{Container: container, Command: args, Stdin: stdin != nil, Stdout: true, Stderr: true}, scheme.ParameterCodec)
	executor, err := remotecommand.NewSPDYExecutor(c.Config, "POST", request.URL())
	if err != nil {
		return "", 0, err
	}
	var stdout, stderr bytes.Buffer
	err = executor.StreamWithContext(ctx, remotecommand.StreamOptions{Stdin: stdin, Stdout: &stdout, Stderr: &stderr})
	if ctx.Err() != nil {
		return "", 0, context.Cause(ctx) // the buffers may still be written to
	}
	if exit, ok := errors.AsType[utilexec.CodeExitError](err); ok {
		status, err = exit.Code, nil
	}
	return stdout.String() + stderr.String(), status, err
}

// EditNode sends only what edit changed. An update would conflict with kubelet's reports, which on a busy host come faster than it can.
func (c *Client) EditNode(ctx context.Context, name string, edit func(*corev1.Node)) error {
	var node corev1.Node
	if err := c.Get(ctx, client.ObjectKey{Name: name}, &node); err != nil {
		return err
	}
	before := client.MergeFrom(node.DeepCopy())
	edit(&node)
	return c.Patch(ctx, &node, before)
}
