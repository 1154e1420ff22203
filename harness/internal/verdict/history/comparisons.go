package history

import (
	"fmt"
	"time"
)

// A Span is a length of time, which JSON has as text such as "1m2.5s".
type Span time.Duration

func (s Span) MarshalText() ([]byte, error) { return []byte(time.Duration(s).String()), nil }

func (s *Span) UnmarshalText(text []byte) error {
	parsed, err := time.ParseDuration(string(text))
	*s = Span(parsed)
	return err
}

// String is for reports.
func (s Span) String() string { return fmt.Sprintf("%.0f s", time.Duration(s).Seconds()) }

// Appeared says how long an arm needed until its symptom had held for its time.
// It counts from the first step of `when`, or from an earlier step that is a cause.
type Appeared struct {
	After Span `json:"after"`
	// Steps is how long the steps took, from the same start. The symptom may have come before their end.
	Steps Span `json:"steps"`
	// Within is how long it was allowed after them.
	Within Span `json:"within"`
}

// Absent says for how long the symptom was seen to stay away. Only observed time counts.
type Absent struct {
	// Watched counts from the first step of `when`, and AfterSteps from the end of the last.
	Watched    Span `json:"watched"`
	AfterSteps Span `json:"afterSteps"`
}

// Untreated says what came of a remedy arm's state without the remedy.
type Untreated struct {
	// Broken is how long it was seen to stay so, from the start of the remedy's `after` steps.
	Broken Span `json:"broken"`
	// Paused is set if it first waited for as long as the remedy had acted.
	Paused bool `json:"paused,omitempty"`
	// Recovered is set if it then recovered by itself.
	Recovered bool `json:"recovered,omitempty"`
}
