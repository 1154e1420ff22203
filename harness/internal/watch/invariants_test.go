package watch

import (
	"errors"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/wedge/wedge/harness/internal/evidence"
	"github.com/wedge/wedge/harness/internal/scenario"
	"github.com/wedge/wedge/harness/internal/scenario/condition"
	"github.com/wedge/wedge/harness/internal/verdict/history"
)

func TestABreachThatMayBeABacklogCountsOnlyOnceTheOtherArmsAreStill(t *testing.T) {
	env, err := condition.NewEnv(nil, "")
	env, stateErr := env.WithState(nil)
	noPod, compileErr := env.CompileTest("size(pods) == 0")
	if err := errors.Join(err, stateErr, compileErr); err != nil {
		t.Fatal(err)
	}
	// The pod is there for the first ten seconds.
	const podGoes = 10
	for name, c := range map[string]struct {
		allowed    time.Duration
		stillAfter int
		want       bool
	}{
		"the others are still":                   {3 * time.Second, 0, true},
		"the others become still in time":        {3 * time.Second, 8, true},
		"it ends while the others are at work":   {3 * time.Second, 12, false},
		"it ends within the time that it allows": {11 * time.Second, 0, false},
		"the invariant allows no time":           {0, 12, true},
	} {
		second := 0
		tracked := trackedInvariant{
			Tally:    NewTally(scenario.Invariant{Always: &scenario.Test{Expr: noPod}, For: scenario.Duration(c.allowed)}),
			breach:   Streak{For: c.allowed},
			allStill: func(breached bool) bool { return breached && second >= c.stillAfter },
		}
		for ; second < 2*podGoes; second++ {
			seen := &evidence.Set{}
			if second < podGoes {
				seen.Pods = []*corev1.Pod{{}}
			}
			now := time.Unix(int64(second), 0)
			o := &Observation{Time: now, Input: condition.Input{State: condition.View(seen, now)}}
			if err := tracked.look(o, func(history.Entry) {}); err != nil {
				t.Fatal(err)
			}
			if second < podGoes && !tracked.Breached && !o.InDoubt {
				t.Errorf("%s: at %d s, a rest would not wait for the outcome", name, second)
			}
		}
		if tracked.Breached != c.want {
			t.Errorf("%s: got %t", name, tracked.Breached)
		}
	}
}
