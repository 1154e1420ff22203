package bisect

import (
	"context"
	"errors"
	"math/bits"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"

	"github.com/wedge/wedge/harness/internal/scenario"
	"github.com/wedge/wedge/reports"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

var stateOf = map[byte]State{'g': Good, 'b': Bad, 's': Skipped}

// search has one letter of stateOf for each candidate, whose name is its index.
func search(t *testing.T, states string, fixed bool) (result Result, tries int, err error) {
	t.Helper()
	r := Range{Fixed: fixed}
	for i := range states {
		r.Candidates = append(r.Candidates, Candidate{ID: strconv.Itoa(i), Title: "#" + strconv.Itoa(i)})
	}
	tried := map[string]bool{}
	result, err = Search(t.Context(), r, func(_ context.Context, c Candidate) (Outcome, error) {
		if tried[c.ID] {
			t.Fatalf("%s: %s is tried twice", states, c.Title)
		}
		tried[c.ID] = true
		index, err := strconv.Atoi(c.ID)
		return Outcome{State: stateOf[states[index]], Why: "it does not build"}, err
	})
	return result, len(tried), err
}

func TestWhatASearchSays(t *testing.T) {
	for _, test := range []struct {
		states string
		fixed  bool
		want   string
	}{
		{"gb", false, "First bad: #1\nLast good: #0\n"},
		{"bbbgg", true, "First fixed: #3\nLast bad: #2\n"},
		{"gsgbsb", false, "First bad: #3\nLast good: #2\n"},
		{"gssb", false, "The first bad one is among these:\n  #1 (skipped)\n  #2 (skipped)\n  #3\nLast good: #0\n"},
		{"ggg", false, "--bad #2 is good;"},
		{"bbb", false, "--good #0 is bad;"},
		{"ggb", true, "--bad #0 is good;"},
		{"sgb", false, "--good #0 cannot be judged: it does not build"},
	} {
		result, _, err := search(t, test.states, test.fixed)
		got := result.String()
		if err != nil {
			got = err.Error()
		}
		if !strings.HasPrefix(got, test.want) {
			t.Errorf("%s: got %q, want %q", test.states, got, test.want)
		}
	}
}

func TestAnyChangeIsPlacedAsCloselyAsItCanBe(t *testing.T) {
	for seed := range uint64(500) {
		random := rand.New(rand.NewPCG(seed, 0))
		fixed := seed%2 == 1
		older, newer := "g", "b"
		if fixed {
			older, newer = newer, older
		}
		letters := []byte(strings.Repeat(older, 1+random.IntN(40)) + strings.Repeat(newer, 1+random.IntN(40)))
		percentSkipped := random.IntN(3) * 30
		for i := 1; i < len(letters)-1; i++ {
			if random.IntN(100) < percentSkipped {
				letters[i] = 's'
			}
		}
		states := string(letters)
		result, tries, err := search(t, states, fixed)
		must(t, err)
		before, after := strings.LastIndex(states, older), strings.Index(states, newer)
		if result.Before.ID != strconv.Itoa(before) || result.After.ID != strconv.Itoa(after) || len(result.Skipped) != after-before-1 {
			t.Errorf("%s: %s", states, result)
		}
		if percentSkipped == 0 && tries > 2+bits.Len(uint(len(states)-2)) {
			t.Errorf("%s took %d tries", states, tries)
		}
	}
}

func TestAnErrorEndsTheSearch(t *testing.T) {
	answers := []State{Bad, Good}
	_, err := Search(t.Context(), Range{Candidates: make([]Candidate, 9)}, func(context.Context, Candidate) (Outcome, error) {
		if len(answers) == 0 {
			return Outcome{}, context.Canceled
		}
		outcome := Outcome{State: answers[0]}
		answers = answers[1:]
		return outcome, nil
	})
	if !errors.Is(err, context.Canceled) {
		t.Error(err)
	}
}

func TestOnlyASymptomThatWasWatchedForCanBeAbsent(t *testing.T) {
	failing := func(what string) reports.Arm {
		return reports.Arm{Verdict: reports.Fail, Checks: []reports.Check{{What: what}}}
	}
	absent := failing(symptomCheck)
	shown := reports.Arm{Verdict: reports.Pass, Symptom: true}
	noLab := reports.Arm{Verdict: reports.Inconclusive}
	for name, test := range map[string]struct {
		arms     []reports.Arm
		survival bool
		want     State
	}{
		"shown":                {arms: []reports.Arm{shown}, want: Bad},
		"shown, with no alarm": {arms: []reports.Arm{{Verdict: reports.Fail, Symptom: true}}, want: Bad},
		"absent":               {arms: []reports.Arm{absent, absent}, want: Good},
		"shown once":           {arms: []reports.Arm{absent, noLab, shown}, want: Bad},
		"once not judged":      {arms: []reports.Arm{noLab, absent}, want: Skipped},
		"the fault lapsed":     {arms: []reports.Arm{{Verdict: reports.Inconclusive, Symptom: true}}, want: Skipped},
		"the set-up failed":    {arms: []reports.Arm{failing("exec")}, want: Skipped},
		"no run":               {want: Skipped},
		"survived":             {arms: []reports.Arm{{Verdict: reports.Pass}}, survival: true, want: Good},
		"did not survive":      {arms: []reports.Arm{failing("the workload is healthy again")}, survival: true, want: Bad},
	} {
		var runs []reports.Scenario
		for _, arm := range test.arms {
			runs = append(runs, reports.Scenario{Arms: []reports.Arm{arm}})
		}
		if got := judge(runs, test.survival); got.State != test.want {
			t.Errorf("%s: got %+v, want %s", name, got, test.want)
		}
	}
}

func TestWhatAScenarioSaysOfReleasesDoesNotCount(t *testing.T) {
	doc, err := scenario.Load("kueue-failed-index-quota")
	must(t, err)
	doc, err = Unbounded(doc)
	must(t, err)
	must(t, doc.Set(map[string]string{"kueue": "v0.19.1"}))
	arm, err := FaultArm(doc, "fault")
	if err != nil || !arm.Broken() {
		t.Errorf("the arm does not watch for the symptom: %v", err)
	}
}
