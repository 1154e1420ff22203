// Package shrink finds, by trying, what a scenario needs to show its symptom.
package shrink

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/wedge/wedge/harness/internal/scenario"
	"github.com/wedge/wedge/harness/internal/scenario/yamlfile"
	"github.com/wedge/wedge/reports"
)

// A Try runs one arm of each scenario, side by side, and returns their results in order.
type Try func(ctx context.Context, docs []*scenario.Document, arm string) ([]reports.Arm, error)

// Result is the smallest scenario that passed, and what became of each part.
type Result struct {
	// Text is the scenario. Its head names the parts that the symptom turns on.
	Text    []byte
	Dropped []string
	// Needed has each part that stayed, with the reason. Untried has those that the budget did not reach.
	Needed, Untried []string
	// Rate says how often the symptom comes, if not always.
	Rate string
}

// NotReproducedError means that there is nothing to shrink.
type NotReproducedError struct {
	Verdict reports.Verdict
	Why     string
}

func (e *NotReproducedError) Error() string {
	return "the scenario does not pass as it is, so there is nothing to shrink: " + e.Why
}

// firstRuns go side by side, and show whether the symptom comes every time.
const firstRuns = 3

// Run stops trying when budget has passed, and returns the best that it has seen pass.
func Run(ctx context.Context, doc *scenario.Document, budget time.Duration, try Try, say func(string)) (Result, error) {
	end := time.Now().Add(budget)
	bounded, cancel := context.WithDeadline(ctx, end)
	defer cancel()
	s := newSearch(doc, try, say)
	first, err := s.tryUncut(bounded)
	if err := cmp.Or(err, context.Cause(ctx)); err != nil {
		return Result{}, err
	}
	if first.untried {
		return Result{}, &NotReproducedError{reports.Inconclusive, "its first run could not be judged; give a larger --budget, or stop other work on the host"}
	}
	if !first.passed() {
		return Result{}, &NotReproducedError{first.verdict, first.why}
	}
	s.learn(first)
	// A fault arm that passes is worth nothing unless there is time left for its control.
	faults, stop := context.WithDeadline(bounded, end.Add(-2*s.controlTime))
	defer stop()
	err = s.run(faults, bounded)
	if err := cmp.Or(err, context.Cause(ctx)); err != nil {
		return Result{}, err
	}
	return s.result(first)
}

// tryUncut gives a symptom that comes only sometimes as many runs as a cut could get.
func (s *search) tryUncut(ctx context.Context) (outcome, error) {
	var last outcome
	for {
		s.say(fmt.Sprintf("running the scenario as it is, %d times", firstRuns))
		outcomes, err := s.judge(ctx, ctx, []trial{{runs: firstRuns, controlRuns: 1}})
		if err != nil {
			return outcome{}, err
		}
		o := outcomes[0]
		if o.untried && last.misses > 0 {
			return last, nil
		}
		allMissed := o.misses == firstRuns
		o.misses += last.misses
		if !allMissed || o.misses >= mostRuns {
			return o, nil
		}
		last = o
	}
}

func (s *search) result(first outcome) (Result, error) {
	var r Result
	var decisive []string
	for i, c := range s.cuts {
		refusal, isRefused := s.refused[i]
		switch {
		case slices.Contains(s.made, i):
			r.Dropped = append(r.Dropped, c.what)
		case !isRefused:
			r.Untried = append(r.Untried, c.what)
		default:
			r.Needed = append(r.Needed, c.what+": without it, "+refusal.why)
			if refusal.verdict == reports.Fail && c.kind != wholeStep {
				decisive = append(decisive, c.what)
			}
		}
	}
	if s.runs > fewestRuns {
		r.Rate = fmt.Sprintf("The symptom comes only sometimes, so each part was given up to %d runs. At the start it came in %d of %d.",
			s.runs, first.shown, first.shown+first.misses)
	}
	c := newCandidate(s.original)
	orphans, err := c.without(s.made)
	if err != nil {
		return r, err
	}
	for _, name := range orphans {
		r.Dropped = append(r.Dropped, "the object "+name+", which nothing refers to any more")
	}
	c.dropUnusedNames()
	head := r.Rate
	if len(decisive) > 0 {
		head = strings.TrimSpace("Necessary: " + strings.Join(decisive, "; ") + ".\n" + head)
	}
	body, err := c.Marshal()
	r.Text = slices.Concat(yamlfile.Comment(head), body)
	return r, err
}

// Notes lists what proved necessary, and what did not.
func (r Result) Notes() string {
	var sections []string
	if r.Rate != "" {
		sections = append(sections, r.Rate+"\n")
	}
	add := func(title string, list []string) {
		if len(list) > 0 {
			sections = append(sections, title+":\n- "+strings.Join(list, "\n- ")+"\n")
		}
	}
	add("Necessary", r.Needed)
	add("Not needed, and dropped", r.Dropped)
	add("Kept untried, since the budget ended or the host was overloaded", r.Untried)
	return strings.Join(sections, "\n")
}
