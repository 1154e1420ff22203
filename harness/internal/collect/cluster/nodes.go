package cluster

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"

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
	// A reading takes seconds, and one after another they would leave the rest of the evidence stale.
	facts := make([]nodefacts.Facts, len(names))
	failures := make([]error, len(names))
	var readers sync.WaitGroup
	for i, name := range names {
		a := c.Agents.on(name)
		readers.Go(func() { facts[i], failures[i] = c.readNode(ctx, in, a) })
	}
	readers.Wait()
	in.Facts = map[string]nodefacts.Facts{}
	for i, name := range names {
		if failures[i] != nil {
			c.unseen("the kernel of "+name, failures[i].Error())
			continue
		}
		c.addFacts(in, c.Agents.on(name), facts[i])
	}
}

func (c *Cluster) readNode(ctx context.Context, in detect.Input, a *agent) (nodefacts.Facts, error) {
	if isDown(in, a.node) {
		return nodefacts.Facts{}, errors.New("the node is not ready")
	}
	if err := c.ensurePod(ctx, a); err != nil {
		return nodefacts.Facts{}, err
	}
	facts, err := c.facts(ctx, a)
	if err != nil {
		c.discardPod(ctx, a)
		return nodefacts.Facts{}, err
	}
	a.worked = true
	return facts, nil
}

// addFacts adds a node's reading to the evidence, and notes what it lacks.
func (c *Cluster) addFacts(in detect.Input, a *agent, facts nodefacts.Facts) {
	node := in.Node(a.node)
	if a.noGPUs != nil && (node == nil || evidence.GPUsIn(node.Status.Capacity) > 0) {
		c.unseen("the GPUs of "+a.node, a.noGPUs.Error())
	}
	for _, gpu := range facts.GPUs {
		if gpu.Error != "" && !gpu.Broken() {
			c.unseen(fmt.Sprintf("GPU %d of %s", gpu.Index, a.node), "NVML answers "+gpu.Error)
		}
	}
	if !c.allPods {
		// A pod that we may not list would pass for one that was force-deleted.
		unlisted := func(p nodefacts.GPUProcess) bool { return in.Pod(p.PodUID) == nil }
		for i := range facts.GPUs {
			facts.GPUs[i].Processes = slices.DeleteFunc(facts.GPUs[i].Processes, unlisted)
		}
	}
	in.Facts[a.node] = facts
}
