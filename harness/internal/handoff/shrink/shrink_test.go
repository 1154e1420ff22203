package shrink

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/wedge/wedge/harness/internal/scenario"
	"github.com/wedge/wedge/reports"
)

// A fakeLab shows the symptom in the fault arm if what the arm does, as text, satisfies a function.
type fakeLab struct {
	shows, showsInControl func(arm string) bool
	// batches has the size of each batch of fault arms.
	batches []int
}

func describe(arm scenario.Arm) (text string) {
	for step := range scenario.AllSteps(slices.Concat(arm.Given, arm.When)) {
		text += step.Text + "\n"
		if apply, isApply := step.Args.(*scenario.Apply); isApply {
			for _, object := range apply.Objects {
				text += string(object.JSON) + "\n"
			}
		}
	}
	return text
}

func (l *fakeLab) try(_ context.Context, docs []*scenario.Document, name string) (arms []reports.Arm, err error) {
	isFault := name == string(scenario.FaultArm)
	if isFault {
		l.batches = append(l.batches, len(docs))
	}
	for _, doc := range docs {
		result := reports.Arm{Verdict: reports.Pass}
		if isFault {
			result.Symptom = l.shows(describe(doc.Arms[1]))
		} else if l.showsInControl != nil {
			result.Symptom = l.showsInControl(describe(doc.Arms[0]))
		}
		if result.Symptom != isFault {
			result.Verdict = reports.Fail
		}
		arms = append(arms, result)
	}
	return arms, nil
}

func needing(parts ...string) func(string) bool {
	return func(arm string) bool {
		return !slices.ContainsFunc(parts, func(part string) bool { return !strings.Contains(arm, part) })
	}
}

func load(t *testing.T, name string) *scenario.Document {
	t.Helper()
	doc, err := scenario.Load(name)
	if err != nil {
		t.Fatal(err)
	}
	return doc
}

func parse(t *testing.T, text string) *scenario.Document {
	t.Helper()
	doc, err := scenario.Parse([]byte(text), "scenario")
	if err == nil {
		err = doc.CheckObjects()
	}
	if err != nil {
		t.Fatalf("%v\n%s", err, text)
	}
	return doc
}

func shrink(t *testing.T, doc *scenario.Document, lab *fakeLab) Result {
	t.Helper()
	result, err := Run(t.Context(), doc, time.Hour, lab.try, func(string) {})
	if err != nil {
		t.Fatal(err)
	}
	return result
}

func mentions(list []string, text string) bool {
	return slices.ContainsFunc(list, func(item string) bool { return strings.Contains(item, text) })
}

const fuse = "fuse-stuck-terminating"

func TestWhatIsNeededIsFoundByTrying(t *testing.T) {
	parts := map[string]string{"Bidirectional propagation": `"Bidirectional"`, "subPaths": `"subPath"`, "the second replica": `"parallelism":2`}
	for needed, neededText := range parts {
		result := shrink(t, load(t, fuse), &fakeLab{shows: needing(neededText)})
		left := describe(parse(t, string(result.Text)).Arms[1])
		for part, text := range parts {
			want := part == needed
			if mentions(result.Needed, part) != want || mentions(result.Dropped, part) == want || strings.Contains(left, text) != want {
				t.Errorf("where only %s is needed, %s is wrongly placed:\n%s", needed, part, result.Notes())
			}
		}
	}
}

func TestPartsThatCanGoAloneButNotTogetherKeepOne(t *testing.T) {
	either := func(arm string) bool { return needing(`"subPath"`)(arm) || needing(`"parallelism":2`)(arm) }
	result := shrink(t, load(t, fuse), &fakeLab{shows: either})
	left := describe(parse(t, string(result.Text)).Arms[1])
	if !either(left) || mentions(result.Dropped, "subPaths") == mentions(result.Dropped, "the second replica") {
		t.Errorf("want exactly one of the two dropped:\n%s", result.Notes())
	}
}

func TestACutThatBringsTheSymptomToTheControlIsNotMade(t *testing.T) {
	noHook := func(arm string) bool { return !strings.Contains(arm, "preStop") }
	result := shrink(t, load(t, fuse), &fakeLab{shows: needing(), showsInControl: noHook})
	if !slices.Contains(result.Needed, "the hooks of fuse: without it, the symptom appears in the control arm too") {
		t.Error(result.Notes())
	}
}

func TestAScenarioWithNoSymptomIsRefused(t *testing.T) {
	lab := &fakeLab{shows: needing("what it does not have")}
	_, err := Run(t.Context(), load(t, fuse), time.Hour, lab.try, func(string) {})
	if refusal, ok := errors.AsType[*NotReproducedError](err); !ok || refusal.Verdict != reports.Fail {
		t.Errorf("got %v", err)
	}
}

