package onhost

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/wedge/wedge/harness/internal/agent/nodeops"
	"github.com/wedge/wedge/harness/internal/collect/slurm"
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

// ReadThisNode returns what is left of Slurm's jobs here.
func ReadThisNode(capturesSince time.Time) (nodefacts.SlurmHost, error) {
	host, err := localJobs()
	if err != nil {
		return host, err
	}
	for _, task := range allInD() {
		inJob := slices.ContainsFunc(host.Jobs, func(job nodefacts.JobCgroup) bool { return job.Has(task.PID) })
		if task.Unkillable() && !inJob {
			host.Strays = append(host.Strays, task)
		}
	}
	host.Capture = latestCapture(CaptureDir, capturesSince)
	return host, nil
}

var errNotRoot = errors.New("only root can read other users' processes")

// ErrOutOfReach is why another node cannot be read without Remote.
var ErrOutOfReach = errors.New("it is not this host, and there is no --remote")

// IsThisHost tells whether we run on that node, which the last Read has listed.
func (s *Slurm) IsThisHost(node string) bool {
	name, _ := os.Hostname()
	ours, _, _ := strings.Cut(name, ".")
	theirs, _, _ := strings.Cut(s.known[node].HostName, ".")
	return ours == theirs
}

// readNode fails unless what it returns would show every process that a job has left.
func (s *Slurm) readNode(ctx context.Context, config, node string, capturesSince time.Time) (host nodefacts.SlurmHost, err error) {
	if s.IsThisHost(node) {
		host, err = ReadThisNode(capturesSince)
	} else {
		host, err = s.Send(ctx, node, NodeRequest{CapturesSince: capturesSince})
	}
	tracker := slurm.Setting(config, "ProctrackType")
	switch {
	case errors.Is(err, ErrOutOfReach):
		return host, err
	case tracker != "proctrack/cgroup":
		return host, fmt.Errorf("ProctrackType is %q, and only proctrack/cgroup keeps track of the processes that outlive a job", tracker)
	case err != nil:
		return host, err
	case host.Hierarchy == "" && len(host.Jobs) == 0:
		return host, errors.New("its wedge does not say that it found Slurm's cgroups; put this version there")
	}
	return host, numberJobs(ctx, host.Jobs)
}

// numberJobs fills in the ids of the jobs whose cgroups are named by SLUID. Older releases' squeue has no such field.
func numberJobs(ctx context.Context, jobs []nodefacts.JobCgroup) error {
	if !slices.ContainsFunc(jobs, func(job nodefacts.JobCgroup) bool { return job.SLUID != "" }) {
		return nil
	}
	text, err := RunSlurm(ctx, slurm.SLUIDsCommand...)
	ids := slurm.ParseSLUIDs(text)
	for i, job := range jobs {
		if job.SLUID != "" {
			jobs[i].ID = ids[job.SLUID]
		}
	}
	return err
}

// Send passes a request to NodeCommand on another node, through Remote.
func (s *Slurm) Send(ctx context.Context, node string, request NodeRequest) (host nodefacts.SlurmHost, err error) {
	if len(s.Remote) == 0 {
		return host, ErrOutOfReach
	}
	self, selfErr := os.Executable()
	text, err := json.Marshal(request)
	if err := errors.Join(err, selfErr); err != nil {
		return host, err
	}
	cmd := command.New(slices.Concat(s.Remote, []string{s.known[node].HostName, self, NodeCommand})...)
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
