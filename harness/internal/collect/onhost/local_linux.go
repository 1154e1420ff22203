package onhost

import (
	"os"

	"github.com/wedge/wedge/harness/internal/agent/proc"
	"github.com/wedge/wedge/harness/internal/evidence/nodefacts"
)

func localJobs() (nodefacts.SlurmHost, error) {
	if os.Geteuid() != 0 {
		return nodefacts.SlurmHost{}, errNotRoot
	}
	return proc.SlurmJobs(os.DirFS(proc.CgroupRoot), proc.MostStuck)
}

func allInD() (tasks []nodefacts.Task) {
	for _, p := range proc.All() {
		tasks = append(tasks, p.InD()...)
	}
	return tasks
}
