package kind

import (
	"context"

	"github.com/wedge/wedge/harness/internal/agent/nodeops"
	"github.com/wedge/wedge/harness/internal/evidence"
	"github.com/wedge/wedge/harness/internal/lab"
	"github.com/wedge/wedge/harness/internal/remedy"
	"github.com/wedge/wedge/harness/internal/remedy/apply"
)

// Remediate uses the executor of `wedge remediate`. Only the way into a node, and the provider's hooks, are the lab's.
func (s *Sandbox) Remediate(ctx context.Context, request lab.Remediation) ([]remedy.Step, error) {
	journal := func(entry apply.Entry) error {
		if entry.Plan != nil {
			return request.OnPlan(*entry.Plan)
		}
		if entry.Action != nil {
			request.OnAction(entry.Action.Description)
		}
		return nil
	}
	executor := apply.Kubernetes{
		API:             s.API(),
		Read:            request.Read,
		Nodes:           agents{s},
		Hooks:           map[string]apply.Hook{remedy.RebootHook: s.reboot, remedy.RecreateHook: s.recreate},
		Drain:           apply.DrainOptions{Namespace: s.id, Force: true, DeleteEmptyDirData: true},
		NodeStatusEvery: nodeStatusEvery,
		Policy:          apply.Policy{Apply: true, MaxRisk: "high", Timeout: changeTime, Journal: journal},
	}
	step, err := executor.Run(ctx, request.Remedy, request.Subject)
	return []remedy.Step{step}, err
}

// agents reaches the nodes through the engine, where a real cluster needs privileged pods.
type agents struct{ sandbox *Sandbox }

func (a agents) Do(ctx context.Context, name string, action nodeops.Action) error {
	node, err := a.sandbox.Node(name)
	if err != nil {
		return err
	}
	return node.Do(ctx, action)
}

func (agents) CanResetGPU(context.Context, string) error { return nil }

func (a agents) ResetGPU(ctx context.Context, node string, index int) error {
	return a.Do(ctx, node, nodeops.Action{ResetGPU: &index})
}

// reboot stands in for one by restarting the node's container. The kernel is the host's, and stays up.
func (s *Sandbox) reboot(ctx context.Context, args ...string) error {
	if err := s.KillNode(ctx, args[0]); err != nil {
		return err
	}
	return s.BootNode(ctx, args[0])
}

// recreate stands in for a cloud provider: the node boots again, with a new host id.
func (s *Sandbox) recreate(ctx context.Context, args ...string) error {
	if err := s.reboot(ctx, args...); err != nil {
		return err
	}
	return s.cluster.label(ctx, args[0], map[string]string{evidence.HostLabel: lab.RandomName("host-")})
}