func TestWhatTheBudgetDidNotReachIsKeptAndNotCalledNecessary(t *testing.T) {
	doc := load(t, fuse)
	budget, spend := context.WithCancel(t.Context())
	endsMidway := func(_ context.Context, docs []*scenario.Document, _ string) ([]reports.Arm, error) {
		spend()
		return slices.Repeat([]reports.Arm{{Verdict: reports.Inconclusive}}, len(docs)), budget.Err()
	}
	s := newSearch(doc, endsMidway, func(string) {})
	if err := s.run(budget, budget); err != nil {
		t.Fatal(err)
	}
	result, err := s.result(outcome{})
	if err != nil || len(result.Dropped) > 0 || !mentions(result.Untried, "subPaths") || mentions(result.Needed, "subPaths") {
		t.Errorf("%v\n%s", err, result.Notes())
	}
}

// manySteps has one cause, and steps that touch the files /1 to /COUNT.
func manySteps(count int) string {
	text := `apiVersion: wedge/v1alpha1
kind: Scenario
metadata: {name: many}
spec:
  summary: Many steps.
  lab: {kind: {workers: 1}}
  symptom: {when: size(pods) == 0, for: 1s}
  healthy: size(pods) > 0
  when:
    - {cause: true, restartKubelet: {node: worker-1}}
`
	for i := range count {
		text += fmt.Sprintf("    - exec: {node: worker-1, run: touch /%d}\n", i+1)
	}
	return text
}

func TestHalvesComeFirstAndGoSideBySide(t *testing.T) {
	lab := &fakeLab{shows: needing("/41}")}
	result := shrink(t, parse(t, manySteps(64)), lab)
	trials := 0
	for _, size := range lab.batches[1:] {
		trials += size
	}
	if len(result.Dropped) != 63 || lab.batches[1] != 2 || trials > 20 || len(lab.batches) > 8 {
		t.Errorf("%d of 64 steps went, in batches of %v", len(result.Dropped), lab.batches)
	}
}

func TestASymptomThatComesHalfTheTimeSeldomMakesAPartLookNecessary(t *testing.T) {
	const seeds, steps = 12, 6
	doc := parse(t, manySteps(steps))
	keptByChance := 0
	for seed := range uint64(seeds) {
		coin := rand.New(rand.NewPCG(seed, 0))
		result := shrink(t, doc, &fakeLab{shows: func(arm string) bool { return needing("/4}")(arm) && coin.IntN(2) == 0 }})
		if !mentions(result.Needed, "/4}") {
			t.Errorf("seed %d lost what is needed:\n%s", seed, result.Notes())
		}
		keptByChance += steps - 1 - len(result.Dropped)
	}
	// With one run each, it would be half of them.
	if needless := seeds * (steps - 1); keptByChance > needless/8 {
		t.Errorf("%d of %d needless steps were kept", keptByChance, needless)
	}
}

func TestTheResultIsShorterAndHasTheAuthorsWords(t *testing.T) {
	doc := load(t, "testdata/serving.yaml")
	lab := &fakeLab{shows: needing("pod-group-serving", "pod-group-total-count", `"replicas":2`, "an administrator stops it", "active: true")}
	text := string(shrink(t, doc, lab).Text)
	parse(t, text)
	for _, words := range []string{doc.Spec.Story, doc.Spec.Summary, "# A pod group's Workload has the group's name", "note: an administrator stops it", "$(images.tools)"} {
		if !strings.Contains(text, words) {
			t.Errorf("%q is lost", words)
		}
	}
	for _, unused := range []string{"Topology", "admissionScope", "remedies", "unusedName", "unusedParam"} {
		if strings.Contains(text, unused) {
			t.Errorf("%q is kept", unused)
		}
	}
	const original = 56
	if lines := strings.Count(text, "\n"); lines > original || t.Failed() {
		t.Errorf("%d lines:\n%s", lines, text)
	}
}

func TestAFileInWhichNothingWasCutStaysAFile(t *testing.T) {
	lab := &fakeLab{shows: needing(`"kind":"Topology"`, "topologyName", "admissionScope", "preemption", "queue-name")}
	text := string(shrink(t, load(t, fuse), lab).Text)
	if !strings.Contains(text, `file: "builtin:queues/gpu.yaml"`) {
		t.Error(text)
	}
}

func TestEveryBuiltinStillLoadsWithoutItsDetails(t *testing.T) {
	for _, name := range scenario.Catalogue() {
		c := newCandidate(load(t, name))
		var details []int
		for i := range c.cuts {
			if c.cuts[i].kind == detail {
				details = append(details, i)
			}
		}
		_, err := c.without(details)
		if err == nil {
			_, err = c.Check("trial")
		}
		if err != nil && !strings.Contains(err.Error(), "control arm would be the same") {
			t.Errorf("%s: %v", name, err)
		}
	}
}
