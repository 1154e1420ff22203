package recipe

import (
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/wedge/wedge/harness/internal/scenario"
)

func innerSteps(step scenario.Step) []scenario.Step {
	if block, isBlock := step.Args.(scenario.Block); isBlock {
		return block.Inner()
	}
	return nil
}

// waitOf returns the condition of a step that waits, and how long it must hold.
func waitOf(step scenario.Step) (condition string, holds time.Duration, isWait bool) {
	switch args := step.Args.(type) {
	case *scenario.Wait:
		return args.Until.Source, time.Duration(args.For), true
	case *scenario.Stays:
		return args.That.Source, time.Duration(args.For), true
	}
	return "", 0, false
}

var identifier = regexp.MustCompile(`"[^"]*"|'[^']*'|\.?\w+`)

// mentions are the variables of a condition, its fields with their dot, and its texts with their quotes.
type mentions map[string]bool

func (w *writer) mentionsOf(condition string) mentions {
	found := mentions{}
	for _, name := range identifier.FindAllString(strings.Join(w.expand(condition), "\n"), -1) {
		found[name] = true
	}
	return found
}

// expand gives a condition, and those that the scenario's own names in it stand for.
func (w *writer) expand(condition string) []string {
	conditions := []string{condition}
	for i := 0; i < len(conditions); i++ {
		for _, name := range identifier.FindAllString(conditions[i], -1) {
			let, isLet := w.arm.Let[name]
			if isLet && !slices.Contains(conditions, let.Source) {
				conditions = append(conditions, let.Source)
			}
		}
	}
	return conditions
}

// symptom is the condition that shows the incident. With none, `healthy` and the invariants say what matters.
func (w *writer) symptom() string {
	if w.arm.Symptom.When.Expr != nil {
		return w.arm.Symptom.When.Source
	}
	var conditions []string
	if w.arm.Symptom.None() {
		conditions = append(conditions, w.arm.Healthy.Until.Source)
	}
	for _, invariant := range w.arm.Invariants {
		if invariant.Name == w.arm.Symptom.Invariant || w.arm.Symptom.None() {
			conditions = append(conditions, invariant.Rule().Sources()...)
			if invariant.Each != nil {
				conditions = append(conditions, invariant.Each.Sources()...)
			}
		}
	}
	return strings.Join(conditions, "\n")
}

func (m mentions) has(names ...string) bool {
	return slices.ContainsFunc(names, func(name string) bool { return m[name] })
}

func sortedKeys[V any](values map[string]V) []string { return slices.Sorted(maps.Keys(values)) }
