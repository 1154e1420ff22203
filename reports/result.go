// Package reports holds a run's result, in the form of result.json, and writes it for people and for CI.
package reports

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strconv"
)

// SchemaVersion is that of result.json, history.jsonl and evidence.json. New fields do not change it.
const SchemaVersion = 1

// Verdict is a judgement of an arm, a scenario or a run.
type Verdict string

// Fail means that an expectation was wrong; Inconclusive, that one could not be tried.
const (
	Pass         Verdict = "pass"
	Fail         Verdict = "fail"
	Inconclusive Verdict = "inconclusive"
)

// Result is a whole run.
type Result struct {
	SchemaVersion int     `json:"schemaVersion"`
	Verdict       Verdict `json:"verdict"`
	// Seconds includes getting images and labs.
	Seconds   float64    `json:"seconds"`
	Scenarios []Scenario `json:"scenarios"`
	// Shard is the part of the work that this run took, such as 1/3.
	Shard string `json:"shard,omitempty"`
	// Rates sum up the scenarios that were repeated. They are computed as the result is written.
	Rates []Rate `json:"rates,omitempty"`
	// Merged is set by `wedge report`, and never in a run folder.
	Merged *Merged `json:"merged,omitempty"`
}

// A Scenario is the result of one.
type Scenario struct {
	Name    string  `json:"name"`
	Verdict Verdict `json:"verdict"`
	// Folder holds its arms' files, and is its name in history.jsonl. With --matrix or --repeat, it alone is unique.
	Folder string `json:"folder"`
	// Matrix is this entry's combination of the versions in --matrix, and Repeat its turn in --repeat, from 1.
	Matrix map[string]string `json:"matrix,omitempty"`
	Repeat int               `json:"repeat,omitempty"`
	// Unaffected is set where the scenario says that these versions do not have the bug, so that no arm may show it.
	Unaffected bool `json:"unaffected,omitempty"`
	// Seconds is from its first arm's start to its last arm's end.
	Seconds  float64           `json:"seconds"`
	Summary  string            `json:"summary"`
	File     string            `json:"file"`
	Params   map[string]string `json:"params"`
	Versions map[string]string `json:"versions"`
	Images   map[string]string `json:"images,omitempty"`
	// Thresholds are the detectors', and Timers are the Kubernetes settings that the lab shortens.
	Thresholds map[string]string `json:"thresholds"`
	Timers     map[string]string `json:"timers,omitempty"`
	StandIns   []string          `json:"standIns"`
	// Without lists the detectors and remedies that were switched off.
	Without []string `json:"without,omitempty"`
	// TimeScale is WEDGE_TIME_SCALE, if it was above 1.
	TimeScale int `json:"timeScale,omitempty"`
	// Problems are the lab's, and make the scenario inconclusive.
	Problems []string `json:"problems,omitempty"`
	Arms     []Arm    `json:"arms"`
}

// An Arm is the result of one.
type Arm struct {
	Name string `json:"name"`
	// Kind is control, fault, remedy or prevention.
	Kind    string  `json:"kind"`
	Verdict Verdict `json:"verdict"`
	Seconds float64 `json:"seconds"`
	Summary string  `json:"summary,omitempty"`
	// Symptom tells whether it held for its time at any point. In a remedy arm, that is before the remedy.
	Symptom bool `json:"symptom"`
	// MissedRace is set if the symptom is declared as a race, and did not appear. The arm is inconclusive, and counts toward the rate.
	MissedRace bool `json:"missedRace,omitempty"`
	// Findings holds all that any detector reported, each with its latest details.
	Findings []Finding `json:"findings"`
	Checks   []Check   `json:"checks"`
	// Comparisons say in words what the arm's claim was set against, such as "appeared after 12 s; absent for 30 s in the control".
	Comparisons []string `json:"comparisons,omitempty"`
	// Figures are what the scenario's `measure` steps found, in their order.
	Figures []Figure `json:"figures,omitempty"`
	// Outcome is what came of the remedy: cleared, ineffective, harmful, refused, or none if it did not act.
	Outcome  string   `json:"outcome,omitempty"`
	Actions  []string `json:"actions,omitempty"`
	Refusals []string `json:"refusals,omitempty"`
	// SecondsToDetect is from the symptom's onset to the first expected finding, or 0 if that came first.
	SecondsToDetect *float64 `json:"secondsToDetect,omitempty"`
	// SecondsToRecover is from the remedy's first action to recovery; in a scenario with no symptom, from the end of the last fault.
	SecondsToRecover *float64 `json:"secondsToRecover,omitempty"`
	// Detectors has an entry for each detector of the scenario's own.
	Detectors []Detector `json:"detectors,omitempty"`
	// Problems say why the arm is inconclusive.
	Problems []string `json:"problems,omitempty"`
}

