package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/wedge/wedge/harness/internal/remedy"
	"github.com/wedge/wedge/harness/internal/scenario"
	"github.com/wedge/wedge/harness/internal/scenario/catalogue"
	"github.com/wedge/wedge/harness/internal/scenario/versions"
	"github.com/wedge/wedge/harness/internal/verdict/history"
)

func explainCommand() *cobra.Command {
	return &cobra.Command{
		Use: "explain NAME|FILE|FINDING", Short: "Tell a scenario's story and what each arm must show, or which scenarios reproduce a finding",
		ValidArgsFunction: completeScenario,
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) != 1 {
				return errors.New("name one scenario, or one finding as ID/CAUSE; `wedge list` shows the built-in scenarios")
			}
			detector, cause, isFinding := findingNamed(args[0])
			_, noFile := os.Stat(args[0])
			if isFinding && noFile != nil && !slices.Contains(scenario.Catalogue(), args[0]) {
				return explainFinding(cmd.OutOrStdout(), detector, cause)
			}
			doc, err := scenario.Load(args[0])
			if err == nil {
				explain(cmd.OutOrStdout(), doc)
			}
			return err
		},
	}
}

func explain(out io.Writer, doc *scenario.Document) {
	spec := doc.Spec
	fmt.Fprintf(out, "%s: %s\n", doc.Metadata.Name, spec.Summary)
	if spec.Story != "" {
		fmt.Fprintf(out, "\n%s\n", strings.TrimSpace(spec.Story))
	}
	explainEntry(out, catalogue.Describe(doc))
	if scheduler, batch := spec.Lab.Batch(); batch != nil {
		fmt.Fprintf(out, "\nLab\n  %s: a controller and %d workers for each arm, from %s\n", scheduler, batch.Workers, cmp.Or(batch.Image, "Debian 13's packages"))
	} else {
		lab := spec.Lab.Kind
		fmt.Fprintf(out, "\nLab\n  %d workers for each arm, with %d %s each\n  Kubernetes %s, Kueue %s, JobSet %s, device plugin %s\n",
			lab.Workers, lab.GPUs.PerNode, lab.GPUs.Model, lab.Versions["kubernetes"], lab.Versions["kueue"], lab.Versions["jobset"], lab.Versions["devicePlugin"])
		for _, name := range doc.Versioned() {
			if versions.Default()[name] == "" {
				fmt.Fprintf(out, "  %s %s\n", versions.Title(name), lab.Versions.Release(name))
			}
		}
	}
	fmt.Fprintf(out, "\nStand-ins\n  %s\n", strings.Join(doc.StandIns(), "\n  "))
	if params := doc.Params(); len(params) > 0 {
		fmt.Fprintln(out, "\nParameters (--set NAME=VALUE)")
		for _, name := range slices.Sorted(maps.Keys(params)) {
			fmt.Fprintf(out, "  %s = %s\n", name, params[name])
		}
	}
	fmt.Fprintln(out, "\nSteps of the fault arm (* marks the cause)")
	explainSteps(out, "  ", slices.Concat(doc.Arms[1].Given, doc.Arms[1].When))
	if spec.Symptom.None() {
		fmt.Fprintf(out, "\nNo symptom: the workload must be healthy again\n  %s\n", spec.Healthy.Until.Source)
	} else {
		fmt.Fprintf(out, "\nSymptom, for %s\n  %s\n", time.Duration(spec.Symptom.For), spec.Symptom)
	}
	for _, name := range slices.Sorted(maps.Keys(spec.Let)) {
		fmt.Fprintf(out, "  where %s = %s\n", name, spec.Let[name].Source)
	}
	for _, invariant := range spec.Invariants {
		fmt.Fprintf(out, "\nInvariant %s\n  %s\n", invariant.Name, cmp.Or(invariant.Summary, invariant.Rule().Source))
	}
	fmt.Fprintln(out, "\nArms")
	for _, arm := range doc.Arms {
		explainArm(out, arm)
	}
}

func explainEntry(out io.Writer, entry catalogue.Entry) {
	section := func(title string, lines []string) {
		if len(lines) > 0 {
			fmt.Fprintf(out, "\n%s\n  %s\n", title, strings.Join(lines, "\n  "))
		}
	}
	section("Sources", entry.Sources)
	section("You may see", entry.Messages)
	section("Releases with the bug", entry.Affected())
	fmt.Fprintf(out, "\nComponents: %s\n", strings.Join(entry.Components, ", "))
	if len(entry.Tags) > 0 {
		fmt.Fprintf(out, "Tags: %s\n", strings.Join(entry.Tags, ", "))
	}
}

func explainSteps(out io.Writer, indent string, steps []scenario.Step) {
	for _, step := range steps {
		bullet := "-"
		if step.Cause {
			bullet = "*"
		}
		fmt.Fprintf(out, "%s%s %s\n", indent, bullet, step.Text)
		explainSteps(out, indent+"  ", step.Inner())
	}
}

func explainArm(out io.Writer, arm scenario.Arm) {
	fmt.Fprintf(out, "  %s (%s)\n", arm.Name, arm.Kind)
	if arm.Summary != "" {
		fmt.Fprintf(out, "    %s\n", arm.Summary)
	}
	findings, then := arm.Findings, arm.Then
	switch r := arm.Remedy; {
	case r != nil:
		risk := string(r.Risk)
		if builtIn, ok := remedy.Named(string(r.Use)); ok {
			risk = builtIn.Risk
		}
		fmt.Fprintf(out, "    - after the fault, this %s-risk remedy's outcome is: %s\n", risk, r.Outcome)
		findings, then = r.Findings, r.Then
	case arm.Symptom.None():
		fmt.Fprintln(out, "    - the workload is healthy at the end")
	case arm.Broken() && arm.Symptom.Race != nil:
		fmt.Fprintf(out, "    - the symptom appears; it is %s\n", arm.Symptom.Race)
	case arm.Broken():
		fmt.Fprintln(out, "    - the symptom appears")
	default:
		fmt.Fprintln(out, "    - the symptom stays away, and the workload makes progress")
	}
	for _, f := range findings {
		fmt.Fprintf(out, "    - finding %s\n", history.Match{ID: string(f.ID), Cause: f.Cause})
	}
	explainSteps(out, "    ", then)
}
