// Package shrink finds, by trying, what a scenario needs to show its symptom.
package shrink

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/wedge/wedge/harness/internal/scenario"
	"github.com/wedge/wedge/harness/internal/scenario/yamlfile"
	"github.com/wedge/wedge/reports"
)

// A Try runs one arm of each scenario, side by side, and returns their results in order.
type Try func(ctx context.Context, docs []*scenario.Document, arm string) ([]reports.Arm, error)

// Result is the smallest scenario that passed, and what became of each part.
type Result struct {
	// Text is the scenario. Its head repeats the notes.
	Text    []byte
	Dropped []string
	// Needed has each part that stayed, with the reason. Untried has those that the budget did not reach.
	Needed, Untried []string
}

// NotReproducedError means that there is nothing to shrink.
type NotReproducedError struct {
	Verdict reports.Verdict
	Why     string
}

func (e *NotReproducedError) Error() string {
	return "the scenario does not pass as it is, so there is nothing to shrink: " + e.Why
}

// A trial is the scenario with some cuts made.
type trial struct {
	cuts []int
	// why is empty if it passed: the symptom and its findings came with the cause, and not without.
	why     string
	verdict reports.Verdict
	// untried is set if the budget ended first, or the host was overloaded.
	untried bool
}

type shrinker struct {
	root *yaml.Node
	cuts []cut
	try  Try
	say  func(string)
	made int
}

// Run stops trying when budget has passed, and returns the best that it has seen pass.
func Run(ctx context.Context, doc *scenario.Document, budget time.Duration, try Try, say func(string)) (Result, error) {
	s, err := newShrinker(doc)
	if err != nil {
		return Result{}, err
	}
	s.try, s.say = try, say
	start := time.Now()
	bounded, cancel := context.WithTimeout(ctx, budget)
	defer cancel()
	say("running the scenario as it is")
	first, err := s.run(bounded, [][]int{nil})
	if err := cmp.Or(err, context.Cause(ctx)); err != nil {
		return Result{}, err
	}
	if first[0].untried {
		return Result{}, &NotReproducedError{reports.Inconclusive, "its first run could not be judged; give a larger --budget, or stop other work on the host"}
	} else if first[0].why != "" {
		return Result{}, &NotReproducedError{first[0].verdict, first[0].why}
	}
	// Single cuts are worth little unless there is time left to try them together.
	singles, stop := context.WithTimeout(bounded, budget-time.Since(start)*5/2)
	defer stop()
	made, outcomes, err := s.search(singles, bounded)
	if err := cmp.Or(err, context.Cause(ctx)); err != nil {
		return Result{}, err
	}
	return s.result(made, outcomes)
}

// newShrinker keeps the control and fault arms, and the checks that do not count the parts.
func newShrinker(doc *scenario.Document) (*shrinker, error) {
	root, err := doc.Inlined()
	if err != nil {
		return nil, err
	}
	yamlfile.Remove(entry(root, "spec"), "story", "variants", "remedies", "preventions", "recovered", "harm", "then")
	yamlfile.Remove(entry(root, "spec", "control"), "then")
	for node := range yamlfile.All(root) {
		node.HeadComment = ""
	}
	// Through text, so that each step has a line of its own.
	text, err := yamlfile.Encode(root)
	if err != nil {
		return nil, err
	}
	documents, err := yamlfile.Parse(text, doc.File)
	bare, bareErr := scenario.Parse(text, doc.File)
	if err := errors.Join(err, bareErr); err != nil {
		return nil, err
	}
	return &shrinker{root: documents[0], cuts: cutsIn(documents[0], bare.Arms[1])}, nil
}

// search tries each cut alone, then together. One that kept the set-up from running may have
// needed another first, as a volume that only a dropped GPU used, so those are tried once more.
func (s *shrinker) search(singles, all context.Context) (made []int, outcomes []trial, err error) {
	outcomes = make([]trial, len(s.cuts))
	var open []int
	for i := range s.cuts {
		open = append(open, i)
	}
	for round := 0; round < 2 && len(open) > 0; round++ {
		var sets [][]int
		for _, i := range open {
			sets = append(sets, append(slices.Clone(made), i))
		}
		s.say(fmt.Sprintf("trying without each of %d parts", len(open)))
		trials, err := s.run(singles, sets)
		if err != nil {
			return nil, nil, err
		}
		var passed, blocked []int
		for n, i := range open {
			if round == 0 || !trials[n].untried {
				outcomes[i] = trials[n]
			}
			if !trials[n].untried && trials[n].why == "" {
				passed = append(passed, i)
			} else if trials[n].verdict == reports.Inconclusive {
				blocked = append(blocked, i)
			}
		}
		open = blocked
		if len(passed) == 0 {
			open = slices.DeleteFunc(open, func(i int) bool { return !outcomes[i].untried })
			continue
		}
		if made, err = s.join(all, append(made, passed[0]), passed[1:], outcomes); err != nil {
			return nil, nil, err
		}
	}
	return made, outcomes, nil
}

// join adds as many of more to made as pass together, by halving.
func (s *shrinker) join(ctx context.Context, made, more []int, outcomes []trial) ([]int, error) {
	if len(more) == 0 {
		return made, nil
	}
	s.say(fmt.Sprintf("trying without %d parts together", len(made)+len(more)))
	trials, err := s.run(ctx, [][]int{slices.Concat(made, more)})
	switch {
	case err != nil:
		return nil, err
	case !trials[0].untried && trials[0].why == "":
		return trials[0].cuts, nil
	case trials[0].untried || len(more) == 1:
		for _, i := range more {
			outcomes[i] = trials[0]
		}
		return made, nil
	}
	if made, err = s.join(ctx, made, more[:len(more)/2], outcomes); err != nil {
		return nil, err
	}
	return s.join(ctx, made, more[len(more)/2:], outcomes)
}

func (s *shrinker) text(cuts []int, name string) ([]byte, error) {
	root, twins := yamlfile.Clone(s.root)
	for _, i := range cuts {
		s.cuts[i].make(twins)
	}
	prune(root)
	if name != "" {
		entry(root, "metadata", "name").Value = name
	}
	return yamlfile.Encode(root)
}

func (s *shrinker) result(made []int, outcomes []trial) (r Result, err error) {
	for i, c := range s.cuts {
		switch {
		case slices.Contains(made, i):
			r.Dropped = append(r.Dropped, c.what)
		case outcomes[i].untried:
			r.Untried = append(r.Untried, c.what)
		default:
			r.Needed = append(r.Needed, c.what+": without it, "+outcomes[i].why)
		}
	}
	body, err := s.text(made, "")
	r.Text = slices.Concat(yamlfile.Comment(r.Notes()), body)
	return r, err
}

// Notes lists what proved necessary, and what did not.
func (r Result) Notes() string {
	var sections []string
	for i, list := range [][]string{r.Needed, r.Dropped, r.Untried} {
		if len(list) > 0 {
			sections = append(sections, []string{"Necessary", "Not needed, and dropped", "Kept untried, since the budget ended or the host was overloaded"}[i]+":\n- "+strings.Join(list, "\n- ")+"\n")
		}
	}
	return strings.Join(sections, "\n")
}
