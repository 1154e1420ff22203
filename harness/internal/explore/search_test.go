package explore

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/wedge/wedge/harness/internal/report/exploration"
	"github.com/wedge/wedge/harness/internal/run"
	"github.com/wedge/wedge/harness/internal/scenario"
	"github.com/wedge/wedge/harness/internal/verdict/history"
	"github.com/wedge/wedge/reports"
)

// A pretendLab takes a minute for a round, and has one bug.
type pretendLab struct {
	// bug names the invariant that these steps break, if any.
	bug func(trial string, steps []scenario.Step) string
	// trouble is why no trial can be judged.
	trouble string
	// onRound hears of each round before it runs.
	onRound func()
}

func (pretendLab) Room() int { return 8 }

func (l pretendLab) Run(ctx context.Context, trials []run.Trial) ([]run.TrialResult, error) {
	if l.onRound != nil {
		l.onRound()
	}
	results := make([]run.TrialResult, len(trials))
	select {
	case <-time.After(time.Minute):
	case <-ctx.Done():
		return results, context.Cause(ctx)
	}
	crashed := false
	for i, trial := range trials {
		for _, arm := range trial.Document.Arms {
			if slices.Contains(trial.Arms, arm.Name) {
				crashed = l.runArm(trial, arm, &results[i]) == crashRule && !arm.Lab.Kind.Exclusive || crashed
			}
		}
	}
	// Every trial that shares the lab sees a crash.
	for i := range results {
		if crashed && !slices.ContainsFunc(results[i].Entries, func(e history.Entry) bool { return e.Breach != "" }) {
			results[i].Entries = append(results[i].Entries, breachEntry(crashRule))
		}
	}
	return results, nil
}

const crashRule = "controllers-do-not-crash"

func breachEntry(invariant string) history.Entry {
	return history.Entry{Breach: invariant, Check: &reports.Check{Seen: `at 10:00: it was ["nil map"]`}}
}

func (l pretendLab) runArm(trial run.Trial, arm scenario.Arm, result *run.TrialResult) (broken string) {
	judged := reports.Arm{Name: arm.Name, Kind: string(arm.Kind), Verdict: reports.Pass}
	steps := slices.Concat(arm.When, arm.Invariants[len(arm.Invariants)-1].Across)
	for i := 0; i < len(steps) && broken == ""; i++ {
		result.Entries = append(result.Entries, history.Entry{Step: &history.Step{At: steps[i].At.String()}})
		broken = l.bug(string(trial.Metadata.Name), steps[:i+1])
	}
	if broken != "" {
		result.Entries = append(result.Entries, breachEntry(broken))
	}
	judged.Symptom = broken != "" && !arm.Symptom.None()
	if (broken != "") != arm.Broken() {
		judged.Verdict = reports.Fail
	}
	result.Entries = append(result.Entries, history.Entry{Coverage: []history.Coverage{{Name: "deletions-finish", Checked: 2}}})
	if l.trouble != "" {
		judged.Verdict = reports.Inconclusive
		judged.Problems = []string{l.trouble}
	}
	result.Arms = append(result.Arms, judged)
	return broken
}

// after tells whether the last step has this verb, and an earlier one the other verb on the same map.
func after(steps []scenario.Step, earlier, last string) bool {
	target := func(step scenario.Step) string {
		_, rest, _ := strings.Cut(step.Text, "configmap/")
		return strings.TrimRight(strings.Fields(rest + " -")[0], ",}]")
	}
	end := steps[len(steps)-1]
	return end.Verb == last && slices.ContainsFunc(steps[:len(steps)-1], func(s scenario.Step) bool {
		return s.Verb == earlier && (target(end) == "-" || target(s) == target(end))
	})
}

func paintedThenRemoved(_ string, steps []scenario.Step) string {
	if after(steps, "patch", "delete") {
		return "deletions-finish"
	}
	return ""
}

func searchFor(t *testing.T, budget time.Duration, out string, lab pretendLab) (result exploration.Exploration, err error) {
	t.Helper()
	space := parseSmallSpace(t)
	synctest.Test(t, func(t *testing.T) {
		result, err = Search(t.Context(), space, lab, Options{Seed: 1, Budget: budget, Out: out, Say: func(line string) { t.Log(line) }})
	})
	return result, err
}

