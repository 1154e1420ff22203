package catalogue

import (
	"cmp"
	_ "embed"
	"encoding/json"
	"slices"
	"strings"
	"sync"

	"github.com/wedge/wedge/harness/internal/detect"
	"github.com/wedge/wedge/harness/internal/scenario"
	"github.com/wedge/wedge/reports"
)

// A Proof is an arm that fails unless a detector reports this cause.
type Proof struct {
	ID       string `json:"id"`
	Cause    string `json:"cause"`
	Scenario string `json:"scenario"`
	Arm      string `json:"arm"`
	// Messages are the scenario's. They tell apart scenarios that prove the same cause.
	Messages []string `json:"messages,omitempty"`
}

// Proofs has one for each cause and scenario. Of those for one cause, the best comes first.
type Proofs []Proof

// proofsFile is written by `make generate`, so that a diagnosis need not load every scenario.
//
//go:embed proofs.json
var proofsFile []byte

// BuiltinProofs are those of the built-in scenarios.
var BuiltinProofs = sync.OnceValue(func() (proofs Proofs) {
	if err := json.Unmarshal(proofsFile, &proofs); err != nil {
		panic("proofs.json: " + err.Error())
	}
	return proofs
})

// A part is how much an arm is about a finding. The first is the most.
type part int

const (
	leadsTheScenario part = iota
	leadsAVariant
	comesWithTheFault
	comesWithAFix
)

func partOf(arm scenario.Arm, position int) part {
	switch {
	case arm.Kind != scenario.FaultArm:
		return comesWithAFix
	case position > 0:
		return comesWithTheFault
	case arm.Name == string(scenario.FaultArm):
		return leadsTheScenario
	}
	return leadsAVariant
}

// ProofsOf leaves out an expectation that takes any cause, or the unknown one: it proves none.
func ProofsOf(entries []Entry) Proofs {
	type candidate struct {
		Proof
		part part
		arms int
	}
	var candidates []candidate
	for _, entry := range entries {
		for _, arm := range entry.Document.Arms {
			findings := arm.Findings
			if arm.Remedy != nil {
				findings = arm.Remedy.Findings
			}
			for position, f := range findings {
				if f.Cause != "" && f.Cause != detect.Unknown {
					proof := Proof{ID: string(f.ID), Cause: f.Cause, Scenario: entry.Name, Arm: arm.Name, Messages: entry.Messages}
					candidates = append(candidates, candidate{proof, partOf(arm, position), len(entry.Arms)})
				}
			}
		}
	}
	// Of two scenarios that are about a cause, the one with more arms has more to say of it.
	slices.SortStableFunc(candidates, func(a, b candidate) int {
		return cmp.Or(cmp.Compare(a.ID, b.ID), cmp.Compare(a.Cause, b.Cause), cmp.Compare(a.part, b.part), cmp.Compare(b.arms, a.arms))
	})
	var proofs Proofs
	for _, c := range candidates {
		if !slices.ContainsFunc(proofs.Of(c.ID, c.Cause), func(p Proof) bool { return p.Scenario == c.Scenario }) {
			proofs = append(proofs, c.Proof)
		}
	}
	return proofs
}

// Of returns the proofs of one cause.
func (all Proofs) Of(id, cause string) Proofs {
	var proofs Proofs
	for _, proof := range all {
		if proof.ID == id && proof.Cause == cause {
			proofs = append(proofs, proof)
		}
	}
	return proofs
}

// Best prefers a scenario with a message that the finding quotes.
func (all Proofs) Best(f reports.Finding) (proof Proof, found bool) {
	proofs := all.Of(f.ID, f.Cause)
	if len(proofs) == 0 {
		return Proof{}, false
	}
	inEvidence := func(part string) bool {
		return slices.ContainsFunc(f.Evidence, func(e reports.Evidence) bool { return strings.Contains(e.Text, part) })
	}
	isQuoted := func(message string) bool { return everyPart(message, inEvidence) }
	for _, candidate := range proofs {
		if slices.ContainsFunc(candidate.Messages, isQuoted) {
			return candidate, true
		}
	}
	return proofs[0], true
}
