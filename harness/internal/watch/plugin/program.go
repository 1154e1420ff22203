// Package plugin runs a user's own detectors and programs. Like Wedge's detectors, they
// get only what an operator would have: the cluster, and never the scenario or the arm's name.
package plugin

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"github.com/wedge/wedge/harness/internal/agent/nodeops"
	"github.com/wedge/wedge/harness/internal/lab"
	"github.com/wedge/wedge/harness/internal/scenario"
	"github.com/wedge/wedge/harness/internal/util/command"
	"github.com/wedge/wedge/reports"
)

const (
	defaultWithin = 30 * time.Second
	// timedOut is the status of timeout(1), and 137 follows if it had to kill.
	timedOut, killed = 124, 137
	mostOutput       = 4 << 20
	// How long a program has to end after SIGTERM, and its children after it.
	lingerTime = 2 * time.Second
)

// A Place is where an arm's programs can run.
type Place struct {
	// Nodes are the arm's workers, and Node finds any of its hosts.
	Nodes []string
	Node  func(name string) (lab.Node, error)
	// Kubeconfig and Namespace are empty outside a kind lab.
	Kubeconfig, Namespace string
}

// PlaceOf is where the programs of a sandbox's arm run.
func PlaceOf(sandbox lab.Sandbox) Place {
	place := Place{Node: sandbox.Node}
	for _, worker := range sandbox.Workers() {
		place.Nodes = append(place.Nodes, worker.Name())
	}
	if cluster := sandbox.Cluster(); cluster != nil {
		place.Kubeconfig = cluster.Kubeconfig()
		place.Namespace = cluster.Namespace()
	}
	return place
}

// NodesOf names the nodes on which a program runs, which are none if it runs on this host.
func (p Place) NodesOf(program scenario.Executable) []string {
	switch program.On {
	case scenario.Host:
		return nil
	case scenario.EachNode:
		return p.Nodes
	}
	return []string{string(program.On)}
}

// A launcher runs one program in one place. node is nil on the host.
type launcher struct {
	program scenario.Executable
	node    lab.Node
	command command.Command
}

// launchers copies the program's files to the nodes on which it runs.
func (p Place) launchers(ctx context.Context, program scenario.Executable) (all []launcher, err error) {
	if program.On == scenario.Host {
		return []launcher{{program: program, command: p.onHost(program)}}, nil
	}
	for _, name := range p.NodesOf(program) {
		l := launcher{program: program}
		l.node, err = p.Node(name)
		if err != nil {
			return nil, err
		}
		l.command, err = onNode(ctx, l.node, program)
		if err != nil {
			return nil, err
		}
		all = append(all, l)
	}
	return all, nil
}

func (p Place) onHost(program scenario.Executable) command.Command {
	// With no lab's kubeconfig to give, kubectl must still not find the user's own.
	cmd := command.Command{Env: []string{"KUBECONFIG=" + cmp.Or(p.Kubeconfig, os.DevNull), "WEDGE_NAMESPACE=" + p.Namespace, "WEDGE_NODES=" + strings.Join(p.Nodes, " ")}}
	for _, word := range program.Command {
		cmd.Args = append(cmd.Args, cmp.Or(word.Path, word.Text))
	}
	return cmd
}

// onNode has the node enforce the time limit, since ending the engine's client would leave the program running.
func onNode(ctx context.Context, node lab.Node, program scenario.Executable) (command.Command, error) {
	args := []string{"env", "NODE_NAME=" + node.Name(), "timeout", "--kill-after=2", fmt.Sprint(program.Within.Or(defaultWithin).Seconds())}
	for _, word := range program.Command {
		if word.Path != "" {
			word.Text = fmt.Sprintf("%s/%.4x-%s", nodeops.Home, sha256.Sum256([]byte(word.Path)), filepath.Base(word.Path))
			if err := node.Copy(ctx, word.Path, word.Text); err != nil {
				return command.Command{}, err
			}
		}
		args = append(args, word.Text)
	}
	return node.Exec(args...), nil
}