func onlyViolation(t *testing.T, out string, result exploration.Exploration, err error) (exploration.Violation, *scenario.Document) {
	t.Helper()
	if err != nil || len(result.Violations) != 1 || len(result.NotReplayed) > 0 || result.Verdict() != reports.Fail {
		t.Fatalf("%v: %+v", err, result)
	}
	saved, _ := filepath.Glob(filepath.Join(out, "*", "*", scenario.MainFile))
	if len(saved) != 1 {
		t.Errorf("saved: %v", saved)
	}
	doc, err := scenario.Load(filepath.Join(out, result.Violations[0].Scenario))
	if err != nil {
		t.Fatal(err)
	}
	seen, err := os.ReadFile(filepath.Join(filepath.Dir(saved[0]), breachFile))
	if err != nil || !strings.Contains(string(seen), `"breach":"`+result.Violations[0].Invariant+`"`) {
		t.Errorf("%v: the history beside the scenario is %s", err, seen)
	}
	return result.Violations[0], doc
}

func TestABreachIsShrunkMergedAndSavedAsAScenario(t *testing.T) {
	out := t.TempDir()
	result, err := searchFor(t, 15*time.Minute, out, pretendLab{bug: paintedThenRemoved})
	v, doc := onlyViolation(t, out, result, err)
	if !slices.Equal(v.Operations, []string{"make", "paint", "remove"}) || !v.Shrunk || v.Duplicates == 0 || v.Control != reports.Pass {
		t.Errorf("%+v", v)
	}
	if v.Replays.Tried < finalReplays || v.Replays.Reproduced != v.Replays.Tried {
		t.Errorf("replays: %+v", v.Replays)
	}
	control, fault := doc.Arms[0], doc.Arms[1]
	if doc.Spec.Symptom.Invariant != "deletions-finish" || len(doc.Spec.Invariants) != 1 || len(control.When) != len(fault.When)-1 {
		t.Errorf("the scenario has %+v, with %d steps against %d", doc.Spec.Symptom, len(fault.When), len(control.When))
	}
	if result.Seconds != (15*time.Minute).Seconds() || result.Invariants[0].Checked != 2*result.Trials || result.Invariants[1].Checked != 0 {
		t.Errorf("%v s, %d trials, %+v", result.Seconds, result.Trials, result.Invariants)
	}
}

func TestACutThatHeldOnlyByLuckIsTakenBack(t *testing.T) {
	lucky := ""
	out := t.TempDir()
	result, err := searchFor(t, 20*time.Minute, out, pretendLab{bug: func(trial string, steps []scenario.Step) string {
		neverPainted := !slices.ContainsFunc(steps, func(s scenario.Step) bool { return s.Verb == "patch" })
		if lucky == "" && strings.HasPrefix(trial, "replay") && neverPainted && after(steps, "apply", "delete") || lucky == trial {
			lucky = trial
			return "deletions-finish"
		}
		if after(steps, "apply", "delete") && !neverPainted {
			return "deletions-finish"
		}
		return ""
	}})
	if err != nil || lucky == "" || len(result.Violations) == 0 {
		t.Fatalf("%v; lucky was %q: %+v", err, lucky, result)
	}
	for _, v := range result.Violations {
		if !slices.Contains(v.Operations, "paint") || v.Replays.Reproduced != v.Replays.Tried {
			t.Errorf("%+v", v)
		}
	}
}

func TestABreachThatDoesNotComeAgainDoesNotCount(t *testing.T) {
	result, err := searchFor(t, 6*time.Minute, t.TempDir(), pretendLab{bug: func(trial string, steps []scenario.Step) string {
		if trial == "trial-2" && len(steps) == 3 {
			return "deletions-finish"
		}
		return ""
	}})
	if err != nil || result.Verdict() != reports.Pass || len(result.NotReplayed) != 1 || result.NotReplayed[0].Replays != (exploration.Replays{Tried: mostReplays}) {
		t.Errorf("%v: %+v", err, result)
	}
}

func TestACrashAtTheRestartIsTracedToTheTrialThatCausedIt(t *testing.T) {
	out := t.TempDir()
	result, err := searchFor(t, 70*time.Minute, out, pretendLab{bug: func(_ string, steps []scenario.Step) string {
		if after(steps, "patch", "restartController") {
			return crashRule
		}
		return ""
	}})
	v, doc := onlyViolation(t, out, result, err)
	if !slices.Equal(v.Operations, []string{"make", "paint", "restartController kueue"}) || !doc.Arms[0].Exclusive() {
		t.Errorf("%+v", v)
	}
}

