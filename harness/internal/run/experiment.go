package run

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/wedge/wedge/harness/internal/detect"
	"github.com/wedge/wedge/harness/internal/fault"
	"github.com/wedge/wedge/harness/internal/scenario"
	"github.com/wedge/wedge/harness/internal/scenario/condition"
	"github.com/wedge/wedge/harness/internal/util/timescale"
	"github.com/wedge/wedge/harness/internal/verdict/history"
	"github.com/wedge/wedge/harness/internal/watch"
	"github.com/wedge/wedge/harness/internal/watch/plugin"
	"github.com/wedge/wedge/reports"
)

// An experiment is one arm under way. It records what it sees; the verdict is drawn elsewhere.
type experiment struct {
	scenario.Arm
	*fault.Runner
	stage stage
	own   *plugin.Detectors
	// dir is the arm's folder in the run folder.
	dir string
}

// check records a check, and returns fault.ErrFailed unless it passed.
func (x *experiment) check(passed bool, what, expected, seen string) error {
	x.Record(history.Entry{Check: &reports.Check{What: what, Passed: passed, Expected: expected, Seen: seen}})
	if !passed {
		return fault.ErrFailed
	}
	return nil
}

func (x *experiment) conduct(ctx context.Context) error {
	if err := x.Run(ctx, "given", x.Given); err != nil {
		return err
	}
	x.Watch.Track(x.Symptom.When.Expr, x.Symptom.For.Scaled())
	if err := x.Run(ctx, "when", x.When); err != nil {
		return err
	}
	expectSymptom := x.symptomStaysAway
	if x.Broken() {
		expectSymptom = x.symptomAppears
	}
	since, err := expectSymptom(ctx)
	if err != nil {
		return err
	}
	if err := x.findingsArrive(ctx, x.Findings, since); err != nil {
		return err
	}
	if x.Remedy != nil {
		return x.tryRemedy(ctx)
	}
	return x.Run(ctx, fault.Then, x.Then)
}

func (x *experiment) symptomText() string {
	return fmt.Sprintf("for %s: %s", x.Symptom.For.Scaled(), x.Symptom.When.Source)
}

// symptomAppears returns the time from which findings are due.
func (x *experiment) symptomAppears(ctx context.Context) (time.Time, error) {
	start := time.Now()
	within := x.Symptom.Within.Or(scenario.DefaultWait)
	last, met, err := x.Watch.Until(ctx, within, 0, func(o *watch.Observation) (bool, error) { return o.Symptom != nil, nil })
	if err != nil {
		return start, err
	}
	if !met {
		return start, x.check(false, "the symptom appears", fmt.Sprintf("within %s, %s", within, x.symptomText()), x.Symptom.When.Explain(last.Input))
	}
	if last.Symptom.Onset.After(start) {
		start = last.Symptom.Onset
	}
	return start, x.check(true, fmt.Sprintf("the symptom appears, and holds for %s", x.Symptom.For.Scaled()), x.symptomText(), last.Symptom.Seen)
}

func (x *experiment) symptomStaysAway(ctx context.Context) (time.Time, error) {
	start := time.Now()
	window := x.Symptom.Absence()
	// If it shows as the window ends, we watch on until it either counts or breaks off.
	last, _, err := x.Watch.Until(ctx, window+x.Symptom.For.Scaled()+timescale.Of(scenario.DefaultWait), 0, func(o *watch.Observation) (bool, error) {
		return o.Symptom != nil || o.Time.Sub(start) >= window && !o.Showing, nil
	})
	if err != nil {
		return start, err
	}
	seen := ""
	if last.Symptom != nil {
		seen = last.Symptom.Seen
	}
	if err := x.check(last.Symptom == nil, fmt.Sprintf("the symptom stays away for %s", window), "never "+x.symptomText(), seen); err != nil {
		return start, err
	}
	return start, x.Run(ctx, fault.Then, []scenario.Step{{Verb: "wait", Wait: &x.Healthy, Text: "the workload makes progress"}})
}

func matchOf(f scenario.Finding) history.Match {
	return history.Match{ID: string(f.ID), Cause: f.Cause, Subject: f.Subject, Confidence: reports.Confidence(f.Confidence)}
}

// findingsArrive waits for all of them at once, each until its own deadline.
func (x *experiment) findingsArrive(ctx context.Context, expected []scenario.Finding, since time.Time) (failure error) {
	for len(expected) > 0 {
		now, err := x.Watch.Next(ctx)
		if err != nil {
			return err
		}
		var waiting []scenario.Finding
		for _, f := range expected {
			count, seen, err := countFindings(f, now)
			if err != nil {
				return err
			}
			wanted := max(1, int(f.Count))
			within := f.Within.Or(scenario.DefaultFindingWithin)
			if count < wanted && now.Time.Sub(since) <= within {
				waiting = append(waiting, f)
				continue
			}
			if count < wanted {
				if err := x.own.Settle(); err != nil {
					return err
				}
			}
			what := "finding " + matchOf(f).String()
			if wanted > 1 {
				what += fmt.Sprintf(", %d times", wanted)
			}
			if err := x.check(count >= wanted, what, fmt.Sprintf("at least %d within %s", wanted, within), seen); err != nil {
				failure = err
			}
		}
		expected = waiting
	}
	return failure
}

func countFindings(expected scenario.Finding, now *watch.Observation) (count int, seen string, err error) {
	var others []string
	for _, f := range now.Findings {
		fits := matchOf(expected).Fits(f)
		why := ""
		if fits && expected.Where != nil {
			input := now.Input
			input.Finding = viewFinding(f)
			if fits, err = expected.Where.Holds(input); err != nil {
				return 0, "", fmt.Errorf("`%s` cannot be evaluated: %w", expected.Where.Source, err)
			} else if !fits {
				why = ", but " + expected.Where.Explain(input)
			}
		}
		if fits {
			count++
		} else if f.ID == string(expected.ID) && len(others) < 3 {
			others = append(others, history.MatchOf(f).String()+why)
		}
	}
	seen = fmt.Sprint(count)
	if len(others) > 0 {
		seen += "; the detector reported " + strings.Join(others, "; ")
	}
	return count, seen, nil
}

func viewFinding(f detect.Finding) *condition.Finding {
	view := &condition.Finding{Subject: f.Subject, Summary: f.Summary, Next: f.Next, Remedy: f.Remedy, Details: f.Details}
	for _, item := range f.Evidence {
		view.Evidence += item.Text + "\n"
	}
	return view
}
