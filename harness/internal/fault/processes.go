package fault

import (
	"context"
	"errors"

	"github.com/wedge/wedge/harness/internal/agent/nodeops"
	"github.com/wedge/wedge/harness/internal/scenario"
)

func init() { register(&Freeze{}, &Signal{}) }

// Freeze stops the processes of pods with SIGSTOP.
type Freeze struct{ scenario.Pods }

func (*Freeze) Verb() scenario.Verb { return scenario.Verb{Name: "freeze", Held: true} }

func (f *Freeze) Validate(source scenario.Source) {
	if f.Node != "" {
		source.Fail("node", errors.New("freeze takes pods; for a whole node, use stopKubelet or partitionNode"))
	}
}

func (f *Freeze) run(ctx context.Context, step *stepRun) error {
	return step.inPods(ctx, f.Pods, func(t target) error { return step.hold(ctx, t, nodeops.Fault{Freeze: &t.processes}) })
}

// Signal sends a signal to processes in pods, or on a node outside its pods. It is an error if there is none.
type Signal struct {
	scenario.Pods
	// A regular expression for their command lines, as for `pkill -f`. It is needed with node; in pods, all unless set.
	Process scenario.Pattern `json:"process,omitempty"`
	Signal  SignalName       `json:"signal"`
}

// A SignalName has no SIG before it.
type SignalName string

func (SignalName) Choices() (string, []string) {
	return "signal", []string{"KILL", "TERM", "INT", "HUP", "QUIT", "ABRT", "SEGV", "BUS", "USR1", "USR2", "STOP", "CONT"}
}

func (*Signal) Verb() scenario.Verb { return scenario.Verb{Name: "signal", AnyLab: true} }

func (s *Signal) Validate(source scenario.Source) {
	if s.Node != "" && s.Process == "" {
		source.Fail("node", errors.New("name the node's process, such as `process: ^slurmd`"))
	}
}

func (s *Signal) run(ctx context.Context, step *stepRun) error {
	return step.inPods(ctx, s.Pods, func(t target) error {
		// A service may be left stopped or dead.
		if t.pod == nil {
			if err := step.handOver(ctx, t.node.Name()); err != nil {
				return err
			}
		}
		return step.do(ctx, t, nodeops.Action{Signal: &nodeops.Signal{Pod: t.processes, Command: string(s.Process), Name: string(s.Signal)}})
	})
}
