// The declarations that release cb23608 exported, for hack/check-api.sh. They are never edited.
package reports

import (
	"io"
)

type Comparison struct {
	NoiseSeconds float64  `json:"noiseSeconds"`
	NoisePercent float64  `json:"noisePercent"`
	Changes      []Change `json:"changes"`
}

type ChangeKind string

const (
	NewlyFails      ChangeKind = "newly-fails"
	NoLongerJudged  ChangeKind = "no-longer-judged"
	NoLongerRun     ChangeKind = "no-longer-run"
	SlowerToDetect  ChangeKind = "slower-to-detect"
	SlowerToRecover ChangeKind = "slower-to-recover"
	Fixed           ChangeKind = "fixed"
)

type Change struct {
	Kind   ChangeKind        `json:"kind"`
	Name   string            `json:"name"`
	Matrix map[string]string `json:"matrix,omitempty"`

	Arm string `json:"arm,omitempty"`

	Before string `json:"before"`
	Now    string `json:"now"`
}

func (r Result) Compare(earlier Result) *Comparison { panic("a declaration only") }

type Diagnosis struct {
	SchemaVersion int       `json:"schemaVersion"`
	Findings      []Finding `json:"findings"`

	Warnings []string `json:"warnings,omitempty"`
}

func (d Diagnosis) WriteText(out io.Writer) { panic("a declaration only") }

func MarkdownText(s string) string { panic("a declaration only") }

func MarkdownBlock(s string) string { panic("a declaration only") }

func (r Result) WriteMarkdown(out io.Writer) { panic("a declaration only") }

type Merged struct {
	Runs []Run `json:"runs"`

	Problems []string `json:"problems,omitempty"`

	Comparison *Comparison `json:"comparison,omitempty"`
}

type Run struct {
	Folder  string  `json:"folder"`
	Shard   string  `json:"shard,omitempty"`
	Verdict Verdict `json:"verdict"`

	Scenarios int `json:"scenarios"`
}

func Merge(byFolder map[string]Result) Result { panic("a declaration only") }

type Standing string

const (
	Passing  Standing = "passing"
	Flaky    Standing = "flaky"
	Failing  Standing = "failing"
	Unjudged Standing = "inconclusive"
)

type Rate struct {
	Name     string            `json:"name"`
	Matrix   map[string]string `json:"matrix,omitempty"`
	Standing Standing          `json:"standing"`

	Passed       int `json:"passed"`
	Failed       int `json:"failed"`
	Inconclusive int `json:"inconclusive"`

	FaultArms  int `json:"faultArms"`
	Reproduced int `json:"reproduced"`

	ReproductionRate *float64 `json:"reproductionRate,omitempty"`
}

const SchemaVersion = 1

type Verdict string

const (
	Pass         Verdict = "pass"
	Fail         Verdict = "fail"
	Inconclusive Verdict = "inconclusive"
)

type Result struct {
	SchemaVersion int     `json:"schemaVersion"`
	Verdict       Verdict `json:"verdict"`

	Seconds   float64    `json:"seconds"`
	Scenarios []Scenario `json:"scenarios"`

	Shard string `json:"shard,omitempty"`

	Rates []Rate `json:"rates,omitempty"`

	Merged *Merged `json:"merged,omitempty"`
}

type Scenario struct {
	Name    string  `json:"name"`
	Verdict Verdict `json:"verdict"`

	Folder string `json:"folder"`

	Matrix map[string]string `json:"matrix,omitempty"`
	Repeat int               `json:"repeat,omitempty"`

	Unaffected bool `json:"unaffected,omitempty"`

	Seconds  float64           `json:"seconds"`
	Summary  string            `json:"summary"`
	File     string            `json:"file"`
	Params   map[string]string `json:"params"`
	Versions map[string]string `json:"versions"`
	Images   map[string]string `json:"images,omitempty"`

	Thresholds map[string]string `json:"thresholds"`
	Timers     map[string]string `json:"timers,omitempty"`
	StandIns   []string          `json:"standIns"`

	Without []string `json:"without,omitempty"`

	TimeScale int `json:"timeScale,omitempty"`

	Problems []string `json:"problems,omitempty"`
	Arms     []Arm    `json:"arms"`
}

type Arm struct {
	Name string `json:"name"`

	Kind    string  `json:"kind"`
	Verdict Verdict `json:"verdict"`
	Seconds float64 `json:"seconds"`
	Summary string  `json:"summary,omitempty"`

	Symptom bool `json:"symptom"`

	Findings []Finding `json:"findings"`
	Checks   []Check   `json:"checks"`

	Outcome  string   `json:"outcome,omitempty"`
	Actions  []string `json:"actions,omitempty"`
	Refusals []string `json:"refusals,omitempty"`

	SecondsToDetect *float64 `json:"secondsToDetect,omitempty"`

	SecondsToRecover *float64 `json:"secondsToRecover,omitempty"`

	Detectors []Detector `json:"detectors,omitempty"`

	Problems []string `json:"problems,omitempty"`
}

type Detector struct {
	ID string `json:"id"`

	SecondsToDetect *float64 `json:"secondsToDetect,omitempty"`

	FalseAlarms int `json:"falseAlarms"`
}

type Check struct {
	What     string `json:"what"`
	Passed   bool   `json:"passed"`
	Expected string `json:"expected,omitempty"`
	Seen     string `json:"seen,omitempty"`

	At string `json:"at,omitempty"`
}

type Confidence string

const (
	Confirmed Confidence = "confirmed"
	Likely    Confidence = "likely"
)

type Finding struct {
	ID    string `json:"id"`
	Cause string `json:"cause"`

	Subject    string     `json:"subject"`
	Summary    string     `json:"summary"`
	Confidence Confidence `json:"confidence"`
	Evidence   []Evidence `json:"evidence"`

	Remedy string `json:"remedy"`

	Next    string            `json:"next,omitempty"`
	Details map[string]string `json:"details,omitempty"`
}

type Evidence struct {
	Source string `json:"source"`
	Text   string `json:"text"`

	File string `json:"file,omitempty"`
	Line int    `json:"line,omitempty"`
}

func (r Result) WriteJSON(out io.Writer) error { panic("a declaration only") }

func (r Result) Save(dir string) error { panic("a declaration only") }

func (s Scenario) Title() string { panic("a declaration only") }

func (a Arm) Title() string { panic("a declaration only") }

func (d Detector) String() string { panic("a declaration only") }

func (r Result) Sentence() string { panic("a declaration only") }

func (s Scenario) Sentence() string { panic("a declaration only") }

type Table struct {
	Title string
	Head  []string
	Rows  []Row
	Note  string
}

type Row struct {
	Cells   []string
	Verdict Verdict
}

func (r Result) Tables() []Table { panic("a declaration only") }

func (r Result) WriteText(out io.Writer, colour bool) { panic("a declaration only") }
