package bisect

import (
	"testing"

	"github.com/wedge/wedge/reports"
)

func TestADeclaredRaceIsGoodOnlyOnceRepeatsHaveMissedIt(t *testing.T) {
	missed := reports.Scenario{Arms: []reports.Arm{{Verdict: reports.Inconclusive, MissedRace: true}}}
	shown := reports.Scenario{Arms: []reports.Arm{{Verdict: reports.Pass, Symptom: true}}}
	troubled := reports.Scenario{Arms: []reports.Arm{{Verdict: reports.Inconclusive}}}
	for _, c := range []struct {
		name string
		runs []reports.Scenario
		want State
	}{
		{"one miss", []reports.Scenario{missed}, Skipped},
		{"only misses", []reports.Scenario{missed, missed}, Good},
		{"a miss and the symptom", []reports.Scenario{missed, shown}, Bad},
		{"a miss and a run that says nothing", []reports.Scenario{troubled, missed}, Skipped},
	} {
		if got := judge(c.runs, false).State; got != c.want {
			t.Errorf("%s: got %s, want %s", c.name, got, c.want)
		}
	}
}
