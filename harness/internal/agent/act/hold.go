//go:build linux

// Package act changes a node: it holds faults, and does one-off actions.
package act

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/wedge/wedge/harness/internal/agent/nodeops"
	"github.com/wedge/wedge/harness/internal/util/timescale"
)

// A grip is a fault in place.
type grip struct {
	// keep, if set, runs several times a second while the fault is held.
	keep    func() error
	release func() error
}

const keepEvery = 200 * time.Millisecond

// Hold puts a fault in place, and takes it away when heartbeats ends, or
// brings no line for the length of the lease.
func Hold(ctx context.Context, fault nodeops.Fault, heartbeats io.Reader, out io.Writer) error {
	g, err := take(fault)
	if err != nil {
		return err
	}
	fmt.Fprintln(out, nodeops.Holding)
	return g.holdWhile(ctx, heartbeats, timescale.Of(nodeops.Lease))
}

func take(fault nodeops.Fault) (grip, error) {
	switch {
	case fault.BusyMount != nil:
		return busyMount(*fault.BusyMount)
	case fault.Fuse != nil:
		return misbehave(*fault.Fuse)
	case fault.Freeze != nil:
		return freeze(*fault.Freeze)
	case fault.StopKubelet:
		return stopKubelet()
	case fault.Partition:
		return partition()
	}
	return grip{}, errors.New("the request names no fault")
}

func (g grip) holdWhile(ctx context.Context, heartbeats io.Reader, lease time.Duration) (err error) {
	defer func() { err = errors.Join(err, g.release()) }()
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
			if g.keep != nil {
				if err := g.keep(); err != nil {
					return err
				}
			}
		case <-expiry.C:
			return fmt.Errorf("no heartbeat for %s, so the fault was released", lease)
		case <-ctx.Done():
			return nil
		}
	}
}
