package remedy

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/wedge/wedge/harness/internal/detect"
	"github.com/wedge/wedge/harness/internal/evidence"
	"github.com/wedge/wedge/harness/internal/evidence/nodefacts"
)

// nodeOf reads the subjects node/NAME and gpu/NAME/INDEX.
func nodeOf(in detect.Input, subject string) *corev1.Node {
	kind, rest, _ := strings.Cut(subject, "/")
	if kind != "node" && kind != "gpu" {
		return nil
	}
	name, _, _ := strings.Cut(rest, "/")
	return in.Node(name)
}

func forGPUNode(plan func(*corev1.Node, []nodefacts.GPU) (Plan, error)) planner {
	return func(in detect.Input, subject string) (Plan, error) {
		node := nodeOf(in, subject)
		if node == nil {
			return refuse("it acts on nodes and GPUs, and " + subject + " is none that we know")
		}
		gpus := in.Facts[node.Name].GPUs
		if len(gpus) == 0 {
			return refuseUnread("NVML cannot be read on " + node.Name)
		}
		return plan(node, gpus)
	}
}

// offers tells whether the node is ready, with at least that many GPUs and none withdrawn.
func offers(node *corev1.Node, gpus int) bool {
	if node == nil || !evidence.NodeReady(node) {
		return false
	}
	allocatable := evidence.GPUsIn(node.Status.Allocatable)
	return allocatable >= gpus && allocatable == evidence.GPUsIn(node.Status.Capacity)
}

// allHealthy needs NVML's word on every GPU.
func allHealthy(gpus []nodefacts.GPU) bool {
	return len(gpus) > 0 && !slices.ContainsFunc(gpus, func(gpu nodefacts.GPU) bool { return gpu.Broken() || gpu.Error != "" })
}

const recoverGPUID = "recover-gpu"

var recoverGPU = Remedy{
	ID: recoverGPUID, Risk: "medium", Finding: "gpu-unhealthy",
	Summary: "Cordons and drains the node, resets its broken GPUs, restarts the device plugin, and uncordons once the GPUs are back. " +
		"Where a GPU needs a reboot, it reboots instead (high risk).",
	plan: forGPUNode(planGPURecovery),
}

func planGPURecovery(node *corev1.Node, gpus []nodefacts.GPU) (Plan, error) {
	// Capacity counts withdrawn GPUs too, and unlike NVML's count it allows for shared and partitioned ones.
	earlier, _ := evidence.CordonMarkOf(node)
	wanted := cmp.Or(earlier.GPUs, evidence.GPUsIn(node.Status.Capacity), len(gpus))
	mark := evidence.CordonMark{Remedy: recoverGPUID, Subject: "node/" + node.Name, GPUs: wanted}
	plan := Plan{
		Check: fmt.Sprintf("NVML reports no broken GPU, and %d are allocatable", wanted),
		Done: func(in detect.Input) bool {
			return allHealthy(in.Facts[node.Name].GPUs) && offers(in.Node(node.Name), wanted)
		},
	}
	var resets []Action
	needsReboot := false
	for _, gpu := range gpus {
		switch {
		case gpu.Broken():
			needsReboot = needsReboot || gpu.Recovery == nodefacts.NeedsReboot
			name := cmp.Or(gpu.UUID, fmt.Sprintf("GPU %d", gpu.Index))
			plan.Preconditions = append(plan.Preconditions, fmt.Sprintf("%s needs a %s", name, gpu.Recovery))
			resets = append(resets, Action{Description: fmt.Sprintf("on %s, reset GPU %d", node.Name, gpu.Index), Verb: ResetGPU, Node: node.Name, GPU: gpu.Index})
		case gpu.Error != "":
			return refuse(fmt.Sprintf("NVML does not tell the state of GPU %d on %s: %s", gpu.Index, node.Name, gpu.Error))
		}
	}
	switch {
	case needsReboot:
		plan.Risk = "high"
		reboot := Action{Description: "reboot " + node.Name, Verb: RunHook, Node: node.Name, Hook: RebootHook}
		plan.outOfService(mark, []*corev1.Node{node}, []Action{reboot})
	case len(resets) > 0:
		plan.outOfService(mark, []*corev1.Node{node}, append(resets, pluginRestart(node)))
	case cordonedBy(recoverGPUID, node):
		if !offers(node, wanted) {
			plan.Actions = []Action{pluginRestart(node)}
		}
		plan.backInService(node)
	}
	return plan, nil
}

func pluginRestart(node *corev1.Node) Action {
	return Action{Description: "restart the device plugin on " + node.Name, Verb: RestartDevicePlugin, Node: node.Name}
}

var restartDevicePlugin = Remedy{
	ID: "restart-device-plugin", Risk: "high", Finding: "gpu-unhealthy", Cause: "xid",
	Summary: "Restarts the node's device plugin, which forgets what it had marked unhealthy. It is often tried, and puts a broken GPU back in service.",
	plan: forGPUNode(func(node *corev1.Node, gpus []nodefacts.GPU) (Plan, error) {
		wanted := cmp.Or(evidence.GPUsIn(node.Status.Capacity), len(gpus))
		plan := Plan{
			Check: fmt.Sprintf("%d GPUs are allocatable", wanted),
			Done:  func(in detect.Input) bool { return offers(in.Node(node.Name), wanted) },
		}
		allocatable := evidence.GPUsIn(node.Status.Allocatable)
		if allocatable < wanted {
			plan.Preconditions = []string{fmt.Sprintf("%d of %d GPUs are allocatable", allocatable, wanted)}
			plan.Actions = []Action{pluginRestart(node)}
		}
		return plan, nil
	}),
}
