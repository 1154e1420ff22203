//go:build !linux

package onhost

import (
	"errors"

	"github.com/wedge/wedge/harness/internal/evidence/nodefacts"
)

var errNotLinux = errors.New("a Slurm node runs Linux")

func localJobs() (nodefacts.SlurmHost, error) { return nodefacts.SlurmHost{}, errNotLinux }
func allInD() []nodefacts.Task                { return nil }
