package reports

import "testing"

func TestAMissedRaceCountsTowardTheRateAndOtherTroubleDoesNot(t *testing.T) {
	rate := rateOf([]Scenario{
		{Verdict: Pass, Arms: []Arm{{Kind: "fault", Verdict: Pass, Symptom: true}}},
		{Verdict: Inconclusive, Arms: []Arm{{Kind: "fault", Verdict: Inconclusive, MissedRace: true}}},
		{Verdict: Inconclusive, Arms: []Arm{{Kind: "fault", Verdict: Inconclusive}}},
	})
	if rate.Reproduced != 1 || rate.FaultArms != 2 {
		t.Errorf("got %d of %d, want 1 of 2", rate.Reproduced, rate.FaultArms)
	}
}
