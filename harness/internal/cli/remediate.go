package cli

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/wedge/wedge/harness/internal/collect/onhost"
	"github.com/wedge/wedge/harness/internal/remedy"
	"github.com/wedge/wedge/harness/internal/remedy/apply"
	"github.com/wedge/wedge/harness/internal/util/home"
	"github.com/wedge/wedge/harness/internal/util/suggest"
	"github.com/wedge/wedge/reports"
)

type remediateFlags struct {
	slurm      *slurmFlags
	cluster    *clusterFlags
	thresholds *map[string]string
	risk       *choice
	wantsJSON  func() bool

	apply, ignoreDaemonSets bool
	resumesPerDay, maxNodes int
	timeout                 time.Duration
	drain                   apply.DrainOptions
	hooks, subjects         []string
	record, remedy          string
}

func remediateCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "remediate --kubeconfig FILE|--slurm", Args: cobra.NoArgs,
		Short: "Print the remedies' plans for a cluster, or with --apply carry them out; silent when all is well"}
	f := &remediateFlags{slurm: addSlurmFlags(cmd), cluster: addClusterFlags(cmd), thresholds: thresholdFlag(cmd),
		risk: newChoice(remedy.Risks...), wantsJSON: outputFlag(cmd)}
	flags := cmd.Flags()
	flags.BoolVar(&f.apply, "apply", false, "act on the plans")
	flags.Var(f.risk, "max-risk", "the riskiest plan to act on")
	flags.IntVar(&f.resumesPerDay, "resumes-per-day", remedy.DefaultResumesPerDay, "Slurm: how often one node may be resumed in 24 hours")
	flags.IntVar(&f.maxNodes, "max-nodes", 1, "Kubernetes: how many nodes one run may touch")
	flags.StringArrayVar(&f.hooks, "hook", nil, "Kubernetes: your command for reboot, recreate or reset-gpu, which gets the node's name: `NAME=COMMAND`")
	flags.StringVar(&f.record, "record", "", "Kubernetes: the `FILE` to which actions are appended (default: remediations.jsonl in $WEDGE_HOME/logs)")
	flags.StringVar(&f.remedy, "remedy", "", "Kubernetes: use only the remedy with this `ID`, even where no finding suggests it")
	flags.StringArrayVar(&f.subjects, "subject", nil, "Kubernetes: aim --remedy at this `SUBJECT`: pod/NAMESPACE/NAME, node/NAME or host/NAME")
	flags.DurationVar(&f.timeout, "timeout", apply.DefaultTimeout, "Kubernetes: how long to wait for a drain, a device plugin or a plan's check")
	flags.BoolVar(&f.drain.Force, "force", false, "Kubernetes: let a drain evict pods that have no controller")
	flags.BoolVar(&f.drain.DeleteEmptyDirData, "delete-emptydir-data", false, "Kubernetes: let a drain evict pods whose emptyDir data is then lost")
	flags.BoolVar(&f.ignoreDaemonSets, "ignore-daemonsets", true, "Kubernetes: let a drain leave DaemonSets' pods running")
	flags.IntVar(&f.drain.SkipWaitForDeleteTimeout, "skip-wait-for-delete-timeout", 0, "Kubernetes: let a drain pass over pods that should have gone this many `SECONDS` ago")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if err := f.check(cmd); err != nil {
			return err
		}
		hosts, err := f.slurm.cluster()
		if err != nil {
			return err
		}
		if f.slurm.chosen {
			return f.onSlurm(cmd, hosts)
		}
		return f.onKubernetes(cmd, hosts.Nodes)
	}
	return cmd
}

func (f *remediateFlags) check(cmd *cobra.Command) error {
	if f.slurm.chosen == (f.cluster.kubeconfig != "") || f.resumesPerDay < 0 || f.maxNodes < 1 {
		return errors.New("give one of --kubeconfig and --slurm, no --resumes-per-day below 0, and no --max-nodes below 1")
	}
	if f.timeout <= 0 || f.drain.SkipWaitForDeleteTimeout < 0 {
		return errors.New("give a --timeout above 0, and no --skip-wait-for-delete-timeout below 0")
	}
	return errors.Join(
		f.cluster.check(cmd),
		onlyWith(cmd, "--kubeconfig", !f.slurm.chosen, "max-nodes", "hook", "record", "threshold", "remedy", "timeout",
			"force", "delete-emptydir-data", "ignore-daemonsets", "skip-wait-for-delete-timeout"),
		onlyWith(cmd, "--slurm", f.slurm.chosen, "resumes-per-day", "slurmctld-log", "remote"),
		onlyWith(cmd, "--remedy", f.remedy != "", "subject"))
}

func (f *remediateFlags) onSlurm(cmd *cobra.Command, hosts *onhost.Slurm) error {
	// Each plan is announced, since a reboot can end this very process.
	announce := func(entry apply.Entry) error {
		switch {
		case entry.Plan == nil:
		case f.wantsJSON():
			_ = json.NewEncoder(cmd.ErrOrStderr()).Encode(entry.Plan) // progress only
		default:
			fmt.Fprintf(cmd.ErrOrStderr(), "applying %s on %s\n", entry.Plan.Remedy, entry.Subject)
		}
		return nil
	}
	slurm := apply.Slurm{Cluster: hosts, ResumesPerDay: f.resumesPerDay, Policy: apply.Policy{Apply: f.apply, MaxRisk: f.risk.value, Journal: announce}}
	steps, err := slurm.Remediate(cmd.Context())
	return f.finish(cmd, steps, err)
}

