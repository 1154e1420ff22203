package fault

import (
	"context"

	"github.com/wedge/wedge/harness/internal/agent/nodeops"
	"github.com/wedge/wedge/harness/internal/scenario"
)

func init() { register(&HoldMountBusy{}, &CrashFuse{}, &HangFuse{}, &DelayFuse{}, &FailFuse{}) }

// HoldMountBusy keeps a FUSE daemon's mounts open through its own paths, so that a plain unmount fails. It works on any daemon.
type HoldMountBusy struct{ scenario.Pods }

func (*HoldMountBusy) Verb() scenario.Verb {
	return scenario.Verb{Name: "holdMountBusy", AnyLab: true, Held: true}
}

func (h *HoldMountBusy) run(ctx context.Context, step *stepRun) error {
	return step.inPods(ctx, h.Pods, func(t target) error { return step.hold(ctx, t, nodeops.Fault{BusyMount: &t.processes}) })
}

// CrashFuse kills a FUSE daemon outright. It works on any daemon.
type CrashFuse struct{ scenario.Pods }

func (*CrashFuse) Verb() scenario.Verb { return scenario.Verb{Name: "crashFuse", AnyLab: true} }

func (c *CrashFuse) run(ctx context.Context, step *stepRun) error {
	return step.inPods(ctx, c.Pods, func(t target) error { return step.do(ctx, t, nodeops.Action{CrashFuse: &t.processes}) })
}

// FuseRequests are those that a `wedge-agent bucketfs` in these pods serves.
type FuseRequests struct {
	scenario.Pods
	// The one kind of request to affect. Unless set: lookups, attributes, statfs, opens, reads and writes.
	Only Operation `json:"only,omitempty"`
}

// An Operation is a kind of request.
type Operation string

func (Operation) Choices() (string, []string) { return "request", []string{"read", "write"} }

func (f FuseRequests) inject(ctx context.Context, step *stepRun, behavior nodeops.FuseBehavior) error {
	behavior.Only = string(f.Only)
	return step.inPods(ctx, f.Pods, func(t target) error {
		return step.hold(ctx, t, nodeops.Fault{Fuse: &nodeops.FuseFault{Pod: t.processes, FuseBehavior: behavior}})
	})
}

// HangFuse has `wedge-agent bucketfs` read requests and never answer them.
type HangFuse struct{ FuseRequests }

func (*HangFuse) Verb() scenario.Verb {
	return scenario.Verb{Name: "hangFuse", AnyLab: true, Held: true}
}

func (h *HangFuse) run(ctx context.Context, step *stepRun) error {
	return h.inject(ctx, step, nodeops.FuseBehavior{Hang: true})
}

// DelayFuse has `wedge-agent bucketfs` answer late.
type DelayFuse struct {
	FuseRequests
	By scenario.Duration `json:"by"`
}

func (*DelayFuse) Verb() scenario.Verb {
	return scenario.Verb{Name: "delayFuse", AnyLab: true, Held: true}
}

func (d *DelayFuse) run(ctx context.Context, step *stepRun) error {
	return d.inject(ctx, step, nodeops.FuseBehavior{Delay: d.By.Scaled()})
}

// FailFuse has `wedge-agent bucketfs` answer with an error.
type FailFuse struct {
	FuseRequests
	Errno Errno `json:"errno"`
}

// An Errno is an error of a system call.
type Errno string

func (Errno) Choices() (string, []string) {
	return "errno", []string{"EIO", "ESTALE", "ENOSPC", "EDQUOT", "EACCES", "EROFS", "ENOENT", "ETIMEDOUT"}
}

func (*FailFuse) Verb() scenario.Verb {
	return scenario.Verb{Name: "failFuse", AnyLab: true, Held: true}
}

func (f *FailFuse) run(ctx context.Context, step *stepRun) error {
	return f.inject(ctx, step, nodeops.FuseBehavior{Errno: string(f.Errno)})
}
