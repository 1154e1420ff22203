//go:build linux

package probe

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/wedge/wedge/harness/internal/agent/proc"
	"github.com/wedge/wedge/harness/internal/evidence/nodefacts"
	"github.com/wedge/wedge/harness/internal/util/timescale"
)

// A mount that has not answered in this time counts as hung.
const answerTime = 3 * time.Second

// StatfsCommand is the agent's subcommand that calls Statfs.
const StatfsCommand = "statfs"

// ask has a child process call statfs, since the call can block for good.
// The child gets a copy of the mount namespace: a call in flight on the mount
// itself would make it busy, and so cause the very incident that we watch for.
func ask(path string) <-chan nodefacts.MountState {
	answer := make(chan nodefacts.MountState, 1)
	cmd := exec.Command("/proc/self/exe", StatfsCommand, path)
	cmd.SysProcAttr = &syscall.SysProcAttr{Unshareflags: syscall.CLONE_NEWNS}
	go func() {
		output, err := cmd.Output()
		if err != nil {
			answer <- nodefacts.Unknown
			return
		}
		answer <- nodefacts.MountState(strings.TrimSpace(string(output)))
	}()
	return answer
}

// StateOf reads a mount's state afresh, without blocking on it.
func StateOf(path string) nodefacts.MountState {
	select {
	case state := <-ask(path):
		return state
	case <-time.After(timescale.Of(answerTime)):
		return nodefacts.Hung
	}
}

// Statfs is the child's half of ask. Unlike stat, statfs is never cached.
func Statfs(path string) nodefacts.MountState {
	mounts, err := proc.Mounts(os.Getpid())
	if err != nil {
		return nodefacts.Unknown
	}
	mounted := false
	for _, m := range mounts {
		mounted = mounted || m.Path == path
	}
	fd, err := unix.Open(path, unix.O_PATH|unix.O_CLOEXEC, 0)
	if err != nil || !mounted {
		return stateFor(err, nodefacts.Unknown)
	}
	// If we do block, our copies must not keep other file systems alive.
	for _, m := range mounts {
		_ = unix.Unmount(m.Path, unix.MNT_DETACH|unix.UMOUNT_NOFOLLOW) // it may have gone with its parent
	}
	var info unix.Statfs_t
	return stateFor(unix.Fstatfs(fd, &info), nodefacts.Alive)
}

func stateFor(err error, otherwise nodefacts.MountState) nodefacts.MountState {
	switch {
	case err == nil:
		return otherwise
	case errors.Is(err, unix.ENOTCONN), errors.Is(err, unix.ECONNABORTED):
		return nodefacts.Dead
	case errors.Is(err, unix.ESTALE):
		return nodefacts.Stale
	case errors.Is(err, unix.ENOENT):
		return nodefacts.Unknown
	}
	return nodefacts.Failing
}

// InOwnMountNamespace tells whether this process has left its parent's mount
// namespace, without which Statfs must not be called.
func InOwnMountNamespace() bool {
	ours, ourErr := os.Readlink("/proc/self/ns/mnt")
	parents, parentErr := os.Readlink(fmt.Sprintf("/proc/%d/ns/mnt", os.Getppid()))
	return ourErr == nil && parentErr == nil && ours != parents
}
