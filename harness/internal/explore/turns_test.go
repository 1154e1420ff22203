package explore

import (
	"slices"
	"testing"
	"time"

	"github.com/wedge/wedge/harness/internal/report/exploration"
)

func TestShrinkingIsRationedUntilTheLastThirdOfTheBudget(t *testing.T) {
	// Each move could go by itself, so shrinking takes a run for each.
	ofLength := func(length int, reached stage, reproduced int) *inquiry {
		q := &inquiry{stage: reached, replays: exploration.Replays{Tried: reproduced, Reproduced: reproduced}}
		for id := range length {
			q.plan.moves = append(q.plan.moves, move{id: id, operation: &Operation{}})
		}
		return q
	}
	open := []*inquiry{ofLength(12, shrinking, 1), ofLength(6, shrinking, 1), ofLength(20, replaying, 0), ofLength(4, shrinking, 1)}
	for name, c := range map[string]struct {
		elapsed     time.Duration
		trials      int
		wantLengths []int
	}{
		"with no trial yet":    {0, 0, []int{20}},
		"after a few trials":   {0, 8, []int{20, 4}},
		"after many":           {0, 44, []int{20, 4, 6, 12}},
		"in the last third":    {50 * time.Minute, 0, []int{20, 4, 6}},
		"with too few for all": {0, 43, []int{20, 4, 6}},
	} {
		s := &search{Options: Options{Budget: time.Hour}, start: time.Now().Add(-c.elapsed), space: &Space{}, lab: pretendLab{}}
		s.report.Trials = c.trials
		var lengths []int
		for _, q := range s.ration(slices.Clone(open)) {
			lengths = append(lengths, len(q.plan.moves))
		}
		if !slices.Equal(lengths, c.wantLengths) {
			t.Errorf("%s: took those of %v moves", name, lengths)
		}
	}
}
