package cli

import (
	"cmp"
	"errors"
	"fmt"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/wedge/wedge/harness/internal/lab"
	"github.com/wedge/wedge/harness/internal/lab/docker"
	"github.com/wedge/wedge/harness/internal/lab/doctor"
	"github.com/wedge/wedge/harness/internal/lab/images"
	"github.com/wedge/wedge/harness/internal/run"
	"github.com/wedge/wedge/harness/internal/scenario/versions"
	"github.com/wedge/wedge/harness/internal/util/home"
	"github.com/wedge/wedge/harness/internal/util/suggest"
)

const defaultScenario = "fuse-stuck-terminating"

func labCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "lab", Short: "Keep a lab warm between runs",
		RunE: func(_ *cobra.Command, args []string) error {
			if len(args) == 0 {
				return errors.New("say what to do: wedge lab up, wedge lab status or wedge lab down")
			}
			return suggest.Unknown("command", args[0], []string{"up", "status", "down"})
		}}
	cmd.AddCommand(labUpCommand(), labStatusCommand(), labDownCommand())
	return cmd
}

func labUpCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "up [NAME|FILE]", Short: "Start a lab with a scenario's versions, for runs to reuse",
		Args: cobra.MaximumNArgs(1), ValidArgsFunction: completeScenario}
	flags := addLabFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		docs, err := flags.load(append(args, defaultScenario)[:1])
		if err != nil {
			return err
		}
		logs, err := home.Dir("logs")
		if err != nil {
			return inconclusive(err)
		}
		need := docs[0].Spec.Lab.Kind
		if need == nil {
			return errors.New("only a kind lab is kept warm; Slurm and HTCondor start afresh for each arm, in seconds")
		}
		l, err := run.KeepWarm(cmd.Context(), need, flags.apply(cmd, run.Options{Out: logs}))
		if err != nil {
			return inconclusive(err)
		}
		fmt.Fprint(cmd.OutOrStdout(), l.HowToLook())
		return inconclusive(l.Close(cmd.Context()))
	}
	return cmd
}

// records needs the engine only if there is a lab to ask it about.
func records(cmd *cobra.Command) ([]*lab.Record, error) {
	found, err := lab.Records()
	if err == nil && len(found) > 0 {
		_, err = docker.Find(cmd.Context())
	}
	return found, inconclusive(err)
}

func labStatusCommand() *cobra.Command {
	type entry struct {
		Name  string `json:"name"`
		State string `json:"state"`
		// Kind is kind, slurm or condor.
		Kind       string       `json:"kind"`
		Workers    int          `json:"workers"`
		Versions   versions.Set `json:"versions"`
		Kubeconfig string       `json:"kubeconfig"`
	}
	cmd := &cobra.Command{Use: "status", Short: "List the labs that Wedge has started", Args: cobra.NoArgs}
	wantsJSON := outputFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		found, err := records(cmd)
		if err != nil {
			return err
		}
		entries := []entry{}
		for _, r := range found {
			state := "in use"
			if r.Claim() {
				if err := r.Unclaim(); err != nil {
					return inconclusive(err)
				}
				state = "abandoned"
				if r.Kept && r.Running(cmd.Context()) {
					state = "warm"
				}
			}
			e := entry{Name: r.Name, State: state, Kind: r.Scheduler, Workers: r.Workers, Versions: r.Versions.Values()}
			if r.Scheduler == "" {
				e.Kind = "kind"
				e.Kubeconfig = r.Kubeconfig()
			}
			entries = append(entries, e)
		}
		if wantsJSON() {
			return writeJSON(cmd.OutOrStdout(), entries)
		}
		table := tabwriter.NewWriter(cmd.OutOrStdout(), 0, 0, 2, ' ', 0)
		if len(entries) == 0 {
			fmt.Fprintln(table, "No lab is running. `wedge lab up` starts one.")
		}
		for _, e := range entries {
			fmt.Fprintf(table, "%s\t%s\t%s, %d workers\t%s\n", e.Name, e.State, e.Kind, e.Workers, e.Kubeconfig)
		}
		return table.Flush()
	}
	return cmd
}

func labDownCommand() *cobra.Command {
	return &cobra.Command{
		Use: "down", Short: "Remove every lab that Wedge has started, and nothing else", Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			found, err := records(cmd)
			if err != nil {
				return err
			}
			if len(found) == 0 {
				fmt.Fprintln(cmd.OutOrStdout(), "No lab is running.")
			}
			if _, none := docker.Find(cmd.Context()); none == nil {
				err = images.RemoveAbandonedBuilds(cmd.Context())
			}
			for _, r := range found {
				if !r.Claim() {
					err = errors.Join(err, fmt.Errorf("%s is in use by a run; stop that first", r.Name))
				} else if failure := r.Remove(cmd.Context()); failure != nil {
					err = errors.Join(err, failure)
				} else {
					fmt.Fprintf(cmd.OutOrStdout(), "Removed %s.\n", r.Name)
				}
			}
			return inconclusive(err)
		},
	}
}

func doctorCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "doctor", Short: "Check this host, and say how to fix what it lacks", Args: cobra.NoArgs}
	wantsJSON := outputFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) (verdict error) {
		checks := doctor.ThisHost(cmd.Context()).Checks()
		table := tabwriter.NewWriter(cmd.OutOrStdout(), 0, 0, 2, ' ', 0)
		for _, c := range checks {
			if c.Status == doctor.Missing {
				verdict = &exit{status: exitFail}
			}
			fmt.Fprintf(table, "%s\t%s\t%s\n", c.Status, c.Name, c.Seen)
			if c.Fix != "" {
				fmt.Fprintf(table, "\t\t%s\n", c.Fix)
			}
		}
		if wantsJSON() {
			return cmp.Or(writeJSON(cmd.OutOrStdout(), checks), verdict)
		}
		return cmp.Or(table.Flush(), verdict)
	}
	return cmd
}
