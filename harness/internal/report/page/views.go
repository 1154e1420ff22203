package page

import (
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/wedge/wedge/harness/internal/report/runfolder"
	"github.com/wedge/wedge/harness/internal/report/scrub"
	"github.com/wedge/wedge/harness/internal/report/timeline"
	"github.com/wedge/wedge/reports"
)

type index struct {
	reports.Result
	Runs    []indexedRun
	Entries []entry
}

type indexedRun struct {
	reports.Run
	Link string
}

// An entry is a line in a list of scenarios.
type entry struct {
	reports.Scenario
	Link string
}

func worstFirst(entries []entry) []entry {
	rank := map[reports.Verdict]int{reports.Fail: -1, reports.Pass: 1}
	return slices.SortedStableFunc(slices.Values(entries), func(a, b entry) int { return rank[a.Verdict] - rank[b.Verdict] })
}

type report struct {
	reports.Result
	Entries  []entry
	Sections []*section
	LabFiles []*file
	Removed  []scrub.Removal
	// Gap says what is wrong with the history.
	Gap string
}

// Caps says how much of the files is embedded.
func (report) Caps() string {
	return fmt.Sprintf("This page holds the last %s of each log, and %s in all.", size(bytesPerFile), size(bytesInAll))
}

// A section is one scenario.
type section struct {
	reports.Scenario
	Anchor string
	// Alone is set if the page has no other.
	Alone bool
	Arms  []*arm
}

type arm struct {
	reports.Arm
	Anchor   string
	Timeline *timeline.Timeline
	Files    []*file
	folder   string
}

func newReport(result reports.Result, timelines map[armKey]*timeline.Timeline, folder fs.FS, scrubber *scrub.Scrubber) report {
	r := report{Result: result}
	shelf := shelf{folder: folder, scrubber: scrubber, room: bytesInAll}
	var arms []*arm
	for i, s := range result.Scenarios {
		view := &section{Scenario: s, Anchor: anchor(i), Alone: len(result.Scenarios) == 1}
		for j, a := range s.Arms {
			view.Arms = append(view.Arms, &arm{Arm: a, Anchor: fmt.Sprintf("%s-a%d", view.Anchor, j+1),
				Timeline: timelines[armKey{s.Folder, a.Name}], folder: path.Join(s.Folder, a.Name)})
		}
		r.Sections = append(r.Sections, view)
		r.Entries = append(r.Entries, entry{s, "#" + view.Anchor})
		arms = append(arms, view.Arms...)
	}
	r.Entries = worstFirst(r.Entries)
	slices.SortStableFunc(arms, func(a, b *arm) int { return b.interest() - a.interest() })
	for _, a := range arms {
		a.Files = shelf.take(a.folder)
	}
	r.LabFiles = shelf.takeTop(runfolder.LabLogs)
	return r
}

// interest decides whose logs are embedded when there is no room for all.
func (a *arm) interest() int {
	switch {
	case a.Verdict != reports.Pass:
		return 3
	case a.Name == "fault":
		return 2
	case a.Kind == "control":
		return 1
	}
	return 0
}

func (s *section) first(keep func(*arm) bool) *arm {
	if i := slices.IndexFunc(s.Arms, keep); i >= 0 {
		return s.Arms[i]
	}
	return nil
}

func (a *arm) ran() bool { return a.Timeline.Began != nil }

// Pair is the control arm and the fault arm on one scale, or failing both whichever arm ran first.
func (s *section) Pair() (charts []chart) {
	control := s.first(func(a *arm) bool { return a.Kind == "control" && a.ran() })
	fault := s.first(func(a *arm) bool { return a.Kind == "fault" && a.ran() })
	if fault == nil {
		fault = s.first(func(a *arm) bool { return a != control && a.ran() })
	}
	pair, scale := slices.DeleteFunc([]*arm{control, fault}, func(a *arm) bool { return a == nil }), time.Duration(0)
	for _, a := range pair {
		scale = max(scale, a.Timeline.Length)
	}
	for _, a := range pair {
		charts = append(charts, newChart(a, scale))
	}
	return charts
}

// Cure is the chart of the first remedy that cleared the symptom, or else of the first that was tried.
func (s *section) Cure() *chart {
	cure := s.first(func(a *arm) bool { return a.Outcome == "cleared" && a.ran() })
	if cure == nil {
		cure = s.first(func(a *arm) bool { return a.Outcome != "" && a.ran() })
	}
	if cure == nil || slices.ContainsFunc(s.Pair(), func(c chart) bool { return c.Arm == cure }) {
		return nil
	}
	return cure.Chart()
}

// Chart is nil if the arm never began.
func (a *arm) Chart() *chart {
	if !a.ran() {
		return nil
	}
	return new(newChart(a, a.Timeline.Length))
}

// Expected and Observed are line for line alike when the arm went as declared.
func (a *arm) Expected() []string {
	if !a.ran() {
		return nil
	}
	var findings []string
	for _, m := range a.Timeline.Began.Expected {
		findings = append(findings, findingName(m.ID, m.Cause))
	}
	return account(a.Timeline.Began.Symptom, findings, a.Timeline.Began.Outcome)
}

func (a *arm) Observed() []string {
	if !a.ran() && a.Seconds == 0 {
		return []string{"it did not run"}
	}
	var findings []string
	for _, f := range a.Findings {
		name := findingName(f.ID, f.Cause)
		switch {
		case !a.ran() || coveredBy(a.Timeline.Began.Expected, f):
		case a.Timeline.Began.FalseAlarm(f):
			name += " (false alarm)"
		default:
			name += " (allowed)"
		}
		findings = append(findings, name)
	}
	return account(a.Symptom, findings, a.Outcome)
}

func findingName(id, cause string) string { return strings.TrimSuffix(id+" / "+cause, " / ") }

func account(symptom bool, findings []string, outcome string) []string {
	lines := []string{"no symptom"}
	if symptom {
		lines[0] = "the symptom"
	}
	lines = append(lines, slices.Compact(slices.Sorted(slices.Values(findings)))...)
	if len(findings) == 0 {
		lines[0] += ", no finding"
	}
	if outcome != "" {
		lines = append(lines, "outcome: "+outcome)
	}
	return lines
}
