//go:build linux

package proc

import (
	"io/fs"
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/wedge/wedge/harness/internal/evidence/nodefacts"
)

// CgroupRoot is where the paths of a JobCgroup start.
const CgroupRoot = "/sys/fs/cgroup"

// Where Slurm puts a job: on cgroup v1 in each controller, and on v2 under slurmstepd's scope.
var jobPatterns = []string{"*/slurm*/uid_*/job_*", "system.slice/*slurmstepd.scope/job_*"}

// JobCgroups lists Slurm's job cgroups in root, and has describe read each process in them.
func JobCgroups(root fs.FS, describe func(pid int) nodefacts.Task) (jobs []nodefacts.JobCgroup) {
	paths, pids := map[int][]string{}, map[int]map[int]bool{}
	for _, pattern := range jobPatterns {
		matches, _ := fs.Glob(root, pattern)
		for _, dir := range matches {
			id, err := strconv.Atoi(strings.TrimPrefix(path.Base(dir), "job_"))
			if err != nil {
				continue
			}
			paths[id] = append(paths[id], dir)
			if pids[id] == nil {
				pids[id] = map[int]bool{}
			}
			addMembers(root, dir, pids[id])
		}
	}
	for _, id := range slices.Sorted(maps.Keys(paths)) {
		job := nodefacts.JobCgroup{ID: id, Paths: paths[id]}
		for _, pid := range slices.Sorted(maps.Keys(pids[id])) {
			job.Tasks = append(job.Tasks, describe(pid))
		}
		jobs = append(jobs, job)
	}
	return jobs
}

func addMembers(root fs.FS, dir string, pids map[int]bool) {
	_ = fs.WalkDir(root, dir, func(name string, _ fs.DirEntry, _ error) error { // a cgroup may go at any time
		if path.Base(name) == "cgroup.procs" {
			text, _ := fs.ReadFile(root, name)
			for word := range strings.FieldsSeq(string(text)) {
				pid, _ := strconv.Atoi(word)
				pids[pid] = true
			}
		}
		return nil
	})
}

// MostStuck describes a process by a thread that is in D state, or else by its leader.
func MostStuck(pid int) nodefacts.Task {
	if blocked := (Process{PID: pid}).InD(); len(blocked) > 0 {
		return blocked[0]
	}
	return Process{PID: pid}.Describe(pid)
}
