package fault

import (
	"context"
	"fmt"
	"path"

	"github.com/wedge/wedge/harness/internal/agent/nodeops"
	"github.com/wedge/wedge/harness/internal/scenario"
)

func init() { register(&FillDisk{}) }

// FillDisk keeps a volume full. It takes only a tmpfs of 2Gi or less, such as an emptyDir with `medium: Memory` and a sizeLimit.
type FillDisk struct {
	ContainerOrNode
	// A folder on the volume, as the container or the node sees it.
	Path string `json:"path"`
	// The volume runs out of inodes, and keeps its space.
	Inodes bool `json:"inodes,omitempty"`
}

func (*FillDisk) Verb() scenario.Verb {
	return scenario.Verb{Name: "fillDisk", AnyLab: true, Held: true}
}

func (f *FillDisk) Validate(source scenario.Source) {
	f.ContainerOrNode.Validate(source)
	if !path.IsAbs(f.Path) {
		source.Fail("path", fmt.Errorf("%q is not a whole path; start it with /, such as /checkpoints", f.Path))
	}
}

func (f *FillDisk) run(ctx context.Context, step *stepRun) error {
	return f.each(ctx, step, func(t target) error {
		return step.hold(ctx, t, nodeops.Fault{FillDisk: &nodeops.FillDisk{Pod: t.processes, Path: f.Path, Inodes: f.Inodes}})
	})
}
