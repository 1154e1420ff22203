package explore

import (
	"slices"

	"go.yaml.in/yaml/v3"

	"github.com/wedge/wedge/harness/internal/scenario"
)

// A plan is a trial, before it is written as a scenario.
type plan struct {
	name     string
	settings *Settings
	// group is that of the settings with which it was drawn.
	group string
	// shared are the space's own choices, for this trial.
	shared values
	moves  []move
	// alone gives it the lab to itself.
	alone bool
}

// A move is an operation, with its choices made.
type move struct {
	// id is the same in every plan that is cut from this one.
	id        int
	operation *Operation
	values    values
	steps     []*yaml.Node
	// transition is set for a fault.
	transition string
	// opening is set if it is one of those with which every trial starts.
	opening bool
	// rests is set if a quiet gap follows.
	rests bool
	// after is the world as it leaves it.
	after []thing
	// uses has the ids of the moves that made its things.
	uses []int
}

// A thing is an object that operations have made, as far as a plan can know.
type thing struct {
	name  string
	sorts []string
	gone  bool
	// chosen has the latest of each choice that was made for it.
	chosen values
	madeBy int
}

// without also drops the moves that need what those of these ids have made.
func (p plan) without(ids ...int) plan {
	dropped := slices.Clone(ids)
	var kept []move
	for _, m := range p.moves {
		if slices.Contains(dropped, m.id) || slices.ContainsFunc(m.uses, func(id int) bool { return slices.Contains(dropped, id) }) {
			dropped = append(dropped, m.id)
		} else {
			kept = append(kept, m)
		}
	}
	p.moves = kept
	return p
}

// unwanted returns the ids of the moves that are neither wanted nor needed by one that is.
func (p plan) unwanted(wanted func(index int, m move) bool) (ids []int) {
	var needed []int
	for i, m := range slices.Backward(p.moves) {
		if wanted(i, m) || slices.Contains(needed, m.id) {
			needed = append(needed, m.uses...)
		} else {
			ids = append(ids, m.id)
		}
	}
	return ids
}

// upTo keeps the first moves.
func (p plan) upTo(count int) plan {
	p.moves = slices.Clip(p.moves[:count])
	return p
}

// operations names each move's.
func (p plan) operations() (names []string) {
	for _, m := range p.moves {
		name := string(m.operation.Name)
		if m.transition != "" {
			name += " on " + m.transition
		}
		names = append(names, name)
	}
	return names
}

// lastChange names the last operation that creates nothing, or is empty.
func (p plan) lastChange() string {
	for _, m := range slices.Backward(p.moves) {
		if len(m.operation.Creates) == 0 {
			return string(m.operation.Name)
		}
	}
	return ""
}

// essence is what tells one violation from another: the operations that change things.
// Which kinds of work and queue were made first seldom matters.
func (p plan) essence() []string {
	changes := []string{}
	for _, m := range p.moves {
		if len(m.operation.Creates) == 0 {
			changes = append(changes, string(m.operation.Name))
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(changes)))
}

// needsLab tells whether it cannot run beside other trials.
func (p plan) needsLab() bool {
	return p.alone || slices.ContainsFunc(p.moves, func(m move) bool { return m.operation.alone })
}

// endingWith adds the steps that an invariant takes last of all, as a move of the plan's own.
func (p plan) endingWith(steps []scenario.Step, written *yaml.Node) plan {
	last := move{id: len(p.moves), steps: written.Content}
	last.operation = &Operation{Name: scenario.Name(steps[0].Text), alone: scenario.Arm{When: steps}.Exclusive()}
	p.moves = append(slices.Clone(p.moves), last)
	if len(p.moves) > 1 {
		p.moves[len(p.moves)-2].rests = true
	}
	return p
}

// does tells whether the plan has each of these operations.
func (p plan) does(operations []string) bool {
	return !slices.ContainsFunc(operations, func(name string) bool {
		return !slices.ContainsFunc(p.moves, func(m move) bool { return string(m.operation.Name) == name })
	})
}
