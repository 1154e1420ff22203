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

	"github.com/spf13/cobra"

	"github.com/wedge/wedge/harness/internal/collect/cluster"
	"github.com/wedge/wedge/harness/internal/collect/onhost"
	"github.com/wedge/wedge/harness/internal/remedy"
	"github.com/wedge/wedge/harness/internal/util/home"
	"github.com/wedge/wedge/reports"
)

type remediateFlags struct {
	slurm      *slurmFlags
	cluster    *clusterFlags
	thresholds *map[string]string
	risk       *choice
	wantsJSON  func() bool

	apply                   bool
	resumesPerDay, maxNodes int
	hooks                   []string
	record                  string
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
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if f.slurm.chosen == (f.cluster.kubeconfig != "") || f.resumesPerDay < 0 || f.maxNodes < 1 {
			return errors.New("give one of --kubeconfig and --slurm, no --resumes-per-day below 0, and no --max-nodes below 1")
		}
		if err := errors.Join(f.cluster.check(cmd), onlyWith(cmd, "--kubeconfig", !f.slurm.chosen, "max-nodes", "hook", "record", "threshold"),
			onlyWith(cmd, "--slurm", f.slurm.chosen, "resumes-per-day", "slurmctld-log", "remote")); err != nil {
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

func (f *remediateFlags) onSlurm(cmd *cobra.Command, hosts *onhost.Slurm) error {
	steps, well, err := hosts.Remediate(cmd.Context(), onhost.Policy{Apply: f.apply, MaxRisk: f.risk.value, ResumesPerDay: f.resumesPerDay,
		Announce: func(plan remedy.Plan) {
			if f.wantsJSON() {
				_ = json.NewEncoder(cmd.ErrOrStderr()).Encode(plan) // progress only
			} else {
				fmt.Fprintf(cmd.ErrOrStderr(), "applying %s on %s\n", plan.Remedy, plan.Subject)
			}
		}})
	return f.finish(cmd, steps, well, err)
}

func (f *remediateFlags) onKubernetes(cmd *cobra.Command, nodes []string) error {
	policy := cluster.Policy{Apply: f.apply, MaxRisk: f.risk.value, MaxNodes: f.maxNodes, Nodes: nodes, Hooks: map[string]string{}}
	for _, hook := range f.hooks {
		name, line, _ := strings.Cut(hook, "=")
		policy.Hooks[name] = line
		if !slices.Contains(remedy.Hooks, name) || line == "" {
			return fmt.Errorf("--hook %s: write NAME=COMMAND, where NAME is one of: %s", hook, strings.Join(remedy.Hooks, ", "))
		}
	}
	c, err := f.cluster.connect(cmd, nodes, *f.thresholds)
	if err != nil {
		return err
	}
	if f.apply {
		journal, err := f.openRecord()
		if err != nil {
			return fmt.Errorf("--record: %w", err)
		}
		defer journal.Close()
		policy.Journal = journal
	}
	steps, well, err := c.Remediate(cmd.Context(), policy)
	for _, warning := range c.Unseen {
		fmt.Fprintln(cmd.ErrOrStderr(), "warning:", warning)
	}
	if slices.ContainsFunc(steps, func(s remedy.Step) bool { return s.Status == remedy.Done || s.Status == remedy.Failed }) {
		fmt.Fprintln(cmd.ErrOrStderr(), "What was done is recorded in", f.record)
	}
	return f.finish(cmd, steps, well, errors.Join(err, c.Close(cmd.Context())))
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

func (f *remediateFlags) finish(cmd *cobra.Command, steps []remedy.Step, well bool, err error) error {
	if f.wantsJSON() {
		err = errors.Join(err, writeJSON(cmd.OutOrStdout(), remedy.Remediation{SchemaVersion: reports.SchemaVersion, Steps: append([]remedy.Step{}, steps...)}))
	} else {
		writeSteps(cmd.OutOrStdout(), steps)
	}
	if err == nil && !well {
		return &exit{status: exitFail}
	}
	return unreadable(err)
}

func writeSteps(out io.Writer, steps []remedy.Step) {
	for _, step := range steps {
		switch {
		case step.Plan == nil:
			fmt.Fprintf(out, "%s is left as it is: %s\n", step.Subject, step.Reason)
		case step.Status == remedy.Planned:
			fmt.Fprintf(out, "%s  planned; --apply carries it out\n%s", step.Plan, step.Plan.Ticket)
		default:
			fmt.Fprintf(out, "%s  %s\n%s", step.Plan, strings.TrimSuffix(string(step.Status)+": "+step.Reason, ": "), step.Plan.Ticket)
		}
	}
}
