package explore

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/wedge/wedge/harness/internal/scenario"
)

func (s *search) ruleNamed(name string) scenario.Invariant {
	all := s.base.Spec.Invariants
	return all[slices.IndexFunc(all, func(i scenario.Invariant) bool { return string(i.Name) == name })]
}

// suspect takes the breaches of one trial, in their order.
func (s *search) suspect(breaches []breach) {
	for i, b := range breaches {
		q := newInquiry(b, s.ruleNamed(b.invariant))
		q.seconds = time.Since(s.start).Seconds()
		if isAboutCrashes(q.rule) {
			s.suspectCrash(q)
			return // with a controller down, any invariant may break
		}
		// A restart has probably done no more than undo the earlier breach.
		if q.rule.Unchanged == nil || i == 0 {
			s.suspects = append(s.suspects, q)
		}
	}
}

// suspectCrash makes one inquiry of all the trials that saw it.
func (s *search) suspectCrash(q *inquiry) {
	if q.across != nil && !s.lastStepsCrash {
		s.lastStepsCrash = true
		s.Say(fmt.Sprintf("the steps of %s crash a controller, so later trials leave that invariant out", q.across.Name))
	}
	for _, other := range s.suspects {
		if other.explains(q) && other.plan.settings == q.plan.settings {
			other.witnesses = append(other.witnesses, q.breach)
			return
		}
	}
	s.suspects = append(s.suspects, q)
}

func (s *search) open() []*inquiry {
	return slices.DeleteFunc(slices.Clone(s.inquiries), func(q *inquiry) bool { return q.stage == closed })
}

const (
	// A breach that looks new waits only while its invariant has so many inquiries under way.
	mostOpen = 3
	// Any other waits until there have been so many trials for each replay of its invariant. One bug that comes often must not end the search.
	trialsForAReplay = 3
	// A breach that did not come again may have been a rare form of a sure bug. Those like it look new until so many have failed.
	mostMissed = 3
)

// resembles tells whether another breach's trial has the operation and the settings that seem to have caused this one.
func (q *inquiry) resembles(other *inquiry) bool {
	if q.confirmed() && !other.plan.settings.include(q.plan.settings) {
		return false
	}
	cause := q.plan.lastChange()
	return cause == "" || other.plan.does([]string{cause})
}

// isDue tells whether to take a suspect up now.
func (s *search) isDue(suspect *inquiry) bool {
	open := 0
	missed := 0
	familiar := false
	for _, q := range s.inquiries {
		if q.invariant != suspect.invariant || q.slow() != suspect.slow() {
			continue
		}
		if q.stage != closed {
			open++
		}
		switch {
		case q.slow():
			familiar = true
		case !q.resembles(suspect):
		case q.stage == closed && !q.confirmed():
			missed++
		default:
			familiar = true
		}
	}
	if !familiar && missed < mostMissed {
		return open < mostOpen
	}
	return open == 0 && s.spent[suspect.invariant]*trialsForAReplay <= s.report.Trials
}

// openInquiries takes the shortest suspects first.
func (s *search) openInquiries() {
	slices.SortStableFunc(s.suspects, func(a, b *inquiry) int { return len(a.plan.moves) - len(b.plan.moves) })
	s.suspects = slices.DeleteFunc(s.suspects, func(suspect *inquiry) bool {
		if !s.isDue(suspect) {
			return false
		}
		s.Say(fmt.Sprintf("%s broke %s after %d operations; replaying it", suspect.plan.name, suspect.invariant, len(suspect.plan.moves)))
		suspect.begin()
		s.inquiries = append(s.inquiries, suspect)
		return true
	})
}

// merge counts a breach as a duplicate, if another inquiry explains it.
func (s *search) merge(duplicate *inquiry) bool {
	index := slices.IndexFunc(s.inquiries, func(q *inquiry) bool { return q != duplicate && q.explains(duplicate) })
	if index >= 0 {
		s.inquiries[index].duplicates += 1 + duplicate.duplicates
		s.inquiries[index].seconds = min(s.inquiries[index].seconds, duplicate.seconds)
		s.forget(duplicate)
	}
	return index >= 0
}

// settle merges the inquiries that have shrunk to the same violation. The newest goes first, so that of two alike the older stays.
func (s *search) settle(advanced []*inquiry) {
	for _, q := range slices.Backward(slices.Clone(s.inquiries)) {
		if s.merge(q) {
			s.inquiries = slices.DeleteFunc(s.inquiries, func(other *inquiry) bool { return other == q })
		} else if q.stage == closed && slices.Contains(advanced, q) {
			s.announce(q)
		}
	}
}

func (s *search) announce(q *inquiry) {
	if !q.confirmed() {
		s.Say(fmt.Sprintf("%s did not break %s again in %d runs, and is listed apart", q.plan.name, q.invariant, q.replays.Tried))
		return
	}
	s.Say(fmt.Sprintf("VIOLATION of %s, in %d of %d replays: %s", q.invariant, q.replays.Reproduced, q.replays.Tried, strings.Join(q.plan.operations(), ", ")))
}
