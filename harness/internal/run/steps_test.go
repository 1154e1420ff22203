package run

import "testing"

func TestSurvival(t *testing.T) {
	runCases(t, map[string]trialCase{
		"it comes back": {trial{spec: `
			when: [{cause: true, hangFuse: {node: worker-1}}, $ "submit"]`},
			arms{"fault": passes("the workload is healthy again")}},
		"the time to recover": {trial{spec: `
			when: [{cause: true, $ "drain\nin 12s resume"}, {cause: true, wait: drained}, $ "submit"]`},
			arms{"fault": passes("recovered 12s after the fault")}},
		"it does not come back": {trial{spec: `
			when: [{cause: true, $ "drain"}, {cause: true, wait: drained}, $ "submit"]`},
			arms{"fault": fails("the workload is healthy again")}},
		"the cause may have done nothing": {trial{spec: `
			when: [{cause: true, $ "true"}, $ "submit"]`},
			arms{"fault": inconclusive("nothing shows that the cause took effect")}},
	})
}

func TestInvariants(t *testing.T) {
	const blip = `
			when: [{cause: true, hangFuse: {node: worker-1}, for: 2s}, $ "submit"]`
	runCases(t, map[string]trialCase{
		"a breach that has passed": {trial{spec: blip + `
			invariants: [{name: up, always: 'slurmNodes.all(n, !n.outOfService)'}]`},
			arms{"fault": fails("worker-1 (IDLE+DRAIN)"), "control": passes("the invariant up always holds")}},
		"a breach within its grace": {trial{spec: blip + `
			invariants: [{name: up, always: '!drained', for: 5s}]`}, nil},
		"at rest, it holds": {trial{spec: blip + `
			invariants: [{name: up, atRest: '!drained'}]`},
			arms{"fault": passes("the invariant up holds at rest")}},
		"at rest, it does not": {trial{spec: blip + `
			then: [$ "in 8s drain"]
			invariants: [{name: up, atRest: '!drained'}]`},
			arms{"fault": fails("the invariant up holds at rest")}},
		"as the symptom": {trial{spec: `
			when: [{cause: true, $ "drain"}]
			symptom: {invariant: up}
			invariants: [{name: up, always: '!drained'}]`},
			arms{"fault": passes("the symptom appears")}},
		"as the symptom at rest": {trial{spec: `
			when: [{cause: true, $ "drain"}]
			symptom: {invariant: up}
			invariants: [{name: up, atRest: '!drained'}]
			variants: [{name: passing, when: [$ "drain\nin 5s resume"]}]`},
			arms{"fault": passes("appeared after 10 s"), "passing": fails("the symptom appears")}},
	})
}

func TestStepsCompose(t *testing.T) {
	runCases(t, map[string]trialCase{
		// The last fault ends between two looks. Were it to end with one, either could come first, and the arm's time would vary.
		"two faults end each at its own time": {trial{spec: `
			when:
			  - cause: true
			    parallel:
			      - {hangFuse: {node: worker-1}, for: 5s}
			      - {hangFuse: {node: worker-1}, for: 9600ms}
			      - sequence: [wait: drained, stays: {that: drained, for: 9s}]
			  - wait: {until: '!drained', within: 1ms}`},
			arms{"fault": passes("fault (10s")}},
		"a step is undone": {trial{spec: `
			when: [{cause: true, $ "drain", undo: [$ "resume"]}, {cause: true, wait: drained}, $ "submit"]`}, nil},
		"a trigger fires on what later steps cause": {trial{spec: `
			when: [{cause: true, trigger: jobRan, $ "drain"}, pause: 7s, $ "submit"]
			symptom: {when: drained && jobRan, for: 1s}`},
			arms{"fault": passes("appeared after 8 s")}},
		"a trigger that never fires": {trial{spec: `
			when: [{cause: true, trigger: jobRan, $ "drain"}]
			symptom: {when: drained, for: 1s}`},
			arms{"fault": inconclusive("jobRan")}},
		"a trigger that holds from the start": {trial{spec: `
			when: [{cause: true, trigger: '!drained', $ "drain"}]
			symptom: {when: drained, for: 1s}`},
			arms{"fault": inconclusive("its trigger holds already")}},
		"a time-out says how long the condition held": {trial{spec: drainedAtOnce + `
			then: [$ "in 18s resume", wait: {until: drained, for: 20s, within: 1s}]`},
			arms{"fault": fails("18 s of 20 s")}},
	})
}
