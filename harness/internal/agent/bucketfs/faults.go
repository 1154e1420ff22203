//go:build linux

package bucketfs

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/wedge/wedge/harness/internal/agent/nodeops"
)

// FaultFolder, in the daemon's own root, has a file for each fault. The node's agent reaches it through /proc/PID/root.
const FaultFolder = "/dev/shm/wedge-bucketfs"

const recheckEvery = 100 * time.Millisecond

// A Fault lapses by itself, so a hang ends even if whoever asked for it is killed.
type Fault struct {
	nodeops.FuseBehavior
	Until time.Time `json:"until"`
}

// Write replaces the file at path in one step.
func (f Fault) Write(path string) error {
	if _, known := errnoNamed(f.Errno); !known {
		return fmt.Errorf("unknown errno %q: use a name such as EIO", f.Errno)
	}
	text, err := json.Marshal(f)
	if err != nil {
		return err
	}
	if err := os.WriteFile(path+".new", text, 0o644); err != nil {
		return err
	}
	return os.Rename(path+".new", path)
}

func errnoNamed(name string) (syscall.Errno, bool) {
	for errno := range syscall.Errno(256) {
		if unix.ErrnoName(errno) == name {
			return errno, true
		}
	}
	return 0, false
}

// A gate applies the faults in its folder to each request.
type gate string

// inForce sums up the faults that apply to a request.
func (g gate) inForce(operation string) (sum nodeops.FuseBehavior) {
	paths, _ := filepath.Glob(filepath.Join(string(g), "*.json")) // the pattern is sound
	for _, path := range paths {
		var fault Fault
		text, err := os.ReadFile(path)
		if err != nil || json.Unmarshal(text, &fault) != nil {
			continue // it has just been released
		}
		if time.Now().After(fault.Until) || fault.Only != "" && fault.Only != operation {
			continue
		}
		sum.Hang = sum.Hang || fault.Hang
		sum.Delay += fault.Delay
		sum.Errno = cmp.Or(sum.Errno, fault.Errno)
	}
	return sum
}

// pass ignores the request's context on purpose: a daemon that honoured
// FUSE_INTERRUPT would let its caller be killed.
func (g gate) pass(operation string) syscall.Errno {
	start := time.Now()
	behavior := g.inForce(operation)
	for behavior.Hang || time.Since(start) < behavior.Delay {
		<-time.After(recheckEvery)
		behavior = g.inForce(operation)
	}
	errno, _ := errnoNamed(behavior.Errno)
	return errno
}
