package onhost

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/wedge/wedge/harness/internal/agent/nodeops"
	"github.com/wedge/wedge/harness/internal/evidence"
	"github.com/wedge/wedge/harness/internal/evidence/nodefacts"
	"github.com/wedge/wedge/harness/internal/util/command"
	"github.com/wedge/wedge/harness/internal/util/timescale"
)

// NodeCommand is the hidden subcommand that --remote starts on another node.
const NodeCommand = "slurm-node"

// A NodeRequest comes on standard input, where no remote shell can misquote it.
type NodeRequest struct {
	Action *nodeops.Action `json:"action,omitempty"`
	// CapturesSince is when the node was last known to be in service.
	CapturesSince time.Time `json:"capturesSince"`
}

// Serve does the request's action, if any, and then reads this node.
func (r NodeRequest) Serve() (host nodefacts.SlurmHost, err error) {
	if r.Action != nil {
		if err := actLocally(*r.Action); err != nil {
			return host, err
		}
	}
	host.Jobs, err = localJobs()
	host.Capture = latestCapture(CaptureDir, r.CapturesSince)
	return host, err
}

var errOutOfReach = errors.New("it is not this host, and there is no --remote")

func isThisHost(node evidence.SlurmNode) bool {
	name, _ := os.Hostname()
	ours, _, _ := strings.Cut(name, ".")
	theirs, _, _ := strings.Cut(node.HostName, ".")
	return ours == theirs
}

func (s *Slurm) ask(ctx context.Context, node evidence.SlurmNode, request NodeRequest) (host nodefacts.SlurmHost, err error) {
	if isThisHost(node) {
		return request.Serve()
	}
	if len(s.Remote) == 0 {
		return host, errOutOfReach
	}
	self, selfErr := os.Executable()
	text, err := json.Marshal(request)
	if err := errors.Join(err, selfErr); err != nil {
		return host, err
	}
	cmd := command.New(append(s.Remote[:len(s.Remote):len(s.Remote)], node.HostName, self, NodeCommand)...)
	cmd.Stdin = bytes.NewReader(text)
	reply, err := bounded(ctx, cmd)
	if err == nil && json.Unmarshal([]byte(reply), &host) != nil {
		err = fmt.Errorf("`%s` answered %.100q, not a node's state", command.Quote(cmd.Args), reply)
	}
	return host, err
}

const commandTime = time.Minute

func bounded(ctx context.Context, cmd command.Command) (string, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, timescale.Of(commandTime), fmt.Errorf("no answer in %s", timescale.Of(commandTime)))
	defer cancel()
	return cmd.Run(ctx)
}
