// Package history is a run's append-only record. Verdicts and reports are functions of it.
package history

import (
	"encoding/json"
	"slices"
	"time"

	"github.com/wedge/wedge/harness/internal/detect"
	"github.com/wedge/wedge/harness/internal/evidence/nodefacts"
	"github.com/wedge/wedge/harness/internal/remedy"
	"github.com/wedge/wedge/reports"
)

// An Entry is one line of history.jsonl. It has one of the fields after Arm.
type Entry struct {
	Time     time.Time `json:"time"`
	Scenario string    `json:"scenario,omitempty"`
	Arm      string    `json:"arm,omitempty"`

	// SchemaVersion is in the first line.
	SchemaVersion int `json:"schemaVersion,omitempty"`
	// Shard, in the first line too, is set for a share of a larger run.
	Shard string `json:"shard,omitempty"`
	// Planned announces a scenario and its arms, before a lab is asked for.
	Planned *Planned `json:"planned,omitempty"`
	Lab     *Lab     `json:"lab,omitempty"`
	Began   *Began   `json:"began,omitempty"`
	Step    *Step    `json:"step,omitempty"`
	Object  *Object  `json:"object,omitempty"`
	Facts   *Facts   `json:"facts,omitempty"`
	// Call, Command and Fault are what the step before them did.
	Call    *Call    `json:"call,omitempty"`
	Command *Command `json:"command,omitempty"`
	Fault   *Fault   `json:"fault,omitempty"`
	// Symptom is recorded once it has held for its time.
	Symptom *Symptom `json:"symptom,omitempty"`
	// Appeared and Absent are the two sides of the comparison between a fault arm and a control or a prevention.
	Appeared *Appeared `json:"appeared,omitempty"`
	Absent   *Absent   `json:"absent,omitempty"`
	// MissedRace is recorded in place of Appeared if a symptom that is declared as a race does not appear.
	MissedRace bool `json:"missedRace,omitempty"`
	// Untreated is what a remedy's outcome is compared with.
	Untreated *Untreated `json:"untreated,omitempty"`
	// Survived is when the workload was healthy again, in a scenario with no symptom.
	Survived time.Time `json:"survived,omitzero"`
	// Waiting has the present values of a wait that is taking long.
	Waiting string `json:"waiting,omitempty"`
	// Finding is recorded when it appears or its details change, and Withdrawn when it is no longer reported.
	Finding   *reports.Finding `json:"finding,omitempty"`
	Withdrawn *reports.Finding `json:"withdrawn,omitempty"`
	Plan      *remedy.Plan     `json:"plan,omitempty"`
	Refusal   string           `json:"refusal,omitempty"`
	// Action is recorded as a remedy begins it.
	Action  string         `json:"action,omitempty"`
	Outcome *Outcome       `json:"outcome,omitempty"`
	Check   *reports.Check `json:"check,omitempty"`
	// Figure is what a `measure` step found.
	Figure *reports.Figure `json:"figure,omitempty"`
	// Breach goes with the check of an invariant that is broken, and is its name.
	Breach string `json:"breach,omitempty"`
	// Coverage says how often each invariant was judged. It comes at the arm's end.
	Coverage []Coverage `json:"coverage,omitempty"`
	// Skipped is an optional step that could not be taken.
	Skipped *Skipped `json:"skipped,omitempty"`
	// Timeless goes with a check that a slower host would not have changed.
	Timeless bool `json:"timeless,omitempty"`
	// Trouble is why an arm, or with no arm a whole scenario, cannot be judged.
	Trouble string `json:"trouble,omitempty"`
	// Overload says that the host was too busy for a failed check that depends on time to mean anything.
	Overload string `json:"overload,omitempty"`
	// HostFailure is a full disk or a dead engine, found as the arm went wrong.
	HostFailure string `json:"hostFailure,omitempty"`
	// Ended is recorded if the arm ran until it could be judged.
	Ended bool `json:"ended,omitempty"`
}

// Coverage counts the items for which an invariant was judged, over all its looks.
type Coverage struct {
	Name    string `json:"name"`
	Checked int    `json:"checked"`
	// Excepted counts those that an exception excused, and Exceptions has the same count by name.
	Excepted   int            `json:"excepted"`
	Exceptions map[string]int `json:"exceptions,omitempty"`
}

// Add takes in more looks.
func (c *Coverage) Add(checked int, exceptions map[string]int) {
	c.Checked += checked
	for name, count := range exceptions {
		if c.Exceptions == nil {
			c.Exceptions = map[string]int{}
		}
		c.Exceptions[name] += count
		c.Excepted += count
	}
}

