package reports

import (
	"encoding/json"
	"encoding/xml"
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

// entry has one fault arm, which shows the symptom if it passes.
func entry(name string, repeat int, verdict Verdict) Scenario {
	return Scenario{Name: name, Folder: name, Repeat: repeat, Verdict: verdict,
		Arms: []Arm{{Name: "fault", Kind: "fault", Verdict: verdict, Symptom: verdict == Pass}}}
}

func resultOf(verdict Verdict, scenarios ...Scenario) Result {
	return Result{SchemaVersion: SchemaVersion, Verdict: verdict, Scenarios: scenarios}
}

func textOf(r Result) string {
	var text strings.Builder
	r.WriteText(&text, false)
	return text.String()
}

func TestRatesTellFlakyFromFailing(t *testing.T) {
	result := resultOf(Fail, entry("a", 1, Pass), entry("a", 2, Pass), entry("a", 3, Inconclusive),
		entry("b", 1, Pass), entry("b", 2, Fail), entry("c", 1, Fail), entry("d", 1, Inconclusive), entry("once", 0, Pass))
	want := `
Repeats
  scenario  reproduced     passed  failed  inconclusive  standing
  a         100% (2 of 2)  2       0       1             passing
  b         50% (1 of 2)   1       1       0             flaky
  c         0% (0 of 1)    0       1       0             failing
  d         unknown        0       0       1             inconclusive
`
	if got := textOf(result); !strings.Contains(got, want) || strings.Contains(got, "a, repeat 2") || !strings.Contains(got, "b, repeat 2: fail") {
		t.Error(got)
	}
	var text strings.Builder
	var saved Result
	if err := result.WriteJSON(&text); err != nil || json.Unmarshal([]byte(text.String()), &saved) != nil || *saved.Rates[1].ReproductionRate != 0.5 {
		t.Errorf("%v: %s", err, &text)
	}
}

func TestMatrixTable(t *testing.T) {
	buggy, fixed, untried := entry("leak", 0, Pass), entry("leak", 0, Pass), entry("leak", 0, Inconclusive)
	buggy.Matrix, fixed.Matrix, untried.Matrix = map[string]string{"kueue": "v1"}, map[string]string{"kueue": "v2"}, map[string]string{"kueue": "v3"}
	buggy.Arms[0].Findings = []Finding{{ID: "quota-leak", Cause: "index"}}
	fixed.Unaffected, fixed.Arms[0].Symptom = true, false
	want := `
Version matrix
  scenario  versions  symptom             findings            verdict
  leak      kueue v1  yes                 quota-leak (index)  pass
  leak      kueue v2  no (none expected)  none                pass
  leak      kueue v3  unknown             unknown             inconclusive
`
	if got := textOf(resultOf(Inconclusive, buggy, fixed, untried)); !strings.Contains(got, want) {
		t.Error(got)
	}
}

func TestAMergePassesOnlyIfItIsWhole(t *testing.T) {
	for shards, want := range map[string]Verdict{
		"1/2 2/2": Pass, "2/2 1/2 1/2 2/2": Pass, "1/1": Pass,
		"": Inconclusive, "1/2": Inconclusive, "1/2 1/2": Inconclusive, "1/2 2/3": Inconclusive,
		"1/2 1/2 2/2": Inconclusive, "3/2": Inconclusive, "1/2000000000": Inconclusive,
	} {
		runs := map[string]Result{}
		for i, shard := range strings.Fields(shards) {
			run := resultOf(Pass, entry("a", 0, Pass))
			run.Shard = shard
			runs[fmt.Sprint(i)] = run
		}
		if got := Merge(runs); got.Verdict != want {
			t.Errorf("%q: got %s, %v", shards, got.Verdict, got.Merged.Problems)
		}
	}
	if got := Merge(map[string]Result{"a": resultOf(Fail, entry("a", 0, Fail)), "b": resultOf(Inconclusive)}); got.Verdict != Fail || len(got.Merged.Problems) != 1 {
		t.Errorf("got %s, %v", got.Verdict, got.Merged.Problems)
	}
}

func TestJUnitSuitesHaveNamesOfTheirOwn(t *testing.T) {
	second := entry("a", 2, Pass)
	second.Folder = "a-2"
	text, _ := Merge(map[string]Result{"x": resultOf(Pass, entry("a", 1, Pass), second), "y": resultOf(Pass, entry("a", 0, Pass))}).junit()
	var run junitRun
	if err := xml.Unmarshal(text, &run); err != nil || run.Suites[0].Name != "a" || run.Suites[1].Name != "a-2" || run.Suites[2].Name != "a (2)" {
		t.Errorf("%v:\n%s", err, text)
	}
}

func TestCompare(t *testing.T) {
	timed := func(name string, detect, recovery float64) Scenario {
		s := entry(name, 0, Pass)
		s.Arms[0].SecondsToDetect, s.Arms[0].SecondsToRecover = &detect, &recovery
		return s
	}
	worse := entry("worse", 0, Fail)
	worse.Arms = append(worse.Arms, Arm{Name: "control", Verdict: Fail})
	before := resultOf(Fail, entry("breaks", 0, Pass), entry("fixed", 0, Fail), entry("gone", 0, Pass), entry("untried", 0, Fail), entry("worse", 0, Fail),
		timed("noise", 1, 40), timed("slow", 1, 40), timed("outlier", 1, 40))
	now := resultOf(Fail, entry("breaks", 0, Fail), entry("fixed", 0, Pass), entry("new", 0, Pass), entry("untried", 0, Inconclusive), worse,
		timed("noise", 6, 60), timed("slow", 6.5, 61), timed("outlier", 1, 40), timed("outlier", 90, 900), timed("outlier", 1, 40))
	want := []Change{
		{Kind: NewlyFails, Name: "breaks", Before: "passing", Now: "failing"},
		{Kind: NewlyFails, Name: "worse", Arm: "control", Before: "not failing", Now: "failing"},
		{Kind: NoLongerJudged, Name: "untried", Before: "failing", Now: "inconclusive"},
		{Kind: NoLongerRun, Name: "gone", Before: "passing", Now: "not run"},
		{Kind: SlowerToDetect, Name: "slow", Arm: "fault", Before: "1.0s", Now: "6.5s"},
		{Kind: SlowerToRecover, Name: "slow", Arm: "fault", Before: "40.0s", Now: "61.0s"},
		{Kind: Fixed, Name: "fixed", Before: "failing", Now: "passing"},
	}
	if diff := cmp.Diff(want, now.Compare(before).Changes); diff != "" {
		t.Error(diff)
	}
}

func TestSentence(t *testing.T) {
	fault := Arm{Name: "fault", Kind: "fault", Verdict: Pass, Symptom: true, Findings: []Finding{{ID: "stuck", Cause: "mount"}}}
	for want, s := range map[string]Scenario{
		"The symptom appeared with the fault, and not without it. It was reported as stuck (mount). It was cleared by unmount. It was prevented by lazy.": {
			Verdict: Pass, Arms: []Arm{{Kind: "control"}, fault, {Name: "unmount", Outcome: "cleared"}, {Name: "lazy", Kind: "prevention"}}},
		"The symptom appeared with the fault. It was reported as stuck (mount).":     {Verdict: Pass, Arms: []Arm{fault}},
		"The symptom did not appear, as expected of these versions.":                 {Verdict: Pass, Unaffected: true},
		"The remedy arm unmount failed. This was expected, and was not so: pods go.": sample.Scenarios[0],
		"It could not be judged: no engine.":                                         {Verdict: Inconclusive, Problems: []string{"no engine:\nmore"}},
	} {
		if got := s.Sentence(); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestOwnDetectorsAreInTheText(t *testing.T) {
	s := entry("a", 0, Pass)
	s.Arms[0].Detectors = []Detector{{ID: "mine", SecondsToDetect: new(2.5)}, {ID: "noisy", FalseAlarms: 1}}
	if got := textOf(resultOf(Pass, s)); !strings.Contains(got, "mine: detected 2.5s after the symptom's onset, 0 false alarms\n        detector noisy: 1 false alarm\n") {
		t.Error(got)
	}
}
