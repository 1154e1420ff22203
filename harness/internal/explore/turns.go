package explore

import (
	"cmp"
	"context"
	"slices"
	"time"
)

// Shrinking one breach takes as many runs as thirty trials. It is rationed, or the first few bugs would use the budget up.
const (
	trialsForARefinement = 2
	// In this last share of the budget, what has been found is worth more than new trials.
	closingShare = 1.0 / 3
	// A turn then shrinks no more than fits so many rounds, so that some breaches are shrunk to the end.
	closingRounds = 2
)

func (s *search) closing() bool {
	return time.Since(s.start).Seconds() >= (1-closingShare)*s.Budget.Seconds()
}

// slowShare is the most of the time that goes to inquiries that need rounds of their own.
// Shrinking is worth less than confirming.
func slowShare(q *inquiry) float64 {
	if q.confirmed() {
		return 0.15
	}
	return 0.25
}

// takeTurn runs one round.
func (s *search) takeTurn(ctx context.Context) error {
	start := time.Now()
	s.openInquiries()
	open := s.open()
	slices.SortStableFunc(open, func(a, b *inquiry) int { return cmp.Compare(slowShare(b), slowShare(a)) })
	slow := slices.IndexFunc(open, func(q *inquiry) bool {
		return q.slow() && s.slowly.Seconds() <= slowShare(q)*start.Sub(s.start).Seconds()
	})
	// A breach that has not come again does not count, and one quick round can settle that.
	urgent := s.closing() && slices.ContainsFunc(open, func(q *inquiry) bool { return !q.slow() && !q.confirmed() })
	if slow >= 0 && !urgent {
		defer func() { s.slowly += time.Since(start) }()
		return s.runRound(ctx, open[slow:slow+1], 0)
	}
	return s.runRound(ctx, s.ration(slices.DeleteFunc(open, (*inquiry).slow)), s.lab.Room())
}

// ration takes every breach that has yet to come again, and then the shortest of those that are being shrunk.
func (s *search) ration(open []*inquiry) []*inquiry {
	taken := slices.DeleteFunc(slices.Clone(open), (*inquiry).confirmed)
	shrinking := slices.DeleteFunc(open, func(q *inquiry) bool { return !q.confirmed() })
	slices.SortStableFunc(shrinking, func(a, b *inquiry) int { return len(a.plan.moves) - len(b.plan.moves) })
	spent := 0
	for _, q := range shrinking {
		runs := len(q.due())
		if s.affords(q, spent, runs) {
			taken = append(taken, q)
			spent += runs
		}
	}
	s.refinements += spent
	return taken
}

func (s *search) affords(q *inquiry, spent, runs int) bool {
	if s.closing() {
		return spent == 0 || spent+runs <= closingRounds*s.lab.Room()
	}
	// Runs with other settings than the next trials' would need a round of their own, however few they are.
	settings, _ := s.space.settingsBeside(q.plan)
	return settings == s.nextSettings() && (s.refinements+spent+runs)*trialsForARefinement <= s.report.Trials
}

// Trials may be taken this far out of their order, to share a round with replays.
const mostAhead = 2 * blockSize

// plansBeside have the settings of some of the replays, unless trials with others have waited too long.
func (s *search) plansBeside(replays batch, room int) []plan {
	if room == 0 {
		return nil
	}
	chosen := s.nextSettings()
	limit := s.nextNumber(chosen) + mostAhead
	arms := map[*Settings]int{}
	for i, d := range replays.drafts {
		settings, found := s.space.settingsBeside(d.plan)
		if !found {
			continue
		}
		arms[settings] += len(replays.trials[i].Arms)
		if number := s.nextNumber(settings); number < limit {
			chosen = settings
			limit = number
		}
	}
	free := room - arms[chosen]%room
	// A trial takes longer than a replay, so a few are not worth the wait.
	if free < room/4 {
		return nil
	}
	return s.nextPlans(chosen, free)
}
