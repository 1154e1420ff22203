package issue

import (
	"strings"

	"github.com/wedge/wedge/harness/internal/handoff/recipe"
	"github.com/wedge/wedge/harness/internal/scenario"
	"github.com/wedge/wedge/reports"
)

var outcomePhrases = map[string]string{
	"cleared":     "It ended the problem.",
	"ineffective": "It did not help.",
	"harmful":     "It made things worse.",
}

// remedies lists the workarounds that were tried.
func (r *report) remedies() (string, error) {
	var out string
	for _, arm := range r.Recorded.Arms {
		outcome := outcomePhrases[arm.Outcome]
		if arm.Kind == string(scenario.PreventionArm) {
			outcome = "It prevented the problem."
		}
		if outcome == "" || arm.Verdict != reports.Pass {
			continue
		}
		what := strings.ReplaceAll(arm.Name, "-", " ")
		if arm.Summary != "" {
			what += ": " + arm.Summary
		}
		done, err := r.whatWasDone(arm)
		if err != nil {
			return "", err
		}
		out += bullets([]string{sentence(what) + " " + outcome}) + done
	}
	if out == "" {
		return "", nil
	}
	return "**Workarounds that were tried**\n\n" + out, nil
}

// whatWasDone gives a remedy's commands or actions, and how a prevention's commands differ.
func (r *report) whatWasDone(arm reports.Arm) (string, error) {
	recording, err := recipe.ReadRecording(r.Dir, r.Recorded, arm.Name)
	if err != nil {
		return "", err
	}
	if arm.Kind == string(scenario.PreventionArm) {
		return r.difference(arm.Name, recording)
	}
	steps, err := recipe.DeriveRemedy(r.Scenario, arm.Name, r.Recorded, recording)
	var lines []string
	for _, step := range steps {
		lines = append(lines, strings.TrimSpace(comment(step)+step.Script))
	}
	if lines == nil {
		return "", err
	}
	return block("sh", clip(strings.Join(lines, "\n"), 2000)), nil
}
