package scenario

import (
	"fmt"

	"go.yaml.in/yaml/v3"
)

// These verbs are the language itself: they hold other steps, conditions or files, which the reader has to follow.

func init() {
	for _, args := range []Args{&Wait{}, &Stays{}, &Pause{}, &Rest{}, &Remember{}, &Measure{}, &Repeat{}, &Parallel{}, &Sequence{}, &Apply{}} {
		Register(args)
	}
}

// Wait waits until a condition holds. A plain value is the condition.
type Wait struct {
	// CEL.
	Until Test `json:"until"`
	// How long it must then hold without a break.
	For Duration `json:"for,omitempty"`
	// How long it may take to come true. 60s unless set.
	Within Duration `json:"within,omitempty"`
}

func (*Wait) Verb() Verb { return Verb{Name: "wait", AnyLab: true, Checks: true} }

// Stays checks that a condition holds all through a window.
type Stays struct {
	// CEL.
	That Test     `json:"that"`
	For  Duration `json:"for"`
}

func (*Stays) Verb() Verb { return Verb{Name: "stays", AnyLab: true, Checks: true} }

// Pause does nothing for a while, as the detectors and invariants go on. A plain value is the time.
type Pause struct {
	For Duration `json:"for"`
}

func (*Pause) Verb() Verb      { return Verb{Name: "pause", AnyLab: true} }
func (Pause) ShortKey() string { return "for" }

// Rest waits until nothing has changed for a while, and then judges the invariants at rest, unless a fault is held. A plain value is the time.
type Rest struct {
	// An invariant that does not hold by then gets the rest of its own `for` and `grace`.
	For Duration `json:"for"`
}

func (*Rest) Verb() Verb      { return Verb{Name: "rest", AnyLab: true} }
func (Rest) ShortKey() string { return "for" }

// Remember saves the values of CEL expressions, for later ones to read as `remembered.NAME`.
type Remember map[string]Expression

func (*Remember) Verb() Verb { return Verb{Name: "remember", AnyLab: true} }

func (r *Remember) check(d *decoder, node *yaml.Node) {
	for name := range *r {
		if err := checkIdentifier(name); err != nil {
			d.failAt(node, name, err)
		}
	}
}

// Measure puts numbers into the arm's report. Each key is a figure's name, such as `training steps lost`, and its value is CEL.
type Measure map[string]Expression

func (*Measure) Verb() Verb { return Verb{Name: "measure", AnyLab: true} }

func (m *Measure) check(d *decoder, node *yaml.Node) {
	for name, figure := range *m {
		if !figure.MayBeNumber() {
			d.failAt(node, name, fmt.Errorf("the figure %q is not a number; count with size(), or convert with int() or double()", name))
		}
	}
}

// Repeat runs steps several times.
type Repeat struct {
	Times Count  `json:"times"`
	Steps []Step `json:"steps"`
}

func (r *Repeat) Verb() Verb {
	return Verb{Name: "repeat", Text: fmt.Sprintf("repeat %d times", r.Times), AnyLab: true}
}
func (r *Repeat) Inner() []Step                { return r.Steps }
func (r *Repeat) WithInner(steps []Step) Block { return &Repeat{Times: r.Times, Steps: steps} }

// Parallel starts its steps together, and ends when all have.
type Parallel []Step

func (*Parallel) Verb() Verb                   { return Verb{Name: "parallel", Text: "at the same time", AnyLab: true} }
func (p *Parallel) Inner() []Step              { return *p }
func (*Parallel) WithInner(steps []Step) Block { return new(Parallel(steps)) }

// Sequence takes its steps in order. It makes several steps one branch of a `parallel`, or gives them one `trigger`.
type Sequence []Step

func (*Sequence) Verb() Verb                   { return Verb{Name: "sequence", Text: "in turn", AnyLab: true} }
func (s *Sequence) Inner() []Step              { return *s }
func (*Sequence) WithInner(steps []Step) Block { return new(Sequence(steps)) }

// Apply creates or updates objects, and waits until a CRD is established. A plain value is the file.
type Apply struct {
	// A path from the scenario's folder, or `builtin:PATH` for a file of fixtures/.
	File string `json:"file,omitempty"`
	// Values for the file's `$(with.NAME)`.
	With Params `json:"with,omitempty"`
	// Objects written in place.
	Objects []Raw `json:"objects,omitempty"`
	// The namespace of those that have one; the arm's own unless set. Another gives the arm the whole lab.
	Namespace Name `json:"namespace,omitempty"`
}

func (a *Apply) Verb() Verb { return Verb{Name: "apply", Exclusive: a.Namespace != ""} }
