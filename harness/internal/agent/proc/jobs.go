//go:build linux

package proc

import (
	"errors"
	"fmt"
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"github.com/wedge/wedge/harness/internal/evidence/nodefacts"
)

// CgroupRoot is where the paths of a JobCgroup start.
const CgroupRoot = "/sys/fs/cgroup"

var (
	// On cgroup v2, Slurm's jobs are in slurmstepd's scope. That can be in any slice, and in a container below the root.
	scopeName = regexp.MustCompile(`^(.+_)?slurmstepd\.scope$`)
	// On cgroup v1 they are in uid_N under this, in each controller. The freezer is the one that tracks processes.
	v1Name = regexp.MustCompile(`^slurm(_.+)?$`)

	userName = regexp.MustCompile(`^uid_\d+$`)
	jobName  = regexp.MustCompile(`^job_\d+$`)
	// From 26.05, a job's cgroup has its SLUID as its name.
	sluidName = regexp.MustCompile(`^s[0-9A-HJKMNP-TV-Z]{13}$`)
	// Slurm's own daemons run in these.
	daemonNames = []string{"system", "slurmd"}
)

// SlurmJobs lists Slurm's job cgroups in root, and has describe read each process in them.
// It fails unless it finds Slurm's hierarchy and can account for every process in it, so an empty list means that no job is left.
func SlurmJobs(root fs.FS, describe func(pid int) nodefacts.Task) (nodefacts.SlurmHost, error) {
	hierarchies, tracking := findHierarchies(root)
	if len(tracking) == 0 {
		return nodefacts.SlurmHost{}, fmt.Errorf("%s has neither slurmstepd.scope nor freezer/slurm, so the processes of Slurm's jobs cannot be found", CgroupRoot)
	}
	if slices.ContainsFunc(tracking, func(dir string) bool { return path.Dir(dir) != path.Dir(tracking[0]) }) {
		return nodefacts.SlurmHost{}, fmt.Errorf("%s has several of Slurm's hierarchies, and any may be this node's: %s", CgroupRoot, strings.Join(tracking, ", "))
	}
	reader := jobReader{root: root, describe: describe}
	var err error
	for _, dir := range hierarchies {
		err = errors.Join(err, reader.readChildren(dir))
	}
	return nodefacts.SlurmHost{Hierarchy: tracking[0], Jobs: reader.jobs}, err
}

// findHierarchies returns all of Slurm's, and those of them that every process of a job is in.
func findHierarchies(root fs.FS) (all, tracking []string) {
	_ = fs.WalkDir(root, ".", func(dir string, entry fs.DirEntry, err error) error { // a cgroup may go at any time
		if err != nil || !entry.IsDir() {
			return nil //nolint:nilerr // what cannot be searched is not found
		}
		switch {
		case scopeName.MatchString(entry.Name()), v1Name.MatchString(entry.Name()) && strings.HasPrefix(dir, "freezer/"):
			tracking = append(tracking, dir)
		case !v1Name.MatchString(entry.Name()) || !hasUsers(root, dir):
			return nil
		}
		all = append(all, dir)
		return fs.SkipDir
	})
	return all, tracking
}

func hasUsers(root fs.FS, dir string) bool {
	entries, _ := fs.ReadDir(root, dir) // a cgroup may go at any time
	return slices.ContainsFunc(entries, func(entry fs.DirEntry) bool { return userName.MatchString(entry.Name()) })
}

type jobReader struct {
	root     fs.FS
	describe func(pid int) nodefacts.Task
	jobs     []nodefacts.JobCgroup
}

func (r *jobReader) readChildren(parent string) error {
	entries, err := fs.ReadDir(r.root, parent)
	if hasGone(err) {
		return nil
	}
	for _, entry := range entries {
		dir := path.Join(parent, entry.Name())
		switch {
		case !entry.IsDir() || slices.Contains(daemonNames, entry.Name()):
		case userName.MatchString(entry.Name()):
			err = errors.Join(err, r.readChildren(dir))
		default:
			err = errors.Join(err, r.readJob(dir))
		}
	}
	return err
}

func (r *jobReader) readJob(dir string) error {
	pids, err := members(r.root, dir)
	if err != nil {
		return err
	}
	var found nodefacts.JobCgroup
	name := path.Base(dir)
	switch {
	case jobName.MatchString(name):
		found.ID, _ = strconv.Atoi(strings.TrimPrefix(name, "job_"))
	case sluidName.MatchString(name):
		found.SLUID = name
	case len(pids) > 0:
		return fmt.Errorf("process %d is in %s, which is no cgroup that Wedge knows Slurm to make", pids[0], path.Join(CgroupRoot, dir))
	default:
		return nil
	}
	i := slices.IndexFunc(r.jobs, func(job nodefacts.JobCgroup) bool { return job.ID == found.ID && job.SLUID == found.SLUID })
	if i < 0 {
		i = len(r.jobs)
		r.jobs = append(r.jobs, found)
	}
	job := &r.jobs[i]
	job.Paths = append(job.Paths, dir)
	for _, pid := range pids {
		if !job.Has(pid) {
			job.Tasks = append(job.Tasks, r.describe(pid))
		}
	}
	return nil
}

// members lists the processes in a cgroup and below it.
func members(root fs.FS, dir string) (pids []int, err error) {
	err = fs.WalkDir(root, dir, func(name string, _ fs.DirEntry, err error) error {
		var text []byte
		if err == nil && path.Base(name) == "cgroup.procs" {
			text, err = fs.ReadFile(root, name)
		}
		for word := range strings.FieldsSeq(string(text)) {
			pid, _ := strconv.Atoi(word)
			pids = append(pids, pid)
		}
		if hasGone(err) {
			return nil
		}
		return err
	})
	slices.Sort(pids)
	return pids, err
}

// hasGone tells whether an error comes from a cgroup that was removed while it was read.
func hasGone(err error) bool { return errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENODEV) }

// MostStuck describes a process by a thread that is in D state, or else by its leader.
func MostStuck(pid int) nodefacts.Task {
	if blocked := (Process{PID: pid}).InD(); len(blocked) > 0 {
		return blocked[0]
	}
	return Process{PID: pid}.Describe(pid)
}
