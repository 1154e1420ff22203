//go:build linux

// Package proc reads processes and mounts from /proc. It opens no file of a
// process and stats no mount, so a hung file system cannot block it.
package proc

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/wedge/wedge/harness/internal/agent/nodeops"
)

// A Process may belong to a pod.
type Process struct {
	PID     int
	PodUID  string
	cgroups string
}

// The systemd cgroup driver spells a UID with underscores.
var podInCgroup = regexp.MustCompile(`pod([0-9a-f]{8}(?:[-_][0-9a-f]{4}){3}[-_][0-9a-f]{12})`)

func podUID(cgroups string) string {
	if match := podInCgroup.FindStringSubmatch(cgroups); match != nil {
		return strings.ReplaceAll(match[1], "_", "-")
	}
	return ""
}

// Read returns a file in a process's folder, or "" if the process has gone.
func Read(pid int, name string) string {
	text, _ := os.ReadFile(fmt.Sprintf("/proc/%d/%s", pid, name))
	return string(text)
}

func numbered(dir string) []int {
	entries, _ := os.ReadDir(dir) // a process may exit at any time
	var numbers []int
	for _, entry := range entries {
		if n, err := strconv.Atoi(entry.Name()); err == nil {
			numbers = append(numbers, n)
		}
	}
	return numbers
}

// Tasks lists a process's threads.
func (p Process) Tasks() []int { return numbered(fmt.Sprintf("/proc/%d/task", p.PID)) }

// InPods lists the processes of all pods on the node.
func InPods() []Process {
	return slices.DeleteFunc(All(), func(p Process) bool { return p.PodUID == "" })
}

// All lists the node's processes.
func All() []Process {
	var processes []Process
	for _, pid := range numbered("/proc") {
		p := Process{PID: pid, cgroups: Read(pid, "cgroup")}
		p.PodUID = podUID(p.cgroups)
		// On cgroup v1, a leader that has exited shows the root cgroup.
		if p.PodUID == "" && strings.Contains(Read(pid, "stat"), ") Z ") {
			for _, tid := range p.Tasks() {
				p.cgroups += Read(tid, "cgroup")
			}
			p.PodUID = podUID(p.cgroups)
		}
		processes = append(processes, p)
	}
	return processes
}

// In lists the processes of one pod, or of one of its containers. With no UID, it lists those of no pod.
func In(pod nodeops.Pod) []Process {
	return slices.DeleteFunc(All(), func(p Process) bool {
		return p.PodUID != pod.UID || !strings.Contains(p.cgroups, pod.ContainerID)
	})
}

// FuseDaemons lists a pod's processes that have /dev/fuse open.
func FuseDaemons(pod nodeops.Pod) ([]Process, error) {
	daemons := slices.DeleteFunc(In(pod), func(p Process) bool {
		descriptors := fmt.Sprintf("/proc/%d/fd", p.PID)
		return !slices.ContainsFunc(numbered(descriptors), func(fd int) bool {
			target, _ := os.Readlink(filepath.Join(descriptors, strconv.Itoa(fd)))
			return target == "/dev/fuse"
		})
	})
	if len(daemons) == 0 {
		return nil, fmt.Errorf("%w: none has /dev/fuse open; aim at where a FUSE daemon runs, once it is ready", nodeops.ErrNoProcess)
	}
	return daemons, nil
}
