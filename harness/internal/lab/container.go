package lab

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"sync/atomic"

	"github.com/wedge/wedge/harness/internal/agent/nodeops"
	"github.com/wedge/wedge/harness/internal/lab/docker"
	"github.com/wedge/wedge/harness/internal/util/command"
	"github.com/wedge/wedge/harness/internal/util/timescale"
)

// XIDMark lasts from an XID until the device plugin restarts, since the node's status shows the effect only later.
// It is a file on the node, because another run may be the next to use it.
const XIDMark = "/run/wedge-xid-raised"

// A Container is a Node that is reached through the Docker engine.
type Container struct {
	// ID is its name in the engine.
	ID string

	name      string
	down      atomic.Bool
	disturbed atomic.Bool
}

// NewContainer refers to the container id, which is the node of that name.
func NewContainer(name, id string) *Container { return &Container{name: name, ID: id} }

func (c *Container) Name() string { return c.name }
func (c *Container) Down() bool   { return c.down.Load() }
func (c *Container) Disturb()     { c.disturbed.Store(true) }

// SetDown notes that the node has been switched off or on.
func (c *Container) SetDown(down bool) { c.down.Store(down) }

// Disturbed tells whether Disturb has been called since Reset.
func (c *Container) Disturbed() bool { return c.disturbed.Load() }

// Reset makes the node ready for another arm.
func (c *Container) Reset() { c.disturbed.Store(false) }

func (c *Container) Exec(args ...string) command.Command { return docker.Exec(c.ID, args...) }

func (c *Container) Copy(ctx context.Context, from, to string) error {
	return docker.CopyIn(ctx, from, c.ID, to)
}

func (c *Container) Shell(ctx context.Context, script string) (string, int, error) {
	var output bytes.Buffer
	cmd := c.Exec("sh", "-c", "exec 2>&1\n"+script)
	cmd.Stdout = &output
	err := cmd.Do(ctx)
	status, ended := command.ExitCode(err)
	// The script's own errors are in output, so any other is the engine's.
	if failed, ok := errors.AsType[*command.Error](err); !ended || ok && failed.Output != "" {
		return "", 0, err
	}
	return output.String(), status, nil
}

func (c *Container) agent(args ...string) command.Command {
	return docker.Command(append([]string{"exec", "--interactive", "--env", "LD_LIBRARY_PATH=" + nodeops.Lib,
		"--env", timescale.Variable, c.ID, nodeops.Agent}, args...)...)
}

// FactStream returns the command that prints the node's facts until its input closes.
func (c *Container) FactStream() command.Command { return c.agent("watch") }

func (c *Container) Do(ctx context.Context, action nodeops.Action) error {
	request, err := json.Marshal(action)
	if err != nil {
		return err
	}
	if action.RaiseXID != nil {
		if err := c.Exec("touch", XIDMark).Do(ctx); err != nil {
			return err
		}
	}
	err = c.agent("do", string(request)).Do(ctx)
	if failed, ok := errors.AsType[*command.Error](err); ok && failed.Output != "" && ctx.Err() == nil {
		return fmt.Errorf("on %s: %w", c.name, nodeops.ReadError(failed.Output))
	}
	return err
}
