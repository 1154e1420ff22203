// Package fake is a lab for tests: a scheduler with one node, kept in memory. With testing/synctest
// as its clock, an arm goes through all its phases in milliseconds.
//
// A scenario asks for a Slurm lab, and its `exec` steps speak this language, one command to a line:
//
//	drain, resume   take the node out of service, or put it back
//	submit          queue a job, which completes as soon as the node is in service
//	try             run a job now, which fails if the node is out of service
//	silence TIME    the scheduler answers nobody for so long
//	kill-agent      every held fault lapses
//	sleep TIME      the step takes so long
//	in TIME COMMAND do that later
//	true, false     nothing, with status 0 or 1
//
// Any held fault on the node drains it until it is released.
package fake

import (
	"context"
	"errors"
	"strings"

	"github.com/wedge/wedge/harness/internal/agent/nodeops"
	"github.com/wedge/wedge/harness/internal/evidence"
	"github.com/wedge/wedge/harness/internal/lab"
	"github.com/wedge/wedge/harness/internal/remedy"
	"github.com/wedge/wedge/harness/internal/scenario"
	"github.com/wedge/wedge/harness/internal/util/command"
	"github.com/wedge/wedge/harness/internal/verdict/history"
)

// A Lab has room for a number of arms at once.
type Lab struct{ room chan struct{} }

// New returns a lab that runs so many arms side by side.
func New(room int) *Lab { return &Lab{room: make(chan struct{}, room)} }

func (l *Lab) Reserve(ctx context.Context, _ scenario.Arm) (lab.Sandbox, error) {
	select {
	case l.room <- struct{}{}:
		return &sandbox{lab: l}, nil
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
}

func (*Lab) SaveLogs(string)             {}
func (*Lab) HowToLook() string           { return "" }
func (*Lab) Close(context.Context) error { return nil }

const worker = "worker-1"

type sandbox struct {
	lab       *Lab
	scheduler scheduler
}

func (*sandbox) Start(context.Context) (scenario.Bindings, error) {
	return scenario.Bindings{ID: "fake", Nodes: []string{worker}, Version: "1.0.0"}, nil
}

func (*sandbox) Equip(context.Context, scenario.Lab) error { return nil }
func (*sandbox) Describe() history.Lab                     { return history.Lab{} }
func (*sandbox) Cluster() lab.Cluster                      { return nil }
func (s *sandbox) Workers() []lab.Node                     { return []lab.Node{node{worker, &s.scheduler}} }
func (s *sandbox) Node(name string) (lab.Node, error)      { return node{name, &s.scheduler}, nil }

func (s *sandbox) Observe(context.Context, string, []evidence.Kind, history.Recorder) (lab.Observer, error) {
	return &s.scheduler, nil
}

func (*sandbox) Remediate(_ context.Context, request lab.Remediation) ([]remedy.Step, error) {
	return []remedy.Step{{Subject: request.Subject, Status: remedy.Refused, Reason: "this lab is fake"}}, nil
}

func (s *sandbox) Release(context.Context, string, lab.Ending) error {
	<-s.lab.room
	return nil
}

type node struct {
	name      string
	scheduler *scheduler
}

func (n node) Name() string                             { return n.name }
func (node) Down() bool                                 { return false }
func (node) Disturb()                                   {}
func (node) Exec(...string) command.Command             { return command.New("false") }
func (node) Copy(context.Context, string, string) error { return errors.ErrUnsupported }
func (node) Do(context.Context, nodeops.Action) error   { return errors.ErrUnsupported }

func (n node) Shell(ctx context.Context, script string) (output string, status int, err error) {
	for line := range strings.Lines(script) {
		status, err = n.scheduler.run(ctx, strings.Fields(line))
		if status != 0 || err != nil {
			break
		}
	}
	return "", status, err
}

func (n node) Hold(_ context.Context, _ nodeops.Fault, lapsed func(error)) (func() error, error) {
	return n.scheduler.hold(lapsed), nil
}
