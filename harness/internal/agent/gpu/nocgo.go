//go:build linux && !cgo

package gpu

import (
	"github.com/wedge/wedge/harness/internal/evidence/nodefacts"
)

// Without cgo there is no NVML. Slurm labs use this build, whose nodes have none.

// A Monitor sees no GPU.
type Monitor struct{}

// Open returns one.
func Open() (*Monitor, error) { return &Monitor{}, nil }

// Read returns no GPU.
func (*Monitor) Read() ([]nodefacts.GPU, error) { return nil, nil }
