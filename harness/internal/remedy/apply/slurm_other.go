//go:build !linux

package apply

import (
	"errors"

	"github.com/wedge/wedge/harness/internal/agent/nodeops"
)

// OnThisSlurmNode fails, since this is none.
func OnThisSlurmNode(nodeops.Action) error { return errors.New("a Slurm node runs Linux") }
