package run

import (
	"slices"
	"testing"

	"github.com/wedge/wedge/harness/internal/scenario"
)

const (
	// drainedAtOnce is a real cause, which nothing heals.
	drainedAtOnce = `
			when: [{cause: true, $ "drain"}, $ "submit"]
			symptom: {when: drained, for: 3s}
			recovered: jobRan`
	// healsByItself is one that needs no remedy.
	healsByItself = `
			when: [{cause: true, $ "drain\nin 15s resume"}, $ "submit"]
			symptom: {when: drained, for: 3s}
			recovered: jobRan`
	cure = `
			remedies: [{name: cure, risk: low, steps: [$ "resume"], outcome: cleared}]`
	placebo = `
			remedies: [{name: placebo, risk: low, steps: [$ "true"], outcome: cleared}]`
)

func TestACauseIsComparedWithTheControl(t *testing.T) {
	const timer = `
			given: [$ "in 25s drain"]
			symptom: {when: drained, for: 3s, absentFor: 1ms}`
	runCases(t, map[string]trialCase{
		"a real cause": {trial{spec: `
			when: [{cause: true, $ "in 10s drain"}]
			symptom: {when: drained, for: 2s}`},
			arms{"fault": passes("appeared after 12 s; absent for 25 s in the control"), "control": passes("")}},
		"a timer in every arm": {trial{spec: timer + `
			when: [{cause: true, $ "true"}]`},
			arms{"control": fails("it appeared after 28 s"), "fault": passes("in the control too")}},
		"a cause that only waits for the timer": {trial{spec: `
			given: [$ "in 100s drain"]
			when: [{cause: true, pause: 99s}]
			symptom: {when: drained, for: 3s}`},
			arms{"control": fails("the symptom stays away")}},
		"such a cause among the given steps": {trial{spec: `
			given: [$ "in 40s drain", {cause: true, pause: 39s}]
			when: [$ "true"]
			symptom: {when: drained, for: 3s}`},
			arms{"control": fails("the symptom stays away")}},
		"a variant that only the timer bears out": {trial{spec: timer + `
			when: [{cause: true, $ "drain"}]
			variants: [{name: bogus, when: [$ "true"]}]`},
			arms{"control": fails("the symptom stays away")}},
		"a control with no fault arm watches for all of within": {trial{options: Options{Arms: []string{"control"}}, spec: drainedAtOnce},
			arms{"control": passes("absent for 60 s; not compared")}},
		"a control that runs before a kept fault arm": {trial{options: Options{Keep: true}, host: fakeHost{room: 1}, spec: drainedAtOnce + cure},
			arms{"control": passes("absent for 60 s; appeared after 3 s")}},
		"time that was not observed does not count": {trial{spec: `
			given: [$ "in 1s silence 30s", $ "in 35s drain"]
			when: [{cause: true, $ "drain"}]
			symptom: {when: drained, for: 500ms}`},
			arms{"control": fails("the symptom stays away")}},
		"no detector saw it": {trial{spec: drainedAtOnce}, arms{"fault": passes("but no detector saw the incident either")}},
	})
}

func TestAPreventionIsComparedWithTheFault(t *testing.T) {
	trial{spec: `
			params: {delay: 20s}
			when: [{cause: true, $ "in $(params.delay) drain"}]
			symptom: {when: drained, for: 3s}
			preventions: [{name: same, params: {delay: 20s}}, {name: later, params: {delay: 25s}}, {name: never, params: {delay: 24h}}]`,
	}.expect(t, arms{"same": fails("after 23 s"), "later": fails("after 28 s"), "never": passes("absent for 47 s; appeared after 23 s in the arm fault")})
}

