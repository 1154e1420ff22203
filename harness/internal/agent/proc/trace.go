//go:build linux

package proc

import (
	"slices"
	"strings"

	"github.com/wedge/wedge/harness/internal/evidence/nodefacts"
)

// Clues are what /proc tells of where a task is blocked.
type Clues struct {
	Stack []string
	// InCall is the mount id of the descriptor in its system call, and Open has those of all its descriptors.
	InCall int
	Open   []int
	// Waiting counts a FUSE connection's unanswered requests.
	Waiting func(connection int) int
}

// The prefixes of each file system's kernel functions.
var framesOf = map[string][]string{
	"fuse": {"fuse_", "request_wait_answer"}, "nfs": {"nfs", "rpc_wait"}, "cifs": {"cifs_", "smb2_"}, "ceph": {"ceph_"}, "lustre": {"ll_", "ptlrpc_"},
}

func (c Clues) inStack(family string) bool {
	return slices.ContainsFunc(c.Stack, func(frame string) bool {
		return slices.ContainsFunc(framesOf[family], func(prefix string) bool { return strings.HasPrefix(frame, prefix) })
	})
}

// Trace returns the one file system that fits the clues, or none. It may be released on our word, so it never guesses.
func (c Clues) Trace(mounts []Mount) nodefacts.Mount {
	suspects := slices.DeleteFunc(slices.Clone(mounts), func(m Mount) bool {
		return !c.inStack(m.Family()) || m.Connection != 0 && c.Waiting(m.Connection) == 0
	})
	if len(suspects) == 0 && !slices.ContainsFunc(mounts, func(m Mount) bool { return c.inStack(m.Family()) }) {
		suspects = slices.DeleteFunc(slices.Clone(mounts), func(m Mount) bool { return m.ID != c.InCall })
	}
	for _, fits := range []func(Mount) bool{
		func(m Mount) bool { return m.ID == c.InCall },
		func(Mount) bool { return true },
		func(m Mount) bool { return slices.Contains(c.Open, m.ID) },
	} {
		left := slices.DeleteFunc(slices.Clone(suspects), func(m Mount) bool { return !fits(m) })
		if len(left) > 0 && !slices.ContainsFunc(left, func(m Mount) bool { return m.Device != left[0].Device }) {
			return left[0].Mount
		}
	}
	return nodefacts.Mount{}
}
