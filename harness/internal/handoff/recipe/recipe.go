// Package recipe restates what an arm did as plain commands, for a cluster with no part of Wedge in it.
//
// It is no second engine: the commands are the calls that the arm recorded, and the waits are for the states that it saw.
package recipe

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/wedge/wedge/harness/internal/scenario"
	"github.com/wedge/wedge/harness/internal/verdict/history"
	"github.com/wedge/wedge/reports"
)

// A Recipe is what a reader types, in order.
type Recipe struct {
	// Setup makes the cluster, and installs what the steps use.
	Setup []Step
	Steps []Step
	// Show prints the outcome, and Output is what it printed in the recorded run.
	Show   Step
	Output string
	// Changes say how the recipe differs from the recorded run.
	Changes []string
	// Unrecorded is set for a history that names its steps, but not what they did.
	Unrecorded bool

	tables   []table
	readings []reading
}

// A Step is a sentence, and the commands for it.
type Step struct {
	Sentence string
	// Note is the author's remark.
	Note   string
	Script string
	// Settings are lines for a configuration file.
	Settings string
	// Cause is set if the control arm left it out.
	Cause bool
	// Missing is set if no plain command does it.
	Missing bool
	// Began is when the arm took it. It is zero for a wait.
	Began time.Time
	// Inner are taken Times times. Such a step has no script of its own.
	Inner []Step
	Times int
}

// Complete tells whether every step has its commands.
func (r *Recipe) Complete() bool {
	return !r.Unrecorded && !anyMissing(r.Setup) && !anyMissing(r.Steps)
}

func anyMissing(steps []Step) bool {
	return slices.ContainsFunc(steps, func(s Step) bool { return s.Missing || anyMissing(s.Inner) })
}

// OutputIn is what Show prints in another state, such as the control arm's.
func (r *Recipe) OutputIn(state *State) string {
	var outputs []string
	for _, t := range r.tables {
		outputs = append(outputs, t.output(state))
	}
	return strings.Join(outputs, "")
}

type writer struct {
	Recipe
	recording *Recording
	arm       scenario.Arm
	versions  map[string]string
	// declared has the scenario's steps, by their text in the history.
	declared map[string]scenario.Step
	// manifests is the text of all that was applied.
	manifests string
	// readyPods is the count that the latest wait ended with.
	readyPods int
	// hasLowerMount is set once a host's mount has been made so that it can hang.
	hasLowerMount bool
	// kueueElects is set once the scenario has turned Kueue's leader election on, as a release has it.
	kueueElects bool
}

// Derive makes the recipe for one of a scenario's arms, from its recording. Taken is the same steps, with no loop made of them.
func Derive(doc *scenario.Document, armName string, ran reports.Scenario, recording *Recording) (recipe *Recipe, taken []Step, err error) {
	w, err := newWriter(doc, armName, ran, recording)
	if err != nil {
		return nil, nil, err
	}
	w.Unrecorded = !slices.ContainsFunc(recording.Entries, isEffect)
	lastBegan := w.addSteps(0, recording.stepsEnd())
	taken = w.Steps
	w.Steps = rollUp(taken)
	w.addSetup()
	w.addShow(lastBegan)
	return &w.Recipe, taken, nil
}

// DeriveRemedy gives what a remedy's arm did about the problem. The actions of a built-in remedy are only sentences.
func DeriveRemedy(doc *scenario.Document, armName string, ran reports.Scenario, recording *Recording) ([]Step, error) {
	w, err := newWriter(doc, armName, ran, recording)
	if err != nil {
		return nil, err
	}
	entries := recording.Entries
	start := slices.IndexFunc(entries, func(e history.Entry) bool { return e.Step != nil && e.Step.Phase == "remedy" })
	if start < 0 {
		for _, e := range entries {
			if e.Action != "" {
				w.Steps = append(w.Steps, Step{Sentence: e.Action})
			}
		}
		return w.Steps, nil
	}
	end := start
	for end < len(entries) && (entries[end].Step == nil || entries[end].Step.Phase == "remedy") && entries[end].Outcome == nil {
		end++
	}
	w.addSteps(start, end)
	return w.Steps, nil
}

func newWriter(doc *scenario.Document, armName string, ran reports.Scenario, recording *Recording) (*writer, error) {
	index := slices.IndexFunc(doc.Arms, func(a scenario.Arm) bool { return a.Name == armName })
	if index < 0 {
		return nil, fmt.Errorf("the scenario has no arm %q", armName)
	}
	w := &writer{recording: recording, arm: doc.Arms[index], versions: ran.Versions, declared: map[string]scenario.Step{}}
	if len(recording.Nodes) > 0 {
		bound, err := doc.Bind(index, w.bindings())
		if err != nil {
			return nil, err
		}
		w.arm = bound
	}
	// Of steps that read alike, those of given and when count.
	w.declare(w.arm.Steps())
	w.declare(slices.Concat(w.arm.Given, w.arm.When))
	return w, nil
}

func (w *writer) bindings() scenario.Bindings {
	scheduler, batch := w.arm.Lab.Batch()
	if batch == nil {
		scheduler = "kubernetes"
	}
	return scenario.Bindings{ID: Namespace, Nodes: w.recording.Nodes, ToolsImage: PublicImage, Version: w.versions[scheduler]}
}

func (w *writer) declare(steps []scenario.Step) {
	for _, step := range steps {
		w.declared[step.Text] = step
		w.declare(innerSteps(step))
		w.declare(step.Undo)
	}
}

