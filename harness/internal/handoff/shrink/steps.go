package shrink

import (
	"fmt"

	"github.com/wedge/wedge/harness/internal/scenario"
)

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
