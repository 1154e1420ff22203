//go:build linux

// Package inject causes faults on a lab's node, and cleans the node afterwards.
package inject

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/wedge/wedge/fakegpu"
	"github.com/wedge/wedge/harness/internal/agent/nodeops"
	"github.com/wedge/wedge/harness/internal/util/timescale"
)

// An activeFault is in place.
type activeFault struct {
	// keep, if set, runs several times a second while the fault is held.
	keep func() error
	// release, if set, lets go of what only this process holds. What outlasts the process is undone from the ledger.
	release func() error
}

const keepEvery = 200 * time.Millisecond

// Hold puts a fault in place, and takes it away when heartbeats ends, or
// brings no line for the length of the lease.
func Hold(ctx context.Context, fault nodeops.Fault, heartbeats io.Reader, out io.Writer) error {
	entry, err := ledger(nodeops.Ledger).add(fault)
	if err != nil {
		return err
	}
	active, err := inject(fault)
	if err != nil {
		// It may be half in place.
		return errors.Join(err, entry.undo())
	}
	fmt.Fprintln(out, nodeops.Holding)
	err = active.holdWhile(ctx, heartbeats, timescale.Of(nodeops.Lease))
	return errors.Join(err, entry.undo())
}

func inject(fault nodeops.Fault) (activeFault, error) {
	switch {
	case fault.Shell != nil:
		return shellFault(*fault.Shell)
	case fault.Delay != nil:
		return delayPackets(*fault.Delay)
	case fault.Load != nil:
		return holdLoad(*fault.Load)
	case fault.FillDisk != nil:
		return fillDisk(*fault.FillDisk)
	case fault.GPU != nil:
		release, err := fakegpu.Local().Hold(fakegpu.Fault(*fault.GPU))
		return activeFault{release: release}, err
	case fault.BusyMount != nil:
		return busyMount(*fault.BusyMount)
	case fault.Fuse != nil:
		return configureFuse(*fault.Fuse)
	case fault.Freeze != nil:
		return activeFault{}, signal(nodeops.Signal{Pod: *fault.Freeze, Name: "STOP"})
	}
	return activeFault{}, errors.New("the request names no fault")
}

func (f activeFault) holdWhile(ctx context.Context, heartbeats io.Reader, lease time.Duration) (err error) {
	if f.release != nil {
		defer func() { err = errors.Join(err, f.release()) }()
	}
	beats := make(chan struct{})
	go func() {
		defer close(beats)
		for lines := bufio.NewScanner(heartbeats); lines.Scan(); {
			beats <- struct{}{}
		}
	}()
	expiry := time.NewTimer(lease)
	for tick := time.Tick(keepEvery); ; {
		select {
		case _, open := <-beats:
			if !open {
				return nil
			}
			expiry.Reset(lease)
		case <-tick:
			if f.keep != nil {
				if err := f.keep(); err != nil {
					return err
				}
			}
		case <-expiry.C:
			return fmt.Errorf("no heartbeat for %s, so the fault was released", lease)
		case <-ctx.Done():
			return errors.New("the agent that held it was told to stop")
		}
	}
}
