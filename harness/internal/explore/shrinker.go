package explore

import "slices"

// A shrinker finds the moves that a breach does not need. Where runs can go side by side, it tries each move by itself,
// and then those that could each go, together. Where they cannot, it tries ever smaller groups in turn.
type shrinker struct {
	// needed has the ids of the moves without which the breach did not come.
	needed []int
	// race is set if the breach comes only sometimes. A move is then needed only once it has been missed twice,
	// as it is after a run that could not be judged.
	race       bool
	missedOnce []int

	// spare has the ids of the moves that could each go, and fallback is the shortest plan without one of them.
	spare    []int
	fallback attempt
	// halvings counts how often a group has proved too large.
	halvings int
}

func dropping(p plan, ids ...int) attempt { return attempt{plan: p.without(ids...), dropped: ids} }

// guesses are short plans that often break an invariant as a long one does: the last move, and little else.
func guesses(p plan) (attempts []attempt) {
	last := len(p.moves) - 1
	sharesAThing := func(m move) bool {
		return len(m.uses) > 0 && len(p.moves[last].uses) > 0 && m.uses[0] == p.moves[last].uses[0]
	}
	for _, wanted := range []func(index int, m move) bool{
		func(int, move) bool { return false },
		func(_ int, m move) bool { return sharesAThing(m) },
		func(i int, _ move) bool { return i >= last-3 },
		func(_ int, m move) bool { return len(m.operation.Creates) > 0 || m.operation.Removes != "" },
	} {
		ids := p.unwanted(func(i int, m move) bool { return i == last || m.opening || wanted(i, m) })
		if len(ids) > 1 && !slices.ContainsFunc(attempts, func(a attempt) bool { return slices.Equal(a.dropped, ids) }) {
			attempts = append(attempts, dropping(p, ids...))
		}
	}
	return attempts
}

// due is empty once nothing more can go.
func (s *shrinker) due(p plan) (attempts []attempt) {
	// Each could go by itself, which does not show that they can go together.
	for count := len(s.spare); count > 1; count = count * 2 / 3 {
		attempts = append(attempts, dropping(p, s.spare[len(s.spare)-count:]...))
	}
	if attempts != nil {
		return attempts
	}
	// A move cannot go if one that is needed uses its thing.
	untried := p.unwanted(func(_ int, m move) bool { return slices.Contains(s.needed, m.id) })
	untried = slices.DeleteFunc(untried, func(id int) bool { return len(p.without(id).moves) == 0 })
	slices.Sort(untried)
	if p.needsLab() && untried != nil {
		size := max(1, len(untried)>>(s.halvings+1))
		return []attempt{dropping(p, untried[len(untried)-size:]...)}
	}
	for _, id := range untried {
		attempts = append(attempts, dropping(p, id))
	}
	return attempts
}

// learn returns a shorter breach, if it has found one to go on from.
func (s *shrinker) learn(attempts []attempt) *breach {
	if s.spare != nil {
		s.spare = nil
		return shortest(append(attempts, s.fallback)).again
	}
	var spare []int
	for _, a := range attempts {
		id := a.dropped[0]
		switch {
		case a.again != nil && len(a.again.plan.moves) > 0:
			spare = append(spare, id)
		case len(a.dropped) > 1:
			s.halvings++
		case (s.race || !a.judged) && !slices.Contains(s.missedOnce, id):
			s.missedOnce = append(s.missedOnce, id)
		default:
			s.needed = append(s.needed, id)
		}
	}
	if len(spare) > 1 {
		s.spare = spare
		s.fallback = shortest(attempts)
		return nil
	}
	return shortest(attempts).again
}

func shortest(attempts []attempt) (best attempt) {
	for _, a := range attempts {
		usable := a.again != nil && len(a.again.plan.moves) > 0
		if usable && (best.again == nil || len(a.again.plan.moves) < len(best.again.plan.moves)) {
			best = a
		}
	}
	return best
}
