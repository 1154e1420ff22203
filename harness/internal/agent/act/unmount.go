//go:build linux

package act

import (
	"errors"
	"fmt"
	"os"
	"slices"

	"golang.org/x/sys/unix"

	"github.com/wedge/wedge/harness/internal/agent/nodeops"
	"github.com/wedge/wedge/harness/internal/agent/probe"
	"github.com/wedge/wedge/harness/internal/agent/proc"
	"github.com/wedge/wedge/harness/internal/evidence/nodefacts"
)

// fuseMounts lists the node's FUSE mounts that match, newest first.
func fuseMounts(match func(proc.Mount) bool) ([]proc.Mount, error) {
	mounts, err := proc.Mounts(os.Getpid())
	slices.Reverse(mounts)
	return slices.DeleteFunc(mounts, func(m proc.Mount) bool { return m.Connection == 0 || !match(m) }), err
}

func detach(mounts []proc.Mount) (err error) {
	for _, m := range mounts {
		// EINVAL and ENOENT: it is gone already, which is what we want.
		e := unix.Unmount(m.Path, unix.MNT_DETACH|unix.UMOUNT_NOFOLLOW)
		if e != nil && !errors.Is(e, unix.EINVAL) && !errors.Is(e, unix.ENOENT) {
			err = errors.Join(err, fmt.Errorf("unmounting %s: %w", m.Path, e))
		}
	}
	return err
}

// unmountDead asks the kernel once more, and touches nothing unless every
// FUSE mount of the pod is dead.
func unmountDead(podUID string) error {
	mounts, err := fuseMounts(func(m proc.Mount) bool { return m.PodUID != "" && m.PodUID == podUID })
	if err != nil {
		return err
	}
	for _, m := range mounts {
		if state := probe.StateOf(m.Path); state != nodefacts.Dead {
			return fmt.Errorf("%s is %s, not dead, so nothing was unmounted", m.Path, state)
		}
	}
	return detach(mounts)
}

// trace tells whether a killed process of the pod waits on the connection. The
// host's connections are in the same table, so none is touched without this.
func trace(c nodeops.Connection) (waiting bool, err error) {
	blocked := 0
	for _, p := range proc.In(nodeops.Pod{UID: c.PodUID}) {
		for _, task := range p.Blocked() {
			blocked++
			if c.ID != 0 && task.Mount.Connection == c.ID {
				return true, nil
			}
		}
	}
	if blocked > 0 {
		err = fmt.Errorf("no process of pod %s waits on FUSE connection %d, so it was left alone", c.PodUID, c.ID)
	}
	return false, err
}

func abortFuse(c nodeops.Connection) error {
	if waiting, err := trace(c); !waiting {
		return err
	}
	return abortConnection(c.ID)
}

func abortConnection(id int) error {
	if err := proc.MountConnections(); err != nil {
		return err
	}
	return os.WriteFile(proc.ConnectionFile(id, "abort"), []byte("1"), 0)
}

func lazyUnmount(c nodeops.Connection) error {
	if waiting, err := trace(c); !waiting {
		return err
	}
	mounts, err := fuseMounts(func(m proc.Mount) bool { return m.Connection == c.ID })
	return errors.Join(err, detach(mounts))
}

// DetachFuse lazily unmounts the node's FUSE mounts that match.
func DetachFuse(match func(proc.Mount) bool) error {
	mounts, err := fuseMounts(match)
	return errors.Join(err, detach(mounts))
}
