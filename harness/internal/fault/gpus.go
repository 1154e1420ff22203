package fault

import (
	"context"

	"github.com/wedge/wedge/harness/internal/agent/nodeops"
	"github.com/wedge/wedge/harness/internal/scenario"
)

func init() { register(&RaiseXID{}, &ECCError{}, &DropGPU{}, &ResetGPU{}, &RequireGPUReset{}) }

// A Device is one GPU on each node chosen.
type Device struct {
	scenario.Nodes
	// Its index. 0 unless set.
	GPU int `json:"gpu,omitempty"`
}

func (d Device) raise(ctx context.Context, step *stepRun, xid int) error {
	return step.onNodes(ctx, d.Nodes, func(t target) error {
		return step.do(ctx, t, nodeops.Action{RaiseXID: &nodeops.XID{GPU: d.GPU, Code: xid}})
	})
}

// RaiseXID raises an error of NVIDIA's driver through NVML. The GPU stays broken until reset, unless the XID is 13, 31, 43, 45, 68 or 109.
type RaiseXID struct {
	Device
	XID scenario.Count `json:"xid"`
}

func (*RaiseXID) Verb() scenario.Verb { return scenario.Verb{Name: "raiseXID"} }

func (r *RaiseXID) run(ctx context.Context, step *stepRun) error {
	return r.raise(ctx, step, int(r.XID))
}

// ECCError causes an uncorrectable ECC error, with its XID 48.
type ECCError struct{ Device }

func (*ECCError) Verb() scenario.Verb { return scenario.Verb{Name: "eccError"} }

func (e *ECCError) run(ctx context.Context, step *stepRun) error { return e.raise(ctx, step, 48) }

// DropGPU drops a GPU off the bus, with its XID 79. Only a reboot brings it back.
type DropGPU struct{ Device }

func (*DropGPU) Verb() scenario.Verb { return scenario.Verb{Name: "dropGPU"} }

func (d *DropGPU) run(ctx context.Context, step *stepRun) error { return d.raise(ctx, step, 79) }

// ResetGPU resets a GPU that no process uses.
type ResetGPU struct{ Device }

func (*ResetGPU) Verb() scenario.Verb { return scenario.Verb{Name: "resetGPU"} }

func (r *ResetGPU) run(ctx context.Context, step *stepRun) error {
	return step.onNodes(ctx, r.Nodes, func(t target) error { return step.do(ctx, t, nodeops.Action{ResetGPU: &r.GPU}) })
}

// RequireGPUReset causes an uncontained memory error, with its XID 95. The GPU stays broken until it is reset.
type RequireGPUReset struct{ Device }

func (*RequireGPUReset) Verb() scenario.Verb { return scenario.Verb{Name: "requireGPUReset"} }

func (r *RequireGPUReset) run(ctx context.Context, step *stepRun) error {
	return r.raise(ctx, step, 95)
}
