package cluster

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/wedge/wedge/harness/internal/agent/nodeops"
	"github.com/wedge/wedge/harness/internal/evidence/nodefacts"
	"github.com/wedge/wedge/harness/internal/util/await"
)

const (
	agentLabel = "wedge-node-agent"
	agentPath  = "/tmp/wedge-agent"
	// The pod ends by itself after this long, even if Wedge is killed.
	agentLife      = 15 * time.Minute
	agentStartTime = 2 * time.Minute
	mostNodes      = 20
	// Where GKE, NVIDIA's GPU operator and a lab keep NVML, beside the system's own folders.
	nvmlPath = "/home/kubernetes/bin/nvidia/lib64:/run/nvidia/driver/usr/lib/x86_64-linux-gnu:" + nodeops.Lib
)

// Agents are privileged pods, one on each node that is looked into. Wedge streams its agent into them.
type Agents struct {
	// Image needs sh, the core utilities and nsenter.
	Image string
	// Nodes, if set, are read in place of those that look troubled.
	Nodes []string
	// Program returns the path of the agent, built with NVML or else statically.
	Program func(ctx context.Context, withGPUs bool) (string, error)

	pods map[string]*agentPod
}

type agentPod struct {
	*corev1.Pod
	// problem is why it cannot be used, and noGPUs why it runs without NVML.
	problem, noGPUs error
}

func (a *Agents) manifest(node string) *corev1.Pod {
	life := int64(agentLife.Seconds())
	return &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{GenerateName: agentLabel + "-", Labels: map[string]string{"app.kubernetes.io/name": agentLabel}},
		Spec: corev1.PodSpec{
			NodeName: node, HostPID: true, RestartPolicy: corev1.RestartPolicyNever, AutomountServiceAccountToken: new(false),
			ActiveDeadlineSeconds: &life, TerminationGracePeriodSeconds: new(int64(1)),
			Tolerations: []corev1.Toleration{{Operator: corev1.TolerationOpExists}},
			Containers: []corev1.Container{{Name: "agent", Image: a.Image, ImagePullPolicy: corev1.PullIfNotPresent,
				Command: []string{"sleep", strconv.FormatInt(life, 10)}, SecurityContext: &corev1.SecurityContext{Privileged: new(true)}}},
		},
	}
}

// agentOn starts the node's pod the first time.
func (c *Cluster) agentOn(ctx context.Context, node string) (*agentPod, error) {
	a := c.Agents
	if a.pods[node] == nil {
		if a.pods == nil {
			a.pods = map[string]*agentPod{}
		}
		a.pods[node] = &agentPod{}
		a.pods[node].problem = c.startAgent(ctx, node, a.pods[node])
	}
	return a.pods[node], a.pods[node].problem
}

func (c *Cluster) startAgent(ctx context.Context, node string, agent *agentPod) error {
	pods := c.api.Core.CoreV1().Pods(c.home)
	// Not cut short, or a pod could be made that we do not know of.
	created, err := pods.Create(context.WithoutCancel(ctx), c.Agents.manifest(node), metav1.CreateOptions{})
	if err != nil {
		return err
	}
	agent.Pod = created
	if err := await.Until(ctx, agentStartTime, "the pod "+agent.Name, func(ctx context.Context) error {
		pod, err := pods.Get(ctx, agent.Name, metav1.GetOptions{})
		if err != nil || pod.Status.Phase == corev1.PodRunning {
			return err
		}
		for _, status := range pod.Status.ContainerStatuses {
			if waiting := status.State.Waiting; waiting != nil {
				return fmt.Errorf("%s %s; --node-agent-image names another image", waiting.Reason, waiting.Message)
			}
		}
		return fmt.Errorf("it is %s %s", pod.Status.Phase, pod.Status.Message)
	}); err != nil {
		return err
	}
	agent.noGPUs = c.install(ctx, agent, true)
	if agent.noGPUs == nil {
		_, agent.noGPUs = c.facts(ctx, agent)
	}
	if agent.noGPUs != nil {
		return c.install(ctx, agent, false)
	}
	return nil
}

func (c *Cluster) install(ctx context.Context, agent *agentPod, withGPUs bool) error {
	path, err := c.Agents.Program(ctx, withGPUs)
	if err != nil {
		return err
	}
	program, err := os.Open(path)
	if err != nil {
		return err
	}
	defer program.Close()
	_, err = c.inAgent(ctx, agent, program, `rm -f "$0" && cat >"$0" && chmod +x "$0"`, agentPath)
	return err
}

func (c *Cluster) inAgent(ctx context.Context, agent *agentPod, stdin io.Reader, script string, args ...string) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, agentStartTime)
	defer cancel()
	output, status, err := c.api.ExecWith(ctx, agent.Pod, "agent", stdin, append([]string{"sh", "-c", script}, args...)...)
	if err == nil && status != 0 {
		err = fmt.Errorf("exit status %d: %.500s", status, strings.TrimSpace(output))
	}
	return output, err
}

// onNode runs the agent in the node's own mount namespace. It is reached through /proc, so nothing is written on the node.
const onNode = `nsenter --target 1 --mount -- env LD_LIBRARY_PATH=` + nvmlPath + ` /proc/$$/root` + agentPath + ` "$@"; exit $?`

// facts watches for long enough to tell a hung mount from a slow one, and takes the last reading.
func (c *Cluster) facts(ctx context.Context, agent *agentPod) (facts nodefacts.Facts, err error) {
	output, err := c.inAgent(ctx, agent, nil, "sleep 5 | "+onNode, "sh", "watch")
	if err != nil {
		return facts, err
	}
	lines := strings.Split(strings.TrimSpace(output), "\n")
	for _, line := range slices.Backward(lines) {
		if json.Unmarshal([]byte(line), &facts) == nil {
			return facts, nil
		}
	}
	return facts, fmt.Errorf("the agent printed %.200q", output)
}

// Close removes the agents' pods.
func (c *Cluster) Close(ctx context.Context) (err error) {
	if c.Agents == nil {
		return nil
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), requestTime)
	defer cancel()
	for _, agent := range c.Agents.pods {
		if agent.Pod != nil {
			err = errors.Join(err, c.api.DeletePod(ctx, agent.Pod, false))
		}
	}
	return err
}
