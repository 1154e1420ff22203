package scenario

import (
	"errors"
	"fmt"
	"time"

	"go.yaml.in/yaml/v3"
)

const shortestAbsence = 15 * time.Second

// A Symptom is the incident as the API or the kernel shows it. It is watched from the first step of `when`.
type Symptom struct {
	// CEL. Give this or invariant.
	When Test `json:"when,omitempty"`
	// The name of an invariant whose breach is the incident.
	Invariant Name `json:"invariant,omitempty"`
	// How long it must hold without a break to count. Needed with `when`.
	For Duration `json:"for,omitempty"`
	// How long after the last step it may take to count. 60s unless set.
	Within Duration `json:"within,omitempty"`
	// The least time after the last step for which control and prevention arms watch; twice `for`, and at least 15s, unless set.
	// They also watch twice as long as the fault arm needed.
	AbsentFor Duration `json:"absentFor,omitempty"`
	// Given if the cause brings the symptom only some of the time. An arm that misses it is then inconclusive, and does not fail.
	Race *Race `json:"race,omitempty"`
	// What should happen in its place, for a bundle's issue. Unless set, it is the invariant's summary, or is guessed from the objects that look unwell.
	Expected string `json:"expected,omitempty"`
}

// A Race says how often a symptom has appeared, as `wedge run --repeat` measured it.
type Race struct {
	// How many fault arms showed the symptom.
	Shown Count `json:"shown"`
	// How many fault arms were judged.
	Runs Count `json:"runs"`
}

func (r Race) String() string {
	return fmt.Sprintf("a race, which has appeared in %d of %d runs", r.Shown, r.Runs)
}

func (r *Race) check(d *decoder, node *yaml.Node) {
	if r.Shown >= r.Runs {
		d.fail(node, errors.New("a race is missed in some runs; make `shown` less than `runs`, or remove `race`"))
	}
}

// None tells whether the scenario has no symptom, and so is one of survival.
func (s Symptom) None() bool { return s.When.Expr == nil && s.Invariant == "" }

// Absence is the least time for which the symptom must stay away.
func (s Symptom) Absence() time.Duration {
	return s.AbsentFor.Or(max(2*time.Duration(s.For), shortestAbsence))
}

// String is the symptom as the file has it.
func (s Symptom) String() string {
	switch {
	case s.None():
		return "none"
	case s.Invariant != "":
		return "a breach of the invariant " + string(s.Invariant)
	}
	return s.When.Source
}

func (s *Symptom) check(d *decoder, node *yaml.Node) {
	if d.exactlyOne(node, "a symptom", "when", "invariant") == "when" && s.For == 0 {
		d.fail(node, errors.New(`the key "for" is missing from this symptom; add it`))
	}
}
