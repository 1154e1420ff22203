package shrink

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/wedge/wedge/harness/internal/run"
	"github.com/wedge/wedge/harness/internal/scenario"
	"github.com/wedge/wedge/reports"
)

// A trial is the scenario with some cuts made. It passes if any run of its fault arm does, and all of its control arm.
type trial struct {
	cuts              []int
	runs, controlRuns int
}

// An outcome is what came of a trial.
type outcome struct {
	verdict reports.Verdict
	// why is empty if it passed.
	why string
	// shown counts the runs of the fault arm that passed, and misses those that had no symptom.
	shown, misses int
	// untried is set if the budget ended first, or the host was overloaded.
	untried bool
}

func (o outcome) passed() bool { return o.verdict == reports.Pass }

type trials struct {
	original *scenario.Document
	try      Try
	say      func(string)
	named    int
	// controlTime is how long the last batch of control arms took.
	controlTime time.Duration
}

// document gives each copy a name of its own, as a run needs.
func (t *trials) document(cuts []int) (*scenario.Document, error) {
	c := newCandidate(t.original)
	if _, err := c.without(cuts); err != nil {
		return nil, err
	}
	t.named++
	c.Metadata.Name = scenario.Name(fmt.Sprintf("trial-%d", t.named))
	return c.check()
}

// judge runs the fault arms, and the control arms of those that pass: a symptom that now comes without the cause is another incident.
func (t *trials) judge(faults, controls context.Context, due []trial) ([]outcome, error) {
	runs := make([]int, len(due))
	for i := range due {
		runs[i] = due[i].runs
	}
	results, err := t.batch(faults, scenario.FaultArm, due, runs)
	if err != nil {
		return nil, err
	}
	outcomes := make([]outcome, len(due))
	for i := range due {
		outcomes[i] = judgeFault(faults, results[i])
		runs[i] = 0
		if outcomes[i].passed() {
			runs[i] = due[i].controlRuns
		}
	}
	start := time.Now()
	results, err = t.batch(controls, scenario.ControlArm, due, runs)
	if err != nil {
		return nil, err
	}
	t.controlTime = time.Since(start)
	for i := range due {
		for _, result := range results[i] {
			if result.Verdict != reports.Pass {
				outcomes[i].verdict = result.Verdict
				outcomes[i].why = explain(scenario.ControlArm, result)
				outcomes[i].untried = isUntried(controls, result)
			}
		}
	}
	return outcomes, nil
}

// batch runs one arm of each trial so many times, all side by side. What the budget cuts off has no verdict.
func (t *trials) batch(ctx context.Context, arm scenario.Kind, due []trial, runs []int) ([][]reports.Arm, error) {
	var docs []*scenario.Document
	for i := range due {
		for range runs[i] {
			doc, err := t.document(due[i].cuts)
			if err != nil {
				return nil, err
			}
			docs = append(docs, doc)
		}
	}
	all := make([]reports.Arm, len(docs))
	if len(docs) > 0 && ctx.Err() == nil {
		results, err := t.try(ctx, docs, string(arm))
		if err != nil && ctx.Err() == nil {
			return nil, err
		}
		copy(all, results)
	}
	byTrial := make([][]reports.Arm, len(due))
	for i := range due {
		byTrial[i] = all[:runs[i]]
		all = all[runs[i]:]
	}
	return byTrial, nil
}

func judgeFault(ctx context.Context, results []reports.Arm) outcome {
	o := outcome{verdict: reports.Inconclusive, untried: true}
	for _, result := range results {
		if result.Verdict == reports.Pass {
			o.shown++
		} else if result.Verdict == reports.Fail && !result.Symptom {
			o.misses++
		}
		if !isUntried(ctx, result) && !o.passed() {
			o.verdict = result.Verdict
			o.why = explain(scenario.FaultArm, result)
			o.untried = false
		}
	}
	return o
}

// isUntried also knows an overloaded host, by a failed check that is no failure. That says nothing of the cut.
func isUntried(ctx context.Context, result reports.Arm) bool {
	judged := result.Verdict == reports.Pass || result.Verdict == reports.Fail
	return !judged && (ctx.Err() != nil || slices.ContainsFunc(result.Checks, failed))
}

func failed(c reports.Check) bool { return !c.Passed }

func explain(arm scenario.Kind, result reports.Arm) string {
	switch {
	case result.Verdict == reports.Pass:
		return ""
	case result.Verdict != reports.Fail:
		return "the steps cannot be taken (" + briefly(result.Problems) + ")"
	case arm == scenario.FaultArm && !result.Symptom:
		return "the symptom does not appear"
	case arm == scenario.ControlArm && result.Symptom:
		return "the symptom appears in the control arm too"
	}
	if index := slices.IndexFunc(result.Checks, failed); index >= 0 {
		return fmt.Sprintf("the %s arm fails its check: %s", arm, result.Checks[index].What)
	}
	return fmt.Sprintf("the %s arm fails", arm)
}

// briefly returns the first problem, without its place in a file that nobody will see.
func briefly(problems []string) string {
	first, _, _ := strings.Cut(strings.Join(problems, "\n"), "\n")
	first, _, _ = strings.Cut(first, ": expected within")
	if strings.HasPrefix(first, "trial:") {
		_, first, _ = strings.Cut(first, " ")
	}
	return first
}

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
