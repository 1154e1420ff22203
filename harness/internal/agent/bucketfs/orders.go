//go:build linux

package bucketfs

import (
	"encoding/json"
	"fmt"
	"os"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/wedge/wedge/harness/internal/agent/nodeops"
)

// OrdersFile, in the daemon's own root, exists for as long as the daemon can be
// told to misbehave. The node's agent reaches it through /proc/PID/root.
const OrdersFile = "/dev/shm/wedge-bucketfs.json"

const recheckEvery = 100 * time.Millisecond

// Orders tell the daemon how to misbehave. They lapse by themselves, so a hang
// ends even if whoever ordered it is killed.
type Orders struct {
	nodeops.Misbehaviour
	Until time.Time `json:"until"`
}

// Write replaces the orders at path in one step.
func (o Orders) Write(path string) error {
	if _, known := errnoNamed(o.Errno); !known {
		return fmt.Errorf("unknown errno %q: use a name such as EIO", o.Errno)
	}
	text, err := json.Marshal(o)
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

// A gate applies the orders at its path to each request.
type gate string

func (g gate) inForce(operation string) nodeops.Misbehaviour {
	var orders Orders
	text, err := os.ReadFile(string(g))
	if err != nil || json.Unmarshal(text, &orders) != nil ||
		time.Now().After(orders.Until) || orders.Only != "" && orders.Only != operation {
		return nodeops.Misbehaviour{}
	}
	return orders.Misbehaviour
}

// pass ignores the request's context on purpose: a daemon that honoured
// FUSE_INTERRUPT would let its caller be killed.
func (g gate) pass(operation string) syscall.Errno {
	start := time.Now()
	orders := g.inForce(operation)
	for orders.Hang || time.Since(start) < orders.Delay {
		<-time.After(recheckEvery)
		orders = g.inForce(operation)
	}
	errno, _ := errnoNamed(orders.Errno)
	return errno
}