func (f *remediateFlags) onKubernetes(cmd *cobra.Command, nodes []string) error {
	hooks, hookErr := f.parseHooks()
	selection, selectionErr := f.selection(nodes)
	if err := errors.Join(hookErr, selectionErr); err != nil {
		return err
	}
	c, err := f.cluster.connect(cmd, nodes, *f.thresholds)
	if err != nil {
		return err
	}
	f.drain.RefuseDaemonSets = !f.ignoreDaemonSets
	k := apply.Kubernetes{
		API:        c.API,
		Read:       c.Read,
		Nodes:      apply.AgentPods{Cluster: c},
		Hooks:      hooks.Hooks(),
		CheckHook:  hooks.Check,
		Drain:      f.drain,
		UnreadHint: "--node-agent reads it",
		Policy:     apply.Policy{Apply: f.apply, MaxRisk: f.risk.value, MaxNodes: f.maxNodes, Timeout: f.timeout},
	}
	if c.Agents != nil {
		k.UnreadHint = "a warning says why, or else name the node with --nodes"
	}
	if f.apply {
		record, err := f.openRecord()
		if err != nil {
			return fmt.Errorf("--record: %w", err)
		}
		defer record.Close()
		k.Journal = apply.JournalTo(record, c.API.Config.Host)
	}
	steps, err := k.Remediate(cmd.Context(), selection)
	err = errors.Join(err, c.Close(cmd.Context()))
	if _, mistaken := errors.AsType[apply.SelectionError](err); mistaken {
		return err
	}
	for _, warning := range c.Unseen {
		fmt.Fprintln(cmd.ErrOrStderr(), "warning:", warning)
	}
	if slices.ContainsFunc(steps, func(s remedy.Step) bool { return s.Status == remedy.Done || s.Status == remedy.Failed }) {
		fmt.Fprintln(cmd.ErrOrStderr(), "What was done is recorded in", f.record)
	}
	return f.finish(cmd, steps, err)
}

func (f *remediateFlags) parseHooks() (apply.ShellHooks, error) {
	hooks := apply.ShellHooks{}
	for _, hook := range f.hooks {
		name, line, _ := strings.Cut(hook, "=")
		if !slices.Contains(remedy.Hooks, name) || strings.TrimSpace(line) == "" {
			return nil, fmt.Errorf("--hook %s: write NAME=COMMAND, where NAME is one of: %s", hook, strings.Join(remedy.Hooks, ", "))
		}
		hooks[name] = line
	}
	return hooks, nil
}

func (f *remediateFlags) selection(nodes []string) (apply.Selection, error) {
	selection := apply.Selection{Nodes: nodes, Subjects: f.subjects}
	if f.remedy == "" {
		return selection, nil
	}
	chosen, known := remedy.Named(f.remedy)
	switch {
	case !known:
		return selection, fmt.Errorf("--remedy: %w", suggest.Unknown("remedy", f.remedy, remedy.IDs()))
	case chosen.Slurm:
		return selection, fmt.Errorf("--remedy: %s is for Slurm, where --max-risk chooses the remedy", chosen.ID)
	case chosen.MustBeAimed() && len(f.subjects) == 0:
		return selection, fmt.Errorf("--remedy: %s needs a --subject to aim at", chosen.ID)
	}
	selection.Remedy = &chosen
	return selection, nil
}

func (f *remediateFlags) openRecord() (*os.File, error) {
	if f.record == "" {
		dir, err := home.Dir("logs")
		if err != nil {
			return nil, err
		}
		f.record = filepath.Join(dir, "remediations.jsonl")
	}
	return os.OpenFile(f.record, os.O_WRONLY|os.O_CREATE|os.O_APPEND|os.O_SYNC, 0o600)
}

func (f *remediateFlags) finish(cmd *cobra.Command, steps []remedy.Step, err error) error {
	if f.wantsJSON() {
		result := remedy.Remediation{SchemaVersion: reports.SchemaVersion, Steps: append([]remedy.Step{}, steps...)}
		err = errors.Join(err, writeJSON(cmd.OutOrStdout(), result))
	} else {
		for _, step := range steps {
			writeStep(cmd.OutOrStdout(), step)
		}
	}
	if err == nil && !apply.Well(steps) {
		return &exit{status: exitFail}
	}
	return unreadable(err)
}

func writeStep(out io.Writer, step remedy.Step) {
	reason := strings.ReplaceAll(step.Reason, "\n", "\n    ")
	if step.Plan == nil {
		fmt.Fprintf(out, "%s is left as it is: %s\n", step.Subject, reason)
		return
	}
	fmt.Fprint(out, step.Plan)
	switch {
	case step.Status == remedy.Planned:
		fmt.Fprintln(out, "  planned; --apply carries it out")
	case reason == "":
		fmt.Fprintf(out, "  %s\n", step.Status)
	default:
		fmt.Fprintf(out, "  %s: %s\n", step.Status, reason)
	}
	for _, line := range step.State {
		fmt.Fprintf(out, "  state  %s\n", line)
	}
	fmt.Fprint(out, step.Plan.Ticket)
}
