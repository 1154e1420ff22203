package cluster

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/wedge/wedge/harness/internal/agent/nodeops"
	"github.com/wedge/wedge/harness/internal/remedy"
	"github.com/wedge/wedge/harness/internal/util/command"
)

const changeTime = 5 * time.Minute

// An operator is a remedy.Operator for a real cluster. What only a provider can do is left to the user's hooks.
type operator struct {
	*Cluster
	hooks map[string]string
}

func (o operator) DeletePod(ctx context.Context, pod *corev1.Pod, force bool) error {
	return o.api.DeletePod(ctx, pod, force)
}

func (o operator) Cordon(ctx context.Context, node string, cordoned bool) error {
	return o.api.Cordon(ctx, node, cordoned)
}

func (o operator) Drain(ctx context.Context, node string) error {
	return o.api.Drain(ctx, metav1.NamespaceAll, node, changeTime, func(pod *corev1.Pod) bool { return pod.Labels["app.kubernetes.io/name"] == agentLabel })
}

func (o operator) OnNode(ctx context.Context, node string, action nodeops.Action) error {
	if action.ResetGPU != nil && o.hooks[remedy.ResetHook] != "" {
		return o.hook(ctx, remedy.ResetHook, node, strconv.Itoa(*action.ResetGPU))
	}
	agent, err := o.agentOn(ctx, node)
	if err != nil {
		return err
	}
	if action.ResetGPU != nil {
		_, err = o.inAgent(ctx, agent, nil, `nsenter --target 1 --mount -- nvidia-smi --gpu-reset --id "$0"`, strconv.Itoa(*action.ResetGPU))
		return err
	}
	request, err := json.Marshal(action)
	if err == nil {
		_, err = o.inAgent(ctx, agent, nil, onNode, "sh", "do", string(request))
	}
	return err
}

func (o operator) RestartDevicePlugin(ctx context.Context, node string) error {
	var pods corev1.PodList
	if err := o.api.List(ctx, &pods, client.MatchingFields{"spec.nodeName": node}); err != nil {
		return err
	}
	i := slices.IndexFunc(pods.Items, func(p corev1.Pod) bool { return isDevicePlugin(&p) })
	if i < 0 {
		return fmt.Errorf("no DaemonSet's pod on %s has a name like %s", node, devicePluginName)
	}
	return o.DeletePod(ctx, &pods.Items[i], false)
}

func (o operator) Reboot(ctx context.Context, node string) error {
	return o.replace(ctx, remedy.RebootHook, node)
}

func (o operator) Recreate(ctx context.Context, node string) error {
	return o.replace(ctx, remedy.RecreateHook, node)
}

// replace also forgets the node's agent, which does not outlive it.
func (o operator) replace(ctx context.Context, hook, node string) error {
	if o.Agents != nil && o.Agents.pods[node] != nil {
		if pod := o.Agents.pods[node].Pod; pod != nil {
			if err := o.DeletePod(ctx, pod, false); err != nil {
				return err
			}
		}
		defer delete(o.Agents.pods, node)
	}
	return o.hook(ctx, hook, node)
}

func (o operator) hook(ctx context.Context, name string, args ...string) error {
	return command.New(append([]string{"sh", "-c", o.hooks[name] + ` "$@"`, name}, args...)...).Do(ctx)
}
