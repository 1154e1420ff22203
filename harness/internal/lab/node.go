package lab

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"
	"sync/atomic"
	"time"

	"github.com/wedge/wedge/harness/internal/agent/nodeops"
	"github.com/wedge/wedge/harness/internal/lab/docker"
	"github.com/wedge/wedge/harness/internal/util/command"
	"github.com/wedge/wedge/harness/internal/util/timescale"
)

// A Node is a worker's container, reached through the engine and so even when its network is cut.
type Node struct {
	Name string
	// Container is its name in the engine.
	Container string
	down      atomic.Bool
	disturbed atomic.Bool
}

// Down tells whether the node was switched off on purpose.
func (n *Node) Down() bool { return n.down.Load() }

// Disturb notes that the arm has done something that may take the node out.
func (n *Node) Disturb() { n.disturbed.Store(true) }

// Disturbed tells whether it has.
func (n *Node) Disturbed() bool { return n.disturbed.Load() }

// Exec returns a command that runs on the node.
func (n *Node) Exec(args ...string) command.Command { return docker.Exec(n.Container, args...) }

func (n *Node) agent(args ...string) command.Command {
	return docker.Command(append([]string{"exec", "--interactive", "--env", "LD_LIBRARY_PATH=" + nodeops.Lib,
		"--env", timescale.Variable, n.Container, nodeops.Agent}, args...)...)
}

// FactStream returns the command that prints the node's facts until its input closes.
func (n *Node) FactStream() command.Command { return n.agent("watch") }

// Do has the node's agent carry out an action.
func (n *Node) Do(ctx context.Context, action nodeops.Action) error {
	request, err := json.Marshal(action)
	if err != nil {
		return err
	}
	if action.RaiseXID != nil {
		if err := n.Exec("touch", xidMark).Do(ctx); err != nil {
			return err
		}
	}
	err = n.agent("do", string(request)).Do(ctx)
	if failed, ok := errors.AsType[*command.Error](err); ok && failed.Output != "" && ctx.Err() == nil {
		return fmt.Errorf("on %s: %s", n.Name, strings.TrimSpace(failed.Output))
	}
	return err
}

// killedStatus is that of a process that went down with its container.
const killedStatus = 137

// A Hold is a fault that lasts until it is released, or this process ends.
type Hold struct {
	node    *Node
	release chan struct{}
	ended   chan struct{}
	// err is set before ended is closed.
	err error
}

// Hold puts a fault in place.
func (n *Node) Hold(ctx context.Context, fault nodeops.Fault) (*Hold, error) {
	request, err := json.Marshal(fault)
	if err != nil {
		return nil, err
	}
	// The agent must outlive ctx, to take the fault away in good order.
	cmd := n.agent("hold", string(request)).Prepare(context.WithoutCancel(ctx))
	var complaint bytes.Buffer
	cmd.Stderr = &complaint
	heartbeats, inErr := cmd.StdinPipe()
	replies, outErr := cmd.StdoutPipe()
	if err := errors.Join(inErr, outErr, cmd.Start()); err != nil {
		return nil, err
	}
	h := &Hold{node: n, release: make(chan struct{}), ended: make(chan struct{})}
	holding := make(chan struct{})
	go func() {
		defer close(h.ended)
		for lines := bufio.NewScanner(replies); lines.Scan(); {
			if lines.Text() == nodeops.Holding {
				close(holding)
			}
		}
		// A fault on a node that was switched off, or that rebooted itself, has ended with it.
		err := cmd.Wait()
		if status, _ := command.ExitCode(err); err != nil && !n.Down() && status != killedStatus {
			h.err = fmt.Errorf("on %s: %s (%w)", n.Name, strings.TrimSpace(complaint.String()), err)
		}
	}()
	go h.beat(heartbeats)
	select {
	case <-holding:
		return h, nil
	case <-h.ended:
		return nil, errors.Join(h.err, errors.New("the fault could not be put in place"))
	case <-ctx.Done():
		return nil, errors.Join(context.Cause(ctx), h.Release())
	}
}

func (h *Hold) beat(heartbeats io.WriteCloser) {
	defer heartbeats.Close()
	for tick := time.Tick(nodeops.Heartbeat); ; {
		select {
		case <-tick:
			fmt.Fprintln(heartbeats)
		case <-h.release:
			return
		case <-h.ended:
			return
		}
	}
}

// Release ends the fault. It is an error if the fault had lapsed before.
func (h *Hold) Release() error {
	close(h.release)
	select {
	case <-h.ended:
		return h.err
	case <-time.After(timescale.Of(nodeops.Lease)):
		return fmt.Errorf("the agent on %s did not confirm that it released a fault", h.node.Name)
	}
}
