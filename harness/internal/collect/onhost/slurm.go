// Package onhost gathers evidence on a user's own Slurm and HTCondor
// hosts, with no container and no Kubernetes. Labs run this very code on their nodes.
package onhost

import (
	"cmp"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/wedge/wedge/harness/internal/collect/slurm"
	"github.com/wedge/wedge/harness/internal/detect"
	"github.com/wedge/wedge/harness/internal/evidence"
	"github.com/wedge/wedge/harness/internal/evidence/nodefacts"
	"github.com/wedge/wedge/harness/internal/util/command"
	"github.com/wedge/wedge/harness/internal/util/suggest"
)

// Slurm is a cluster, as this host reaches it.
type Slurm struct {
	// Nodes, if set, are the only ones to look at.
	Nodes []string
	// ControllerLog is slurmctld's log; unless set, where Slurm's configuration puts it.
	ControllerLog string
	// Remote is a command such as ssh, which takes a host and then a command to run there.
	Remote []string
	// Unread says, for each drained node whose processes could not be read last time, why.
	Unread map[string]error
	// JobsUnread says why ReadWithJobs could not list the failed jobs.
	JobsUnread error

	known map[string]evidence.SlurmNode
}

// An UnknownNodeError is the user's mistake, not the cluster's.
type UnknownNodeError struct{ error }

// RunSlurm runs one of Slurm's commands, for a limited time.
func RunSlurm(ctx context.Context, args ...string) (string, error) {
	cmd := command.New(args...)
	// With a user's filter in the environment, a running job could pass for an ended one.
	cmd.Unset = func(variable string) bool { return strings.HasPrefix(variable, "SQUEUE_") }
	return bounded(ctx, cmd)
}

// Read gathers evidence. It changes nothing, and looks further only at nodes that slurmstepd has drained.
func (s *Slurm) Read(ctx context.Context) (detect.Input, error) {
	ev := &evidence.Slurm{History: map[string][]evidence.SlurmEvent{}, Hosts: map[string]nodefacts.SlurmHost{}}
	in := detect.Input{Set: &evidence.Set{Slurm: ev}, Now: time.Now(), Thresholds: detect.DefaultThresholds()}
	var err error
	ev.Nodes, err = s.readNodes(ctx)
	if err != nil {
		return in, err
	}
	for _, node := range ev.Nodes {
		if node.OutOfService() && evidence.KillTaskFailed(node.Reason) {
			ev.History[node.Name] = nil
		}
	}
	s.Unread = map[string]error{}
	if len(ev.History) == 0 {
		return in, nil
	}
	config, err := RunSlurm(ctx, "scontrol", "show", "config")
	if err != nil {
		return in, err
	}
	if err := s.readHistory(config, ev.History); err != nil {
		ev.HistoryProblem = err.Error()
	}
	for name, events := range ev.History {
		var inService time.Time
		for _, event := range events {
			if event.Reason == "" {
				inService = event.Time
			}
		}
		host, err := s.readNode(ctx, config, name, inService)
		if err != nil {
			s.Unread[name] = err
			continue
		}
		ev.Hosts[name] = host
	}
	// Last, so that no job whose cgroup we saw can be missing from it.
	ev.Jobs, err = readJobs(ctx, slurm.JobsCommand)
	return in, err
}

// ReadWithJobs is Read for a diagnosis, which also tells of jobs that have failed. Of these it has only those on Nodes, if that is set.
func (s *Slurm) ReadWithJobs(ctx context.Context) (detect.Input, error) {
	in, err := s.Read(ctx)
	if err != nil {
		return in, err
	}
	if len(in.Slurm.History) == 0 {
		in.Slurm.Jobs, s.JobsUnread = readJobs(ctx, slurm.FailedJobsCommand)
	}
	in.Slurm.Jobs = slices.DeleteFunc(in.Slurm.Jobs, func(job evidence.SlurmJob) bool {
		onChosenNode := slices.ContainsFunc(job.Nodes, func(node string) bool { return slices.Contains(s.Nodes, node) })
		return job.Failed() && len(s.Nodes) > 0 && !onChosenNode
	})
	return in, nil
}

func readJobs(ctx context.Context, squeue []string) ([]evidence.SlurmJob, error) {
	text, err := RunSlurm(ctx, squeue...)
	if err != nil {
		return nil, err
	}
	return slurm.ParseJobs(text)
}

func (s *Slurm) readNodes(ctx context.Context) ([]evidence.SlurmNode, error) {
	text, err := RunSlurm(ctx, slurm.NodesCommand...)
	if err != nil {
		return nil, fmt.Errorf("cannot ask Slurm; run this on a host of the cluster, with scontrol on PATH: %w", err)
	}
	nodes := slurm.ParseNodes(text)
	if len(nodes) == 0 {
		return nil, fmt.Errorf("`scontrol show nodes` lists no node: %.200q", text)
	}
	s.known = map[string]evidence.SlurmNode{}
	for _, node := range nodes {
		s.known[node.Name] = node
	}
	for _, name := range s.Nodes {
		if _, ok := s.known[name]; !ok {
			nearest, _ := suggest.Nearest(name, slices.Collect(maps.Keys(s.known)))
			return nil, UnknownNodeError{fmt.Errorf("--nodes: Slurm has no node %q; the nearest is %q", name, nearest)}
		}
	}
	return slices.DeleteFunc(nodes, func(n evidence.SlurmNode) bool { return len(s.Nodes) > 0 && !slices.Contains(s.Nodes, n.Name) }), nil
}

// readHistory starts with the log that was rotated last, since a drain or a day can span the two.
func (s *Slurm) readHistory(config string, history map[string][]evidence.SlurmEvent) error {
	path := cmp.Or(s.ControllerLog, slurm.Setting(config, "SlurmctldLogFile"))
	if path == "" {
		return errors.New("SlurmctldLogFile is not set; name the log with --slurmctld-log")
	}
	if rotated := lastRotated(path); rotated != "" {
		if err := readLog(rotated, history); err != nil {
			return err
		}
	}
	if err := readLog(path, history); err != nil {
		return fmt.Errorf("%w; run this where the log can be read, or name it with --slurmctld-log", err)
	}
	return nil
}

// lastRotated knows logrotate's two ways of naming: PATH.1 and PATH-DATE, compressed or not.
func lastRotated(path string) string {
	for _, pattern := range []string{".1", ".1.gz", "-[0-9]*"} {
		if matches, _ := filepath.Glob(path + pattern); len(matches) > 0 {
			return slices.Max(matches)
		}
	}
	return ""
}

func readLog(path string, history map[string][]evidence.SlurmEvent) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	var text io.Reader = file
	if strings.HasSuffix(path, ".gz") {
		text, err = gzip.NewReader(file)
		if err != nil {
			return fmt.Errorf("%s: %w", path, err)
		}
	}
	return slurm.ReadHistory(text, time.Local, history)
}
