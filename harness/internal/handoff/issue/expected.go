package issue

import (
	"cmp"
	"slices"
	"strings"
)

func (r *report) whatWasExpected() string {
	out := "## What you expected to happen\n\n" + bullets(r.expectations())
	if r.compared != nil && !r.control.Symptom {
		out += "A comparison run, which is described below, does not have the problem.\n\n"
	}
	return out
}

// expectations guesses only if the scenario says nothing, since a pod that looks unwell may be doing just what it should.
func (r *report) expectations() []string {
	spec := r.Scenario.Spec
	if spec.Symptom.Expected != "" {
		return []string{text(spec.Symptom.Expected)}
	}
	for _, rule := range spec.Invariants {
		if rule.Name == spec.Symptom.Invariant {
			return []string{cmp.Or(text(rule.Summary), "This rule is never broken: "+strings.ReplaceAll(string(rule.Name), "-", " ")+".")}
		}
	}
	if guessed := r.guessExpectations(); guessed != nil {
		return guessed[:min(len(guessed), mostTroubles)]
	}
	return []string{"This does not happen: " + text(spec.Summary)}
}

// guessExpectations leaves out what the control arm ends with too.
func (r *report) guessExpectations() (expected []string) {
	var inControl []trouble
	if r.compared != nil {
		inControl = troublesIn(r.compared)
	}
	for _, t := range r.troubles {
		normal := slices.ContainsFunc(inControl, func(other trouble) bool { return other.expected == t.expected })
		if t.expected != "" && !normal && !slices.Contains(expected, t.expected) {
			expected = append(expected, t.expected)
		}
	}
	if r.compared == nil {
		return expected
	}
	seen := r.recipe.FieldsIn(r.outcome)
	for _, field := range r.recipe.FieldsIn(r.compared) {
		if !slices.Contains(seen, field) {
			expected = append(expected, describeField(field))
		}
	}
	return expected
}
