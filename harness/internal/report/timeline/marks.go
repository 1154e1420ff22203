package timeline

import (
	"slices"
	"strings"
	"time"

	"github.com/wedge/wedge/harness/internal/verdict/history"
)

// MarkKind is a stage of the experiment.
type MarkKind string

// The kinds of mark.
const (
	Fault     MarkKind = "fault"
	Symptom   MarkKind = "symptom"
	Finding   MarkKind = "finding"
	Remedy    MarkKind = "remedy"
	Recovered MarkKind = "recovered"
)

// MarkKinds lists them in the order in which they are due.
var MarkKinds = []MarkKind{Fault, Symptom, Finding, Remedy, Recovered}

// A Mark is a moment that matters.
type Mark struct {
	Kind MarkKind
	At   time.Duration
	Text string
}

// A Step is one of the scenario's, as it began.
type Step struct {
	history.Step
	Began time.Duration
}

func (t *Timeline) addMark(e history.Entry) {
	switch {
	case e.Step != nil:
		if len(t.Steps) < mostMarks {
			t.Steps = append(t.Steps, Step{*e.Step, t.Length})
		} else {
			t.Clipped = true
		}
		if e.Step.Cause {
			t.mark(Fault, e.Time, e.Step.Text)
		} else if e.Step.Phase == "remedy" {
			t.mark(Remedy, e.Time, e.Step.Text)
		}
	case e.Symptom != nil:
		t.Symptom = e.Symptom
		t.mark(Symptom, e.Symptom.Onset, e.Symptom.Seen)
	case e.Finding != nil:
		// A finding is recorded again whenever its details change.
		if match := history.MatchOf(*e.Finding); !t.reported[match] {
			t.reported[match] = true
			t.mark(Finding, e.Time, match.String())
		}
	case e.Action != "":
		t.mark(Remedy, e.Time, e.Action)
	case e.Refusal != "":
		t.mark(Remedy, e.Time, "refused "+e.Refusal)
	case e.Outcome != nil:
		t.Outcome = e.Outcome
		if !e.Outcome.Recovered.IsZero() {
			t.mark(Recovered, e.Outcome.Recovered, e.Outcome.Seen)
		}
	}
}

// Marks are in order of time. Where the cause is a parameter and no step, the fault is the first step of `when`.
func (t *Timeline) Marks() []Mark {
	trigger := slices.IndexFunc(t.Steps, func(s Step) bool { return s.Phase == "when" })
	if trigger < 0 || !t.Began.Symptom || t.has(Fault) {
		return t.marks
	}
	return insert(slices.Clone(t.marks), Mark{Fault, t.Steps[trigger].Began, t.Steps[trigger].Text})
}

func (t *Timeline) has(kind MarkKind) bool {
	return slices.ContainsFunc(t.marks, func(m Mark) bool { return m.Kind == kind })
}

func (t *Timeline) mark(kind MarkKind, moment time.Time, text string) {
	if len(t.marks) >= mostMarks && t.has(kind) {
		t.Clipped = true
		return
	}
	t.marks = insert(t.marks, Mark{kind, min(t.since(moment), t.Length), strings.TrimSpace(text)})
}

// insert keeps the order of time: an onset is recorded only once the symptom has held.
func insert(marks []Mark, mark Mark) []Mark {
	i := len(marks)
	for i > 0 && marks[i-1].At > mark.At {
		i--
	}
	return slices.Insert(marks, i, mark)
}
