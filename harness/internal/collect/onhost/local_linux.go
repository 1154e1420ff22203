package onhost

import (
	"errors"
	"os"

	"github.com/wedge/wedge/harness/internal/agent/proc"
	"github.com/wedge/wedge/harness/internal/evidence/nodefacts"
)

func localJobs() ([]nodefacts.JobCgroup, error) {
	if os.Geteuid() != 0 {
		return nil, errors.New("only root can read other users' processes")
	}
	return proc.JobCgroups(os.DirFS(proc.CgroupRoot), proc.MostStuck), nil
}

func allInD() (tasks []nodefacts.Task) {
	for _, p := range proc.All() {
		tasks = append(tasks, p.InD()...)
	}
	return tasks
}
