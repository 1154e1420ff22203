package cluster

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/wedge/wedge/harness/internal/detect"
	"github.com/wedge/wedge/harness/internal/evidence"
	"github.com/wedge/wedge/harness/internal/evidence/nodefacts"
)

// troubledNodes are those on which only the kernel or NVML can tell more.
func troubledNodes(in detect.Input) (names []string) {
	for _, pod := range in.Pods {
		if pod.Spec.NodeName != "" && evidence.Overdue(pod, in.Now) >= in.Overdue {
			names = append(names, pod.Spec.NodeName)
		}
	}
	for _, node := range in.Nodes {
		if lacksGPUs(node) {
			names = append(names, node.Name)
		}
	}
	return slices.DeleteFunc(slices.Compact(slices.Sorted(slices.Values(names))), func(name string) bool {
		return in.Node(name) != nil && !evidence.NodeReady(in.Node(name))
	})
}

func (c *Cluster) readNodes(ctx context.Context, in detect.Input) {
	if c.Agents == nil {
		return
	}
	names := c.Agents.Nodes
	if len(names) == 0 {
		// A node that was read before is read again, so that a remedy can see its effect.
		names = slices.Compact(slices.Sorted(slices.Values(slices.AppendSeq(troubledNodes(in), maps.Keys(c.Agents.pods)))))
	}
	if len(names) > mostNodes {
		c.unseen(fmt.Sprintf("the kernel of %d more nodes", len(names)-mostNodes), "too many; choose them with --nodes")
		names = names[:mostNodes]
	}
	in.Facts = map[string]nodefacts.Facts{}
	for _, name := range names {
		agent, err := c.agentOn(ctx, name)
		var facts nodefacts.Facts
		if err == nil {
			facts, err = c.facts(ctx, agent)
		}
		if err != nil {
			c.unseen("the kernel of "+name, err.Error())
			continue
		}
		if node := in.Node(name); agent.noGPUs != nil && (node == nil || evidence.GPUsIn(node.Status.Capacity) > 0) {
			c.unseen("the GPUs of "+name, agent.noGPUs.Error())
		}
		for i := range facts.GPUs {
			// A pod that we may not list would pass for one that was force-deleted.
			facts.GPUs[i].Processes = slices.DeleteFunc(facts.GPUs[i].Processes, func(p nodefacts.GPUProcess) bool { return !c.allPods && in.Pod(p.PodUID) == nil })
		}
		in.Facts[name] = facts
	}
}
