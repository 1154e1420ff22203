package explore

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"

	"github.com/wedge/wedge/harness/internal/scenario"
)

// checkSteps reads each operation as a trial would have it, so that a mistake is found now, at its line, and not an hour into a search.
func (s *Space) checkSteps() error {
	base, err := scenario.FromTree(s.tree(plan{}, form{name: "check"}), s.file)
	if err != nil {
		return err
	}
	if base.Spec.Lab.Kind == nil {
		return fmt.Errorf("%s:%d: a search needs a kind lab", s.file, s.Spec.Lab.Line)
	}
	s.invariantsRead = base.Spec.Invariants
	if len(s.invariantsRead) == 0 {
		return fmt.Errorf("%s:%d: a search with no invariant can find nothing; name one of docs/invariants.md", s.file, s.Spec.Invariants.Line)
	}
	for i := range s.Spec.Settings {
		_, problem := scenario.FromTree(s.tree(plan{settings: &s.Spec.Settings[i]}, form{name: "check"}), s.file)
		err = errors.Join(err, problem, s.checkNarrowing(s.Spec.Settings[i]))
	}
	for i := range s.Spec.Operations {
		err = errors.Join(err, s.checkOperation(&s.Spec.Operations[i], false))
	}
	for i := range s.Spec.Faults {
		err = errors.Join(err, s.checkOperation(&s.Spec.Faults[i], true))
	}
	return err
}

// checkOperation tries each of its choices once, on each sort of thing that it may meet.
func (s *Space) checkOperation(o *Operation, isFault bool) error {
	var sample plan
	for turn := range s.mostChoices(o) {
		// Each turn takes the next value of every list.
		p := &planner{space: s, random: rand.New(rand.NewPCG(0, 0)), pick: func(count int) int { return turn % count }}
		p.chooseForTrial()
		for _, sort := range slices.Concat(o.Needs, []string{o.Removes, o.Recreates}) {
			p.imagine(sort, sort == o.Recreates)
		}
		m := p.moveOf(o)
		if isFault {
			p.placeAtTransition(&m)
		}
		if err := s.checkFilled(m); err != nil {
			return err
		}
		sample.moves = append(sample.moves, m)
	}
	doc, err := scenario.FromTree(s.tree(sample, form{name: "check"}), s.file)
	if err != nil {
		return err
	}
	o.alone = scenario.Arm{When: doc.Spec.When}.Exclusive()
	return doc.CheckObjects()
}

func (s *Space) mostChoices(o *Operation) int {
	most := max(1, len(s.Spec.Transitions))
	for _, choices := range []Choices{s.Spec.With, o.With} {
		for _, values := range choices {
			most = max(most, len(values))
		}
	}
	for _, sort := range slices.Concat(o.Needs, []string{o.Removes, o.Recreates}) {
		most = max(most, len(s.creatorsOf(sort)))
	}
	return most
}

func (s *Space) creatorsOf(sort string) (creators []*Operation) {
	for i, o := range s.Spec.Operations {
		if slices.Contains(o.Creates, sort) {
			creators = append(creators, &s.Spec.Operations[i])
		}
	}
	return creators
}

// imagine adds a thing of that sort, without the things that its creation would need.
func (p *planner) imagine(sort string, gone bool) {
	creators := p.space.creatorsOf(sort)
	if len(creators) == 0 {
		return
	}
	creator := creators[p.pick(len(creators))]
	p.things = append(p.things, thing{name: creator.Creates[0] + "-1", sorts: creator.Creates, gone: gone, chosen: p.choose(creator.With, nil)})
}
