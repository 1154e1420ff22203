package issue

import (
	"fmt"
	"runtime"
	"strings"

	"github.com/wedge/wedge/harness/internal/handoff/recipe"
)

func (r *report) howToReproduce() string {
	script := fmt.Sprintf("The attached archive's `./repro.sh` takes every step in a cluster of its own, and `./repro.sh control` is the comparison run. "+
		"It needs only Docker on Linux (%s), and starts privileged containers.\n\n", runtime.GOARCH)
	if len(r.recording.Entries) == 0 {
		return "The recorded run did not take the steps, so there are no commands to give. " + script
	}
	if r.recipe.Unrecorded {
		var steps []string
		for _, step := range r.taken {
			step.Missing = false
			steps = append(steps, describe(step))
		}
		return "The tool that recorded this run was an earlier release, which kept neither its API calls nor the controllers' logs, so there are no commands to give. " +
			"The manifests are in the attached archive's folder `scenario`. These were the steps:\n\n" + bullets(steps[:min(len(steps), 40)]) + script
	}
	out := "These commands need only kind, kubectl and public images.\n\n"
	if r.Scenario.Spec.Lab.Kind == nil {
		out = ""
	}
	if !r.recipe.Complete() {
		out = "**Not every step can be taken with plain commands.** The others are given to show what was done. " + script
	}
	number := 0
	for _, steps := range [][]recipe.Step{r.recipe.Setup, r.recipe.Steps, {r.recipe.Show}} {
		for _, step := range steps {
			number++
			out += fmt.Sprintf("**%d.** %s\n\n%s", number, text(describe(step)), commands(step))
		}
	}
	out += "It prints this, though generated names, times and the choice of nodes may differ:\n\n" + block("text", clip(r.recipe.Output, 4000))
	if r.recipe.Changes != nil {
		out += "The commands differ from the recorded run in these ways:\n\n" + bullets(r.recipe.Changes)
	}
	if r.recipe.Complete() {
		out += script
	}
	return out
}

func describe(step recipe.Step) string {
	words := strings.TrimSpace(step.Sentence)
	if step.Note != "" {
		words += " (Note: " + sentence(step.Note) + ")"
	}
	if step.Missing && step.Script == "" {
		words += " No plain command does this; repro.sh does."
	}
	if step.Cause {
		words += " The comparison run leaves this out."
	}
	return words
}

// comment describes a step in one line of a script.
func comment(step recipe.Step) string {
	return "# " + strings.Join(strings.Fields(describe(step)), " ") + "\n"
}

func commands(step recipe.Step) string {
	switch {
	case step.Settings != "":
		return block("ini", clip(step.Settings, 6000))
	case step.Inner != nil:
		loop := fmt.Sprintf("for round in $(seq %d); do\n", step.Times)
		for _, inner := range step.Inner {
			// Not indented, which would break a here-document.
			loop += "\n" + comment(inner) + inner.Script + "\n"
		}
		return block("sh", loop+"\ndone")
	case step.Script != "":
		return block("sh", step.Script)
	}
	return ""
}