// A takenStep is one step of the history, with all that was recorded until the next.
type takenStep struct {
	history.Step
	declared      scenario.Step
	effects       []history.Entry
	before, after *State
	// settled is a little later than after. A reader would miss a state that had passed by then, and wait for ever.
	settled *State
}

// addSteps takes a range of the entries, and returns the time at which its last step began.
func (w *writer) addSteps(from, to int) (lastBegan time.Time) {
	entries := w.recording.Entries[:to]
	var starts []int
	for i, e := range entries {
		if e.Step != nil && i >= from {
			starts = append(starts, i)
		}
	}
	for n, start := range starts {
		end := len(entries)
		if n+1 < len(starts) {
			end = starts[n+1]
		}
		step := takenStep{Step: *entries[start].Step, declared: w.declared[entries[start].Step.Text]}
		step.before = w.recording.stateBefore(start)
		step.after = w.recording.stateBefore(end)
		step.settled = w.recording.settledAfter(end)
		for _, e := range entries[start:end] {
			if isEffect(e) {
				step.effects = append(step.effects, e)
			}
		}
		lastBegan = step.before.Time
		w.addStep(step, n+1 == len(starts))
	}
	return lastBegan
}

// The history does not tell when the last step ended. If that is a wait, it is for what the outcome shows; Show sleeps through any other waiting.
func (w *writer) addStep(step takenStep, last bool) {
	if step.declared.Verb == "parallel" || step.declared.Trigger != nil {
		w.noteChange("Some steps overlapped in the recorded run, or were timed to an event. Here they follow one another, which may miss a race.")
	}
	if condition, holds, isWait := waitOf(step.declared); isWait {
		if last {
			step.after = w.recording.Outcome()
			step.settled = step.after
		}
		wait := w.waitFor(step, condition, holds)
		if !last || step.Phase == "when" && strings.HasPrefix(wait.Script, "until ") {
			w.add(step, wait)
		}
		return
	}
	if len(step.effects) == 0 && (innerSteps(step.declared) != nil || step.declared.Verb == "remember" || step.declared.Verb == "measure") {
		return
	}
	if len(step.effects) == 0 {
		w.add(step, w.withoutEffects(step, last))
		return
	}
	var applied []*history.Call
	for i, e := range step.effects {
		var plain Step
		switch {
		case e.Call != nil && e.Call.Method == history.Apply:
			applied = append(applied, e.Call)
			continue
		case e.Call != nil:
			plain = w.call(e.Call, step)
			step.before.forgetDeleted(e.Call)
		case e.Command != nil:
			plain = w.command(e.Command, step.before)
		default:
			if e.Fault.Ended && i > 0 && !endsAFault(step.effects[i-1]) && !endsByItself(e.Fault) {
				w.add(step, pauseStep(e.Time.Sub(step.effects[i-1].Time)))
			}
			plain = w.fault(e.Fault, step)
		}
		plain.Began = e.Time
		w.add(step, plain)
	}
	if applied != nil {
		plain := w.apply(applied)
		plain.Began = step.before.Time
		w.add(step, plain)
	}
	// An applied file has another name in a bundle, so such a step may not be among the declared ones.
	if !last && applied == nil && !slices.Contains([]string{"patch", "delete"}, step.declared.Verb) {
		w.add(step, waitStep(consequences(step)))
	}
}

// add passes over a step with nothing to say.
func (w *writer) add(from takenStep, step Step) {
	if step.Sentence == "" {
		return
	}
	step.Cause = from.Cause
	if !slices.ContainsFunc(w.Steps[max(0, len(w.Steps)-2):], func(s Step) bool { return s.Note == from.declared.Note }) {
		step.Note = from.declared.Note
	}
	w.Steps = append(w.Steps, step)
}

func (w *writer) noteChange(change string) {
	if !slices.Contains(w.Changes, change) {
		w.Changes = append(w.Changes, change)
	}
}

// rollUp makes a loop of steps that are taken several times in a row.
func rollUp(steps []Step) (rolled []Step) {
	same := func(a, b Step) bool { return a.Sentence == b.Sentence && a.Script == b.Script }
	for len(steps) > 0 {
		length := 1
		times := 1
		for candidate := 2; times == 1 && 2*candidate <= len(steps); candidate++ {
			for (times+1)*candidate <= len(steps) && slices.EqualFunc(steps[:candidate], steps[times*candidate:][:candidate], same) {
				times++
				length = candidate
			}
		}
		if times == 1 {
			rolled = append(rolled, steps[0])
		} else {
			rolled = append(rolled, Step{Sentence: fmt.Sprintf("Take these steps %d times.", times), Inner: steps[:length], Times: times})
		}
		steps = steps[times*length:]
	}
	return rolled
}

func pauseStep(length time.Duration) Step {
	seconds := int(math.Round(length.Seconds()))
	if seconds == 0 {
		return Step{}
	}
	return Step{Sentence: fmt.Sprintf("Wait for %d seconds.", seconds), Script: fmt.Sprintf("sleep %d", seconds)}
}

// generously allows for a cluster that is slower than the lab was. It gives seconds, in steps of five.
func generously(took time.Duration) int { return 5 * int(math.Ceil(took.Seconds()*1.5/5+0.01)) }

// listOf joins words as a sentence does.
func listOf(words []string) string {
	if len(words) < 2 {
		return strings.Join(words, "")
	}
	return strings.Join(words[:len(words)-1], ", ") + " and " + words[len(words)-1]
}

func endsAFault(e history.Entry) bool { return e.Fault != nil && e.Fault.Ended }
