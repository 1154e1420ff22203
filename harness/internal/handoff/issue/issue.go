// Package issue writes a bundle's ISSUE.md: a bug report for a maintainer who has never heard of Wedge.
package issue

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/wedge/wedge/harness/internal/handoff/recipe"
	"github.com/wedge/wedge/harness/internal/scenario"
	"github.com/wedge/wedge/harness/internal/verdict/history"
	"github.com/wedge/wedge/reports"
)

const (
	// File is the report. RecipeFile has its commands, if they are too long for it.
	File       = "ISSUE.md"
	RecipeFile = "RECIPE.md"
	// mostCharacters is GitHub's limit for the text of an issue.
	mostCharacters = 65_536
)

// A Source is a cleaned run.
type Source struct {
	// Dir has its history and its arms' folders.
	Dir      string
	Scenario *scenario.Document
	// Result has every run of that scenario, and Recorded is the one to describe, by its fault arm of the name Arm.
	Result   reports.Result
	Recorded reports.Scenario
	Arm      string
}

type report struct {
	Source
	// fault and control are the two arms' results. One that did not run has no name.
	fault, control              reports.Arm
	recording, controlRecording *recipe.Recording
	recipe                      *recipe.Recipe
	taken                       []recipe.Step
	// outcome is the fault arm's state, and compared the control arm's.
	outcome, compared *recipe.State
	troubles          []trouble
}

// Write returns ISSUE.md, and RECIPE.md if there has to be one, by name.
func Write(source Source) (map[string]string, error) {
	r, err := read(source)
	if err != nil {
		return nil, err
	}
	comparison, err := r.comparison()
	if err != nil {
		return nil, err
	}
	remedies, err := r.remedies()
	if err != nil {
		return nil, err
	}
	files := map[string]string{}
	steps := r.howToReproduce()
	evidence := []string{comparison, r.timeline(), r.logLines(), remedies, r.statuses()}
	compose := func() string {
		return "# " + text(r.Scenario.Spec.Summary) + "\n\n" + r.whatHappened() + r.whatWasExpected() +
			"## How to reproduce it\n\n" + steps +
			"## Anything else we need to know?\n\n" + r.releases() + strings.Join(evidence, "") + r.environment()
	}
	if utf8.RuneCountInString(steps) > mostCharacters/2 && tooLong(compose()) {
		files[RecipeFile] = "# How to reproduce it\n\n" + steps
		steps = "The commands are too long for an issue. They are in `" + RecipeFile + "`, in the attached archive.\n\n"
	}
	for len(evidence) > 0 && tooLong(compose()) {
		evidence = evidence[:len(evidence)-1]
	}
	files[File] = compose()
	return files, nil
}

func tooLong(issue string) bool { return utf8.RuneCountInString(issue) > mostCharacters }

func read(source Source) (*report, error) {
	r := &report{Source: source}
	for _, arm := range source.Recorded.Arms {
		if arm.Name == source.Arm {
			r.fault = arm
		}
		if arm.Kind == string(scenario.ControlArm) {
			r.control = arm
		}
	}
	// A remedy's arm takes the same steps first.
	if !r.fault.Symptom {
		i := slices.IndexFunc(source.Recorded.Arms, func(a reports.Arm) bool { return a.Kind == string(scenario.RemedyArm) && a.Symptom })
		if i >= 0 {
			r.fault = source.Recorded.Arms[i]
		}
	}
	if r.fault.Name == "" {
		r.fault.Name = source.Arm
	}
	var err error
	r.recording, err = recipe.ReadRecording(source.Dir, source.Recorded, r.fault.Name)
	if err != nil {
		return nil, err
	}
	r.recipe, r.taken, err = recipe.Derive(source.Scenario, r.fault.Name, source.Recorded, r.recording)
	if err != nil {
		return nil, err
	}
	r.outcome = r.recording.Outcome()
	r.troubles = troublesIn(r.outcome)
	if r.control.Name != "" && r.control.Verdict != reports.Inconclusive {
		r.controlRecording, err = recipe.ReadRecording(source.Dir, source.Recorded, r.control.Name)
		if err != nil {
			return nil, err
		}
		r.compared = r.controlRecording.Outcome()
	}
	return r, nil
}

const (
	mostTroubles = 6
	mostFindings = 3
)

func (r *report) whatHappened() string {
	out := "## What happened\n\n"
	if story := r.Scenario.Spec.Story; story != "" {
		out += clippedText(story, 4000) + "\n\n"
	}
	if !r.fault.Symptom && r.fault.Verdict != reports.Pass && r.fault.Verdict != reports.Fail {
		return out + "**The recorded run did not get far enough to show the problem.**\n\n"
	}
	if !r.fault.Symptom {
		return out + "**The problem did not appear in the recorded run.**\n\n"
	}
	var seen []string
	shown := representatives(r.troubles, 2)
	for _, t := range shown[:min(len(shown), mostTroubles)] {
		seen = append(seen, t.seen)
	}
	if more := len(r.troubles) - len(seen); more > 0 {
		seen = append(seen, fmt.Sprintf("%d more objects are in such states, as the output below shows.", more))
	}
	fields := r.recipe.FieldsIn(r.outcome)
	for _, field := range fields[:min(len(fields), mostTroubles)] {
		seen = append(seen, describeField(field))
	}
	if seen != nil {
		out += "After the steps below:\n\n" + bullets(seen)
	}
	var causes []string
	for _, finding := range r.findings() {
		causes = append(causes, sentence(r.recording.Rename(finding.Summary)))
	}
	if causes != nil {
		out += "An automatic check of the cluster reported:\n\n" + bullets(causes)
	}
	return out
}

func describeField(field recipe.Field) string {
	return fmt.Sprintf("The %s %s has `%s: %s`.", field.Kind, field.Name, field.Path, clip(field.Value, 300))
}

// findings has one of each cause, and none that the author calls a side effect.
func (r *report) findings() (distinct []reports.Finding) {
	for _, finding := range r.fault.Findings {
		if r.isSideEffect(finding) {
			continue
		}
		known := slices.ContainsFunc(distinct, func(f reports.Finding) bool { return f.ID == finding.ID && f.Cause == finding.Cause })
		if !known && len(distinct) < mostFindings {
			distinct = append(distinct, finding)
		}
	}
	return distinct
}

func (r *report) isSideEffect(finding reports.Finding) bool {
	if len(r.recording.Entries) == 0 {
		return false
	}
	began := r.recording.Entries[0].Began
	covers := func(m history.Match) bool { return m.Covers(finding) }
	return slices.ContainsFunc(began.Allowed, covers) && !slices.ContainsFunc(began.Expected, covers)
}
