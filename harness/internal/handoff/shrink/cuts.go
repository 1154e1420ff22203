package shrink

import (
	"slices"

	"go.yaml.in/yaml/v3"

	"github.com/wedge/wedge/harness/internal/scenario"
)

// A cut is one thing to try without.
type cut struct {
	what string
	kind cutKind
	make func()
}

type cutKind int

const (
	// A detail is seldom needed, so many can go in one trial.
	detail cutKind = iota
	// A mechanism is a part that incidents often turn on.
	mechanism
	wholeStep
)

// A candidate is a copy of the scenario, with the cuts that can be made in it.
// Every copy has the same cuts in the same order, and any set of them can be made together.
type candidate struct {
	*scenario.Editable
	cuts    []cut
	objects []*object
	// workloads has each pod template.
	workloads []*workload
	// These know a step by its Origin.
	droppedSteps, unrolled map[*yaml.Node]bool
}

// newCandidate keeps the control and fault arms, without the closing checks, which count the parts.
func newCandidate(doc *scenario.Document) *candidate {
	c := &candidate{Editable: doc.Edit(), droppedSteps: map[*yaml.Node]bool{}, unrolled: map[*yaml.Node]bool{}}
	c.Spec.Variants = nil
	c.Spec.Remedies = nil
	c.Spec.Preventions = nil
	c.Spec.Recovered = nil
	c.Spec.Harm = nil
	c.Spec.Then = nil
	c.Spec.Control.Then = nil

	c.readObjects(slices.Concat(c.Spec.Given, c.Spec.When))
	c.findInSteps(c.Spec.Given)
	c.findInSteps(c.Spec.When)
	for _, o := range c.objects {
		c.findInObject(o)
	}
	c.findInLab()
	return c
}

// add joins cuts of one name, such as all of a container's subPaths.
func (c *candidate) add(what string, kind cutKind, do func()) {
	index := c.indexOf(what)
	if index < 0 {
		c.cuts = append(c.cuts, cut{what, kind, do})
		return
	}
	first := c.cuts[index].make
	c.cuts[index].make = func() {
		first()
		do()
	}
}

func (c *candidate) indexOf(what string) int {
	return slices.IndexFunc(c.cuts, func(known cut) bool { return known.what == what })
}

func (c *candidate) findInLab() {
	var workers *scenario.Count
	if _, batch := c.Spec.Lab.Batch(); batch != nil {
		workers = &batch.Workers
	} else {
		workers = &c.Spec.Lab.Kind.Workers
	}
	if *workers > 1 {
		c.add("more than one worker", mechanism, func() { *workers = 1 })
	}
}

// without makes the cuts, and returns the objects that went with them because nothing refers to them any more.
func (c *candidate) without(cuts []int) (orphans []string, err error) {
	for _, index := range slices.Sorted(slices.Values(cuts)) {
		c.cuts[index].make()
	}
	orphans = c.dropOrphans()
	c.writeObjects()
	c.Spec.Given = c.remaining(c.Spec.Given)
	c.Spec.When = c.remaining(c.Spec.When)
	return orphans, c.MakePathsAbsolute()
}

// check is what `wedge validate` does.
func (c *candidate) check() (*scenario.Document, error) {
	doc, err := c.Check("trial")
	if err != nil {
		return nil, err
	}
	return doc, doc.CheckObjects()
}
