//go:build linux

package inject

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"github.com/wedge/wedge/harness/internal/agent/bucketfs"
	"github.com/wedge/wedge/harness/internal/agent/nodeops"
	"github.com/wedge/wedge/harness/internal/agent/proc"
	"github.com/wedge/wedge/harness/internal/util/timescale"
)

func inRootOf(pid int, path string) string { return fmt.Sprintf("/proc/%d/root%s", pid, path) }

// busyMount keeps any daemon's mounts open through the daemon's own paths, as
// a stray process in its container would, and like one lets go when it dies.
func busyMount(pod nodeops.Pod) (activeFault, error) {
	daemons, err := proc.FuseDaemons(pod)
	if err != nil {
		return activeFault{}, err
	}
	held := map[int][]*os.File{}
	letGo := func(when func(pid int) bool) (err error) {
		for pid, files := range held {
			if when(pid) {
				for _, file := range files {
					err = errors.Join(err, file.Close())
				}
				delete(held, pid)
			}
		}
		return err
	}
	for _, daemon := range daemons {
		mounts, err := proc.Mounts(daemon.PID)
		if err != nil {
			return activeFault{}, err
		}
		for _, m := range slices.DeleteFunc(mounts, func(m proc.Mount) bool { return m.Connection == 0 }) {
			// O_PATH pins the mount and sends the daemon no request.
			file, err := os.OpenFile(inRootOf(daemon.PID, m.Path), unix.O_PATH, 0)
			if err != nil {
				return activeFault{}, err
			}
			held[daemon.PID] = append(held[daemon.PID], file)
		}
	}
	if len(held) == 0 {
		return activeFault{}, fmt.Errorf("the FUSE daemon of pod %s has mounted nothing yet: wait until the pod is ready", pod.UID)
	}
	return activeFault{
		keep:    func() error { return letGo(func(pid int) bool { return unix.Kill(pid, 0) != nil }) },
		release: func() error { return letGo(func(int) bool { return true }) },
	}, nil
}

// checkHangIsSafe refuses where a task left in D would crash the host.
func checkHangIsSafe(sysctl string) error {
	value, err := os.ReadFile(sysctl)
	if errors.Is(err, os.ErrNotExist) {
		return nil // the kernel has no hung-task detector
	}
	if err == nil && strings.TrimSpace(string(value)) != "0" {
		err = errors.New("this host has kernel.hung_task_panic set, so a hung mount could crash it: use another host, or set it to 0")
	}
	return err
}

func configureFuse(fault nodeops.FuseFault) (activeFault, error) {
	if fault.Hang || fault.Delay > 0 {
		if err := checkHangIsSafe("/proc/sys/kernel/hung_task_panic"); err != nil {
			return activeFault{}, err
		}
	}
	daemons, err := proc.FuseDaemons(fault.Pod)
	if err != nil {
		return activeFault{}, err
	}
	// The open root stays ours even if the pid is reused.
	root, err := os.OpenFile(inRootOf(daemons[0].PID, "/"), unix.O_PATH, 0)
	if err != nil {
		return activeFault{}, err
	}
	folder := fmt.Sprintf("/proc/self/fd/%d%s", root.Fd(), bucketfs.FaultFolder)
	if _, err := os.Stat(folder); err != nil {
		return activeFault{}, fmt.Errorf("only `wedge-agent bucketfs` can be told to hang, delay or fail, and pod %s runs another daemon: "+
			"crashFuse and holdMountBusy work on any", fault.Pod.UID)
	}
	path := filepath.Join(folder, fmt.Sprintf("%d.json", os.Getpid()))
	renew := func() error {
		return bucketfs.Fault{FuseBehavior: fault.FuseBehavior, Until: time.Now().Add(timescale.Of(nodeops.Lease))}.Write(path)
	}
	return activeFault{
		keep:    func() error { return unlessGone(renew()) },
		release: func() error { return errors.Join(unlessGone(os.Remove(path)), root.Close()) },
	}, renew()
}

// unlessGone drops the error of acting on a process or container that has ended.
func unlessGone(err error) error {
	if errors.Is(err, os.ErrNotExist) || errors.Is(err, os.ErrProcessDone) {
		return nil
	}
	return err
}

func crashFuse(pod nodeops.Pod) error {
	daemons, err := proc.FuseDaemons(pod)
	for _, daemon := range daemons {
		err = errors.Join(err, unix.Kill(daemon.PID, unix.SIGKILL))
	}
	return err
}
