package shrink

import (
	"fmt"
	"maps"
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

func isWait(step scenario.Step) bool {
	_, waits := step.Args.(*scenario.Wait)
	return waits
}

func (c *candidate) findInSteps(steps []scenario.Step) {
	for i, step := range steps {
		if repeat, isRepeat := step.Args.(*scenario.Repeat); isRepeat && repeat.Times > 1 {
			c.add(fmt.Sprintf("repeating %d times", repeat.Times), detail, func() { c.repeatOnce(step, repeat) })
		}
		c.findInSteps(step.Inner())
		if isWait(step) || len(step.Inner()) > 0 || c.othersNeed(step) {
			continue
		}
		// The waits after a step are for its effect, and go with it. Alone, their loss would only make a race.
		end := i + 1
		for end < len(steps) && isWait(steps[end]) {
			end++
		}
		what := "the step `" + step.Text + "`"
		for c.indexOf(what) >= 0 {
			what += " again"
		}
		c.add(what, wholeStep, func() { c.dropSteps(step, steps[i+1:end]) })
	}
}

// repeatOnce puts a loop's steps in its place, unless it has a note or another option.
func (c *candidate) repeatOnce(step scenario.Step, repeat *scenario.Repeat) {
	repeat.Times = 1
	c.unrolled[step.Origin] = isBare(step)
}

// dropSteps leaves the waits of a step that only some arms take, unless they are as narrow: the other arms need them.
func (c *candidate) dropSteps(step scenario.Step, waits []scenario.Step) {
	c.droppedSteps[step.Origin] = true
	for _, wait := range waits {
		if step.If == nil || wait.If != nil {
			c.droppedSteps[wait.Origin] = true
		}
	}
}

func (c *candidate) findInLab() {
	var workers *scenario.Count
	if _, batch := c.Spec.Lab.Batch(); batch != nil {
		workers = &batch.Workers
	} else {
		workers = &c.Spec.Lab.Kind.Workers
	}
	if *workers > 1 {
		c.add("all workers but one", mechanism, func() { *workers = 1 })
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

func (c *candidate) remaining(steps []scenario.Step) (kept []scenario.Step) {
	for _, step := range steps {
		if block, isBlock := step.Args.(scenario.Block); isBlock {
			step.Args = block.WithInner(c.remaining(block.Inner()))
			if len(step.Inner()) == 0 {
				continue
			}
		}
		if c.unrolled[step.Origin] {
			kept = append(kept, step.Inner()...)
		} else if !c.droppedSteps[step.Origin] {
			kept = appendStep(kept, step)
		}
	}
	return kept
}

// appendStep joins a step that only applies objects to another such before it.
func appendStep(steps []scenario.Step, step scenario.Step) []scenario.Step {
	if len(steps) == 0 || !onlyAppliesObjects(steps[len(steps)-1]) || !onlyAppliesObjects(step) {
		return append(steps, step)
	}
	last := steps[len(steps)-1].Args.(*scenario.Apply)
	last.Objects = append(last.Objects, step.Args.(*scenario.Apply).Objects...)
	return steps
}

func onlyAppliesObjects(step scenario.Step) bool {
	apply, isApply := step.Args.(*scenario.Apply)
	return isApply && apply.File == "" && isBare(step)
}

// isBare tells whether the author gave the step nothing but its verb: no note, comment or option.
func isBare(step scenario.Step) bool {
	return len(step.Origin.Content) == 2 && step.Origin.HeadComment+step.Origin.Content[0].HeadComment == ""
}

// check is what `wedge validate` does.
func (c *candidate) check() (*scenario.Document, error) {
	doc, err := c.Check("trial")
	if err != nil {
		return nil, err
	}
	return doc, doc.CheckObjects()
}

// dropUnusedNames needs no trial: a scenario that uses a name is not valid without it.
func (c *candidate) dropUnusedNames() {
	isValid := func() bool {
		_, err := c.Check("trial")
		return err == nil
	}
	for changed := true; changed; {
		changed = false
		for _, name := range slices.Sorted(maps.Keys(c.Spec.Let)) {
			before := c.Spec.Let
			c.Spec.Let = withoutKey(before, name)
			if isValid() {
				changed = true
			} else {
				c.Spec.Let = before
			}
		}
	}
	for _, name := range slices.Sorted(maps.Keys(c.Spec.Params)) {
		before := c.Spec
		c.Spec.Params = withoutKey(c.Spec.Params, name)
		c.Spec.Control.Params = withoutKey(c.Spec.Control.Params, name)
		if !isValid() {
			c.Spec = before
		}
	}
}

// withoutKey returns a copy, or nil in place of an empty one.
func withoutKey[M ~map[string]V, V any](original M, key string) M {
	rest := maps.Clone(original)
	delete(rest, key)
	if len(rest) == 0 {
		return nil
	}
	return rest
}
