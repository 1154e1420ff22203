package fault

import (
	"context"

	"github.com/wedge/wedge/harness/internal/agent/nodeops"
	"github.com/wedge/wedge/harness/internal/scenario"
)

func init() { register(&FreezeContainerd{}, &RestartContainerd{}) }

const (
	containerdPID     = `"$(systemctl show --property MainPID --value containerd)"`
	containerdStopped = `grep -q '^State:.T' /proc/` + containerdPID + `/status`
)

// FreezeContainerd stops containerd with SIGSTOP. Containers go on running, but kubelet can neither start, stop nor enter one.
type FreezeContainerd struct{ scenario.Nodes }

func (*FreezeContainerd) Verb() scenario.Verb {
	return scenario.Verb{Name: "freezeContainerd", Held: true}
}

func (f *FreezeContainerd) run(ctx context.Context, step *stepRun) error {
	return step.onNodes(ctx, f.Nodes, func(t target) error {
		t.node.Disturb()
		return step.holdShell(ctx, t, nodeops.Shell{
			// A signal takes a moment to arrive.
			Inject: "systemctl kill --kill-who=main --signal=STOP containerd\n" +
				"for try in $(seq 50); do " + containerdStopped + " && exit; sleep 0.1; done\n" +
				"echo containerd has not stopped; exit 1",
			Check: containerdStopped,
			Undo:  "if [ " + containerdPID + " != 0 ]; then systemctl kill --kill-who=main --signal=CONT containerd; fi",
		})
	})
}

// RestartContainerd restarts containerd. Containers go on running.
type RestartContainerd struct{ scenario.Nodes }

func (*RestartContainerd) Verb() scenario.Verb { return scenario.Verb{Name: "restartContainerd"} }

func (r *RestartContainerd) run(ctx context.Context, step *stepRun) error {
	return step.onNodes(ctx, r.Nodes, func(t target) error {
		t.node.Disturb()
		return step.doShell(ctx, t, "before="+containerdPID+"\nsystemctl restart containerd\n[ "+containerdPID+` != "$before" ]`)
	})
}
