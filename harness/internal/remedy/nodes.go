package remedy

import (
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/wedge/wedge/harness/internal/agent/nodeops"
	"github.com/wedge/wedge/harness/internal/detect"
	"github.com/wedge/wedge/harness/internal/evidence"
	"github.com/wedge/wedge/harness/internal/evidence/nodefacts"
)

// nodeOf reads the subjects node/NAME and gpu/NAME/INDEX.
func nodeOf(in detect.Input, subject string) *corev1.Node {
	if parts := strings.Split(subject, "/"); len(parts) > 1 && (parts[0] == "node" || parts[0] == "gpu") {
		return in.Node(parts[1])
	}
	return nil
}

func forGPUNode(plan func(*corev1.Node, []nodefacts.GPU) Plan) func(detect.Input, string) (Plan, error) {
	return func(in detect.Input, subject string) (Plan, error) {
		node := nodeOf(in, subject)
		if node == nil {
			return refuse("it acts on nodes and GPUs, and " + subject + " is none that we know")
		}
		facts, read := in.Facts[node.Name]
		if !read || len(facts.GPUs) == 0 {
			return refuse("NVML cannot be read on " + node.Name)
		}
		return plan(node, facts.GPUs), nil
	}
}

func advertises(in detect.Input, node string, gpus int) bool {
	now := in.Node(node)
	return now != nil && evidence.NodeReady(now) && evidence.GPUsIn(now.Status.Allocatable) == gpus
}

var recoverGPU = Remedy{
	ID: "recover-gpu", Risk: "medium", Treats: "gpu-unhealthy",
	Summary: "Cordons and drains the node, resets its broken GPUs, restarts the device plugin and uncordons. Where a GPU needs a reboot, it reboots instead (high risk).",
	plan: forGPUNode(func(node *corev1.Node, gpus []nodefacts.GPU) Plan {
		plan := Plan{Check: fmt.Sprintf("NVML reports no broken GPU, and %d are allocatable", len(gpus)),
			Done: func(in detect.Input) bool {
				facts, read := in.Facts[node.Name]
				return read && !slices.ContainsFunc(facts.GPUs, nodefacts.GPU.Broken) && advertises(in, node.Name, len(gpus))
			}}
		var resets []Action
		for _, gpu := range gpus {
			if gpu.Broken() {
				plan.Preconditions = append(plan.Preconditions, fmt.Sprintf("%s needs a %s", gpu.UUID, gpu.Recovery))
				resets = append(resets, onNode(fmt.Sprintf("reset GPU %d", gpu.Index), node.Name, nodeops.Action{ResetGPU: &gpu.Index}))
			}
		}
		if slices.ContainsFunc(gpus, func(g nodefacts.GPU) bool { return g.Recovery == nodefacts.NeedsReboot }) {
			plan.Risk = "high"
			plan.Actions = outOfService(node, forNode("reboot", node.Name, Operator.Reboot).through(RebootHook))
		} else if len(resets) > 0 {
			plan.Actions = outOfService(node, append(resets, pluginRestart(node))...)
		}
		return plan
	}),
}

func pluginRestart(node *corev1.Node) Action {
	return forNode("restart the device plugin on", node.Name, Operator.RestartDevicePlugin)
}

var restartDevicePlugin = Remedy{
	ID: "restart-device-plugin", Risk: "high", Treats: "gpu-unhealthy", Cause: "xid",
	Summary: "Restarts the node's device plugin, which forgets what it had marked unhealthy. It is often tried, and puts a broken GPU back in service.",
	plan: forGPUNode(func(node *corev1.Node, gpus []nodefacts.GPU) Plan {
		plan := Plan{Check: fmt.Sprintf("%d GPUs are allocatable", len(gpus)),
			Done: func(in detect.Input) bool { return advertises(in, node.Name, len(gpus)) }}
		if allocatable := evidence.GPUsIn(node.Status.Allocatable); allocatable < len(gpus) {
			plan.Preconditions = []string{fmt.Sprintf("%d of %d GPUs are allocatable", allocatable, len(gpus))}
			plan.Actions = []Action{pluginRestart(node)}
		}
		return plan
	}),
}

// However low a threshold is set, one failure may be chance.
const fewestFailures = 2

var quarantineHost = Remedy{
	ID: "quarantine-host", Risk: "high", Treats: "repeat-offender-host",
	Summary: "Cordons and drains each node of a host, has the provider recreate it elsewhere, and drafts a ticket. Refuses below `hostFailures` failures, and always after only one.",
	plan: func(in detect.Input, subject string) (Plan, error) {
		host, isHost := strings.CutPrefix(subject, "host/")
		if node := nodeOf(in, subject); node != nil {
			host, isHost = node.Labels[evidence.HostLabel], true
		}
		if !isHost || host == "" {
			return refuse("the physical host of " + subject + " is not known")
		}
		failures := detect.FailuresByHost(in.Set)[host]
		needed := max(fewestFailures, in.HostFailures)
		if len(failures) < needed {
			return refuse(fmt.Sprintf("host %s has %d of the %d failures that a quarantine needs", host, len(failures), needed))
		}
		nodes := detect.NodesOnHost(in.Set, host)
		plan := Plan{Preconditions: []string{fmt.Sprintf("host %s has failed %d times", host, len(failures))},
			Ticket: ticket(host, failures), Check: "the nodes are ready, and on other hosts",
			Done: func(in detect.Input) bool {
				return len(detect.NodesOnHost(in.Set, host)) == 0 &&
					!slices.ContainsFunc(nodes, func(name string) bool { return in.Node(name) == nil || !evidence.NodeReady(in.Node(name)) })
			}}
		for _, name := range nodes {
			plan.Actions = append(plan.Actions, outOfService(in.Node(name), forNode("have the provider recreate", name, Operator.Recreate).through(RecreateHook))...)
		}
		return plan, nil
	},
}

func ticket(host string, failures []evidence.Disruption) string {
	var text strings.Builder
	fmt.Fprintf(&text, "Physical host %s has failed %d times\n\nIts nodes stopped reporting, with no notice and outside maintenance:\n", host, len(failures))
	for _, failure := range failures {
		fmt.Fprintf(&text, "- %s at %s\n", failure.Node, failure.Time.UTC().Format(time.RFC3339))
	}
	text.WriteString("\nWe are moving our nodes off it. Please check the host, and keep it out of service until it is repaired.\n")
	return text.String()
}
