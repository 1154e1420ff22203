package fault

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"

	"github.com/wedge/wedge/harness/internal/scenario"
	"github.com/wedge/wedge/harness/internal/util/command"
)

func title(e *scenario.Exec) string {
	if e.Script != nil {
		return e.Script.Path
	}
	return e.Run
}

// ShellText puts a script in a file, so that its own first line chooses its interpreter.
func ShellText(e *scenario.Exec) string {
	if e.Script == nil {
		return e.Run
	}
	return fmt.Sprintf(`script=$(mktemp -p /var/tmp) && printf %%s %s >"$script" && chmod +x "$script" && "$script"`, command.Quote([]string{e.Script.Text}))
}

func (r *Runner) exec(ctx context.Context, e *scenario.Exec) error {
	within := e.Within.Or(scenario.DefaultWait)
	tooSlow := &unmet{fmt.Sprintf("`%s` to end within %s", title(e), within), "it was still running"}
	ctx, cancel := context.WithTimeoutCause(ctx, within, tooSlow)
	defer cancel()
	if e.Node != "" {
		return r.execOnNode(ctx, e)
	}
	pods, err := r.RunningPods(ctx, e.Pods)
	if err != nil {
		return err
	}
	for _, pod := range pods {
		output, status, err := r.Site.Kube.Exec(ctx, &pod, cmp.Or(e.Container, pod.Spec.Containers[0].Name), "sh", "-c", ShellText(e))
		if err = cmp.Or(err, judge(e, pod.Name, output, status)); err != nil {
			return err
		}
	}
	return nil
}

func (r *Runner) execOnNode(ctx context.Context, e *scenario.Exec) error {
	node, err := r.Hosts.Node(string(e.Node))
	if err != nil {
		return err
	}
	if node.Down() {
		return errors.New("the node is switched off")
	}
	node.Disturb()
	var output bytes.Buffer
	cmd := node.Exec("sh", "-c", "exec 2>&1\n"+ShellText(e))
	cmd.Stdout = &output
	err = cmd.Do(ctx)
	status, ended := command.ExitCode(err)
	// The command's own errors are in output, so any other is the engine's.
	if failed, ok := errors.AsType[*command.Error](err); !ended || ok && failed.Output != "" {
		return err
	}
	return judge(e, node.Name, output.String(), status)
}

func judge(e *scenario.Exec, where, output string, status int) error {
	matches, _ := regexp.MatchString(string(e.Output), output) // the pattern was checked when it was read
	if matches && status == e.ExitCode {
		return nil
	}
	expected := fmt.Sprintf("`%s` to exit %d", title(e), e.ExitCode)
	if e.Output != "" {
		expected += fmt.Sprintf(", with output that matches %q", e.Output)
	}
	return &unmet{expected, fmt.Sprintf("in %s: exit %d, output %.400q", where, status, output)}
}

func (r *Runner) program(ctx context.Context, p *scenario.Program) error {
	now, err := r.Watch.Next(ctx)
	if err != nil {
		return err
	}
	return r.Place.Do(ctx, *p, now.Findings)
}
