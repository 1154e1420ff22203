package cli

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/wedge/wedge/harness/internal/handoff/bundle"
	"github.com/wedge/wedge/harness/internal/handoff/repro"
	"github.com/wedge/wedge/harness/internal/lab/images"
	"github.com/wedge/wedge/harness/internal/report/runfolder"
	"github.com/wedge/wedge/harness/internal/run"
	"github.com/wedge/wedge/harness/internal/scenario"
	"github.com/wedge/wedge/reports"
)

const notReproduced = "NOT REPRODUCED: the symptom did not appear."

type reproOptions struct {
	keep, agreed bool
}

// reproCommand is what a bundle's repro.sh runs. It takes one arm, where replay compares two.
func reproCommand() *cobra.Command {
	var options reproOptions
	cmd := &cobra.Command{Use: "run-unpacked-bundle DIR fault|control", Hidden: true, Args: cobra.ExactArgs(2)}
	cmd.Flags().BoolVar(&options.keep, "keep", false, "leave the lab running")
	cmd.Flags().BoolVar(&options.agreed, "yes", false, "run the bundle's commands on this host without asking")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		result, arm, err := options.run(cmd, args[0], args[1])
		if err != nil {
			fmt.Fprintln(cmd.OutOrStdout(), "INCONCLUSIVE:", err)
			return &exit{status: exitInconclusive}
		}
		answer, status := reproVerdict(result, arm)
		fmt.Fprintln(cmd.OutOrStdout(), answer)
		return &exit{status: status}
	}
	return cmd
}

func (o reproOptions) run(cmd *cobra.Command, dir, armName string) (result reports.Result, arm scenario.Arm, err error) {
	manifest, err := bundle.ReadManifest(dir)
	if err != nil {
		return result, arm, err
	}
	if armName == string(scenario.FaultArm) {
		armName = manifest.Arm
	}
	doc, err := scenario.LoadConfined(filepath.Join(dir, bundle.ScenarioDir, scenario.MainFile))
	if err != nil {
		return result, arm, err
	}
	options := run.Options{Entries: run.EntriesOf(doc), Arms: []string{armName}, Keep: o.keep}
	if err := options.Check(); err != nil {
		return result, arm, err
	}
	arm = doc.Arms[slices.IndexFunc(doc.Arms, func(a scenario.Arm) bool { return a.Name == armName })]
	if err := askAboutHostCommands(cmd, doc, o.agreed); err != nil {
		return result, arm, err
	}
	recorded, err := runfolder.Result(dir)
	if err != nil {
		return result, arm, err
	}
	if err := repro.ChooseImages(doc, recorded); err != nil {
		return result, arm, err
	}
	if err := options.UseFolder(""); err != nil {
		return result, arm, err
	}
	// Building images would need Go.
	lab := labFlags{source: newChoice(string(images.Pull))}
	result, err = runAndPrint(cmd, lab.apply(cmd, options))
	markFailureToSurvive(result, doc)
	return result, arm, err
}

// reproVerdict rests on the symptom alone, in the control arm too.
func reproVerdict(result reports.Result, arm scenario.Arm) (answer string, status int) {
	var ran reports.Arm
	var problems []string
	for _, s := range result.Scenarios {
		problems = append(problems, s.Problems...)
		for _, candidate := range s.Arms {
			if candidate.Name == arm.Name {
				ran = candidate
			}
		}
	}
	switch {
	case ran.Symptom && arm.Symptom.For == 0:
		return "REPRODUCED: what should hold did not.", exitPass
	case ran.Symptom:
		return fmt.Sprintf("REPRODUCED: the symptom held for %s.", time.Duration(arm.Symptom.For)), exitPass
	case ran.Verdict == reports.Pass || ran.Verdict == reports.Fail:
		return notReproduced, exitFail
	}
	first, _, _ := strings.Cut(strings.Join(append(problems, ran.Problems...), "\n"), "\n")
	return "INCONCLUSIVE: " + cmp.Or(first, "it could not be tried"), exitInconclusive
}
