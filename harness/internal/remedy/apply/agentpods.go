package apply

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/wedge/wedge/harness/internal/agent/nodeops"
	"github.com/wedge/wedge/harness/internal/collect/cluster"
	"github.com/wedge/wedge/harness/internal/remedy"
	"github.com/wedge/wedge/harness/internal/util/command"
)

// The ways to start nvidia-smi with its libraries: as a package installs it, as GKE does, and as NVIDIA's GPU operator does.
var smiCommands = [][]string{
	{"nvidia-smi"},
	{"env", "LD_LIBRARY_PATH=/home/kubernetes/bin/nvidia/lib64", "/home/kubernetes/bin/nvidia/bin/nvidia-smi"},
	{"chroot", "/run/nvidia/driver", "nvidia-smi"},
}

// AgentPods are the Nodes of a user's cluster: the privileged pods through which it is read.
type AgentPods struct{ Cluster *cluster.Cluster }

// Do has the node's agent carry out an action.
func (a AgentPods) Do(ctx context.Context, node string, action nodeops.Action) error {
	request, err := json.Marshal(action)
	if err != nil {
		return err
	}
	return a.Cluster.RunAgent(ctx, node, "do", string(request))
}

// CanResetGPU looks for an nvidia-smi that works.
func (a AgentPods) CanResetGPU(ctx context.Context, node string) error {
	_, err := a.findSMI(ctx, node)
	return err
}

// ResetGPU runs the node's own nvidia-smi.
func (a AgentPods) ResetGPU(ctx context.Context, node string, index int) error {
	smi, err := a.findSMI(ctx, node)
	if err != nil {
		return err
	}
	return a.Cluster.RunOnNode(ctx, node, slices.Concat(smi, []string{"--gpu-reset", "-i", strconv.Itoa(index)})...)
}

func (a AgentPods) findSMI(ctx context.Context, node string) ([]string, error) {
	var tried []string
	for _, smi := range smiCommands {
		listGPUs := slices.Concat(smi, []string{"-L"})
		err := a.Cluster.RunOnNode(ctx, node, listGPUs...)
		if err == nil {
			return smi, nil
		}
		tried = append(tried, fmt.Sprintf("`%s`: %v", command.Quote(listGPUs), err))
	}
	return nil, fmt.Errorf("no nvidia-smi works on %s, so give --hook %s=COMMAND; Wedge tried:\n  %s", node, remedy.ResetHook, strings.Join(tried, "\n  "))
}
