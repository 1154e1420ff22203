package shrink

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/wedge/wedge/harness/internal/run"
	"github.com/wedge/wedge/harness/internal/scenario"
	"github.com/wedge/wedge/reports"
)

// run tries the fault arm of each set of cuts, and the control arm of those that pass:
// a symptom that now comes without the cause is another incident.
func (s *shrinker) run(ctx context.Context, sets [][]int) ([]trial, error) {
	trials := make([]trial, len(sets))
	docs := make([]*scenario.Document, len(sets))
	for i, cuts := range sets {
		s.made++
		text, err := s.text(cuts, fmt.Sprintf("trial-%d", s.made))
		if err != nil {
			return nil, err
		}
		trials[i].cuts = cuts
		if docs[i], err = scenario.Parse(text, "trial"); err != nil {
			trials[i].why, trials[i].verdict = "the scenario has no cause, or is not valid", reports.Fail
		}
	}
	for _, arm := range []scenario.Kind{scenario.FaultArm, scenario.ControlArm} {
		var due []*scenario.Document
		for i, t := range trials {
			if t.why == "" && !t.untried {
				due = append(due, docs[i])
			}
		}
		results := make([]reports.Arm, len(due))
		if len(due) > 0 && ctx.Err() == nil {
			var err error
			results, err = s.try(ctx, due, string(arm))
			if err != nil && ctx.Err() == nil {
				return nil, err
			}
		}
		for n, doc := range due {
			t := &trials[slices.Index(docs, doc)]
			t.verdict = results[n].Verdict
			t.why = explain(arm, results[n])
			// A failed check that is no failure comes from an overloaded host, and says nothing of the cut.
			t.untried = t.verdict != reports.Pass && t.verdict != reports.Fail && (ctx.Err() != nil || slices.ContainsFunc(results[n].Checks, failed))
		}
	}
	return trials, nil
}

func explain(arm scenario.Kind, result reports.Arm) string {
	switch {
	case result.Verdict == reports.Pass:
		return ""
	case result.Verdict != reports.Fail:
		first, _, _ := strings.Cut(strings.Join(result.Problems, "\n"), "\n")
		return "the steps cannot be taken (" + stepPlace.ReplaceAllString(first, "") + ")"
	case arm == scenario.FaultArm && !result.Symptom:
		return "the symptom does not appear"
	case arm == scenario.ControlArm && result.Symptom:
		return "the symptom appears in the control arm too"
	}
	return fmt.Sprintf("the %s arm fails its check: %s", arm, result.Checks[slices.IndexFunc(result.Checks, failed)].What)
}

func failed(c reports.Check) bool { return !c.Passed }

var stepPlace = regexp.MustCompile(`^trial:\d+: |: expected within.*`)

// InLab returns a Try that runs in labs, with a folder under options.Out for each batch.
func InLab(options run.Options) Try {
	batches := 0
	return func(ctx context.Context, docs []*scenario.Document, arm string) (arms []reports.Arm, err error) {
		batches++
		arms = make([]reports.Arm, len(docs))
		batch := options
		batch.Entries = run.EntriesOf(docs...)
		batch.Arms = []string{arm}
		batch.Trial = true
		if err := batch.UseFolder(filepath.Join(options.Out, fmt.Sprintf("%d-%s", batches, arm))); err != nil {
			return arms, err
		}
		result, _, err := run.Run(ctx, batch)
		for i, s := range result.Scenarios {
			arms[i] = s.Arms[0]
			if len(s.Problems) > 0 {
				err = cmp.Or(err, errors.New(s.Problems[0]))
			}
		}
		return arms, err
	}
}
