package remedy

import (
	"context"

	corev1 "k8s.io/api/core/v1"

	"github.com/wedge/wedge/harness/internal/agent/nodeops"
)

// An Operator is a lab's own executor. This file goes with its last caller, which is to use package apply.
type Operator interface {
	DeletePod(ctx context.Context, pod *corev1.Pod, force bool) error
	OnNode(ctx context.Context, node string, action nodeops.Action) error
	Cordon(ctx context.Context, node string, cordoned bool) error
	Drain(ctx context.Context, node string) error
	RestartDevicePlugin(ctx context.Context, node string) error
	Reboot(ctx context.Context, node string) error
	Recreate(ctx context.Context, node string) error
}

// Do carries the action out through an Operator.
func (a Action) Do(ctx context.Context, op Operator) error {
	switch {
	case a.Verb == DeletePod:
		return op.DeletePod(ctx, a.Pod, a.Force)
	case a.Verb == Cordon, a.Verb == Uncordon:
		return op.Cordon(ctx, a.Node, a.Verb == Cordon)
	case a.Verb == Drain:
		return op.Drain(ctx, a.Node)
	case a.Verb == ResetGPU:
		return op.OnNode(ctx, a.Node, nodeops.Action{ResetGPU: &a.GPU})
	case a.Verb == RestartDevicePlugin:
		return op.RestartDevicePlugin(ctx, a.Node)
	case a.Hook == RebootHook:
		return op.Reboot(ctx, a.Node)
	case a.Hook == RecreateHook:
		return op.Recreate(ctx, a.Node)
	}
	return op.OnNode(ctx, a.Node, a.Request)
}
