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
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/wedge/wedge/harness/internal/agent/nodeops"
	"github.com/wedge/wedge/harness/internal/evidence/nodefacts"
	"github.com/wedge/wedge/harness/internal/util/await"
	"github.com/wedge/wedge/harness/internal/util/timescale"
)

// Every agent's pod has this label.
const (
	AgentLabel = "app.kubernetes.io/name"
	AgentName  = "wedge-node-agent"
)

const (
	agentPath = "/tmp/wedge-agent"
	// The pod ends by itself after this long, even if Wedge is killed.
	agentLife = 15 * time.Minute
	// An older pod is replaced before it is used, so that it cannot end in the middle of a command.
	agentRenewal   = 10 * time.Minute
	agentStartTime = 2 * time.Minute
	// A node that goes down in the middle of a reading never answers.
	readingTime = 45 * time.Second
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

	byNode map[string]*agent
	// building lets one call of Program run at a time.
	building sync.Mutex
}

// An agent belongs to one node, and outlives its pods.
type agent struct {
	node string
	// pod is nil until one is ready for use, and again after it has failed.
	pod     *corev1.Pod
	started time.Time
	// created has every pod that Close must remove.
	created []*corev1.Pod
	// noGPUs is why the present pod runs without NVML.
	noGPUs error
	// worked and sawGPUs are set once it has. Its failures then mean that the node is rebooting, so it tries again.
	worked, sawGPUs bool
	// hopeless is why it never started.
	hopeless error
}

func (a *Agents) manifest(node string) *corev1.Pod {
	life := int64(agentLife.Seconds())
	return &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{GenerateName: AgentName + "-", Labels: map[string]string{AgentLabel: AgentName}},
		Spec: corev1.PodSpec{
			NodeName:                      node,
			HostPID:                       true,
			RestartPolicy:                 corev1.RestartPolicyNever,
			AutomountServiceAccountToken:  new(false),
			ActiveDeadlineSeconds:         &life,
			TerminationGracePeriodSeconds: new(int64(1)),
			Tolerations:                   []corev1.Toleration{{Operator: corev1.TolerationOpExists}},
			Containers: []corev1.Container{{
				Name:            "agent",
				Image:           a.Image,
				ImagePullPolicy: corev1.PullIfNotPresent,
				Command:         []string{"sleep", strconv.FormatInt(life, 10)},
				SecurityContext: &corev1.SecurityContext{Privileged: new(true)},
			}},
		},
	}
}

// on returns the node's agent, which may have no pod yet.
func (a *Agents) on(node string) *agent {
	if a.byNode == nil {
		a.byNode = map[string]*agent{}
	}
	if a.byNode[node] == nil {
		a.byNode[node] = &agent{node: node}
	}
	return a.byNode[node]
}

func (a *Agents) program(ctx context.Context, withGPUs bool) (string, error) {
	a.building.Lock()
	defer a.building.Unlock()
	return a.Program(ctx, withGPUs)
}

// ensurePod starts a pod for the agent if it has none that can be used.
func (c *Cluster) ensurePod(ctx context.Context, a *agent) error {
	if a.hopeless != nil || a.pod != nil && time.Since(a.started) < agentRenewal {
		return a.hopeless
	}
	c.discardPod(ctx, a)
	err := c.startAgent(ctx, a)
	if err != nil {
		c.discardPod(ctx, a)
	}
	if !a.worked {
		a.hopeless = err
	}
	return err
}

func (c *Cluster) discardPod(ctx context.Context, a *agent) {
	if a.pod != nil {
		_ = c.API.DeletePod(ctx, a.pod, false) // Close tries again, and reports a failure
		a.pod = nil
	}
}

func (c *Cluster) startAgent(ctx context.Context, a *agent) error {
	// Not cut short, or a pod could be made that we do not know of.
	pod, err := c.API.Core.CoreV1().Pods(c.home).Create(context.WithoutCancel(ctx), c.Agents.manifest(a.node), metav1.CreateOptions{})
	if err != nil {
		return err
	}
	a.created = append(a.created, pod)
	a.pod = pod
	a.started = time.Now()
	if err := c.awaitStart(ctx, pod.Name); err != nil {
		return err
	}
	a.noGPUs = c.install(ctx, a, true)
	if a.noGPUs == nil {
		_, a.noGPUs = c.facts(ctx, a)
	}
	switch {
	case a.noGPUs == nil:
		a.sawGPUs = true
		return nil
	case a.sawGPUs:
		return a.noGPUs // the driver comes up later than kubelet
	}
	return c.install(ctx, a, false)
}

