//go:build linux

package inject

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/moby/sys/mountinfo"

	"github.com/wedge/wedge/harness/internal/agent/nodeops"
	"github.com/wedge/wedge/harness/internal/agent/proc"
	"github.com/wedge/wedge/harness/internal/util/timescale"
)

// ownProcesses are a container's, without those that faults have put among them.
func ownProcesses(container nodeops.Pod) []proc.Process {
	return slices.DeleteFunc(proc.In(container), func(p proc.Process) bool {
		commandLine := proc.Read(p.PID, "cmdline")
		// A zombie has none.
		return commandLine == "" || strings.HasPrefix(commandLine, nodeops.Agent+"\x00")
	})
}

// firstProcess stands for the container, or for the node.
func firstProcess(container nodeops.Pod) (int, error) {
	if container.UID == "" {
		return 1, nil
	}
	processes := ownProcesses(container)
	if len(processes) == 0 {
		return 0, errors.New("the container has no process; wait until it runs")
	}
	return slices.MinFunc(processes, func(a, b proc.Process) int { return cmp.Compare(a.PID, b.PID) }).PID, nil
}

// endsSoon tells whether the container has ended, or is about to.
func endsSoon(container nodeops.Pod) bool {
	deadline := time.Now().Add(timescale.Of(5 * time.Second))
	for tick := time.Tick(keepEvery); time.Now().Before(deadline); <-tick {
		if len(ownProcesses(container)) == 0 {
			return true
		}
	}
	return false
}

// A cgroup is a folder, in the hierarchy of one controller or in the unified one.
type cgroup struct {
	folder  string
	unified bool
}

// cgroupOf refuses any but the container's own.
func cgroupOf(container nodeops.Pod, controller string) (cgroup, error) {
	pid, err := firstProcess(container)
	if err != nil {
		return cgroup{}, err
	}
	mounts, err := mountinfo.GetMounts(mountinfo.FSTypeFilter("cgroup", "cgroup2"))
	if err != nil {
		return cgroup{}, err
	}
	group, found := findCgroup(proc.Read(pid, "cgroup"), mounts, controller)
	if !found || container.ContainerID == "" || !strings.Contains(group.folder, container.ContainerID) {
		return cgroup{}, fmt.Errorf("the container has no %s cgroup of its own", controller)
	}
	return group, nil
}

// findCgroup takes the text of /proc/PID/cgroup. A host may have both versions, and a controller is then in the first.
func findCgroup(memberships string, mounts []*mountinfo.Info, controller string) (cgroup, bool) {
	paths := map[string]string{}
	for line := range strings.Lines(memberships) {
		_, rest, _ := strings.Cut(strings.TrimSpace(line), ":")
		controllers, path, _ := strings.Cut(rest, ":")
		for name := range strings.SplitSeq(controllers, ",") {
			paths[name] = path
		}
	}
	path, inVersion1 := paths[controller]
	if !inVersion1 {
		path = paths[""]
	}
	for _, mount := range mounts {
		serves := mount.FSType == "cgroup2"
		if inVersion1 {
			serves = slices.Contains(strings.Split(mount.VFSOptions, ","), controller)
		}
		below, err := filepath.Rel(mount.Root, path)
		if serves && err == nil && filepath.IsLocal(below) {
			return cgroup{folder: filepath.Join(mount.Mountpoint, below), unified: !inVersion1}, true
		}
	}
	return cgroup{}, false
}
