package cli

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/wedge/wedge/harness/internal/collect/onhost"
	"github.com/wedge/wedge/harness/internal/remedy/apply"
	"github.com/wedge/wedge/harness/internal/util/hostlist"
)

// UnkillableStep is a subcommand. Slurm passes its program no arguments, so a link named wedge-unkillable-step runs it too.
const UnkillableStep = "unkillable-step"

type slurmFlags struct {
	chosen             bool
	nodes, log, remote string
}

func addSlurmFlags(cmd *cobra.Command) *slurmFlags {
	f := &slurmFlags{}
	flags := cmd.Flags()
	flags.BoolVar(&f.chosen, "slurm", false, "look at the Slurm cluster that this host belongs to")
	flags.StringVar(&f.nodes, "nodes", "", "only these nodes: a `HOSTLIST` such as gpu[01-08]")
	flags.StringVar(&f.log, "slurmctld-log", "", "the `FILE` with slurmctld's log (default: SlurmctldLogFile)")
	flags.StringVar(&f.remote, "remote", "", "reach other nodes with this `COMMAND`, such as ssh; they need wedge at the same path")
	return f
}

func (f *slurmFlags) cluster() (*onhost.Slurm, error) {
	nodes, err := hostlist.Expand(f.nodes)
	if err != nil {
		return nil, fmt.Errorf("--nodes: %w", err)
	}
	return &onhost.Slurm{Nodes: nodes, ControllerLog: f.log, Remote: strings.Fields(f.remote)}, nil
}

// unreadable gives the status of an error from reading a cluster.
func unreadable(err error) error {
	if _, ok := errors.AsType[onhost.UnknownNodeError](err); ok {
		return err
	}
	return inconclusive(err)
}

func unkillableStepCommand() *cobra.Command {
	var sysrq bool
	cmd := &cobra.Command{Use: UnkillableStep, Short: "Save a stuck job's processes in " + onhost.CaptureDir + ", as Slurm's UnkillableStepProgram", Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			path, err := onhost.SaveCapture(onhost.CaptureDir, os.Getenv("SLURM_JOB_ID"), os.Getenv("SLURM_STEP_ID"), sysrq)
			if path != "" {
				fmt.Fprintln(cmd.OutOrStdout(), path)
			}
			return err
		}}
	cmd.Flags().BoolVar(&sysrq, "sysrq", false, "also have the kernel log all blocked tasks; for real nodes, never for containers")
	return cmd
}

func slurmNodeCommand() *cobra.Command {
	return &cobra.Command{Use: onhost.NodeCommand, Hidden: true, Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			var request onhost.NodeRequest
			if err := json.NewDecoder(cmd.InOrStdin()).Decode(&request); err != nil {
				return err
			}
			if request.Action != nil {
				if err := apply.OnThisSlurmNode(*request.Action); err != nil {
					return inconclusive(err)
				}
			}
			host, err := onhost.ReadThisNode(request.CapturesSince)
			if err != nil {
				return inconclusive(err)
			}
			return writeJSON(cmd.OutOrStdout(), host)
		}}
}
