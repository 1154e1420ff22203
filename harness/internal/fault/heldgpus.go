package fault

import (
	"context"

	"github.com/wedge/wedge/fakegpu"
	"github.com/wedge/wedge/harness/internal/agent/nodeops"
	"github.com/wedge/wedge/harness/internal/lab"
	"github.com/wedge/wedge/harness/internal/scenario"
)

func init() { register(&TransientXID{}, &SlowGPU{}, &HangNVML{}, &FailNVML{}) }

func (s *stepRun) holdOnGPUs(ctx context.Context, nodes scenario.Nodes, fault fakegpu.Fault) error {
	return s.onNodes(ctx, nodes, func(t target) error {
		// The device plugin never takes back that a GPU is unhealthy, so the next arm needs a new one.
		if fault.XID != 0 || fault.Error != "" {
			if err := t.node.Exec("touch", lab.XIDMark).Do(ctx); err != nil {
				return err
			}
		}
		return s.hold(ctx, t, nodeops.Fault{GPU: new(nodeops.GPUFault(fault))})
	})
}

// TransientXID raises an XID, and the GPU is broken only until the fault is released. NVIDIA's device plugin does not notice that it clears.
type TransientXID struct {
	Device
	XID scenario.Count `json:"xid"`
}

func (*TransientXID) Verb() scenario.Verb { return scenario.Verb{Name: "transientXID", Held: true} }

func (t *TransientXID) fault() fakegpu.Fault { return fakegpu.Fault{GPU: t.GPU, XID: int(t.XID)} }

func (t *TransientXID) Validate(source scenario.Source) {
	if err := t.fault().Validate(); err != nil {
		source.Fail("xid", err)
	}
}

func (t *TransientXID) run(ctx context.Context, step *stepRun) error {
	return step.holdOnGPUs(ctx, t.Nodes, t.fault())
}

// SlowGPU lowers a GPU's clock, as overheating does. NVML reports it, and the steps of `wedge-agent train` take longer in proportion.
type SlowGPU struct {
	Device
	// The share of its speed that is left, from 1 to 99.
	Percent int `json:"percent"`
}

func (*SlowGPU) Verb() scenario.Verb { return scenario.Verb{Name: "slowGPU", Held: true} }

func (s *SlowGPU) Validate(source scenario.Source) { checkRange(source, "percent", s.Percent, 99) }

func (s *SlowGPU) run(ctx context.Context, step *stepRun) error {
	return step.holdOnGPUs(ctx, s.Nodes, fakegpu.Fault{GPU: s.GPU, SpeedPercent: s.Percent})
}

// HangNVML keeps a node's calls to NVML from returning until it is released.
type HangNVML struct{ scenario.Nodes }

func (*HangNVML) Verb() scenario.Verb { return scenario.Verb{Name: "hangNVML", Held: true} }

func (h *HangNVML) run(ctx context.Context, step *stepRun) error {
	return step.holdOnGPUs(ctx, h.Nodes, fakegpu.Fault{Hang: true})
}

// FailNVML has NVML answer with an error on a node. UNKNOWN reaches programs that are running; the others, only those that start.
type FailNVML struct {
	scenario.Nodes
	Error NVMLError `json:"error"`
}

// An NVMLError has no NVML_ERROR_ before it.
type NVMLError string

func (NVMLError) Choices() (string, []string) { return "NVML error", fakegpu.Errors() }

func (*FailNVML) Verb() scenario.Verb { return scenario.Verb{Name: "failNVML", Held: true} }

func (f *FailNVML) run(ctx context.Context, step *stepRun) error {
	return step.holdOnGPUs(ctx, f.Nodes, fakegpu.Fault{Error: string(f.Error)})
}
