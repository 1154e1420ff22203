//go:build linux

package proc

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/wedge/wedge/harness/internal/evidence/nodefacts"
)

// Blocked lists the process's tasks that sleep on in D with SIGKILL pending.
func (p Process) Blocked() []nodefacts.Task {
	// The leader's status has the signals sent to the whole process.
	if leader := Read(p.PID, "status"); !killPending(leader) && state(leader) != "Z" {
		return nil
	}
	return slices.DeleteFunc(p.InD(), func(t nodefacts.Task) bool { return !t.Killed })
}

// InD lists the process's tasks that are in uninterruptible sleep.
func (p Process) InD() (tasks []nodefacts.Task) {
	for _, tid := range p.Tasks() {
		if state(Read(tid, "status")) == "D" {
			tasks = append(tasks, p.Describe(tid))
		}
	}
	return tasks
}

// Describe reads one of the process's tasks.
func (p Process) Describe(tid int) nodefacts.Task {
	status := Read(tid, "status")
	task := nodefacts.Task{PID: p.PID, TID: tid, PodUID: p.PodUID, Command: field(status, "Name"),
		State: state(status), Killed: killPending(status), Wchan: Read(tid, "wchan"), Stack: stack(tid)}
	if task.State == "D" {
		task.Mount = waitedOn(tid, task.Stack)
	}
	return task
}

func field(text, name string) string {
	for line := range strings.Lines(text) {
		if value, ok := strings.CutPrefix(line, name+":"); ok {
			return strings.TrimSpace(value)
		}
	}
	return ""
}

func state(status string) string {
	letter, _, _ := strings.Cut(field(status, "State"), " ")
	return letter
}

func killPending(status string) bool {
	return slices.ContainsFunc([]string{"SigPnd", "ShdPnd"}, func(name string) bool {
		mask, _ := strconv.ParseUint(field(status, name), 16, 64)
		return mask&(1<<(unix.SIGKILL-1)) != 0
	})
}

func stack(tid int) []string {
	var frames []string
	for line := range strings.Lines(Read(tid, "stack")) {
		if _, frame, ok := strings.Cut(strings.TrimSpace(line), " "); ok {
			frames = append(frames, frame)
		}
	}
	return frames
}

// waitedOn never reads the task's memory for a path, since that read could block as well.
func waitedOn(tid int, stack []string) nodefacts.Mount {
	mounts, _ := AllMounts(tid)
	mountOf := func(fd int) int {
		id, _ := strconv.Atoi(field(Read(tid, fmt.Sprintf("fdinfo/%d", fd)), "mnt_id"))
		return id
	}
	clues := Clues{Stack: stack, Waiting: Waiting}
	if call := strings.Fields(Read(tid, "syscall")); len(call) > 1 {
		if fd, err := strconv.ParseInt(call[1], 0, 32); err == nil {
			clues.InCall = mountOf(int(fd))
		}
	}
	for _, fd := range numbered(fmt.Sprintf("/proc/%d/fd", tid)) {
		clues.Open = append(clues.Open, mountOf(fd))
	}
	return clues.Trace(mounts)
}