// awaitStart also returns for a pod that has ended, as one does if its node reboots. Its first use then fails.
func (c *Cluster) awaitStart(ctx context.Context, name string) error {
	return await.Until(ctx, agentStartTime, "the pod "+name, func(ctx context.Context) error {
		pod, err := c.API.Core.CoreV1().Pods(c.home).Get(ctx, name, metav1.GetOptions{})
		if err != nil {
			return err
		}
		if pod.Status.Phase != corev1.PodPending {
			return nil
		}
		for _, status := range pod.Status.ContainerStatuses {
			if waiting := status.State.Waiting; waiting != nil {
				return fmt.Errorf("%s %s; --node-agent-image names another image", waiting.Reason, waiting.Message)
			}
		}
		return fmt.Errorf("it is %s %s", pod.Status.Phase, pod.Status.Message)
	})
}

func (c *Cluster) install(ctx context.Context, a *agent, withGPUs bool) error {
	path, err := c.Agents.program(ctx, withGPUs)
	if err != nil {
		return err
	}
	program, err := os.Open(path)
	if err != nil {
		return err
	}
	defer program.Close()
	_, err = c.exec(ctx, a, program, "sh", "-c", `rm -f "$0" && cat >"$0" && chmod +x "$0"`, agentPath)
	return err
}

func (c *Cluster) exec(ctx context.Context, a *agent, stdin io.Reader, args ...string) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, agentStartTime)
	defer cancel()
	output, status, err := c.API.ExecWith(ctx, a.pod, "agent", stdin, args...)
	if err == nil && status != 0 {
		err = fmt.Errorf("exit status %d: %.500s", status, strings.TrimSpace(output))
	}
	return output, err
}

// agentScript runs the agent in the node's own mount namespace. It is reached through /proc, so nothing is written on the node.
const agentScript = `nsenter --target 1 --mount -- env LD_LIBRARY_PATH=` + nvmlPath + ` /proc/$$/root` + agentPath + ` "$@"; exit $?`

// RunAgent runs Wedge's agent on a node, with these arguments.
func (c *Cluster) RunAgent(ctx context.Context, node string, args ...string) error {
	return c.runInPod(ctx, node, slices.Concat([]string{"sh", "-c", agentScript, "sh"}, args))
}

// RunOnNode runs one of the node's own programs.
func (c *Cluster) RunOnNode(ctx context.Context, node string, args ...string) error {
	return c.runInPod(ctx, node, slices.Concat([]string{"nsenter", "--target", "1", "--mount", "--"}, args))
}

func (c *Cluster) runInPod(ctx context.Context, node string, args []string) error {
	if c.Agents == nil {
		return errors.New("it needs --node-agent")
	}
	a := c.Agents.on(node)
	if err := c.ensurePod(ctx, a); err != nil {
		return err
	}
	_, err := c.exec(ctx, a, nil, args...)
	return err
}

// facts watches for long enough to tell a hung mount from a slow one, and takes the last reading.
func (c *Cluster) facts(ctx context.Context, a *agent) (nodefacts.Facts, error) {
	ctx, cancel := context.WithTimeout(ctx, timescale.Of(readingTime))
	defer cancel()
	output, err := c.exec(ctx, a, nil, "sh", "-c", "sleep 5 | "+agentScript, "sh", "watch")
	if err != nil {
		return nodefacts.Facts{}, err
	}
	for _, line := range slices.Backward(strings.Split(strings.TrimSpace(output), "\n")) {
		var facts nodefacts.Facts
		if json.Unmarshal([]byte(line), &facts) == nil {
			return facts, nil
		}
	}
	return nodefacts.Facts{}, fmt.Errorf("the agent printed %.200q", output)
}

// Close removes the agents' pods.
func (c *Cluster) Close(ctx context.Context) (err error) {
	if c.Agents == nil {
		return nil
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), requestTime)
	defer cancel()
	for _, a := range c.Agents.byNode {
		for _, pod := range a.created {
			err = errors.Join(err, c.API.DeletePod(ctx, pod, false))
		}
	}
	return err
}
