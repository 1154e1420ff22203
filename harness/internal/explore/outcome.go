package explore

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/wedge/wedge/harness/internal/run"
	"github.com/wedge/wedge/harness/internal/scenario"
	"github.com/wedge/wedge/harness/internal/verdict/history"
	"github.com/wedge/wedge/reports"
)

// An outcome is what a trial's history says.
type outcome struct {
	// problem is why it was not judged to its end. Its breaches count all the same.
	problem  string
	breaches []breach
	coverage []history.Coverage
	// taken has the names of its operations that were not skipped.
	taken, skipped []string
	changes        []change
}

// A breach is an invariant that broke, with the moves that had been made by then.
type breach struct {
	invariant string
	seen      string
	plan      plan
	// across is the invariant whose steps had been taken by then, if any.
	across *scenario.Invariant
	// history is that of the run in which it came. A rare breach can be explained from nothing else.
	history []history.Entry
}

// A change is an object that went from one state to another, after so many moves.
type change struct {
	text  string
	moves int
}

func (d draft) read(result run.TrialResult) (o outcome) {
	moves := 0
	states := map[string]string{}
	skipped := map[int]bool{}
	var across *scenario.Invariant
	for _, e := range result.Entries {
		switch {
		case e.Step != nil:
			if index, isMove := d.moveAt[e.Step.At]; isMove {
				moves = max(moves, index+1)
			}
			across = cmp.Or(d.invariantWithStepAt(e.Step.At), across)
		case e.Skipped != nil:
			if index, isMove := d.moveAt[e.Skipped.At]; isMove {
				skipped[index] = true
			}
		case e.Breach != "":
			o.breaches = append(o.breaches, breach{e.Breach, e.Check.Seen, d.upTo(moves), across, result.Entries})
		case e.Object != nil && e.Object.Kind != "Event":
			name := e.Object.Kind + "/" + e.Object.Name
			state := stateOf(e.Object)
			if state != states[name] {
				o.changes = append(o.changes, change{fmt.Sprintf("%s: %s > %s", e.Object.Kind, states[name], state), moves})
			}
			states[name] = state
		}
		o.coverage = append(o.coverage, e.Coverage...)
	}
	for i, m := range d.moves[:moves] {
		if skipped[i] {
			o.skipped = append(o.skipped, string(m.operation.Name))
		} else {
			o.taken = append(o.taken, string(m.operation.Name))
		}
	}
	o.problem = problemOf(result, len(o.breaches))
	return o
}

func (d draft) invariantWithStepAt(place string) *scenario.Invariant {
	for _, invariant := range d.doc.Spec.Invariants {
		if len(invariant.Across) > 0 && invariant.Across[0].At.String() == place {
			return &invariant
		}
	}
	return nil
}

func problemOf(result run.TrialResult, breaches int) string {
	if len(result.Arms) == 0 {
		return "it did not run"
	}
	arm := result.Arms[0]
	problems := slices.Concat(result.Problems, arm.Problems)
	if breaches == 0 {
		for _, check := range arm.Checks {
			if !check.Passed {
				problems = append(problems, check.What+": "+check.Seen)
			}
		}
	}
	// A busy host makes a breach doubtful, which the replays settle.
	if arm.Verdict == reports.Pass || breaches > 0 {
		return ""
	}
	first, _, _ := strings.Cut(cmp.Or(problems...), "\n")
	return first
}

// stateOf leaves out names, numbers and times, so that two trials can reach the same state.
func stateOf(object *history.Object) string {
	if object.Deleted {
		return "gone"
	}
	var fields struct {
		Metadata metav1.ObjectMeta `json:"metadata"`
		Status   struct {
			Phase      string `json:"phase"`
			Conditions []struct {
				Type   string `json:"type"`
				Status string `json:"status"`
				Reason string `json:"reason"`
			} `json:"conditions"`
		} `json:"status"`
	}
	_ = json.Unmarshal(object.Content, &fields) // a kind whose status has another form has fewer states
	words := []string{"there", fields.Status.Phase}
	if fields.Metadata.DeletionTimestamp != nil {
		words = append(words, "deleted")
	}
	for _, c := range fields.Status.Conditions {
		words = append(words, c.Type+"="+c.Status+"/"+c.Reason)
	}
	slices.Sort(words)
	return strings.Join(words, " ")
}
