package cluster

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/wedge/wedge/harness/internal/detect"
	"github.com/wedge/wedge/harness/internal/evidence"
	"github.com/wedge/wedge/harness/internal/evidence/nodefacts"
)

const mostNodes = 20

// troubledNodes are those on which only the kernel or NVML can tell more, and those with an unfinished remedy.
func troubledNodes(in detect.Input) (names []string) {
	for _, pod := range in.Pods {
		if pod.Spec.NodeName != "" && evidence.Overdue(pod, in.Now) >= in.Overdue {
			names = append(names, pod.Spec.NodeName)
		}
	}
	for _, node := range in.Nodes {
		_, unfinished := evidence.CordonMarkOf(node)
		if unfinished || lacksGPUs(node) {
			names = append(names, node.Name)
		}
	}
	slices.Sort(names)
	return slices.DeleteFunc(slices.Compact(names), func(name string) bool { return isDown(in, name) })
}

func isDown(in detect.Input, name string) bool {
	node := in.Node(name)
	return node != nil && !evidence.NodeReady(node)
}

func (c *Cluster) nodesToRead(in detect.Input) []string {
	if len(c.Agents.Nodes) > 0 {
		return c.Agents.Nodes
	}
	// A node that was read before is read again, so that a remedy can see its effect.
	names := slices.Sorted(maps.Keys(c.Agents.byNode))
	for _, name := range troubledNodes(in) {
		if !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names
}

func (c *Cluster) readNodes(ctx context.Context, in detect.Input) {
	if c.Agents == nil {
		return
	}
	names := c.nodesToRead(in)
	if len(names) > mostNodes {
		c.unseen(fmt.Sprintf("the kernel of %d more nodes", len(names)-mostNodes), "too many; choose them with --nodes")
		names = names[:mostNodes]
	}
	in.Facts = map[string]nodefacts.Facts{}
	for _, name := range names {
		facts, err := c.readNode(ctx, in, name)
		if err != nil {
			c.unseen("the kernel of "+name, err.Error())
			continue
		}
		in.Facts[name] = facts
	}
}

func (c *Cluster) readNode(ctx context.Context, in detect.Input, name string) (nodefacts.Facts, error) {
	if isDown(in, name) {
		return nodefacts.Facts{}, errors.New("the node is not ready")
	}
	a, err := c.agentOn(ctx, name)
	if err != nil {
		return nodefacts.Facts{}, err
	}
	facts, err := c.facts(ctx, a)
	if err != nil {
		c.discardPod(ctx, a)
		return nodefacts.Facts{}, err
	}
	a.worked = true
	node := in.Node(name)
	if a.noGPUs != nil && (node == nil || evidence.GPUsIn(node.Status.Capacity) > 0) {
		c.unseen("the GPUs of "+name, a.noGPUs.Error())
	}
	for _, gpu := range facts.GPUs {
		if gpu.Error != "" && !gpu.Broken() {
			c.unseen(fmt.Sprintf("GPU %d of %s", gpu.Index, name), "NVML answers "+gpu.Error)
		}
	}
	if !c.allPods {
		// A pod that we may not list would pass for one that was force-deleted.
		unlisted := func(p nodefacts.GPUProcess) bool { return in.Pod(p.PodUID) == nil }
		for i := range facts.GPUs {
			facts.GPUs[i].Processes = slices.DeleteFunc(facts.GPUs[i].Processes, unlisted)
		}
	}
	return facts, nil
}
