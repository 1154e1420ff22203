package lab

import (
	"context"

	corev1 "k8s.io/api/core/v1"

	"github.com/wedge/wedge/harness/internal/agent/nodeops"
	"github.com/wedge/wedge/harness/internal/evidence"
)

// These methods make a Site a remedy.Operator.

// DeletePod deletes that very pod, and never a later one of the same name.
func (s *Site) DeletePod(ctx context.Context, pod *corev1.Pod, force bool) error {
	return s.Kube.DeletePod(ctx, pod, force)
}

// OnNode has a node's agent act.
func (s *Site) OnNode(ctx context.Context, name string, action nodeops.Action) error {
	node, err := s.Node(name)
	if err != nil {
		return err
	}
	return node.Do(ctx, action)
}

// Cordon keeps new pods off a node, or lets them back.
func (s *Site) Cordon(ctx context.Context, node string, cordoned bool) error {
	return s.Kube.Cordon(ctx, node, cordoned)
}

// Drain evicts the site's running pods from a node, and waits until they have stopped.
func (s *Site) Drain(ctx context.Context, node string) error {
	return s.Kube.Drain(ctx, s.ID, node, changeTime, nil)
}

// RestartDevicePlugin returns once the new plugin has registered.
func (s *Site) RestartDevicePlugin(ctx context.Context, node string) error {
	return s.lab.restartPlugin(ctx, node)
}

// Reboot stands in for one by restarting the node's container. The kernel is the host's, and stays up.
func (s *Site) Reboot(ctx context.Context, name string) error {
	node, err := s.Node(name)
	if err != nil {
		return err
	}
	if err := s.Kill(ctx, node); err != nil {
		return err
	}
	return s.Boot(ctx, node)
}

// Recreate stands in for a cloud provider: the node boots again, with a new host id.
func (s *Site) Recreate(ctx context.Context, name string) error {
	if err := s.Reboot(ctx, name); err != nil {
		return err
	}
	return s.lab.label(ctx, name, map[string]string{evidence.HostLabel: randomName("host-")})
}
