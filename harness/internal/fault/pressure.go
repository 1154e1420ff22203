package fault

import (
	"cmp"
	"context"
	"errors"
	"runtime"

	"github.com/wedge/wedge/harness/internal/agent/nodeops"
	"github.com/wedge/wedge/harness/internal/scenario"
	"github.com/wedge/wedge/harness/internal/verdict/history"
)

func init() { register(&CPUPressure{}, &MemoryPressure{}, &OOMKill{}) }

// A ContainerOrNode is one container in each pod chosen, or a node.
type ContainerOrNode struct {
	// A label selector, such as `app=train`. Give this or node.
	Pods scenario.Selector `json:"pods,omitempty"`
	// The pod's first, unless set.
	Container string `json:"container,omitempty"`
	// A worker, in place of pods.
	Node scenario.Worker `json:"node,omitempty"`
}

func (c *ContainerOrNode) Validate(source scenario.Source) {
	source.PodsOrNode("this step")
	if c.Node != "" && c.Container != "" {
		source.Fail("container", errors.New("a node has no container to choose; remove this key, or give pods in place of node"))
	}
}

func (c ContainerOrNode) each(ctx context.Context, step *stepRun, do func(target) error) error {
	return step.inPods(ctx, scenario.Pods{Pods: c.Pods, Node: c.Node}, func(t target) error {
		if t.pod == nil {
			return do(t)
		}
		container, err := step.podTarget(t.pod, cmp.Or(c.Container, t.pod.Spec.Containers[0].Name))
		if err != nil {
			return err
		}
		return do(container)
	})
}

// CPUPressure keeps threads busy in a container's cgroup, where they use up its CPU limit, or on a node. With node, the arm gets the lab to itself.
type CPUPressure struct {
	ContainerOrNode
	// How many, up to 64. One for each of the host's cores, unless set.
	Threads scenario.Count `json:"threads,omitempty"`
}

const mostThreads = 64

func (c *CPUPressure) Verb() scenario.Verb {
	// Nodes share the host's cores.
	return scenario.Verb{Name: "cpuPressure", Held: true, Exclusive: c.Node != ""}
}

func (c *CPUPressure) Validate(source scenario.Source) {
	c.ContainerOrNode.Validate(source)
	if c.Threads != 0 {
		checkRange(source, "threads", int(c.Threads), mostThreads)
	}
}

func (c *CPUPressure) run(ctx context.Context, step *stepRun) error {
	threads := cmp.Or(int(c.Threads), min(runtime.NumCPU(), mostThreads))
	return c.each(ctx, step, func(t target) error {
		if t.pod == nil {
			t.node.Disturb()
		}
		step.intendLoad(t, threads)
		return step.hold(ctx, t, nodeops.Fault{Load: &nodeops.Load{Pod: t.processes, Threads: threads}})
	})
}

// intendLoad lasts until the step's faults are released.
func (s *stepRun) intendLoad(t target, threads int) {
	if s.IntendLoad == nil {
		return
	}
	done := s.IntendLoad(threads)
	s.addHeld(history.Fault{Verb: s.Verb, Target: t.name}, func() error {
		done()
		return nil
	})
}

// A LimitedContainer is one container in each pod chosen. It must have a memory limit of 2Gi or less.
type LimitedContainer struct {
	// A label selector, such as `app=train`.
	Pods scenario.Selector `json:"pods"`
	// The pod's first, unless set.
	Container string `json:"container,omitempty"`
}

func (c LimitedContainer) each(ctx context.Context, step *stepRun, do func(target) error) error {
	return ContainerOrNode{Pods: c.Pods, Container: c.Container}.each(ctx, step, do)
}

// MemoryPressure takes memory in a container's cgroup. The container needs a memory limit of 2Gi or less, and keeps what is left of it.
type MemoryPressure struct {
	LimitedContainer
	// How much of the limit to take, up to 95.
	Percent int `json:"percent"`
}

func (*MemoryPressure) Verb() scenario.Verb { return scenario.Verb{Name: "memoryPressure", Held: true} }

func (m *MemoryPressure) Validate(source scenario.Source) {
	checkRange(source, "percent", m.Percent, 95)
}

func (m *MemoryPressure) run(ctx context.Context, step *stepRun) error {
	return m.each(ctx, step, func(t target) error {
		return step.hold(ctx, t, nodeops.Fault{Load: &nodeops.Load{Pod: t.processes, MemoryPercent: m.Percent}})
	})
}

// OOMKill takes memory in a container's cgroup until the kernel kills the container. It needs a memory limit of 2Gi or less.
type OOMKill struct{ LimitedContainer }

func (*OOMKill) Verb() scenario.Verb { return scenario.Verb{Name: "oomKill"} }

func (o *OOMKill) run(ctx context.Context, step *stepRun) error {
	return o.each(ctx, step, func(t target) error { return step.do(ctx, t, nodeops.Action{OOMKill: &t.processes}) })
}
