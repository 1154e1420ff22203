package scenario

import (
	"cmp"
	"fmt"
	"iter"
	"slices"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/wedge/wedge/harness/internal/scenario/yamlfile"
)

// A Step has exactly one verb.
type Step struct {
	// This step is the cause: the control arm leaves it out.
	Cause bool `json:"cause,omitempty"`
	// CEL over params and `labVersion`: the step is left out unless it holds.
	If *ParamTest `json:"if,omitempty"`
	// What the step does or checks, in the words that reports should use.
	Note string `json:"note,omitempty"`
	// The step is skipped if it finds no target, if the API refuses it, or if its trigger does not turn true.
	Optional bool `json:"optional,omitempty"`
	// Steps that undo this one. It then counts as a held fault, which `for`, `release` or the arm's end undoes.
	Undo []Step `json:"undo,omitempty"`
	// How long a held fault lasts. The step ends when it has been released.
	For Duration `json:"for,omitempty"`
	// The step is taken at the moment that this condition turns true. The steps after it go on meanwhile, and their list ends when it has.
	Trigger *Wait `json:"trigger,omitempty"`

	// Verb is the key under which Args stand.
	Verb string `json:"-"`
	Args Args   `json:"-"`
	At   Place  `json:"-"`
	// Text is the step on one line.
	Text string `json:"-"`
	// Values is what follows the verb, in one line.
	Values string `json:"-"`
	// Images names the workload images that it uses.
	Images []string `json:"-"`
	// Origin is what the author wrote. It is set only in an Editable.
	Origin *yaml.Node `json:"-"`
}

// Held tells whether the step's effect lasts until it is released.
func (s Step) Held() bool { return s.Args.Verb().Held || len(s.Undo) > 0 }

// Inner returns the steps inside a repeat, a parallel or a sequence.
func (s Step) Inner() []Step {
	if block, isBlock := s.Args.(Block); isBlock {
		return block.Inner()
	}
	return nil
}

// AllSteps yields each step, then those inside it and those that undo it.
func AllSteps(steps []Step) iter.Seq[Step] {
	return func(yield func(Step) bool) { yieldSteps(steps, yield) }
}

func yieldSteps(steps []Step, yield func(Step) bool) bool {
	for _, step := range steps {
		if !yield(step) || !yieldSteps(step.Inner(), yield) || !yieldSteps(step.Undo, yield) {
			return false
		}
	}
	return true
}

func anyStep(steps []Step, match func(Step) bool) bool {
	return slices.ContainsFunc(slices.Collect(AllSteps(steps)), match)
}

// taken leaves out the steps that an arm does not take.
func taken(steps []Step, withCause bool) (kept []Step) {
	for _, step := range steps {
		if step.Cause && !withCause || step.If != nil && !step.If.Holds {
			continue
		}
		if block, isBlock := step.Args.(Block); isBlock {
			step.Args = block.WithInner(taken(block.Inner(), withCause))
		}
		step.Undo = taken(step.Undo, withCause)
		kept = append(kept, step)
	}
	return kept
}

func (s *Step) check(d *decoder, node *yaml.Node) {
	s.Verb = d.exactlyOne(node, "a step", verbNames(func(Verb) bool { return true })...)
	if s.Verb == "" {
		return
	}
	_, value := yamlfile.Entry(node, s.Verb)
	s.At = Place{File: d.file, Line: node.Line}
	s.Values = oneLine(value)
	s.Images = findImages(s.Args, value)
	s.Text = cmp.Or(s.Note, s.Args.Verb().Text, s.Verb+" "+s.Values)
	if s.For > 0 && s.Note == "" {
		s.Text += fmt.Sprintf(" for %s", time.Duration(s.For))
	}
	if d.batch && !s.Args.Verb().AnyLab {
		inAnyLab := verbNames(func(v Verb) bool { return v.AnyLab })
		d.failAt(node, s.Verb, fmt.Errorf("%s needs a kind lab; this one takes: %s", s.Verb, strings.Join(inAnyLab, ", ")))
	}
	if s.Args.Verb().Kwok && !d.kwok {
		d.failAt(node, s.Verb, fmt.Errorf("%s needs kwok; add `kwok: {}` under lab.kind", s.Verb))
	}
	if s.For == 0 && s.Args.Verb().Timed {
		d.failAt(node, s.Verb, fmt.Errorf("no condition can be read during %s; say how long it lasts, such as `for: 20s`", s.Verb))
	}
	if s.For > 0 && !s.Held() {
		d.failAt(node, "for", fmt.Errorf("%s is not a held fault, so there is nothing to release; remove `for`, or give the step an `undo`", s.Verb))
	}
}
func oneLine(node *yaml.Node) string {
	var parts []string
	switch node.Kind {
	case yaml.MappingNode:
		if kind, name := valueAt(node, "kind"), valueAt(node, "metadata", "name"); kind != "" && name != "" {
			return strings.ToLower(kind) + "/" + name
		}
		for key, value := range yamlfile.Pairs(node) {
			if key.Value == "data" || key.Value == "stringData" { // reports are passed around
				value = yamlfile.Text("...")
			}
			parts = append(parts, key.Value+": "+oneLine(value))
		}
		return fmt.Sprintf("{%.160s}", strings.Join(parts, ", "))
	case yaml.SequenceNode:
		for _, item := range node.Content {
			parts = append(parts, oneLine(item))
		}
		return "[" + strings.Join(parts, ", ") + "]"
	default:
		return strings.Join(strings.Fields(node.Value), " ")
	}
}
