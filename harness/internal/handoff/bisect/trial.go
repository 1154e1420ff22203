package bisect

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/wedge/wedge/harness/internal/run"
	"github.com/wedge/wedge/harness/internal/scenario"
	"github.com/wedge/wedge/harness/internal/util/suggest"
	"github.com/wedge/wedge/reports"
)

// A History is where the candidates come from: Releases or Commits.
type History interface {
	Between(ctx context.Context, good, bad string) (Range, error)
	// Fetch returns the value of --set that runs the candidate.
	Fetch(ctx context.Context, candidate Candidate) (string, error)
}

// Trials run one arm of a scenario with each candidate, in a lab of its own.
type Trials struct {
	// Scenario is from Unbounded.
	Scenario  *scenario.Document
	Component string
	History   History
	Repeat    int
	// Options name the arm, and the folder in which each trial gets a run folder.
	Options run.Options

	count int
}

// Unbounded returns the scenario without `affects`, so that its fault arms watch for the symptom in the same way on any release.
func Unbounded(doc *scenario.Document) (*scenario.Document, error) {
	edited := doc.Edit()
	edited.Spec.Affects = nil
	return edited.Check(doc.File)
}

// Try is a Test.
func (t *Trials) Try(ctx context.Context, candidate Candidate) (Outcome, error) {
	t.count++
	t.Options.Log.Say("trying " + candidate.Title)
	outcome, err := t.run(ctx, candidate)
	if err := cmp.Or(context.Cause(ctx), err); err != nil {
		return Outcome{}, err
	}
	outcome.Why, _, _ = strings.Cut(outcome.Why, "\n") // its run folder has the rest
	line := fmt.Sprintf("%s is %s", candidate.Title, outcome.State)
	if outcome.Why != "" {
		line += ": " + outcome.Why
	}
	t.Options.Log.Say(line)
	return outcome, nil
}

func (t *Trials) run(ctx context.Context, candidate Candidate) (Outcome, error) {
	if err := t.choose(ctx, candidate); err != nil {
		return Outcome{State: Skipped, Why: err.Error()}, nil //nolint:nilerr // the search goes on
	}
	options := t.Options
	options.Entries = run.Repeated(run.EntriesOf(t.Scenario), t.Repeat)
	if err := options.UseFolder(filepath.Join(t.Options.Out, fmt.Sprintf("%d-%.12s", t.count, candidate.ID))); err != nil {
		return Outcome{}, err
	}
	result, _, err := run.Run(ctx, options)
	arm, _ := FaultArm(t.Scenario, options.Arms[0]) // the caller has found it
	return judge(result.Scenarios, arm.Symptom.None()), err
}

func (t *Trials) choose(ctx context.Context, candidate Candidate) error {
	value, err := t.History.Fetch(ctx, candidate)
	if err != nil {
		return err
	}
	return t.Scenario.Set(map[string]string{t.Component: value})
}

// FaultArm finds the fault arm or the variant of that name.
func FaultArm(doc *scenario.Document, name string) (scenario.Arm, error) {
	var names []string
	for _, arm := range doc.Arms {
		if arm.Kind != scenario.FaultArm {
			continue
		}
		if arm.Name == name {
			return arm, nil
		}
		names = append(names, arm.Name)
	}
	return scenario.Arm{}, suggest.Unknown("fault arm", name, names)
}

// judge calls a candidate bad if any run is, and good only if all are.
func judge(runs []reports.Scenario, survival bool) Outcome {
	outcome := Outcome{State: Skipped, Why: "nothing ran"}
	for i, s := range runs {
		one := judgeRun(s, survival)
		// One miss of a declared race says nothing, but as many as the user has asked for do.
		if len(runs) > 1 && len(s.Arms) > 0 && s.Arms[0].MissedRace {
			one = Outcome{State: Good}
		}
		if one.State == Bad {
			return one
		}
		if i == 0 || one.State == Skipped {
			outcome = one
		}
	}
	return outcome
}

// symptomCheck is the check that fails when the arm has watched for the symptom's whole time in vain.
const symptomCheck = "the symptom appears"

func judgeRun(s reports.Scenario, survival bool) Outcome {
	if len(s.Arms) == 0 {
		return Outcome{State: Skipped, Why: strings.Join(s.Problems, "; ")}
	}
	arm := s.Arms[0]
	var failed []string
	for _, check := range arm.Checks {
		if !check.Passed {
			failed = append(failed, check.What)
		}
	}
	switch {
	case arm.Verdict != reports.Pass && arm.Verdict != reports.Fail:
		return Outcome{State: Skipped, Why: strings.Join(slices.Concat(s.Problems, arm.Problems), "; ")}
	case arm.Symptom, survival && arm.Verdict == reports.Fail:
		return Outcome{State: Bad}
	case survival, slices.Contains(failed, symptomCheck):
		return Outcome{State: Good}
	}
	return Outcome{State: Skipped, Why: "it failed before the symptom was due: " + strings.Join(failed, "; ")}
}
