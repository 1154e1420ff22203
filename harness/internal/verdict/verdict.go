// Package verdict judges a run from its history alone. Nothing passes by default.
package verdict

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/wedge/wedge/harness/internal/verdict/history"
	"github.com/wedge/wedge/reports"
)

// Judge gives the result of every scenario that the history plans.
func Judge(entries []history.Entry) reports.Result {
	result := reports.Result{SchemaVersion: reports.SchemaVersion, Scenarios: []reports.Scenario{}}
	var verdicts []reports.Verdict
	for _, e := range entries {
		if e.Planned != nil {
			s := judgeScenario(e.Scenario, e.Planned, where(entries, func(other history.Entry) bool { return other.Scenario == e.Scenario }))
			result.Scenarios = append(result.Scenarios, s)
			verdicts = append(verdicts, s.Verdict)
		}
	}
	result.Verdict = worst(verdicts)
	if len(entries) > 0 {
		result.Shard = entries[0].Shard
		result.Seconds = seconds(entries[0].Time, entries[len(entries)-1].Time)
	}
	return result
}

func where(entries []history.Entry, keep func(history.Entry) bool) (kept []history.Entry) {
	for _, e := range entries {
		if keep(e) {
			kept = append(kept, e)
		}
	}
	return kept
}

// A wrong expectation is known to be wrong, whatever else could not be tried.
func worst(verdicts []reports.Verdict) reports.Verdict {
	switch {
	case slices.Contains(verdicts, reports.Fail):
		return reports.Fail
	case len(verdicts) == 0 || slices.Contains(verdicts, reports.Inconclusive):
		return reports.Inconclusive
	}
	return reports.Pass
}

func seconds(from, to time.Time) float64 { return max(0, math.Round(to.Sub(from).Seconds()*10)/10) }

func judgeScenario(name string, plan *history.Planned, entries []history.Entry) reports.Scenario {
	s := reports.Scenario{Name: cmp.Or(plan.Name, name), Folder: name, Matrix: plan.Matrix, Repeat: plan.Repeat, Unaffected: plan.Unaffected,
		Summary: plan.Summary, File: plan.File, Params: plan.Params, Versions: map[string]string{}, Images: map[string]string{},
		Thresholds: plan.Thresholds, StandIns: plan.StandIns, Without: plan.Without, TimeScale: plan.TimeScale, Arms: []reports.Arm{}}
	maps.Copy(s.Versions, plan.Versions)
	var verdicts []reports.Verdict
	for _, e := range where(entries, func(e history.Entry) bool { return e.Arm == "" }) {
		if e.Lab != nil {
			s.Timers = e.Lab.Timers
			maps.Copy(s.Images, e.Lab.Images)
			maps.Copy(s.Versions, e.Lab.Versions)
		}
		if e.Trouble != "" {
			s.Problems = append(s.Problems, e.Trouble)
			verdicts = append(verdicts, reports.Inconclusive)
		}
	}
	for _, arm := range judgeArms(plan.Arms, entries) {
		s.Arms = append(s.Arms, arm)
		verdicts = append(verdicts, arm.Verdict)
	}
	if ran := where(entries, func(e history.Entry) bool { return e.Arm != "" }); len(ran) > 0 {
		s.Seconds = seconds(ran[0].Time, ran[len(ran)-1].Time)
	}
	s.Verdict = worst(verdicts)
	return s
}

func judgeArms(plan []history.PlannedArm, entries []history.Entry) (arms []reports.Arm) {
	read := func(planned history.PlannedArm) *armRecord {
		return readArm(planned, where(entries, func(e history.Entry) bool { return e.Arm == planned.Name }))
	}
	var records []*armRecord
	for _, planned := range plan {
		records = append(records, read(planned))
	}
	for _, arm := range records {
		arm.compareAbsence(records)
		arm.compareAppearance(records)
		arm.describeRecovery()
		if arm.plan.Untreated != "" {
			arm.compareRecovery(read(history.PlannedArm{Name: arm.plan.Untreated}))
		}
		arms = append(arms, arm.judge())
	}
	return arms
}

// SoFar is an arm's verdict from its own entries. Its comparison with other arms may yet turn a pass into something else.
func SoFar(entries []history.Entry) reports.Verdict {
	return readArm(history.PlannedArm{}, entries).judge().Verdict
}
