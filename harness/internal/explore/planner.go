package explore

import (
	"cmp"
	"fmt"
	"hash/fnv"
	"maps"
	"math/rand/v2"
	"slices"

	"github.com/wedge/wedge/harness/internal/scenario"
	"github.com/wedge/wedge/harness/internal/scenario/yamlfile"
)

const (
	defaultLength = 10
	// So many trials in a row have the same settings, and so can run side by side.
	blockSize = 18
	// One trial in so many disturbs the control plane. It takes as long as a whole block.
	aloneEvery = 4 * blockSize
	// The share of trials with a fault, and of operations with a quiet gap after them.
	faultShare = 0.3
	restShare  = 0.8
)

// A trial draws on only some of the operations. With fewer, each is repeated and combined more (swarm testing).
var swarmShares = []float64{0.15, 0.25, 0.5}

// A planner draws one plan.
type planner struct {
	plan
	space  *Space
	random *rand.Rand
	// pick chooses one of so many.
	pick    func(count int) int
	things  []thing
	enabled []*Operation
}

func randomFor(seed uint64, name string) *rand.Rand {
	hash := fnv.New64()
	hash.Write([]byte(name))
	return rand.New(rand.NewPCG(seed, hash.Sum64()))
}

func (s *Space) newPlanner(seed uint64, name string) *planner {
	random := randomFor(seed, name)
	p := &planner{plan: plan{name: name}, space: s, random: random, pick: random.IntN}
	share := swarmShares[random.IntN(len(swarmShares))]
	for i := range s.Spec.Operations {
		if random.Float64() < share {
			p.enabled = append(p.enabled, &s.Spec.Operations[i])
		}
	}
	// What a trial can remove it can also bring back, or most would end with nothing that works.
	for _, o := range pointersTo(s.Spec.Operations) {
		undoes := func(other *Operation) bool { return o.Recreates != "" && other.Removes == o.Recreates }
		if slices.ContainsFunc(p.enabled, undoes) && !slices.Contains(p.enabled, o) {
			p.enabled = append(p.enabled, o)
		}
	}
	return p
}

// trial depends on nothing but the space, the seed and the number, which counts from 1.
func (s *Space) trial(seed uint64, number int) plan {
	p := s.newPlanner(seed, fmt.Sprintf("trial-%d", number))
	p.settings = s.settingsOf(seed, number)
	p.group = p.settings.group()
	p.chooseForTrial()
	for _, sort := range s.Spec.Start {
		p.make(sort)
	}
	for i := range p.moves {
		p.moves[i].opening = true
		p.moves[i].rests = i == len(p.moves)-1
	}
	alone := number%aloneEvery == 0
	faultAt := -1
	if alone || p.random.Float64() < faultShare {
		faultAt = p.pick(int(s.Spec.Length))
	}
	for i := range int(s.Spec.Length) {
		if i == faultAt {
			p.addFault(alone)
		}
		p.addOperation()
	}
	return p.plan
}

// followUp goes on in another way from where a trial has been.
func (s *Space) followUp(seed uint64, start plan) plan {
	p := s.newPlanner(seed, start.name+"-more")
	p.shared = start.shared
	p.group = start.group
	p.moves = slices.Clone(start.moves)
	p.things = start.moves[len(start.moves)-1].after
	for range max(1, s.Spec.Length/2) {
		p.addOperation()
	}
	return p.plan
}

func weightOf(weight scenario.Count) int { return cmp.Or(int(weight), 1) }

func (p *planner) chooseForTrial() {
	p.shared = p.choose(p.space.Spec.With, nil)
	if p.settings != nil {
		maps.Copy(p.shared, p.choose(p.settings.With, nil))
	}
}

// choose avoids the values that a thing has already, so that an edit changes something.
func (p *planner) choose(choices Choices, present values) values {
	chosen := values{}
	for _, name := range slices.Sorted(maps.Keys(choices)) {
		others := slices.DeleteFunc(slices.Clone(choices[name]), func(choice scenario.Tree) bool {
			return present[name] != nil && yamlfile.Equal(choice.Node, present[name])
		})
		if len(others) == 0 {
			others = choices[name]
		}
		chosen[name] = others[p.pick(len(others))].Node
	}
	return chosen
}

func (p *planner) make(sort string) {
	if o := p.draw(p.space.creatorsOf(sort)); o != nil {
		p.moves = append(p.moves, p.moveOf(o))
	}
}

func (p *planner) addOperation() {
	// An operation whose things are missing is worth more than one that is drawn from outside the swarm.
	wanted := p.drawAny(p.enabled)
	if wanted != nil && !p.possible(wanted) {
		for _, sort := range slices.Concat(wanted.Needs, []string{wanted.Removes}) {
			if !p.everMade(sort) {
				p.make(sort)
			}
		}
	}
	if wanted == nil || !p.possible(wanted) {
		wanted = p.draw(p.enabled)
	}
	if wanted == nil {
		wanted = p.draw(pointersTo(p.space.Spec.Operations))
	}
	if wanted != nil {
		m := p.moveOf(wanted)
		m.rests = p.random.Float64() < restShare
		p.moves = append(p.moves, m)
	}
}

