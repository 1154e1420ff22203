// Package exploration is the result of `wedge explore`, and the merging of several.
package exploration

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/wedge/wedge/harness/internal/verdict/history"
	"github.com/wedge/wedge/reports"
)

// What a search's folder holds, beside report.html.
const (
	File              = "exploration.json"
	TrialsFolder      = "trials"
	ViolationsFolder  = "violations"
	NotReplayedFolder = "not-replayed"
)

// An Exploration is exploration.json.
type Exploration struct {
	SchemaVersion int    `json:"schemaVersion"`
	Space         string `json:"space"`
	Seed          uint64 `json:"seed"`
	// Searches is set in a merged result, which has no seed or versions of its own.
	Searches []Search          `json:"searches,omitempty"`
	Versions map[string]string `json:"versions,omitempty"`
	StandIns []string          `json:"standIns"`
	// Trials counts those that were judged, and Replays the further runs that went into breaches.
	Trials  int     `json:"trials"`
	Replays int     `json:"replays"`
	Seconds float64 `json:"seconds"`
	// Changes counts the different changes of an object's state that were seen.
	Changes    int                `json:"changes,omitempty"`
	Invariants []history.Coverage `json:"invariants"`
	Operations []Operation        `json:"operations"`
	Violations []Violation        `json:"violations"`
	// NotReplayed has the breaches that did not come again, and those that the budget left no time for.
	NotReplayed []Violation `json:"notReplayed,omitempty"`
	Unjudged    []Unjudged  `json:"unjudged,omitempty"`
	// Stopped is why the search ended before its budget did.
	Stopped string `json:"stopped,omitempty"`
}

// A Search is one of those that were merged.
type Search struct {
	Folder   string            `json:"folder"`
	Space    string            `json:"space"`
	Seed     uint64            `json:"seed"`
	Versions map[string]string `json:"versions"`
	Trials   int               `json:"trials"`
	Verdict  reports.Verdict   `json:"verdict"`
}

// An Operation is counted over all trials.
type Operation struct {
	Name  string `json:"name"`
	Taken int    `json:"taken"`
	// Skipped counts the times that it found no target, or was refused.
	Skipped int `json:"skipped"`
}

// A Violation is a broken invariant, with a scenario that breaks it.
type Violation struct {
	Invariant string `json:"invariant"`
	// Scenario is a path from the folder of exploration.json.
	Scenario string  `json:"scenario"`
	Replays  Replays `json:"replays"`

	Rule       string   `json:"rule,omitempty"`
	Seen       string   `json:"seen"`
	Operations []string `json:"operations"`
	// Essence is those of them by which duplicates are known.
	Essence []string `json:"essence"`
	Trial   string   `json:"trial"`
	// FoundAfter is in seconds of search.
	FoundAfter float64 `json:"foundAfter"`
	Duplicates int     `json:"duplicates"`
	// Shrunk is set once no operation could be dropped.
	Shrunk bool `json:"shrunk"`
	// Control is the verdict of the scenario's control arm, if it was run.
	Control reports.Verdict `json:"control,omitempty"`
}

// Replays counts the runs of a violation's scenario, as it now is.
type Replays struct {
	Tried      int `json:"tried"`
	Reproduced int `json:"reproduced"`
}

// An Unjudged trial did not run to its end.
type Unjudged struct {
	Trial string `json:"trial"`
	Why   string `json:"why"`
}

// AddCoverage adds to the invariant of that name.
func (e *Exploration) AddCoverage(more history.Coverage) {
	i := slices.IndexFunc(e.Invariants, func(c history.Coverage) bool { return c.Name == more.Name })
	if i < 0 {
		i = len(e.Invariants)
		e.Invariants = append(e.Invariants, history.Coverage{Name: more.Name})
	}
	e.Invariants[i].Add(more.Checked, more.Exceptions)
}

// AddOperation adds to the operation of that name.
func (e *Exploration) AddOperation(more Operation) {
	i := slices.IndexFunc(e.Operations, func(o Operation) bool { return o.Name == more.Name })
	if i < 0 {
		e.Operations = append(e.Operations, more)
		return
	}
	e.Operations[i].Taken += more.Taken
	e.Operations[i].Skipped += more.Skipped
}

// Verdict is inconclusive if the search broke off, or checked nothing.
func (e Exploration) Verdict() reports.Verdict {
	checked := slices.ContainsFunc(e.Invariants, func(c history.Coverage) bool { return c.Checked > 0 })
	partFailed := slices.ContainsFunc(e.Searches, func(s Search) bool { return s.Verdict == reports.Inconclusive })
	switch {
	case len(e.Violations) > 0:
		return reports.Fail
	case e.Trials == 0 || !checked || e.Stopped != "" || partFailed:
		return reports.Inconclusive
	}
	return reports.Pass
}

// Untested names the invariants that never had anything to judge.
func (e Exploration) Untested() (names []string) {
	for _, c := range e.Invariants {
		if c.Checked == 0 {
			names = append(names, c.Name)
		}
	}
	return names
}

// Sentence sums it up.
func (e Exploration) Sentence() string {
	if e.Trials == 0 && len(e.Violations) == 0 {
		return "No trial was judged, so the search shows nothing."
	}
	sentence := fmt.Sprintf("%s in %s, over %.0f s.", counted(len(e.Violations), "violation"), counted(e.Trials, "trial"), e.Seconds)
	if len(e.NotReplayed) > 0 {
		sentence += fmt.Sprintf(" Breaches that were not replayed: %d.", len(e.NotReplayed))
	}
	if len(e.Unjudged) > 0 {
		sentence += fmt.Sprintf(" Trials that could not be judged: %d.", len(e.Unjudged))
	}
	return sentence
}

func counted(count int, noun string) string {
	if count != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%d %s", count, noun)
}

// WriteText gives the paths of scenarios from dir. It reads as Markdown too.
func (e Exploration) WriteText(out io.Writer, dir string) {
	fmt.Fprintf(out, "%s: %s\n", e.Space, e.Sentence())
	list := func(title string, violations []Violation) {
		if len(violations) > 0 {
			fmt.Fprintf(out, "\n%s:\n\n", title)
		}
		for _, v := range violations {
			fmt.Fprintf(out, "- %s, in %d of %d replays\n  after %s\n  %s\n", v.Invariant, v.Replays.Reproduced, v.Replays.Tried,
				strings.Join(v.Operations, ", "), filepath.Join(dir, v.Scenario))
		}
	}
	list("Violations", e.Violations)
	list("Not replayed, and so not counted", e.NotReplayed)
	if untested := e.Untested(); untested != nil {
		fmt.Fprintf(out, "\nUntested, since they never had anything to judge: %s\n", strings.Join(untested, ", "))
	}
}

// Save replaces the file only with a whole one.
func (e Exploration) Save(dir string) error {
	text, err := json.MarshalIndent(e, "", "  ")
	if err != nil {
		return err
	}
	path := filepath.Join(dir, File)
	if err := os.WriteFile(path+".new", append(text, '\n'), 0o644); err != nil {
		return err
	}
	return os.Rename(path+".new", path)
}
