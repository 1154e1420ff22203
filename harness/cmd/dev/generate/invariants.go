package main

import (
	"strings"

	"github.com/wedge/wedge/harness/internal/scenario"
)

func invariantsPage() []byte {
	var p page
	p.WriteString(notice + `# Built-in invariants

Any scenario or search space with a kind lab can name these under ` + code("invariants") + `. Each is an entry in [fixtures/invariants](../fixtures/invariants),
in [the form that a scenario can write too](writing-a-scenario.md#invariants), where its exceptions are spelt out.

They read Jobs, JobSets, pods, Deployments and StatefulSets. None reads ResourceClaims, LeaderWorkerSets, Slurm or HTCondor.

`)
	p.table("invariant", "rule", "judged", "exceptions")
	for _, invariant := range scenario.BuiltInInvariants() {
		judged := "always"
		if invariant.AtRest != nil {
			judged = "at rest"
		}
		if invariant.Unchanged != nil {
			judged = "last of all"
		}
		p.row(code(string(invariant.Name)), invariant.Summary, judged, strings.Join(invariant.Exceptions(), ", "))
	}
	return p.Bytes()
}