// An outcome is a run that ended by itself.
type outcome struct {
	status         int
	stdout, stderr string
}

// capped ends a program that never stops printing, before it fills the memory.
type capped struct {
	kept strings.Builder
	full func()
}

func (c *capped) Write(p []byte) (int, error) {
	if c.kept.Len()+len(p) > mostOutput {
		c.full()
	} else {
		c.kept.Write(p)
	}
	return len(p), nil
}

func (l launcher) String() string {
	if l.node == nil {
		return fmt.Sprintf("`%s`", l.program)
	}
	return fmt.Sprintf("`%s` on %s", l.program, l.node.Name())
}

func (l launcher) run(ctx context.Context, input []byte) (outcome, error) {
	within := l.program.Within.Or(defaultWithin)
	hung := fmt.Errorf("%s hung: it had not ended after %s", l, within)
	limit := within
	if l.node != nil {
		limit += defaultWithin // for the engine to pass on the node's own verdict
	}
	ctx, cancel := context.WithTimeoutCause(ctx, limit, hung)
	defer cancel()
	ctx, cutOff := context.WithCancelCause(ctx)
	defer cutOff(nil)
	full := func() { cutOff(fmt.Errorf("%s printed more than 4 MiB, and was ended", l)) }
	stdout, stderr := capped{full: full}, capped{full: full}
	cmd := l.command.Prepare(ctx)
	cmd.Stdin = bytes.NewReader(input)
	cmd.Stdout = &stdout
	cmd.Stderr = &stderr
	cmd.WaitDelay = lingerTime
	start := time.Now()
	err := cmd.Run()
	if cmd.Process != nil {
		_ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) // children that it left, or that ignored SIGTERM
	}
	if errors.Is(err, exec.ErrWaitDelay) { // it exited 0, and a child kept its output open
		err = nil
	}
	status, ended := command.ExitCode(err)
	result := outcome{status, strings.TrimSpace(stdout.kept.String()), strings.TrimSpace(stderr.kept.String())}
	switch {
	case ctx.Err() != nil:
		return result, context.Cause(ctx)
	case cmd.Process == nil:
		return result, fmt.Errorf("%s could not be started: %w; check that it is installed, and that a script's first line names its interpreter", l, err)
	case (status == timedOut || status == killed) && time.Since(start) >= within:
		return result, hung
	case !ended:
		return result, fmt.Errorf("%s crashed: %w\n%s", l, err, result.lastWords())
	}
	return result, nil
}

func (o outcome) lastWords() string {
	text := cmp.Or(o.stderr, o.stdout)
	return text[max(0, len(text)-500):]
}

func (l launcher) crashed(o outcome) error {
	return fmt.Errorf("%s crashed: exit status %d\n%s", l, o.status, o.lastWords())
}

// SaidNo is a program's exit status 1, which means "false", as it does for test(1). Any other failure is a crash.
type SaidNo struct{ Seen string }

func (s *SaidNo) Error() string { return s.Seen }

// Do runs a program once in each of its places, with the present findings on its standard input. It must exit 0.
func (p Place) Do(ctx context.Context, program scenario.Executable, findings []reports.Finding) error {
	launchers, err := p.launchers(ctx, program)
	input, jsonErr := json.Marshal(reports.Diagnosis{SchemaVersion: reports.SchemaVersion, Findings: append([]reports.Finding{}, findings...)})
	if err := errors.Join(err, jsonErr); err != nil {
		return err
	}
	for _, l := range launchers {
		result, err := l.run(ctx, input)
		if err != nil {
			return err
		}
		if result.status == 1 {
			return &SaidNo{fmt.Sprintf("%s ended with exit status 1: %.400q", l, result.lastWords())}
		}
		if result.status != 0 {
			return l.crashed(result)
		}
	}
	return nil
}