// Planned is what a scenario declares.
type Planned struct {
	// Name is the scenario's own. Entries call it by its folder, which differs with --matrix and --repeat.
	Name       string            `json:"name"`
	Matrix     map[string]string `json:"matrix,omitempty"`
	Repeat     int               `json:"repeat,omitempty"`
	Unaffected bool              `json:"unaffected,omitempty"`
	Summary    string            `json:"summary"`
	File       string            `json:"file"`
	Params     map[string]string `json:"params"`
	Versions   map[string]string `json:"versions"`
	Thresholds map[string]string `json:"thresholds"`
	StandIns   []string          `json:"standIns"`
	Without    []string          `json:"without,omitempty"`
	// TimeScale is left out if it is 1.
	TimeScale int          `json:"timeScale,omitempty"`
	Arms      []PlannedArm `json:"arms"`
}

// A PlannedArm is due to run.
type PlannedArm struct {
	Name    string `json:"name"`
	Kind    string `json:"kind"`
	Summary string `json:"summary,omitempty"`
	// ComparedWith names the fault arms that a control or a prevention has to outlast.
	ComparedWith []string `json:"comparedWith,omitempty"`
	// Untreated names the arm that shows what happens without this one's remedy. It has entries and a folder, and no verdict.
	Untreated string `json:"untreated,omitempty"`
}

// Lab is what the scenario got to run on.
type Lab struct {
	// Versions are those that only the running lab could tell.
	Versions map[string]string `json:"versions,omitempty"`
	Images   map[string]string `json:"images"`
	Timers   map[string]string `json:"timers,omitempty"`
}

// Began is an arm's place in the lab, and what it must show there.
type Began struct {
	// ID names its namespace, or its Slurm or HTCondor lab.
	ID      string   `json:"id"`
	Nodes   []string `json:"nodes"`
	Symptom bool     `json:"symptom"`
	// Detectors are the ids of the scenario's own.
	Detectors []string `json:"detectors,omitempty"`
	// A finding that matches neither list is a false alarm.
	Expected []Match `json:"expected,omitempty"`
	Allowed  []Match `json:"allowed,omitempty"`
	Outcome  string  `json:"outcome,omitempty"`
	// AllowsNewer is set if findings that the first release could not give are no false alarms either.
	AllowsNewer bool `json:"allowsNewer,omitempty"`
}

// FalseAlarm tells whether the arm neither expects nor allows the finding.
func (b *Began) FalseAlarm(f reports.Finding) bool {
	if b.AllowsNewer && detect.Newer(f) && !slices.Contains(b.Detectors, f.ID) {
		return false
	}
	return !slices.ContainsFunc(slices.Concat(b.Expected, b.Allowed), func(m Match) bool { return m.Covers(f) })
}

// A Step is recorded as it begins.
type Step struct {
	Phase string `json:"phase"`
	Text  string `json:"text"`
	At    string `json:"at"`
	Cause bool   `json:"cause,omitempty"`
}

// Skipped gives the step's place, and why.
type Skipped struct {
	At  string `json:"at"`
	Why string `json:"why"`
}

// An Object is a change in the API.
type Object struct {
	Kind    string          `json:"kind"`
	Name    string          `json:"name"`
	Deleted bool            `json:"deleted,omitempty"`
	Content json.RawMessage `json:"content"`
}

// Facts is a change on a node.
type Facts struct {
	Node string `json:"node"`
	nodefacts.Facts
}

// Symptom says since when it had held.
type Symptom struct {
	Onset time.Time `json:"onset"`
	Seen  string    `json:"seen"`
}

// Outcome is what came of a remedy, whatever was declared.
type Outcome struct {
	Observed string `json:"observed"`
	Seen     string `json:"seen,omitempty"`
	// Recovered is when the cluster became well, if it did.
	Recovered time.Time `json:"recovered,omitzero"`
	// Acting is how long the remedy's own actions took, and Took how long the recovery did. Both count from the first action.
	Acting Span `json:"acting,omitempty"`
	Took   Span `json:"took,omitempty"`
	// StayedAway is how long the symptom was then seen to stay away.
	StayedAway Span `json:"stayedAway,omitempty"`
	// SwitchedOff is set if --without kept the remedy from running.
	SwitchedOff bool `json:"switchedOff,omitempty"`
}
