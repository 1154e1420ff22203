package issue

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"

	"github.com/wedge/wedge/harness/internal/handoff/recipe"
	"github.com/wedge/wedge/harness/internal/scenario/versions"
	"github.com/wedge/wedge/reports"
)

var schedulerTitles = map[string]string{"slurm": "Slurm", "condor": "HTCondor"}

func titleOf(component string) string {
	return cmp.Or(schedulerTitles[component], versions.Title(component))
}

// A tally counts the runs of one arm that could be judged.
type tally struct{ tried, appeared int }

func (t tally) String() string {
	if t.tried == 0 {
		return "in no run, since none was completed"
	}
	if t.tried == 1 && t.appeared == 1 {
		return "in the only run"
	}
	return fmt.Sprintf("in %d of %d runs", t.appeared, t.tried)
}

func (r *report) count(armName string, matrix map[string]string) (t tally) {
	for _, s := range r.Result.Scenarios {
		for _, arm := range s.Arms {
			if arm.Name != armName || !maps.Equal(s.Matrix, matrix) || !arm.Symptom && arm.Verdict == reports.Inconclusive {
				continue
			}
			t.tried++
			if arm.Symptom {
				t.appeared++
			}
		}
	}
	return t
}

// releases gives the reproduction rate, and what is known of other releases.
func (r *report) releases() string {
	facts := []string{"The problem appeared " + r.count(r.fault.Name, r.Recorded.Matrix).String() + "."}
	ranges := r.Scenario.Spec.Affects
	for _, component := range slices.Sorted(maps.Keys(ranges)) {
		if known := ranges[component]; known.Constraints != nil {
			facts = append(facts, fmt.Sprintf("The reporter gives the affected releases of %s as %s.", titleOf(component), known.String()))
		}
	}
	if len(r.Recorded.Matrix) == 0 {
		return "**How often, and in which releases**\n\n" + bullets(append(facts, "No other release was tried in this run."))
	}
	rows := [][]string{{"tried with", "the problem appeared"}}
	for _, s := range r.Result.Scenarios {
		var tried []string
		for _, component := range slices.Sorted(maps.Keys(s.Matrix)) {
			tried = append(tried, titleOf(component)+" "+s.Matrix[component])
		}
		row := []string{strings.Join(tried, ", "), r.count(r.fault.Name, s.Matrix).String()}
		if !slices.ContainsFunc(rows, func(other []string) bool { return other[0] == row[0] }) {
			rows = append(rows, row)
		}
	}
	return "**How often, and in which releases**\n\n" + bullets(append(facts, r.boundaries()...)) + tableOf(rows)
}

// boundaries finds the first bad and the first fixed release, among those of a matrix with one component.
func (r *report) boundaries() (facts []string) {
	if len(r.Recorded.Matrix) != 1 {
		return nil
	}
	component := slices.Collect(maps.Keys(r.Recorded.Matrix))[0]
	var tried semver.Collection
	for _, s := range r.Result.Scenarios {
		release, err := semver.NewVersion(s.Matrix[component])
		if err == nil && r.count(r.fault.Name, s.Matrix).tried > 0 {
			tried = append(tried, release)
		}
	}
	slices.SortFunc(tried, (*semver.Version).Compare)
	isBad := func(release *semver.Version) bool {
		return r.count(r.fault.Name, map[string]string{component: release.Original()}).appeared > 0
	}
	first := slices.IndexFunc(tried, isBad)
	if first < 0 {
		return nil
	}
	facts = append(facts, fmt.Sprintf("Of the releases of %s that were tried, the first bad one is %s.", titleOf(component), tried[first].Original()))
	fixed := len(tried)
	for !isBad(tried[fixed-1]) {
		fixed--
	}
	if fixed < len(tried) {
		facts = append(facts, fmt.Sprintf("The first fixed one is %s.", tried[fixed].Original()))
	}
	return facts
}

// comparison describes the control arm.
func (r *report) comparison() (string, error) {
	const title = "**The comparison run**\n\n"
	if r.compared == nil {
		return title + "None was completed, so this run does not show which step is the cause.\n\n", nil
	}
	difference, err := r.difference(r.control.Name, r.controlRecording)
	if err != nil {
		return "", err
	}
	var facts []string
	if slices.ContainsFunc(r.taken, func(s recipe.Step) bool { return s.Cause }) {
		facts = append(facts, "It takes the same steps, but for those that are marked above.")
	}
	control := r.Scenario.Spec.Control
	if control.Summary != "" {
		facts = append(facts, sentence(control.Summary))
	}
	if difference == "" {
		for _, name := range slices.Sorted(maps.Keys(control.Params)) {
			facts = append(facts, fmt.Sprintf("Its setting %s is %s, in place of %s.", name, control.Params[name].Text, r.Recorded.Params[name]))
		}
	}
	count := r.count(r.control.Name, r.Recorded.Matrix)
	if count.appeared > 0 {
		facts = append(facts, "The problem appeared there too, "+count.String()+".")
	} else {
		facts = append(facts, fmt.Sprintf("The problem did not appear there. That run lasted %.0f seconds.", r.control.Seconds))
	}
	return title + bullets(facts) + difference + "At its end, the cluster was in this state:\n\n" + block("text", clip(r.recipe.OutputIn(r.compared), 4000)), nil
}

// difference shows the lines that differ where another arm takes the same steps. It leaves out waits, which follow from what happened.
func (r *report) difference(armName string, recording *recipe.Recording) (string, error) {
	_, others, err := recipe.Derive(r.Scenario, armName, r.Recorded, recording)
	var lines []string
	for _, step := range r.taken {
		same := slices.IndexFunc(others, func(other recipe.Step) bool { return other.Sentence == step.Sentence })
		if same < 0 || step.Cause || step.Began.IsZero() {
			continue
		}
		changed := slices.Concat(linesOnlyIn(step.Script, others[same].Script, "- "), linesOnlyIn(others[same].Script, step.Script, "+ "))
		if changed != nil {
			lines = append(lines, strings.TrimSpace(comment(step)))
			lines = append(lines, changed...)
		}
		others = others[same+1:]
	}
	if lines == nil {
		return "", err
	}
	return "Its commands differ in these lines:\n\n" + block("diff", clip(strings.Join(lines, "\n"), 2000)), nil
}

func linesOnlyIn(script, other, mark string) (lines []string) {
	for line := range strings.SplitSeq(script, "\n") {
		if !slices.Contains(strings.Split(other, "\n"), line) {
			lines = append(lines, mark+strings.TrimSpace(line))
		}
	}
	return lines
}
