//go:build linux

// Package act does on a node what remedies ask for. It injects no fault.
package act

import (
	"errors"

	"github.com/wedge/wedge/harness/internal/agent/nodeops"
)

// Do carries out one action.
func Do(action nodeops.Action) error {
	switch {
	case action.UnmountDead != nil:
		return unmountDead(action.UnmountDead.UID)
	case action.LazyUnmount != nil:
		return lazyUnmount(*action.LazyUnmount)
	case action.AbortFuse != nil:
		return abortFuse(*action.AbortFuse)
	case action.RemoveJobCgroups != nil:
		return removeJobCgroups(*action.RemoveJobCgroups, action.JobSLUID)
	case action.ReleaseJobMount != nil:
		return releaseJobMount(*action.ReleaseJobMount, action.JobSLUID)
	}
	return errors.New("the request names no action")
}
