package run

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/wedge/wedge/harness/internal/detect"
	"github.com/wedge/wedge/harness/internal/scenario"
	"github.com/wedge/wedge/harness/internal/scenario/condition"
	"github.com/wedge/wedge/harness/internal/verdict/history"
	"github.com/wedge/wedge/harness/internal/watch"
	"github.com/wedge/wedge/reports"
)

func matchOf(f scenario.Finding) history.Match {
	return history.Match{ID: string(f.ID), Cause: f.Cause, Subject: f.Subject, Confidence: reports.Confidence(f.Confidence)}
}

// findingsArrive waits for all of them at once, each until its own deadline. The deadlines count from since, which is zero while they have yet to start.
func (x *experiment) findingsArrive(ctx context.Context, expected []scenario.Finding, since func() time.Time) (failure error) {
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
			if count < wanted && (since().IsZero() || now.Time.Sub(since()) <= within) {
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
			fits, err = expected.Where.Holds(input)
			if err != nil {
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

func from(start time.Time) func() time.Time { return func() time.Time { return start } }
