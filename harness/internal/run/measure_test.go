package run

import "testing"

const survivesAHang = `
			when: [{cause: true, hangFuse: {node: worker-1}}, $ "submit"]`

func TestFigures(t *testing.T) {
	runCases(t, map[string]trialCase{
		"a count": {trial{spec: survivesAHang + `
			then: [{measure: {nodes left: size(slurmNodes)}}]`},
			arms{"fault": passes("measured nodes left: 1\n")}},
		"a fraction": {trial{spec: survivesAHang + `
			then: [{measure: {share: double(size(slurmNodes)) / 4.0}}]`},
			arms{"fault": passes("measured share: 0.25\n")}},
		"no number": {trial{spec: survivesAHang + `
			then: [{measure: {share: double(size(slurmNodes)) / 0.0}}]`},
			arms{"fault": inconclusive(`the figure "share"`)}},
	})
}

func TestAnArmOnRequestRunsOnlyIfAskedFor(t *testing.T) {
	const spec = survivesAHang + `
			variants: [{name: slow, onRequest: true}]`
	for last, all := range map[string][]Options{"fault": {{}}, "slow": {{Arms: []string{"slow"}}, {OnRequest: true}}} {
		for _, options := range all {
			ran := trial{spec: spec, options: options}.run(t).Arms
			if got := ran[len(ran)-1].Name; got != last {
				t.Errorf("with %+v, the last arm is %s", options, got)
			}
		}
	}
}
