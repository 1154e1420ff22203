package run

import (
	"cmp"
	"fmt"
	"strings"
	"unicode"

	"github.com/wedge/wedge/harness/internal/verdict/history"
)

// recorderOf writes an arm's entries to the history, and tells the user of those that they have asked for.
func (r *runner) recorderOf(j *job) history.Recorder {
	record := r.history.For(j.scenario(), j.name)
	return func(e history.Entry) {
		record(e)
		if !r.Verbose && e.Waiting == "" {
			return
		}
		if line := describeEntry(e); line != "" {
			// Output from the lab must not be able to drive the terminal.
			r.Log.Say(j.title() + ": " + strings.Map(printable, line))
		}
	}
}

func printable(r rune) rune {
	if unicode.IsControl(r) {
		return ' '
	}
	return r
}

func describeEntry(e history.Entry) string {
	switch {
	case e.Waiting != "":
		return "still waiting for " + e.Waiting
	case e.Step != nil:
		return fmt.Sprintf("%s: %s (%s)", e.Step.Phase, e.Step.Text, e.Step.At)
	case e.Call != nil:
		return fmt.Sprintf("  %s %s/%s", e.Call.Method, e.Call.Kind, e.Call.Name)
	case e.Command != nil:
		return fmt.Sprintf("  in %s, `%s` exited %d: %.400q", cmp.Or(e.Command.Pod, e.Command.Node), e.Command.Run, e.Command.ExitCode, e.Command.Output)
	case e.Fault != nil && e.Fault.Ended:
		return fmt.Sprintf("  %s on %s has ended %s", e.Fault.Verb, e.Fault.Target, e.Fault.Lapsed)
	case e.Fault != nil:
		return fmt.Sprintf("  %s on %s has taken effect %s", e.Fault.Verb, e.Fault.Target, e.Fault.Inject)
	case e.Object != nil && e.Object.Deleted:
		return fmt.Sprintf("  saw %s/%s go", e.Object.Kind, e.Object.Name)
	case e.Object != nil && e.Object.Kind != "Node": // which reports every two seconds
		return fmt.Sprintf("  saw %s/%s change", e.Object.Kind, e.Object.Name)
	case e.Facts != nil:
		return fmt.Sprintf("  saw %d mounts and %d unkillable tasks on %s", len(e.Facts.Mounts), len(e.Facts.Blocked), e.Facts.Node)
	case e.Symptom != nil:
		return "the symptom has appeared: " + e.Symptom.Seen
	case e.Finding != nil:
		return "finding " + history.MatchOf(*e.Finding).String()
	case e.Action != "":
		return "remedy: " + e.Action
	case e.Check != nil && e.Check.Passed:
		return "✓ " + e.Check.What
	case e.Check != nil:
		return "✗ " + e.Check.What + ": " + e.Check.Seen
	}
	return ""
}
