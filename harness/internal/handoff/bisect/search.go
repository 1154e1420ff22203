// Package bisect finds the release or commit of a component with which a scenario's result changes.
package bisect

import (
	"context"
	"fmt"
	"strings"
)

// A State is what a scenario shows of one candidate.
type State string

const (
	Good State = "good"
	Bad  State = "bad"
	// Skipped is for a candidate that cannot be fetched, built or judged.
	Skipped State = "skipped"
)

// An Outcome is a State, and for a skipped candidate the reason.
type Outcome struct {
	State State
	Why   string
}

// A Candidate is a release or a commit.
type Candidate struct {
	// ID is the release, or the commit's hash.
	ID string
	// Title is for people.
	Title string
}

// A Range has the candidates from the older end to the newer, both included.
type Range struct {
	Candidates []Candidate
	// Fixed is set if the older end is the bad one.
	Fixed bool
}

// A Test tries one candidate. Its error ends the search.
type Test func(ctx context.Context, candidate Candidate) (Outcome, error)

// A Result places the change between two candidates that were tried.
type Result struct {
	Before, After Candidate
	// Skipped are all those between them, any of which may be the first.
	Skipped []Candidate
	Fixed   bool
}

func (r Result) String() string {
	changed, earlier := "bad", Good
	if r.Fixed {
		changed = "fixed"
		earlier = Bad
	}
	var text strings.Builder
	if len(r.Skipped) == 0 {
		fmt.Fprintf(&text, "First %s: %s\n", changed, r.After.Title)
	} else {
		fmt.Fprintf(&text, "The first %s one is among these:\n", changed)
		for _, candidate := range r.Skipped {
			fmt.Fprintf(&text, "  %s (skipped)\n", candidate.Title)
		}
		fmt.Fprintf(&text, "  %s\n", r.After.Title)
	}
	fmt.Fprintf(&text, "Last %s: %s\n", earlier, r.Before.Title)
	return text.String()
}

// An EndError says that an end of the range is not what the user took it for.
type EndError struct {
	End    Candidate
	Wanted State
	Got    Outcome
}

func (e *EndError) Error() string {
	if e.Got.State == Skipped {
		return fmt.Sprintf("--%s %s cannot be judged: %s", e.Wanted, e.End.Title, e.Got.Why)
	}
	return fmt.Sprintf("--%s %s is %s; name another, or use --repeat if the symptom comes only at times", e.Wanted, e.End.Title, e.Got.State)
}

// Search verifies both ends, and then halves the range. It takes the result to change just once.
func Search(ctx context.Context, r Range, test Test) (Result, error) {
	if err := r.verifyEnds(ctx, test); err != nil {
		return Result{}, err
	}
	before, after := 0, len(r.Candidates)-1
	skipped := map[int]bool{}
	for {
		next, found := nextToTry(before, after, skipped)
		if !found {
			return Result{Before: r.Candidates[before], After: r.Candidates[after], Skipped: r.Candidates[before+1 : after], Fixed: r.Fixed}, nil
		}
		outcome, err := test(ctx, r.Candidates[next])
		switch {
		case err != nil:
			return Result{}, err
		case outcome.State == Skipped:
			skipped[next] = true
		case outcome.State == r.olderState():
			before = next
		default:
			after = next
		}
	}
}

func (r Range) olderState() State {
	if r.Fixed {
		return Bad
	}
	return Good
}

// verifyEnds begins with the bad one: a scenario that shows nothing is the likelier mistake.
func (r Range) verifyEnds(ctx context.Context, test Test) error {
	for _, wanted := range []State{Bad, Good} {
		end := r.Candidates[len(r.Candidates)-1]
		if wanted == r.olderState() {
			end = r.Candidates[0]
		}
		outcome, err := test(ctx, end)
		if err != nil {
			return err
		}
		if outcome.State != wanted {
			return &EndError{End: end, Wanted: wanted, Got: outcome}
		}
	}
	return nil
}

// nextToTry chooses among the candidates strictly between two others. Those that do not build come
// in runs, so it takes the middle of the longest stretch that has no skipped one.
func nextToTry(before, after int, skipped map[int]bool) (index int, found bool) {
	longest := 0
	start := before
	for end := before + 1; end <= after; end++ {
		if end < after && !skipped[end] {
			continue
		}
		if end-start-1 > longest {
			longest = end - start - 1
			index = (start + end) / 2
		}
		start = end
	}
	return index, longest > 0
}
