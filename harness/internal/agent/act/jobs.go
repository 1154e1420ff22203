//go:build linux

package act

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"golang.org/x/sys/unix"

	"github.com/wedge/wedge/harness/internal/agent/nodeops"
	"github.com/wedge/wedge/harness/internal/agent/proc"
	"github.com/wedge/wedge/harness/internal/evidence/nodefacts"
	"github.com/wedge/wedge/harness/internal/util/timescale"
)

// umount -f can itself block on a dead server.
const unmountTime = 20 * time.Second

// jobCgroup is empty for a job that has none left.
func jobCgroup(id int, sluid string) (nodefacts.JobCgroup, error) {
	host, err := proc.SlurmJobs(os.DirFS(proc.CgroupRoot), proc.MostStuck)
	for _, job := range host.Jobs {
		if job.SLUID == sluid && (sluid != "" || job.ID == id) {
			return job, err
		}
	}
	return nodefacts.JobCgroup{}, err
}

// removeJobCgroups relies on the kernel, which refuses to remove a cgroup that has a process.
func removeJobCgroups(id int, sluid string) error {
	job, err := jobCgroup(id, sluid)
	if err != nil {
		return err
	}
	var dirs []string
	for _, path := range job.Paths {
		_ = filepath.WalkDir(filepath.Join(proc.CgroupRoot, path), func(name string, entry fs.DirEntry, _ error) error { // it may have gone
			if entry != nil && entry.IsDir() {
				dirs = append(dirs, name)
			}
			return nil
		})
	}
	for _, dir := range slices.Backward(dirs) {
		if err := unix.Rmdir(dir); err != nil && !errors.Is(err, unix.ENOENT) {
			return fmt.Errorf("removing %s: %w", dir, err)
		}
	}
	return nil
}

// releaseJobMount touches only a mount on which a killed process of the job waits now.
func releaseJobMount(target nodeops.JobMount, sluid string) error {
	job, err := jobCgroup(target.Job, sluid)
	if err != nil {
		return err
	}
	tasks := job.Tasks
	i := slices.IndexFunc(tasks, func(t nodefacts.Task) bool { return t.Unkillable() && t.Mount.Remote() && t.Mount.Path == target.Path })
	switch {
	case len(tasks) == 0:
		return nil
	case i < 0:
		return fmt.Errorf("no process of job %s waits on %s, so it was left alone", job.Name(), target.Path)
	case tasks[i].Mount.Connection != 0:
		return abortConnection(tasks[i].Mount.Connection)
	}
	unmounted := make(chan error, 1)
	go func() { unmounted <- unix.Unmount(target.Path, unix.MNT_FORCE|unix.UMOUNT_NOFOLLOW) }()
	select {
	case err := <-unmounted:
		if errors.Is(err, unix.EBUSY) {
			return nil // it stays mounted, but the calls in flight have been failed
		}
		return err
	case <-time.After(timescale.Of(unmountTime)):
		return fmt.Errorf("umount -f %s did not return in %s", target.Path, timescale.Of(unmountTime))
	}
}
