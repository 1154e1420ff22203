package cli

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/wedge/wedge/deploy"
	"github.com/wedge/wedge/harness/internal/collect/ingest"
	"github.com/wedge/wedge/harness/internal/collect/onhost"
	"github.com/wedge/wedge/harness/internal/detect"
	"github.com/wedge/wedge/harness/internal/scenario/catalogue"
	"github.com/wedge/wedge/reports"
)

func diagnoseCommand() *cobra.Command {
	var condor, printRBAC bool
	cmd := &cobra.Command{Use: "diagnose [FILE|DIR|-]...",
		Short: "Run the detectors on files and pastes, a Kubernetes cluster, or this host's Slurm or HTCondor"}
	slurm := addSlurmFlags(cmd)
	kubernetes := addClusterFlags(cmd)
	thresholds := thresholdFlag(cmd)
	wantsJSON := outputFlag(cmd)
	at := atFlag(cmd)
	cmd.Flags().Bool("all", false, "print every finding, where many have one cause")
	cmd.Flags().BoolVar(&condor, "condor", false, "look at this HTCondor execute node or access point")
	cmd.Flags().BoolVar(&printRBAC, "print-rbac", false, "print the ClusterRoles that diagnose and remediate need")
	cmd.RunE = func(cmd *cobra.Command, paths []string) error {
		if printRBAC {
			fmt.Fprint(cmd.OutOrStdout(), deploy.RBAC)
			return nil
		}
		onCluster := kubernetes.kubeconfig != ""
		live := slices.DeleteFunc([]bool{slurm.chosen, condor, onCluster}, func(given bool) bool { return !given })
		if len(live) == 0 && len(paths) == 0 && piped(cmd) {
			paths = []string{"-"}
		}
		if len(live)+min(len(paths), 1) != 1 {
			return errors.New("give one of: files or folders (- for standard input), --kubeconfig, --slurm, --condor")
		}
		if err := errors.Join(kubernetes.check(cmd), onlyWith(cmd, "files", len(paths) > 0, "at"),
			onlyWith(cmd, "--kubeconfig", onCluster, "threshold"), onlyWith(cmd, "--slurm", slurm.chosen, "slurmctld-log", "remote"),
			onlyWith(cmd, "--slurm or --node-agent", slurm.chosen || kubernetes.agent, "nodes")); err != nil {
			return err
		}
		hosts, err := slurm.cluster()
		switch {
		case err != nil:
			return err
		case onCluster:
			c, err := kubernetes.connect(cmd, hosts.Nodes, *thresholds)
			if err != nil {
				return err
			}
			return diagnoseCluster(cmd, c, wantsJSON())
		case len(paths) == 0:
			return diagnoseHost(cmd, wantsJSON(), hosts, condor)
		}
		snapshot, err := ingest.Read(cmd.Context(), paths, cmd.InOrStdin(), ingest.Options{At: at.Time})
		if err != nil {
			return err
		}
		return writeDiagnosis(cmd, wantsJSON(), snapshot.Findings(), snapshot.Warnings, snapshot.Read)
	}
	return cmd
}

// piped tells whether standard input is a pipe or a file, and not a terminal.
func piped(cmd *cobra.Command) bool {
	file, isFile := cmd.InOrStdin().(*os.File)
	if !isFile {
		return true
	}
	info, err := file.Stat()
	return err == nil && info.Mode()&os.ModeCharDevice == 0
}

// A moment is the value of --at.
type moment struct{ time.Time }

func atFlag(cmd *cobra.Command) *moment {
	at := &moment{}
	cmd.Flags().Var(at, "at", "the time of the incident, such as 2026-05-04T09:10:00Z: it stands for now, and logs count 30 minutes either side")
	return at
}

func (m *moment) Type() string { return "TIME" }

func (m *moment) String() string {
	if m.IsZero() {
		return ""
	}
	return m.Format(time.RFC3339)
}

func (m *moment) Set(text string) (err error) {
	for _, layout := range []string{time.RFC3339, "2006-01-02T15:04Z07:00", "2006-01-02T15:04:05", "2006-01-02T15:04"} {
		m.Time, err = time.Parse(layout, strings.Replace(text, " ", "T", 1))
		if err == nil {
			return nil
		}
	}
	return errors.New("write it as 2026-05-04T09:10:00Z or 2026-05-04T11:10+02:00; with no zone it is UTC")
}

func diagnoseHost(cmd *cobra.Command, asJSON bool, cluster *onhost.Slurm, condor bool) error {
	read := cluster.ReadWithJobs
	if condor {
		read = onhost.ReadCondor
	}
	in, err := read(cmd.Context())
	if err != nil {
		return unreadable(err)
	}
	var warnings []string
	for _, node := range slices.Sorted(maps.Keys(cluster.Unread)) {
		warnings = append(warnings, fmt.Sprintf("the processes of %s were not read: %v", node, cluster.Unread[node]))
	}
	if cluster.JobsUnread != nil {
		warnings = append(warnings, fmt.Sprintf("failed jobs were not read: %v", cluster.JobsUnread))
	}
	return diagnoseLive(cmd, asJSON, "this host", in, warnings)
}

func diagnoseLive(cmd *cobra.Command, asJSON bool, source string, in detect.Input, warnings []string) error {
	return writeDiagnosis(cmd, asJSON, detect.Run(in), warnings, reports.Reading{Sources: []string{source}, Counts: in.Counts()})
}

// writeDiagnosis ends every kind of diagnosis: with status 1 if there are findings, or else with 3 if a file could not be read.
func writeDiagnosis(cmd *cobra.Command, asJSON bool, findings []reports.Finding, warnings []string, read reports.Reading) error {
	for _, warning := range warnings {
		fmt.Fprintln(cmd.ErrOrStderr(), "warning:", warning)
	}
	diagnosis := reports.Diagnosis{
		SchemaVersion: reports.SchemaVersion,
		Findings:      append([]reports.Finding{}, detect.LinkConsequences(findings)...),
		Warnings:      warnings,
		Read:          &read,
	}
	nameScenarios(diagnosis.Findings)
	all, _ := cmd.Flags().GetBool("all") // the flag is this command's own
	switch {
	case asJSON:
		if err := writeJSON(cmd.OutOrStdout(), diagnosis); err != nil {
			return inconclusive(err)
		}
	case all:
		diagnosis.WriteText(cmd.OutOrStdout())
	default:
		diagnosis.WriteSummary(cmd.OutOrStdout())
	}
	switch {
	case len(findings) > 0:
		return &exit{status: exitFail}
	case len(read.Unread) > 0:
		return &exit{status: exitInconclusive}
	}
	return nil
}

// nameScenarios comes after the detectors, which know nothing of scenarios.
func nameScenarios(findings []reports.Finding) {
	for i := range findings {
		if proof, found := catalogue.BuiltinProofs().Best(findings[i]); found {
			findings[i].Scenario = proof.Scenario
			findings[i].Arm = proof.Arm
		}
	}
}
