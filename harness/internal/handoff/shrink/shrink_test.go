package shrink

import (
	"context"
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/wedge/wedge/harness/internal/scenario"
	"github.com/wedge/wedge/harness/internal/scenario/yamlfile"
	"github.com/wedge/wedge/reports"
)

// world stands for a lab in which the fault arm shows the symptom if its scenario's text satisfies the function.
func world(t *testing.T, shows func(text string) bool) Try {
	return func(_ context.Context, docs []*scenario.Document, arm string) (arms []reports.Arm, err error) {
		for _, doc := range docs {
			text, err := yamlfile.Encode(doc.Pinned())
			if err != nil {
				t.Fatal(err)
			}
			result := reports.Arm{Verdict: reports.Pass}
			if arm == string(scenario.FaultArm) {
				result.Symptom = shows(string(text))
				if !result.Symptom {
					result.Verdict = reports.Fail
				}
			}
			arms = append(arms, result)
		}
		return arms, nil
	}
}

func shrinkFuse(t *testing.T, try Try) (Result, error) {
	t.Helper()
	doc, err := scenario.Load("fuse-stuck-terminating")
	if err != nil {
		t.Fatal(err)
	}
	return Run(t.Context(), doc, time.Hour, try, func(string) {})
}

func mentions(list []string, text string) bool {
	return slices.ContainsFunc(list, func(item string) bool { return strings.Contains(item, text) })
}

func TestWhatIsNeededIsFoundByTrying(t *testing.T) {
	parts := map[string]string{"Bidirectional propagation": "mountPropagation: Bidirectional", "subPaths": "subPath:", "the second replica": "parallelism: 2"}
	for needed, neededText := range parts {
		result, err := shrinkFuse(t, world(t, func(text string) bool { return strings.Contains(text, neededText) }))
		if err != nil {
			t.Fatal(err)
		}
		if _, err := scenario.Parse(result.Text, "result"); err != nil {
			t.Errorf("the result does not load: %v", err)
		}
		for part, text := range parts {
			if want := part == needed; mentions(result.Needed, part) != want || mentions(result.Dropped, part) == want || strings.Contains(string(result.Text), text) != want {
				t.Errorf("where only %s is needed, %s is wrongly placed:\n%s", needed, part, result.Notes())
			}
		}
	}
}

func TestPartsThatCanGoAloneButNotTogetherKeepOne(t *testing.T) {
	either := func(text string) bool {
		return strings.Contains(text, "subPath:") || strings.Contains(text, "parallelism: 2")
	}
	result, err := shrinkFuse(t, world(t, either))
	if err != nil || !either(string(result.Text)) || mentions(result.Dropped, "subPaths") == mentions(result.Dropped, "the second replica") {
		t.Errorf("want exactly one of the two dropped: %v\n%s", err, result.Notes())
	}
}

func TestAScenarioWithNoSymptomIsRefused(t *testing.T) {
	_, err := shrinkFuse(t, world(t, func(string) bool { return false }))
	if refusal, ok := errors.AsType[*NotReproducedError](err); !ok || refusal.Verdict != reports.Fail {
		t.Errorf("got %v", err)
	}
}

func TestWhatTheBudgetDidNotReachIsKeptAndNotCalledNecessary(t *testing.T) {
	doc, err := scenario.Load("fuse-stuck-terminating")
	if err != nil {
		t.Fatal(err)
	}
	s, err := newShrinker(doc)
	if err != nil {
		t.Fatal(err)
	}
	s.try, s.say = world(t, func(string) bool { return true }), func(string) {}
	spent, cancel := context.WithCancel(t.Context())
	cancel()
	made, outcomes, err := s.search(spent, spent)
	result, resultErr := s.result(made, outcomes)
	if err != nil || resultErr != nil || len(result.Dropped) > 0 || !mentions(result.Untried, "subPaths") || mentions(result.Needed, "symptom") {
		t.Errorf("%v, %v\n%s", err, resultErr, result.Notes())
	}
}
