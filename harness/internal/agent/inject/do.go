//go:build linux

package inject

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/wedge/wedge/fakegpu"
	"github.com/wedge/wedge/harness/internal/agent/act"
	"github.com/wedge/wedge/harness/internal/agent/nodeops"
	"github.com/wedge/wedge/harness/internal/agent/proc"
)

// Do carries out one action. Those that are no fault and no part of the lab are a remedy's.
func Do(action nodeops.Action) error {
	gpus := fakegpu.Local()
	switch {
	case action.CrashFuse != nil:
		return crashFuse(*action.CrashFuse)
	case action.Signal != nil:
		return signal(*action.Signal)
	case action.OOMKill != nil:
		return oomKill(*action.OOMKill)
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
	case action.UndoAbandoned:
		return ledger(nodeops.Ledger).undoAbandoned()
	case action.Sweep != nil:
		return sweep(*action.Sweep)
	}
	return act.Do(action)
}

func sweep(s nodeops.Sweep) error {
	if err := ledger(nodeops.Ledger).undoAbandoned(); err != nil {
		return err
	}
	var alive error
	for _, p := range proc.InPods() {
		if !slices.Contains(s.Spare, p.PodUID) {
			_ = unix.Kill(p.PID, unix.SIGKILL) // its pod is deleted, and we need not wait out its grace
			alive = fmt.Errorf("process %d of pod %s is still running", p.PID, p.PodUID)
		}
	}
	if alive != nil {
		return alive
	}
	leftByTheArm := func(m proc.Mount) bool { return m.PodUID != "" || strings.HasPrefix(m.Path, nodeops.Scratch+"/") }
	if err := act.DetachFuse(leftByTheArm); err != nil {
		return err
	}
	left, err := filepath.Glob(nodeops.Scratch + "/*")
	if s.Bucket != "" {
		left = append(left, filepath.Join(nodeops.Buckets, filepath.Base(s.Bucket)))
	}
	for _, path := range left {
		err = errors.Join(err, os.RemoveAll(path))
	}
	return err
}
