package fault

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"

	"github.com/wedge/wedge/harness/internal/scenario"
	"github.com/wedge/wedge/harness/internal/util/command"
	"github.com/wedge/wedge/harness/internal/verdict/history"
	"github.com/wedge/wedge/harness/internal/watch/plugin"
)

func init() { register(&Exec{}, &Program{}) }

// The history keeps this much of the end of a command's output.
const outputKept = 8 << 10

// Exec runs a command under `sh -c`, in pods or on a node, and checks its result. A kind node is restored and rebooted when the arm ends.
type Exec struct {
	Pods scenario.Selector `json:"pods,omitempty"`
	// The pod's first, unless set.
	Container string `json:"container,omitempty"`
	// A worker to run on, in place of pods. Slurm and HTCondor labs also have controller.
	Node scenario.Worker `json:"node,omitempty"`
	// The command. Give this or script.
	Run string `json:"run,omitempty"`
	// A file with a script of your own, whose first line names its interpreter. It runs in the lab, never on this host.
	Script *scenario.TextFile `json:"script,omitempty"`
	// The status that it must end with. 0 unless set.
	ExitCode int `json:"exitCode,omitempty"`
	// A regular expression that its output must match.
	Output scenario.Pattern `json:"output,omitempty"`
	// 60s unless set.
	Within scenario.Duration `json:"within,omitempty"`
}

func (*Exec) Verb() scenario.Verb { return scenario.Verb{Name: "exec", AnyLab: true, Checks: true} }

func (*Exec) Validate(source scenario.Source) {
	source.PodsOrNode("exec")
	source.ExactlyOne("exec", "run", "script")
}

func (e *Exec) title() string {
	if e.Script != nil {
		return e.Script.Path
	}
	return e.Run
}

// shellText puts a script in a file, so that its own first line chooses its interpreter.
func (e *Exec) shellText() string {
	if e.Script == nil {
		return e.Run
	}
	return fmt.Sprintf(`script=$(mktemp -p /var/tmp) && printf %%s %s >"$script" && chmod +x "$script" && "$script"`, command.Quote([]string{e.Script.Text}))
}

func (e *Exec) run(ctx context.Context, step *stepRun) error {
	if e.Node != "" {
		if err := step.handOver(ctx, string(e.Node)); err != nil {
			return err
		}
	}
	within := e.Within.Or(scenario.DefaultWait)
	tooSlow := &unmet{expected: fmt.Sprintf("`%s` to end within %s", e.title(), within), seen: "it was still running"}
	ctx, cancel := context.WithTimeoutCause(ctx, within, tooSlow)
	defer cancel()
	return step.inPods(ctx, scenario.Pods{Pods: e.Pods, Node: e.Node}, func(t target) (err error) {
		ran := history.Command{Run: e.shellText()}
		var output string
		if t.pod == nil {
			ran.Node = t.node.Name()
			output, ran.ExitCode, err = t.node.Shell(ctx, ran.Run)
		} else {
			ran.Pod = t.pod.Name
			ran.Container = cmp.Or(e.Container, t.pod.Spec.Containers[0].Name)
			output, ran.ExitCode, err = step.api().Exec(ctx, t.pod, ran.Container, "sh", "-c", ran.Run)
		}
		if err != nil {
			return err
		}
		ran.Output = output[max(0, len(output)-outputKept):]
		step.Record(history.Entry{Command: &ran})
		return e.judge(cmp.Or(ran.Pod, ran.Node), output, ran.ExitCode)
	})
}

func (e *Exec) judge(where, output string, status int) error {
	matches, _ := regexp.MatchString(string(e.Output), output) // the pattern was checked when it was read
	if matches && status == e.ExitCode {
		return nil
	}
	expected := fmt.Sprintf("`%s` to exit %d", e.title(), e.ExitCode)
	if e.Output != "" {
		expected += fmt.Sprintf(", with output that matches %q", e.Output)
	}
	return &unmet{expected: expected, seen: fmt.Sprintf("in %s: exit %d, output %.400q", where, status, output), timeless: true}
}

// handOver prepares a node for a user's own command, which may do anything to it.
func (r *Runner) handOver(ctx context.Context, name string) error {
	node, err := r.Sandbox.Node(name)
	if err != nil {
		return err
	}
	if node.Down() {
		return errors.New("the node is switched off")
	}
	node.Disturb()
	if cluster := r.cluster(); cluster != nil {
		return cluster.Snapshot(ctx, node)
	}
	return nil
}

// Program runs an executable of your own, with the present findings on its standard input.
// It must exit 0. Under `then`, status 1 means "false" and fails the arm; any other is a crash.
type Program struct{ scenario.Executable }

func (*Program) Verb() scenario.Verb {
	return scenario.Verb{Name: "program", AnyLab: true, Checks: true}
}

func (p *Program) run(ctx context.Context, step *stepRun) error {
	place := plugin.PlaceOf(step.Sandbox)
	for _, name := range place.NodesOf(p.Executable) {
		if err := step.handOver(ctx, name); err != nil {
			return err
		}
	}
	now, err := step.Watch.Next(ctx)
	if err != nil {
		return err
	}
	err = place.Do(ctx, p.Executable, now.Findings)
	if no, ok := errors.AsType[*plugin.SaidNo](err); ok {
		return &unmet{expected: fmt.Sprintf("`%s` to exit 0", p.Executable), seen: no.Seen, timeless: true}
	}
	return err
}
