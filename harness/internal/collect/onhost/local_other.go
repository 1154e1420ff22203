//go:build !linux

package onhost

import (
	"errors"

	"github.com/wedge/wedge/harness/internal/evidence/nodefacts"
)

var errNotLinux = errors.New("a Slurm node runs Linux")

func localJobs() ([]nodefacts.JobCgroup, error) { return nil, errNotLinux }
func allInD() []nodefacts.Task                  { return nil }
