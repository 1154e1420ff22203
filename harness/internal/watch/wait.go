package watch

import (
	"context"
	"fmt"
	"time"

	"github.com/wedge/wedge/harness/internal/scenario/condition"
	"github.com/wedge/wedge/harness/internal/util/timescale"
)

// A Streak times how long something has held without a break.
type Streak struct {
	For time.Duration
	// Since is zero while it does not hold.
	Since time.Time
	last  time.Time
	// longest is the most that it has held.
	longest time.Duration
}

// Nothing is known to have held across a longer gap between two looks.
const longestUnseen = 5 * time.Second

// Add takes one look, and tells whether the streak is long enough.
func (s *Streak) Add(holds bool, now time.Time) bool {
	if !holds {
		s.Since = time.Time{}
	} else if s.Since.IsZero() || now.Sub(s.last) > timescale.Of(longestUnseen) {
		s.Since = now
	}
	s.last = now
	if holds {
		s.longest = max(s.longest, now.Sub(s.Since))
	}
	return holds && now.Sub(s.Since) >= s.For
}

// Shortfall says how near a streak came that never got long enough, or is empty if it never began.
func (s *Streak) Shortfall() string {
	if s.longest == 0 {
		return ""
	}
	return fmt.Sprintf("; at best it held for %.0f s of %.0f s", s.longest.Seconds(), s.For.Seconds())
}

// A Test looks at one observation.
type Test func(*Observation) (bool, error)

// Since is false until every source has answered after a moment. Until then, an observation may mix what was before it with what is.
func (test Test) Since(moment time.Time) Test {
	return func(o *Observation) (bool, error) {
		if o.AsOf.Before(moment) {
			return false, nil
		}
		return test(o)
	}
}

// Holds makes a test of a condition.
func Holds(expr *condition.Expr) Test {
	return func(o *Observation) (bool, error) {
		holds, err := expr.Holds(o.Input)
		if err != nil {
			err = fmt.Errorf("`%s` cannot be evaluated: %w", expr.Source, err)
		}
		return holds, err
	}
}

// Until waits for a test to pass, and to go on passing for holdFor. A streak
// that began in time may finish. It returns the last observation.
func (w *Watcher) Until(ctx context.Context, within, holdFor time.Duration, test Test) (last *Observation, met bool, err error) {
	deadline := time.Now().Add(within)
	streak := Streak{For: holdFor}
	for {
		last, err = w.Next(ctx)
		if err != nil {
			return nil, false, err
		}
		holds, err := test(last)
		met = streak.Add(holds, last.Time)
		if err != nil || met || !holds && last.Time.After(deadline) {
			return last, met, err
		}
	}
}
