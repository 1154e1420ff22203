package run

import "testing"

func TestInvariantsAtRestAndAcrossSteps(t *testing.T) {
	const hang = `{cause: true, hangFuse: {node: worker-1}, for: 1s}`
	const inService = `
			invariants: [{name: up, each: slurmNodes, atRest: '!it.outOfService', for: 2s, grace: 10s}]`
	runCases(t, map[string]trialCase{
		"a rest sees a breach that the next step hides": {trial{spec: inService + `
			when: [` + hang + `, {cause: true, $ "drain"}, rest: 1s, $ "resume"]`},
			arms{"fault": fails("worker-1 ("), "control": passes("holds at rest (2 checked, 0 excepted)")}},
		"a breach that heals within its grace is none": {trial{spec: inService + `
			when: [` + hang + `, $ "drain\nin 8s resume", rest: 1s]`},
			arms{"fault": passes("(2 checked")}},
		"a rest judges nothing while a fault is held": {trial{spec: inService + `
			when: [{cause: true, hangFuse: {node: worker-1}}, rest: 1s]`},
			arms{"fault": passes("(1 checked")}},
		"an invariant whose every item is excused says that it is untested": {trial{spec: `
			invariants: [{name: up, each: slurmNodes, except: {any: 'it.name != ""'}, always: '!it.outOfService'}]
			when: [` + hang + `]`},
			arms{"fault": passes("but it is untested")}},
		"steps that change a value break its invariant": {trial{spec: `
			invariants: [{name: same, unchanged: drained, across: [$ "resume"]}]
			when: [` + hang + `, {cause: true, $ "drain"}]`},
			arms{"fault": fails("drained was true before, and false after"), "control": passes("holds across its steps")}},
		"and that breach can be the symptom": {trial{spec: `
			invariants: [{name: same, unchanged: drained, across: [$ "resume"]}]
			when: [{cause: true, $ "drain"}]
			symptom: {invariant: same}`},
			arms{"fault": passes("the symptom appears"), "control": passes("the symptom stays away")}},
		"an optional step whose trigger never turns true is skipped": {trial{spec: `
			when: [` + hang + `, {optional: true, trigger: {until: jobRan, within: 5s}, $ "drain"}]
			then: [wait: '!drained']`},
			arms{"fault": passes("")}},
	})
}
