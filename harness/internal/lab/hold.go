package lab

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/wedge/wedge/harness/internal/agent/nodeops"
	"github.com/wedge/wedge/harness/internal/util/timescale"
)

// A hold is the agent's process that keeps a fault in place, for as long as it gets heartbeats.
type hold struct {
	node *Container
	// boot tells the node's present life from its next.
	boot     string
	released chan struct{}
	ended    chan struct{}
	// err is set before ended is closed.
	err error
}

func (c *Container) Hold(ctx context.Context, fault nodeops.Fault, lapsed func(error)) (func() error, error) {
	request, err := json.Marshal(fault)
	if err != nil {
		return nil, err
	}
	h := &hold{node: c, boot: c.boot(ctx), released: make(chan struct{}), ended: make(chan struct{})}
	// The agent must outlive ctx, to take the fault away in good order.
	cmd := c.agent("hold", string(request)).Prepare(context.WithoutCancel(ctx))
	var complaint bytes.Buffer
	cmd.Stderr = &complaint
	heartbeats, inErr := cmd.StdinPipe()
	replies, outErr := cmd.StdoutPipe()
	if err := errors.Join(inErr, outErr, cmd.Start()); err != nil {
		return nil, err
	}
	holding := make(chan struct{})
	go h.beat(heartbeats)
	go func() {
		defer close(h.ended)
		inPlace := false
		for lines := bufio.NewScanner(replies); lines.Scan(); {
			if lines.Text() == nodeops.Holding {
				inPlace = true
				close(holding)
			}
		}
		if err := cmd.Wait(); err != nil {
			h.err = h.agentFailed(ctx, cmp.Or(strings.TrimSpace(complaint.String()), "the agent that held it died: "+err.Error()))
		}
		if inPlace && h.err != nil {
			lapsed(h.err)
		}
	}()
	select {
	case <-holding:
		return h.release, nil
	case <-h.ended:
		return nil, errors.Join(h.err, errors.New("the fault could not be put in place"))
	case <-ctx.Done():
		return nil, errors.Join(context.Cause(ctx), h.release())
	}
}

// boot is the start time of the node's first process, or empty if the node does not run.
func (c *Container) boot(ctx context.Context) string {
	start, _ := c.Exec("cut", "-d", " ", "-f", "22", "/proc/1/stat").Run(ctx)
	return start
}

// agentFailed undoes what the agent could not. A fault on a node that was switched off, or that rebooted itself, has simply ended with it.
func (h *hold) agentFailed(ctx context.Context, reason string) error {
	ctx, cancel := CleanUpContext(ctx)
	defer cancel()
	if h.node.Down() || h.node.boot(ctx) != h.boot {
		return nil
	}
	return errors.Join(fmt.Errorf("on %s: %w", h.node.name, nodeops.ReadError(reason)), h.node.Do(ctx, nodeops.Action{UndoAbandoned: true}))
}

func (h *hold) beat(heartbeats io.WriteCloser) {
	defer heartbeats.Close()
	for tick := time.Tick(nodeops.Heartbeat); ; {
		select {
		case <-tick:
			fmt.Fprintln(heartbeats)
		case <-h.released:
			return
		case <-h.ended:
			return
		}
	}
}

func (h *hold) release() error {
	close(h.released)
	select {
	case <-h.ended:
		return h.err
	case <-time.After(timescale.Of(2 * nodeops.Lease)):
		return fmt.Errorf("the agent on %s did not confirm that it released a fault", h.node.name)
	}
}
