//go:build linux && cgo

// Package cuda stands in for what a container does with its GPUs: a CUDA program, and nvidia-smi.
package cuda

import (
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/wedge/wedge/fakegpu"
	"github.com/wedge/wedge/harness/internal/agent/gpu"
	"github.com/wedge/wedge/harness/internal/evidence/nodefacts"
)

// visible returns the GPUs that the device plugin gave this container.
func visible() ([]nodefacts.GPU, error) {
	given := os.Getenv("NVIDIA_VISIBLE_DEVICES")
	if given == "" || given == "none" || given == "void" {
		return nil, nil
	}
	monitor, err := gpu.Open()
	_, unmounted := os.Stat(string(fakegpu.Local()))
	if err != nil && unmounted != nil {
		return nil, fmt.Errorf("%w: mount the node's %s at the same path in this container", err, fakegpu.DefaultDir)
	}
	if err != nil {
		return nil, err
	}
	gpus, err := monitor.Read()
	if err != nil || given == "all" {
		return gpus, err
	}
	var chosen []nodefacts.GPU
	for uuid := range strings.SplitSeq(given, ",") {
		i := slices.IndexFunc(gpus, func(g nodefacts.GPU) bool { return g.UUID == uuid })
		if i < 0 {
			return nil, fmt.Errorf("unable to determine the device handle for %s: GPU is lost", uuid)
		}
		chosen = append(chosen, gpus[i])
	}
	slices.SortFunc(chosen, func(a, b nodefacts.GPU) int { return a.Index - b.Index })
	return chosen, nil
}

// Held by the process for life; an unreachable file would be closed by the collector.
var contexts []io.Closer

// UseVisible does what a CUDA program does at its start: it fails on a broken
// GPU, and otherwise appears in each GPU's process list. It returns the UUIDs.
func UseVisible() ([]string, error) {
	gpus, err := visible()
	if err != nil {
		return nil, err
	}
	var uuids []string
	for _, g := range gpus {
		if g.Broken() {
			return nil, fmt.Errorf("CUDA error: %s is unavailable until a %s", g.UUID, g.Recovery)
		}
		context, err := fakegpu.Local().Use(g.UUID)
		if err != nil {
			return nil, err
		}
		contexts = append(contexts, context)
		uuids = append(uuids, g.UUID)
	}
	return uuids, nil
}

// SMI stands in for nvidia-smi: a table, or with list the lines of its -L.
func SMI(out io.Writer, list bool) error {
	gpus, err := visible()
	if err != nil {
		return err
	}
	if len(gpus) == 0 {
		return fmt.Errorf("no devices were found")
	}
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	if !list {
		fmt.Fprintln(table, "GPU\tName\tUUID\tMemory\tUncorr. ECC")
	}
	for i, g := range gpus {
		if list {
			fmt.Fprintf(table, "GPU %d: %s (UUID: %s)\n", i, g.Name, g.UUID)
		} else {
			fmt.Fprintf(table, "%d\t%s\t%s\t%dMiB\t%d\n", i, g.Name, g.UUID, g.MemoryMiB, g.ECCErrors)
		}
	}
	return table.Flush()
}
