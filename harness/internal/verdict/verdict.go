// Package verdict judges a run from its history alone. Nothing passes by default.
package verdict

import (
	"cmp"
	"fmt"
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
		Summary: plan.Summary, File: plan.File, Params: plan.Params, Versions: map[string]string{},
		Thresholds: plan.Thresholds, StandIns: plan.StandIns, Without: plan.Without, TimeScale: plan.TimeScale, Arms: []reports.Arm{}}
	maps.Copy(s.Versions, plan.Versions)
	var verdicts []reports.Verdict
	for _, e := range where(entries, func(e history.Entry) bool { return e.Arm == "" }) {
		if e.Lab != nil {
			s.Images, s.Timers = e.Lab.Images, e.Lab.Timers
			maps.Copy(s.Versions, e.Lab.Versions)
		}
		if e.Trouble != "" {
			s.Problems = append(s.Problems, e.Trouble)
			verdicts = append(verdicts, reports.Inconclusive)
		}
	}
	for _, planned := range plan.Arms {
		arm := Arm(planned, where(entries, func(e history.Entry) bool { return e.Arm == planned.Name }))
		s.Arms = append(s.Arms, arm)
		verdicts = append(verdicts, arm.Verdict)
	}
	if ran := where(entries, func(e history.Entry) bool { return e.Arm != "" }); len(ran) > 0 {
		s.Seconds = seconds(ran[0].Time, ran[len(ran)-1].Time)
	}
	s.Verdict = worst(verdicts)
	return s
}

// armStory is an arm's entries, gathered.
type armStory struct {
	reports.Arm
	began   *history.Began
	symptom *history.Symptom
	outcome *history.Outcome
	acted   time.Time
	// detected has the time of each detector's first expected finding.
	detected map[string]time.Time
	ended    bool
	// excuse is a state of the host under which a failed check means nothing.
	excuse string
}

func (a *armStory) add(e history.Entry) {
	switch {
	case e.Began != nil:
		a.began = e.Began
	case e.Symptom != nil:
		a.symptom, a.Symptom = e.Symptom, true
	case e.Finding != nil:
		if i := slices.IndexFunc(a.Findings, func(f reports.Finding) bool { return history.MatchOf(f) == history.MatchOf(*e.Finding) }); i >= 0 {
			a.Findings[i] = *e.Finding
		} else {
			a.Findings = append(a.Findings, *e.Finding)
		}
		if a.detected[e.Finding.ID].IsZero() && a.began != nil && slices.ContainsFunc(a.began.Expected, func(m history.Match) bool { return m.Fits(*e.Finding) }) {
			a.detected[e.Finding.ID] = e.Time
		}
	case e.Check != nil:
		a.Checks = append(a.Checks, *e.Check)
	case e.Action != "":
		a.Actions = append(a.Actions, e.Action)
		if a.acted.IsZero() {
			a.acted = e.Time
		}
	case e.Refusal != "":
		a.Refusals = append(a.Refusals, e.Refusal)
	case e.Outcome != nil:
		a.outcome, a.Outcome = e.Outcome, e.Outcome.Observed
	case e.Trouble != "":
		a.Problems = append(a.Problems, e.Trouble)
	}
	a.ended = a.ended || e.Ended
	a.excuse = cmp.Or(e.HostFailure, e.Overload, a.excuse)
}

// Arm judges one arm from its own entries.
func Arm(plan history.PlannedArm, entries []history.Entry) reports.Arm {
	a := armStory{detected: map[string]time.Time{}, Arm: reports.Arm{Name: plan.Name, Kind: plan.Kind, Summary: plan.Summary, Findings: []reports.Finding{}, Checks: []reports.Check{}}}
	for _, e := range entries {
		a.add(e)
		a.Seconds = seconds(entries[0].Time, e.Time)
	}
	if a.began != nil {
		a.checkAlarms()
		a.scoreDetectors()
	}
	if a.symptom != nil && len(a.detected) > 0 {
		a.SecondsToDetect = new(seconds(a.symptom.Onset, slices.MinFunc(slices.Collect(maps.Values(a.detected)), time.Time.Compare)))
	}
	if a.outcome != nil && !a.outcome.Recovered.IsZero() && !a.acted.IsZero() {
		a.SecondsToRecover = new(seconds(a.acted, a.outcome.Recovered))
	}
	failed := func() bool { return slices.ContainsFunc(a.Checks, func(c reports.Check) bool { return !c.Passed }) }
	if a.ended && a.began != nil && !failed() {
		a.checkDeclarations()
	}
	switch {
	case failed() && a.excuse != "":
		a.Verdict = reports.Inconclusive
		if !slices.Contains(a.Problems, a.excuse) {
			a.Problems = append(a.Problems, a.excuse)
		}
	case failed():
		a.Verdict = reports.Fail
	case len(a.Problems) > 0 || !a.ended || a.began == nil:
		a.Verdict = reports.Inconclusive
		if len(a.Problems) == 0 {
			a.Problems = []string{"the arm did not run to its end"}
		}
	default:
		a.Verdict = reports.Pass
	}
	return a.Arm
}

func (a *armStory) falseAlarm(f reports.Finding) bool {
	return !slices.ContainsFunc(slices.Concat(a.began.Expected, a.began.Allowed), func(m history.Match) bool { return m.Covers(f) })
}

func (a *armStory) scoreDetectors() {
	for _, id := range a.began.Detectors {
		score := reports.Detector{ID: id}
		if at, ok := a.detected[id]; ok && a.symptom != nil {
			score.SecondsToDetect = new(seconds(a.symptom.Onset, at))
		}
		for _, f := range a.Findings {
			if f.ID == id && a.falseAlarm(f) {
				score.FalseAlarms++
			}
		}
		a.Detectors = append(a.Detectors, score)
	}
}

func (a *armStory) checkAlarms() {
	alarms := 0
	for _, f := range a.Findings {
		if a.falseAlarm(f) {
			alarms++
			a.Checks = append(a.Checks, reports.Check{What: "no false alarm", Expected: "only the findings that the arm expects or allows",
				Seen: fmt.Sprintf("%s: %s", history.MatchOf(f), f.Summary)})
		}
	}
	if alarms == 0 && a.ended {
		a.Checks = append(a.Checks, reports.Check{What: "no false alarm from any detector", Passed: true})
	}
}

// checkDeclarations holds the record against what the arm declared, so that a check that was never made cannot pass.
func (a *armStory) checkDeclarations() {
	missing := func(what, seen string) {
		a.Checks = append(a.Checks, reports.Check{What: "the history bears the arm out", Expected: what, Seen: seen})
	}
	if a.Symptom != a.began.Symptom {
		missing(fmt.Sprintf("symptom: %t", a.began.Symptom), fmt.Sprintf("symptom: %t", a.Symptom))
	}
	for _, expected := range a.began.Expected {
		if !slices.ContainsFunc(a.Findings, expected.Fits) {
			missing("the finding "+expected.String(), "none")
		}
	}
	if a.Outcome != a.began.Outcome {
		missing("outcome: "+a.began.Outcome, "outcome: "+a.Outcome)
	}
}