func (p *planner) addFault(alone bool) {
	faults := slices.DeleteFunc(pointersTo(p.space.Spec.Faults), func(o *Operation) bool { return o.alone != alone })
	if fault := p.draw(faults); fault != nil {
		m := p.moveOf(fault)
		p.placeAtTransition(&m)
		p.moves = append(p.moves, m)
	}
}

func (p *planner) placeAtTransition(m *move) {
	names := slices.Sorted(maps.Keys(p.space.Spec.Transitions))
	m.transition = names[p.pick(len(names))]
}

func pointersTo(operations []Operation) (pointers []*Operation) {
	for i := range operations {
		pointers = append(pointers, &operations[i])
	}
	return pointers
}

// draw returns one of those that are possible now, or nil.
func (p *planner) draw(operations []*Operation) *Operation {
	return p.drawAny(slices.DeleteFunc(slices.Clone(operations), func(o *Operation) bool { return !p.possible(o) }))
}

func (p *planner) drawAny(operations []*Operation) *Operation {
	var weighted []*Operation
	for _, o := range operations {
		weighted = append(weighted, slices.Repeat([]*Operation{o}, weightOf(o.Weight))...)
	}
	if weighted == nil {
		return nil
	}
	return weighted[p.pick(len(weighted))]
}

// find returns the indexes of the things of a sort that are there, or of those that are gone.
func (p *planner) find(sort string, gone bool) (indexes []int) {
	for i, t := range p.things {
		if t.gone == gone && slices.Contains(t.sorts, sort) {
			indexes = append(indexes, i)
		}
	}
	return indexes
}

func (p *planner) countMade(sort string) int {
	return len(p.find(sort, false)) + len(p.find(sort, true))
}
func (p *planner) everMade(sort string) bool { return p.countMade(sort) > 0 }

func (p *planner) possible(o *Operation) bool {
	missing := func(sort string) bool { return sort != "" && p.find(sort, false) == nil }
	switch {
	case slices.ContainsFunc(o.Needs, missing), missing(o.Removes):
		return false
	case o.Recreates != "":
		return p.find(o.Recreates, true) != nil
	}
	return o.Most == 0 || p.countMade(o.Creates[0]) < int(o.Most)
}

// moveOf makes an operation's choices, and changes the world as it will.
func (p *planner) moveOf(o *Operation) move {
	m := move{id: len(p.moves), operation: o, values: maps.Clone(p.shared)}
	p.things = slices.Clone(p.things)
	take := func(sort string, gone bool) int {
		found := p.find(sort, gone)
		index := found[p.pick(len(found))]
		m.bind(p.things[index], sort)
		m.uses = append(m.uses, p.things[index].madeBy)
		return index
	}
	var needed []int
	for _, sort := range o.Needs {
		needed = append(needed, take(sort, false))
	}
	// The choices belong to the thing that it makes or removes, or else to the first that it needs.
	target := &thing{}
	switch {
	case len(o.Creates) > 0:
		name := fmt.Sprintf("%s-%d", o.Creates[0], p.countMade(o.Creates[0])+1)
		p.things = append(p.things, thing{name: name, sorts: o.Creates, madeBy: m.id})
		target = &p.things[len(p.things)-1]
		m.bind(*target, o.Creates...)
	case o.Removes != "":
		target = &p.things[take(o.Removes, false)]
		target.gone = true
	case o.Recreates != "":
		target = &p.things[take(o.Recreates, true)]
		target.gone = false
	case needed != nil:
		target = &p.things[needed[0]]
	}
	present := target.chosen
	if o.Recreates != "" {
		present = nil // it may well come back as it was
	}
	chosen := p.choose(o.With, present)
	maps.Copy(m.values, chosen)
	target.remember(chosen)
	for _, step := range o.Steps {
		m.steps = append(m.steps, m.values.fill(step.Node))
	}
	m.after = p.things
	return m
}

// bind has $(with.SORT) stand for the thing's name, and $(with.SORT-CHOICE) for what was chosen for it.
func (m *move) bind(t thing, sorts ...string) {
	for _, sort := range sorts {
		m.values[sort] = yamlfile.Text(t.name)
		for name, value := range t.chosen {
			m.values[sort+"-"+name] = value
		}
	}
}

// remember leaves the old values as they are, since earlier moves share them.
func (t *thing) remember(chosen values) {
	all := values{}
	maps.Copy(all, t.chosen)
	maps.Copy(all, chosen)
	t.chosen = all
}