func TestARemedyIsComparedWithNone(t *testing.T) {
	const needless = "it recovers without the remedy"
	runCases(t, map[string]trialCase{
		"a cure":                    {trial{spec: drainedAtOnce + cure}, arms{"cure": passes("without the remedy")}},
		"a cure, one arm at a time": {trial{host: fakeHost{room: 1}, options: Options{Shuffle: 7}, spec: drainedAtOnce + cure}, arms{"cure": passes("the remedy is needed")}},
		"a cure in a kept arm": {trial{host: fakeHost{room: 1}, options: Options{Keep: true, Arms: []string{"cure"}}, spec: drainedAtOnce + cure},
			arms{"cure": passes("the remedy is needed")}},
		"time heals": {trial{spec: healsByItself + placebo}, arms{"placebo": fails(needless)}},
		"the after steps heal": {trial{spec: drainedAtOnce + `
			remedies: [{name: placebo, risk: low, steps: [$ "true"], after: [$ "resume"], outcome: cleared}]`},
			arms{"placebo": fails(needless)}},
		"the remedy only puts the test off until time has healed": {trial{spec: `
			when: [{cause: true, $ "drain\nin 30s resume"}]
			symptom: {when: drained, for: 3s}
			recovered: jobRan
			remedies: [{name: stall, risk: low, steps: [pause: 30s], after: [$ "try"], outcome: cleared}]`},
			arms{"stall": fails(needless)}},
		"an after step that needs the remedy": {trial{spec: drainedAtOnce + `
			remedies: [{name: cure, risk: low, steps: [$ "resume"], after: [wait: {until: "!drained", within: 5s}], outcome: cleared}]`},
			arms{"cure": passes("the remedy is needed")}},
		"a relapse": {trial{spec: drainedAtOnce + `
			remedies: [{name: brief, risk: low, steps: [$ "resume\nin 4s drain"], outcome: cleared}]`},
			arms{"brief": fails("ineffective: a relapse")}},
		"the symptom has not ended": {trial{spec: `
			when: [{cause: true, $ "drain"}]
			symptom: {when: drained, for: 3s}
			recovered: size(slurmJobs) > 0
			remedies: [{name: resubmit, risk: low, steps: [$ "submit"], outcome: cleared}]`},
			arms{"resubmit": fails("the symptom has not ended")}},
		"without a cure": {trial{options: Options{Without: []string{"cure"}}, spec: drainedAtOnce + cure},
			arms{"cure": fails("ineffective: --without kept the remedy from running")}},
		"without a placebo": {trial{options: Options{Without: []string{"placebo"}}, spec: healsByItself + placebo},
			arms{"placebo": passes("the remedy is not needed")}},
	})
}

func TestRemediesShareAnUntreatedArmIfTheyStartAlike(t *testing.T) {
	doc, err := scenario.Parse([]byte(commonPart+`
  when: [{cause: true, pause: 1s}]
  symptom: {when: drained, for: 3s}
  recovered: jobRan
  remedies:
    - {name: a, risk: low, steps: [pause: 1s], outcome: cleared}
    - {name: b, risk: low, steps: [pause: 2s], outcome: cleared}
    - {name: c, risk: low, steps: [pause: 1s], after: [pause: 1s], outcome: cleared}
    - {name: d, risk: low, steps: [pause: 1s], outcome: ineffective, because: drained}`), "trial.yaml")
	if err != nil {
		t.Fatal(err)
	}
	var jobs []*job
	for i, arm := range doc.Arms {
		jobs = append(jobs, &job{doc: Entry{Document: doc}, index: i, name: arm.Name})
	}
	(&runner{}).untreatedArms(jobs)
	var got []string
	for _, j := range jobs[2:] {
		got = append(got, j.planned().Untreated)
	}
	if want := []string{"without_a", "without_a", "without_c", ""}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestWhatMakesAnArmInconclusive(t *testing.T) {
	busy := fakeHost{overload: "the host was overloaded"}
	runCases(t, map[string]trialCase{
		"a fault that lapses before the symptom counts": {trial{spec: `
			when: [{cause: true, hangFuse: {node: worker-1}}, {cause: true, $ "in 1s kill-agent"}]
			symptom: {when: drained, for: 3s}`},
			arms{"fault": inconclusive("hangFuse on node/worker-1 did not hold")}},
		"overload, and a symptom that does not come": {trial{host: busy, spec: `
			when: [{cause: true, $ "true"}]
			symptom: {when: drained, for: 3s}`},
			arms{"fault": inconclusive("overloaded")}},
		"overload, and harm": {trial{host: busy, spec: drainedAtOnce + cure + `
			harm: jobRan`},
			arms{"cure": fails("harmful")}},
		"a collector that stays silent": {trial{spec: drainedAtOnce + `
			given: [$ "silence 1h"]`},
			arms{"control": inconclusive("a collector broke"), "fault": inconclusive("a collector broke")}},
	})
}

func TestAMissedRaceIsInconclusive(t *testing.T) {
	const race = `
			symptom: {when: drained, for: 3s, race: {shown: 3, runs: 10}}
			when: [{cause: true, $ `
	missed := trial{spec: race + `"true"}]`}
	runCases(t, map[string]trialCase{
		"shown":  {trial{spec: race + `"drain"}]`}, arms{"fault": passes("")}},
		"missed": {missed, arms{"fault": inconclusive("a race, which has appeared in 3 of 10 runs")}},
	})
	if fault := missed.run(t).Arms[1]; !fault.MissedRace {
		t.Errorf("the miss is not recorded: %+v", fault)
	}
}
