//go:build linux

// Package probe collects a node's facts. It asks the kernel and NVML, never a
// FUSE daemon or the injector.
package probe

import (
	"context"
	"encoding/json"
	"io"
	"slices"
	"time"

	"github.com/wedge/wedge/harness/internal/agent/proc"
	"github.com/wedge/wedge/harness/internal/evidence/nodefacts"
	"github.com/wedge/wedge/harness/internal/util/timescale"
)

const readEvery = 500 * time.Millisecond

// Watch writes the node's facts as a line of JSON, twice a second.
func Watch(ctx context.Context, out io.Writer, readGPUs func() ([]nodefacts.GPU, error)) error {
	if err := proc.MountConnections(); err != nil {
		return err
	}
	var mounts mountWatcher
	encoder := json.NewEncoder(out)
	for tick := time.Tick(timescale.Of(readEvery)); ; {
		facts, err := read(&mounts, readGPUs)
		if err != nil {
			return err
		}
		if err := encoder.Encode(facts); err != nil {
			return err
		}
		select {
		case <-ctx.Done():
			return nil
		case <-tick:
		}
	}
}

func read(mounts *mountWatcher, readGPUs func() ([]nodefacts.GPU, error)) (facts nodefacts.Facts, err error) {
	facts.Mounts, err = mounts.read(time.Now())
	if err != nil {
		return facts, err
	}
	facts.GPUs, err = readGPUs()
	if err != nil {
		return facts, err
	}
	podOf := map[int]string{}
	for _, p := range proc.All() {
		podOf[p.PID] = p.PodUID
		if p.PodUID != "" {
			facts.LivePods = append(facts.LivePods, p.PodUID)
		}
		for _, task := range p.Blocked() {
			task.Mount = asOnNode(task.Mount, facts.Mounts)
			facts.Blocked = append(facts.Blocked, task)
		}
	}
	slices.Sort(facts.LivePods)
	facts.LivePods = slices.Compact(facts.LivePods)
	for _, gpu := range facts.GPUs {
		for i, p := range gpu.Processes {
			gpu.Processes[i].PodUID = podOf[p.PID]
		}
	}
	return facts, nil
}

// asOnNode swaps a container's view of a mount for the node's, if it has one.
func asOnNode(seen nodefacts.Mount, onNode []nodefacts.Mount) nodefacts.Mount {
	for _, m := range onNode {
		if m.Connection != 0 && m.Connection == seen.Connection {
			return m
		}
	}
	return seen
}
