package kube

import (
	"bytes"
	"context"
	"errors"
	"io"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/tools/remotecommand"
	utilexec "k8s.io/client-go/util/exec"
	"sigs.k8s.io/controller-runtime/pkg/client"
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
		return stdout.String() + stderr.String(), exit.Code, nil
	}
	return stdout.String() + stderr.String(), 0, err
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
