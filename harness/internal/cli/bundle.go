package cli

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"unicode"

	"github.com/spf13/cobra"

	"github.com/wedge/wedge/harness/internal/handoff/bundle"
	"github.com/wedge/wedge/harness/internal/handoff/repro"
	"github.com/wedge/wedge/harness/internal/lab/images"
	"github.com/wedge/wedge/harness/internal/run"
	"github.com/wedge/wedge/harness/internal/scenario"
	"github.com/wedge/wedge/harness/internal/util/progress"
	"github.com/wedge/wedge/reports"
)

func bundleCommand() *cobra.Command {
	var options bundle.Options
	cmd := &cobra.Command{Use: "bundle DIR", Short: "Pack a run for a vendor: issue text, report, logs, and a script that reproduces it", Args: cobra.ExactArgs(1)}
	cmd.Flags().StringVar(&options.Out, "out", "", "the archive (default: SCENARIO.tar.gz)")
	cmd.Flags().StringVar(&options.Scenario, "scenario", "", "which `NAME` or folder to pack, of a run that has several")
	cmd.Flags().BoolVar(&options.Anonymize, "anonymize", false, "also replace names, hosts and addresses")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		options.Dir = args[0]
		options.Repro = func(dir string, doc *scenario.Document) ([]string, error) {
			store, err := images.Open(images.Auto, progress.New(cmd.ErrOrStderr()))
			if err != nil {
				return nil, inconclusive(err)
			}
			warnings, err := repro.Write(cmd.Context(), dir, doc, store)
			return warnings, inconclusive(err)
		}
		path, warnings, err := bundle.Create(options)
		if err != nil {
			return err
		}
		for _, warning := range warnings {
			fmt.Fprintln(cmd.ErrOrStderr(), "warning:", warning)
		}
		fmt.Fprintln(cmd.ErrOrStderr(), "Read its ISSUE.md and its scenario before you send it: a secret with no label and no known form cannot be recognised.")
		fmt.Fprintln(cmd.OutOrStdout(), path)
		return nil
	}
	return cmd
}

func replayCommand() *cobra.Command {
	var options run.Options
	var agreed, allArms bool
	cmd := &cobra.Command{Use: "replay BUNDLE", Short: "Run a bundle again, with its versions, and say whether it reproduced", Args: cobra.ExactArgs(1)}
	lab := addLabFlags(cmd)
	cmd.Flags().StringVar(&options.Out, "out", "", "the run folder (default: a new one in "+run.DefaultFolder+"/)")
	cmd.Flags().BoolVar(&options.Keep, "keep", false, "leave the lab running, with the fault arm as it ended")
	cmd.Flags().BoolVar(&agreed, "yes", false, "run the bundle's commands on this host without asking")
	cmd.Flags().BoolVar(&allArms, "all-arms", false, "run the remedies and preventions too")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		dir, err := os.MkdirTemp("", "wedge-replay-")
		if err != nil {
			return inconclusive(err)
		}
		defer os.RemoveAll(dir)
		manifest, err := bundle.Open(args[0], dir)
		if err != nil {
			return err
		}
		doc, err := scenario.LoadConfined(filepath.Join(dir, bundle.ScenarioDir, scenario.MainFile))
		if err != nil {
			return fmt.Errorf("%s is refused: %s", args[0], strings.ReplaceAll(err.Error(), dir+"/", ""))
		}
		options.Entries = run.EntriesOf(doc)
		if !allArms {
			options.Arms = []string{string(scenario.ControlArm), manifest.Arm}
		}
		if err := cmp.Or(lab.setOn(doc), options.Check()); err != nil {
			return err
		}
		if err := askAboutHostCommands(cmd, doc, agreed); err != nil {
			return err
		}
		if err := options.UseFolder(options.Out); err != nil {
			return folderError(err)
		}
		result, err := runAndPrint(cmd, lab.apply(cmd, options))
		markFailureToSurvive(result, doc)
		answer, status := replayVerdict(result, manifest)
		fmt.Fprintln(cmd.OutOrStdout(), answer)
		if err != nil || status != exitPass {
			return &exit{cmp.Or(status, exitInconclusive), err}
		}
		return nil
	}
	return cmd
}

func askAboutHostCommands(cmd *cobra.Command, doc *scenario.Document, agreed bool) error {
	commands := doc.HostCommands()
	if len(commands) == 0 {
		return nil
	}
	out := cmd.ErrOrStderr()
	fmt.Fprintf(out, "This bundle runs these commands on this host, as you. Their files are in %s:\n", filepath.Dir(doc.File))
	for _, line := range commands {
		// Quoted where need be, so that no control character can hide part of a command.
		if strings.ContainsFunc(line, func(r rune) bool { return !unicode.IsPrint(r) }) {
			line = strconv.Quote(line)
		}
		fmt.Fprintln(out, " ", line)
	}
	if agreed {
		return nil
	}
	fmt.Fprint(out, "Run them? [y/N] ")
	answers := make(chan string, 1)
	go func() {
		line, _ := bufio.NewReader(cmd.InOrStdin()).ReadString('\n')
		answers <- strings.ToLower(strings.TrimSpace(line))
	}()
	select {
	case answer := <-answers:
		if answer == "y" || answer == "yes" {
			return nil
		}
	case <-cmd.Context().Done():
	}
	return errors.New("nothing was run; answer y, or give --yes")
}

// markFailureToSurvive gives a scenario that has no symptom one: there, the bug shows as an arm that fails.
func markFailureToSurvive(result reports.Result, doc *scenario.Document) {
	if !doc.Spec.Symptom.None() {
		return
	}
	for _, s := range result.Scenarios {
		for i, arm := range s.Arms {
			s.Arms[i].Symptom = arm.Symptom || arm.Verdict == reports.Fail
		}
	}
}

// replayVerdict rests on the symptom alone, since detectors differ between releases of Wedge.
func replayVerdict(result reports.Result, manifest bundle.Manifest) (answer string, status int) {
	var control, fault reports.Arm
	for _, s := range result.Scenarios {
		for _, arm := range s.Arms {
			if arm.Name == manifest.Arm {
				fault = arm
			} else if arm.Kind == string(scenario.ControlArm) {
				control = arm
			}
		}
	}
	switch {
	case control.Symptom:
		return "INCONCLUSIVE: the symptom appeared without the cause too.", exitInconclusive
	case fault.Symptom && control.Verdict != reports.Pass && control.Verdict != reports.Fail:
		return "INCONCLUSIVE: the symptom appeared, but the control arm could not be judged.", exitInconclusive
	case fault.Symptom:
		return "REPRODUCED: the symptom appeared with the cause, and not without it.", exitPass
	case fault.Verdict == reports.Fail || fault.Verdict == reports.Pass:
		if !manifest.Reproduced {
			return "NOT REPRODUCED: the symptom did not appear, as in the recorded run.", exitFail
		}
		return notReproduced, exitFail
	}
	return "INCONCLUSIVE: the fault arm could not be judged.", exitInconclusive
}
