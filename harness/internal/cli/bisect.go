package cli

import (
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/wedge/wedge/harness/internal/handoff/bisect"
	"github.com/wedge/wedge/harness/internal/run"
	"github.com/wedge/wedge/harness/internal/scenario"
	"github.com/wedge/wedge/harness/internal/scenario/versions"
	"github.com/wedge/wedge/harness/internal/util/suggest"
)

type bisectFlags struct {
	lab                 *labFlags
	component           string
	good, bad, arm, out string
	repeat              int
}

func bisectCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "bisect NAME|FILE --good A --bad B", Short: "Find the first release or commit of a component that shows the symptom, or that no longer does",
		Example: "  wedge bisect kueue-failed-index-quota --component kueue --bad v0.19.0 --good v0.19.2\n" +
			"  wedge bisect my-incident --component kueue --set kueue=./kueue --good main~40 --bad main",
		Args: cobra.ExactArgs(1), ValidArgsFunction: completeScenario}
	f := &bisectFlags{lab: addLabFlags(cmd)}
	flags := cmd.Flags()
	flags.StringVar(&f.component, "component", "kueue", "the component to vary; with --set NAME=FOLDER, through the commits of that checkout")
	flags.StringVar(&f.good, "good", "", "a `RELEASE|COMMIT` without the symptom")
	flags.StringVar(&f.bad, "bad", "", "a `RELEASE|COMMIT` with the symptom; if it is the older, the first fixed one is found")
	flags.StringVar(&f.arm, "arm", string(scenario.FaultArm), "the `NAME` of the fault arm or variant to run")
	flags.IntVar(&f.repeat, "repeat", 1, "run each candidate `N` times; it is bad if any run shows the symptom")
	flags.StringVar(&f.out, "out", "", "the folder for each candidate's run (default: a new one in "+run.DefaultFolder+"/)")
	cmd.RunE = func(cmd *cobra.Command, args []string) error { return f.run(cmd, args[0]) }
	return cmd
}

func (f *bisectFlags) run(cmd *cobra.Command, name string) error {
	component, err := f.check()
	if err != nil {
		return err
	}
	doc, err := f.load(name)
	if err != nil {
		return err
	}
	trials := &bisect.Trials{Scenario: doc, Component: component.Name, History: bisect.Releases{Component: component}, Repeat: f.repeat,
		Options: f.lab.apply(cmd, run.Options{Arms: []string{f.arm}, Out: f.out})}
	checkout, hasCommits := doc.Spec.Lab.Kind.Checkouts[component.Name]
	if hasCommits {
		scratch, err := os.MkdirTemp("", "wedge-bisect-")
		if err != nil {
			return inconclusive(err)
		}
		defer os.RemoveAll(scratch)
		trials.History = bisect.Commits{Checkout: checkout.Folder, Scratch: scratch}
	}
	candidates, err := trials.History.Between(cmd.Context(), f.good, f.bad)
	if errors.Is(err, bisect.ErrNoList) {
		return inconclusive(err)
	}
	if err != nil {
		return err
	}
	if f.out == "" {
		trials.Options.Out, err = run.NewFolder()
		if err != nil {
			return inconclusive(err)
		}
	}
	trials.Options.Log.Say(fmt.Sprintf("%d candidates; each one's run is kept in %s", len(candidates.Candidates), trials.Options.Out))
	result, err := bisect.Search(cmd.Context(), candidates, trials.Try)
	if err != nil {
		return bisectFailure(err)
	}
	fmt.Fprint(cmd.OutOrStdout(), result)
	if len(result.Skipped) > 0 {
		return &exit{status: exitInconclusive}
	}
	return nil
}

func (f *bisectFlags) check() (versions.Component, error) {
	component, known := versions.ComponentNamed(f.component)
	switch {
	case !known:
		var names []string
		for _, c := range versions.Components() {
			names = append(names, c.Name)
		}
		return component, fmt.Errorf("--component: %w", suggest.Unknown("component", f.component, names))
	case f.good == "" || f.bad == "":
		return component, errors.New("give --good and --bad: two releases, or with --set NAME=FOLDER two commits")
	case f.repeat < 1 || f.repeat > mostRepeats:
		return component, fmt.Errorf("--repeat %d: give a number from 1 to %d", f.repeat, mostRepeats)
	}
	return component, nil
}

func (f *bisectFlags) load(name string) (*scenario.Document, error) {
	docs, err := f.lab.load([]string{name})
	if err != nil {
		return nil, err
	}
	if docs[0].Spec.Lab.Kind == nil {
		return nil, fmt.Errorf("%s has no kind lab, and so no component to bisect", docs[0].File)
	}
	doc, err := bisect.Unbounded(docs[0])
	if err != nil {
		return nil, err
	}
	// A copy of a scenario knows no folder of source.
	if err := f.lab.setOn(doc); err != nil {
		return nil, err
	}
	if _, err := bisect.FaultArm(doc, f.arm); err != nil {
		return nil, fmt.Errorf("--arm: %w", err)
	}
	return doc, nil
}

// bisectFailure fails only for an end that was judged, and is not what the user said.
func bisectFailure(err error) error {
	end, isEnd := errors.AsType[*bisect.EndError](err)
	if isEnd && end.Got.State != bisect.Skipped {
		return &exit{exitFail, err}
	}
	return inconclusive(err)
}