// A Figure is a number that a scenario measured, such as the training steps that a remedy lost.
type Figure struct {
	Name  string  `json:"name"`
	Value float64 `json:"value"`
}

func (f Figure) String() string { return f.Name + ": " + strconv.FormatFloat(f.Value, 'f', -1, 64) }

// A Detector is how one of the user's own did in one arm.
type Detector struct {
	ID string `json:"id"`
	// SecondsToDetect is from the symptom's onset to its first expected finding, or 0 if that came first.
	SecondsToDetect *float64 `json:"secondsToDetect,omitempty"`
	// FalseAlarms counts its findings that the arm neither expects nor allows.
	FalseAlarms int `json:"falseAlarms"`
}

// A Check is one expectation, held against what was seen.
type Check struct {
	What     string `json:"what"`
	Passed   bool   `json:"passed"`
	Expected string `json:"expected,omitempty"`
	Seen     string `json:"seen,omitempty"`
	// At is the file and line of its step, if it has one.
	At string `json:"at,omitempty"`
}

// Confidence says whether the evidence settles a cause.
type Confidence string

// Likely is the best explanation of evidence that does not settle it.
const (
	Confirmed Confidence = "confirmed"
	Likely    Confidence = "likely"
)

// A Finding is a detector's report.
type Finding struct {
	ID    string `json:"id"`
	Cause string `json:"cause"`
	// Subject is KIND/NAMESPACE/NAME, or KIND/NAME for what has no namespace.
	Subject    string     `json:"subject"`
	Summary    string     `json:"summary"`
	Confidence Confidence `json:"confidence"`
	Evidence   []Evidence `json:"evidence"`
	// Remedy is the id of the remedy that fits, or empty.
	Remedy string `json:"remedy"`
	// Next is what to run or do next; for a cause that is only likely, what would settle it.
	Next    string            `json:"next,omitempty"`
	Details map[string]string `json:"details,omitempty"`
	// Scenario and Arm name the built-in arm that reproduces the cause, if one does. Only `wedge diagnose` gives them.
	Scenario string `json:"scenario,omitempty"`
	Arm      string `json:"arm,omitempty"`
}

// Evidence is a quotation.
type Evidence struct {
	Source string `json:"source"`
	Text   string `json:"text"`
	// File and Line say where it stands, if it was read from a file.
	File string `json:"file,omitempty"`
	Line int    `json:"line,omitempty"`
}

// WriteJSON writes the result as result.json has it.
func (r Result) WriteJSON(out io.Writer) error {
	r.Rates = r.rates()
	encoder := json.NewEncoder(out)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(r)
}

// Save writes result.json and junit.xml in dir.
func (r Result) Save(dir string) error {
	var text bytes.Buffer
	junit, err := r.junit()
	if err := errors.Join(err, r.WriteJSON(&text)); err != nil {
		return err
	}
	return errors.Join(os.WriteFile(filepath.Join(dir, "result.json"), text.Bytes(), 0o644),
		os.WriteFile(filepath.Join(dir, "junit.xml"), junit, 0o644))
}