func TestWhatWasFoundIsOnDiskBeforeEveryRound(t *testing.T) {
	out := t.TempDir()
	var listed []int
	_, err := searchFor(t, 8*time.Minute, out, pretendLab{bug: paintedThenRemoved, onRound: func() {
		found, err := exploration.Find(out)
		if err != nil || len(found) != 1 {
			t.Errorf("%v, %v", found, err)
			return
		}
		all := slices.Concat(found[0].Violations, found[0].NotReplayed)
		listed = append(listed, len(all))
		for _, v := range all {
			_, unsaved := scenario.Load(filepath.Join(out, v.Scenario))
			_, noPage := os.Stat(filepath.Join(out, "report.html"))
			if err := errors.Join(unsaved, noPage); err != nil {
				t.Error(err)
			}
		}
	}})
	if err != nil || listed[len(listed)-1] == 0 {
		t.Errorf("%v; listed %v", err, listed)
	}
}

func TestASearchThatJudgesNothingSaysSo(t *testing.T) {
	result, err := searchFor(t, time.Hour, t.TempDir(), pretendLab{trouble: "no queue", bug: func(string, []scenario.Step) string { return "" }})
	if err == nil || !strings.Contains(err.Error(), "no queue") || result.Verdict() != reports.Inconclusive || result.Trials != 0 {
		t.Errorf("%v: %+v", err, result)
	}
}

func TestOnlyATrialThatReachesANewStateIsFollowedUp(t *testing.T) {
	space := parseSmallSpace(t)
	s := &search{space: space, lab: pretendLab{}, changes: map[string]bool{}, lastDrawn: map[*Settings]int{}}
	s.noteChanges(space.trial(0, 1), outcome{changes: []change{{"Pod: a > b", 2}}})
	s.noteChanges(space.trial(0, 2), outcome{changes: []change{{"Pod: a > b", 4}}})
	followUps := slices.DeleteFunc(s.nextPlans(s.nextSettings(), 8), func(p plan) bool { return !strings.HasSuffix(p.name, "-more") })
	if len(followUps) != 1 || !slices.Equal(followUps[0].upTo(2).operations(), space.trial(0, 1).upTo(2).operations()) || len(followUps[0].moves) <= 2 {
		t.Errorf("%+v", followUps)
	}
}

func TestTrialsSideBySideHaveTheChoicesOfTheirSettings(t *testing.T) {
	const settings = `  with: {shade: [dark, light]}
  settings: [{name: dark, with: {shade: [dark]}}, {name: light, with: {shade: [light]}}]
`
	space, err := Parse([]byte(smallSpace+settings), "small.yaml")
	if err != nil {
		t.Fatal(err)
	}
	s := &search{space: space, lastDrawn: map[*Settings]int{}}
	drawn := map[string]int{}
	for range 20 {
		wanted := s.nextSettings()
		plans := s.nextPlans(wanted, 8)
		for _, p := range plans {
			drawn[p.name]++
			if p.shared["shade"].Value != string(wanted.Name) || p.group != wanted.group() || drawn[p.name] > 1 {
				t.Fatalf("%s is %s, in a round of %s, and has been drawn %d times", p.name, p.shared["shade"].Value, wanted.Name, drawn[p.name])
			}
		}
		s.promising = append(s.promising, plans[7].upTo(2))
	}
	if len(s.lastDrawn) != 2 || space.Spec.Settings[0].group() == space.Spec.Settings[1].group() {
		t.Errorf("the settings were not both used, or not kept apart: %v", s.lastDrawn)
	}
}

func TestAGuessKeepsTheLastMoveAndAllThatItUses(t *testing.T) {
	space := parseSmallSpace(t)
	tried := 0
	for number := range 100 {
		p := space.trial(5, number+1)
		for _, guess := range guesses(p) {
			tried++
			moves := guess.plan.moves
			if moves[len(moves)-1].id != len(p.moves)-1 || len(moves) != len(p.moves)-len(guess.dropped) {
				t.Fatalf("%v became %v", p.operations(), guess.plan.operations())
			}
		}
	}
	if tried == 0 {
		t.Error("no plan had a guess")
	}
}

func TestABreachThatLooksNewDoesNotWaitForAnotherOfItsInvariant(t *testing.T) {
	space := parseSmallSpace(t)
	breachAfter := func(operations ...string) *inquiry {
		q := &inquiry{stage: replaying}
		q.invariant = "deletions-finish"
		for _, name := range operations {
			index := slices.IndexFunc(space.Spec.Operations, func(o Operation) bool { return string(o.Name) == name })
			q.plan.moves = append(q.plan.moves, move{operation: &space.Spec.Operations[index]})
		}
		return q
	}
	s := &search{inquiries: []*inquiry{breachAfter("make", "paint", "make")}}
	if !s.isDue(breachAfter("make", "remove")) || s.isDue(breachAfter("make", "paint", "remove")) {
		t.Error("only the breach whose trial has no paint should be due")
	}
}
