package recipe

import (
	"maps"
	"regexp"
	"slices"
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

// mentionsOf follows the scenario's own names to the conditions that they stand for.
func (w *writer) mentionsOf(condition string) mentions {
	found := mentions{}
	for pending := []string{condition}; len(pending) > 0; pending = pending[1:] {
		for _, name := range identifier.FindAllString(pending[0], -1) {
			if let, isLet := w.arm.Let[name]; isLet && !found[name] {
				pending = append(pending, let.Source)
			}
			found[name] = true
		}
	}
	return found
}

func (m mentions) has(names ...string) bool {
	return slices.ContainsFunc(names, func(name string) bool { return m[name] })
}

func sortedKeys[V any](values map[string]V) []string { return slices.Sorted(maps.Keys(values)) }
