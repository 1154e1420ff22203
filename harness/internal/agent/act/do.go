//go:build linux

package act

import (
	"errors"
	"os"

	"github.com/wedge/wedge/fakegpu"
	"github.com/wedge/wedge/harness/internal/agent/nodeops"
)

// Do carries out one action.
func Do(action nodeops.Action) error {
	gpus := fakegpu.Local()
	switch {
	case action.CrashFuse != nil:
		return crashFuse(*action.CrashFuse)
	case action.UnmountDead != nil:
		return unmountDead(action.UnmountDead.UID)
	case action.LazyUnmount != nil:
		return lazyUnmount(*action.LazyUnmount)
	case action.AbortFuse != nil:
		return abortFuse(*action.AbortFuse)
	case action.InstallGPUs != nil:
		node, err := os.Hostname()
		if err != nil {
			return err
		}
		return gpus.Install(node, action.InstallGPUs.Model, action.InstallGPUs.Count)
	case action.RaiseXID != nil:
		return gpus.RaiseXID(action.RaiseXID.GPU, action.RaiseXID.Code)
	case action.ResetGPU != nil:
		return gpus.Reset(*action.ResetGPU)
	case action.RestartKubelet:
		return run("systemctl", "restart", "kubelet")
	case action.RemoveJobCgroups != nil:
		return removeJobCgroups(*action.RemoveJobCgroups)
	case action.ReleaseJobMount != nil:
		return releaseJobMount(*action.ReleaseJobMount)
	case action.Sweep != nil:
		return sweep(*action.Sweep)
	}
	return errors.New("the request names no action")
}
