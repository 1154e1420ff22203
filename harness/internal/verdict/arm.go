package verdict

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/wedge/wedge/harness/internal/verdict/history"
	"github.com/wedge/wedge/reports"
)

// An armRecord is an arm's entries, gathered.
type armRecord struct {
	reports.Arm
	plan      history.PlannedArm
	began     *history.Began
	symptom   *history.Symptom
	appeared  *history.Appeared
	absent    *history.Absent
	outcome   *history.Outcome
	untreated *history.Untreated
	// disturbed is when a step last changed the lab, and acted when the remedy began to.
	disturbed, acted time.Time
	// detected has the time of each detector's first expected finding.
	detected map[string]time.Time
	ended    bool

	// invalid is why no check means anything: a fault lapsed, or the host failed.
	invalid string
	// overload is why no failed check that depends on time does.
	overload string
	// failedOnAnyHost is set if a check failed that does not depend on time.
	failedOnAnyHost bool
}

func (a *armRecord) add(e history.Entry) {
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
		a.failedOnAnyHost = a.failedOnAnyHost || e.Timeless && !e.Check.Passed
	case e.Fault != nil && e.Fault.Lapsed != "":
		a.invalid = cmp.Or(a.invalid, e.Fault.Lapse())
	case e.Fault != nil, e.Call != nil, e.Command != nil:
		a.disturbed = e.Time
	case !e.Survived.IsZero():
		a.SecondsToRecover = new(seconds(a.disturbed, e.Survived))
	case e.Action != "":
		a.Actions = append(a.Actions, e.Action)
		if a.acted.IsZero() {
			a.acted = e.Time
		}
	case e.Figure != nil:
		a.Figures = append(a.Figures, *e.Figure)
	case e.Refusal != "":
		a.Refusals = append(a.Refusals, e.Refusal)
	case e.Outcome != nil:
		a.outcome, a.Outcome = e.Outcome, e.Outcome.Observed
	case e.Trouble != "":
		a.Problems = append(a.Problems, e.Trouble)
	}
	a.appeared = cmp.Or(e.Appeared, a.appeared)
	a.absent = cmp.Or(e.Absent, a.absent)
	a.untreated = cmp.Or(e.Untreated, a.untreated)
	a.ended = a.ended || e.Ended
	a.MissedRace = a.MissedRace || e.MissedRace
	a.invalid = cmp.Or(e.HostFailure, a.invalid)
	a.overload = cmp.Or(e.Overload, a.overload)
}

// readArm makes the checks that need only the arm's own entries.
func readArm(plan history.PlannedArm, entries []history.Entry) *armRecord {
	a := &armRecord{plan: plan, detected: map[string]time.Time{},
		Arm: reports.Arm{Name: plan.Name, Kind: plan.Kind, Summary: plan.Summary, Findings: []reports.Finding{}, Checks: []reports.Check{}}}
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
	if a.ended && a.began != nil && !a.failed() {
		a.checkDeclarations()
	}
	return a
}

func (a *armRecord) failed() bool {
	return slices.ContainsFunc(a.Checks, func(c reports.Check) bool { return !c.Passed })
}

func (a *armRecord) judge() reports.Arm {
	switch {
	case a.invalid != "":
		a.MissedRace = false // it says nothing of the rate
		return a.inconclusive(a.invalid)
	case a.failed() && !a.failedOnAnyHost && a.overload != "":
		return a.inconclusive(a.overload)
	case a.failed():
		a.Verdict = reports.Fail
	case len(a.Problems) > 0:
		a.Verdict = reports.Inconclusive
	case !a.ended || a.began == nil:
		return a.inconclusive("the arm did not run to its end")
	default:
		a.Verdict = reports.Pass
	}
	return a.Arm
}

func (a *armRecord) inconclusive(problem string) reports.Arm {
	a.Verdict = reports.Inconclusive
	if !slices.ContainsFunc(a.Problems, func(known string) bool { return strings.Contains(known, problem) }) {
		a.Problems = append(a.Problems, problem)
	}
	return a.Arm
}

func (a *armRecord) scoreDetectors() {
	for _, id := range a.began.Detectors {
		score := reports.Detector{ID: id}
		if at, ok := a.detected[id]; ok && a.symptom != nil {
			score.SecondsToDetect = new(seconds(a.symptom.Onset, at))
		}
		for _, f := range a.Findings {
			if f.ID == id && a.began.FalseAlarm(f) {
				score.FalseAlarms++
			}
		}
		a.Detectors = append(a.Detectors, score)
	}
}

func (a *armRecord) checkAlarms() {
	alarms := 0
	for _, f := range a.Findings {
		if a.began.FalseAlarm(f) {
			alarms++
			a.Checks = append(a.Checks, reports.Check{What: "no false alarm", Expected: "only the findings that the arm expects or allows",
				Seen: fmt.Sprintf("%s: %s", history.MatchOf(f), f.Summary)})
		}
	}
	if alarms > 0 || !a.ended {
		return
	}
	quiet := reports.Check{What: "no false alarm from any detector", Passed: true}
	if a.Symptom && a.began.Symptom && len(a.Findings) == 0 {
		quiet.What += "; but no detector saw the incident either"
	}
	a.Checks = append(a.Checks, quiet)
}

// checkDeclarations holds the record against what the arm declared, so that a check that was never made cannot pass.
func (a *armRecord) checkDeclarations() {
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
