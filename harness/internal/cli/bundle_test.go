package cli

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/spf13/cobra"

	"github.com/wedge/wedge/harness/internal/handoff/bundle"
	"github.com/wedge/wedge/harness/internal/run"
	"github.com/wedge/wedge/harness/internal/scenario"
	"github.com/wedge/wedge/harness/internal/verdict/history"
	"github.com/wedge/wedge/reports"
)

const withHostCommands = `apiVersion: wedge/v1alpha1
kind: Scenario
metadata: {name: theirs}
spec:
  summary: It runs things here.
  lab: {kind: {workers: 1}}
  detectors: [{id: theirs, program: {command: [touch, detected], on: host}}]
  when:
    - {cause: true, if: 'labVersion.olderThan("2.0")', program: {command: [touch, "ran\e[2K"], on: host}}
    - program: {command: [in-the-lab], on: nodes}
  symptom: {when: size(pods) == 0, for: 1s}
  healthy: size(pods) > 0
`

func foreignScenario(t *testing.T) *scenario.Document {
	t.Helper()
	doc, err := scenario.Parse([]byte(withHostCommands), "theirs.yaml")
	if err != nil {
		t.Fatal(err)
	}
	return doc
}

func foreignBundle(t *testing.T) string {
	t.Helper()
	dir := t.TempDir()
	log, err := history.Create(filepath.Join(dir, "history.jsonl"))
	if err != nil {
		t.Fatal(err)
	}
	log.For("theirs", "")(history.Entry{Planned: &history.Planned{Name: "theirs"}})
	if err := foreignScenario(t).Export(filepath.Join(dir, "theirs", run.ScenarioFolder)); err != nil || log.Close() != nil {
		t.Fatal(err)
	}
	archive, _, err := bundle.Create(bundle.Options{Dir: dir, Out: filepath.Join(dir, "b.tar.gz"),
		Repro: func(string, *scenario.Document) ([]string, error) { return nil, nil }})
	if err != nil {
		t.Fatal(err)
	}
	return archive
}

func TestReplayShowsEachHostCommandAndRunsNothingWithoutAYes(t *testing.T) {
	isolate(t)
	archive := foreignBundle(t)
	for _, answer := range []string{"n\n", "\n", "", "yes and no\n"} {
		var said bytes.Buffer
		cmd := replayCommand()
		cmd.SilenceUsage = true
		cmd.SetArgs([]string{archive})
		cmd.SetIn(strings.NewReader(answer))
		cmd.SetErr(&said)
		err := cmd.ExecuteContext(t.Context())
		if err == nil || !strings.Contains(err.Error(), "nothing was run") {
			t.Fatalf("%q: %v", answer, err)
		}
		if !strings.Contains(said.String(), ":\n  \"touch 'ran\\x1b[2K'\"\n  touch detected\nRun them?") {
			t.Errorf("it said %q", said.String())
		}
	}
	if left, _ := os.ReadDir("."); len(left) > 0 {
		t.Errorf("left %v", left)
	}
}

func TestAYesIsTakenAndTheCommandsAreStillShown(t *testing.T) {
	for answer, byFlag := range map[string]bool{"y\n": false, "YES\r\n": false, "": true} {
		var said bytes.Buffer
		cmd := &cobra.Command{}
		cmd.SetContext(t.Context())
		cmd.SetIn(strings.NewReader(answer))
		cmd.SetErr(&said)
		if err := askAboutHostCommands(cmd, foreignScenario(t), byFlag); err != nil || !strings.Contains(said.String(), "touch detected") {
			t.Errorf("%q: %v, after %q", answer, err, said.String())
		}
	}
}

func TestReplayVerdict(t *testing.T) {
	var (
		well    = reports.Arm{Verdict: reports.Pass}
		broken  = reports.Arm{Verdict: reports.Fail, Symptom: true}
		missed  = reports.Arm{Verdict: reports.Fail}
		untried = reports.Arm{Verdict: reports.Inconclusive}
	)
	for _, test := range []struct {
		control, fault reports.Arm
		want           string
		status         int
	}{
		{well, broken, "REPRODUCED", exitPass}, {well, missed, "NOT REPRODUCED", exitFail},
		{broken, broken, "INCONCLUSIVE", exitInconclusive}, {untried, broken, "INCONCLUSIVE", exitInconclusive},
		{reports.Arm{}, broken, "INCONCLUSIVE", exitInconclusive}, {well, untried, "INCONCLUSIVE", exitInconclusive},
	} {
		test.control.Kind, test.fault.Name = "control", "variant"
		result := reports.Result{Scenarios: []reports.Scenario{{Arms: []reports.Arm{test.control, {Name: "fault", Symptom: true}, test.fault}}}}
		if answer, status := replayVerdict(result, bundle.Manifest{Arm: "variant"}); !strings.HasPrefix(answer, test.want) || status != test.status {
			t.Errorf("%+v: status %d: %s", test, status, answer)
		}
	}
}

func TestAFailureToSurviveCountsAsReproduced(t *testing.T) {
	for verdict, want := range map[reports.Verdict]int{reports.Fail: exitPass, reports.Pass: exitFail, reports.Inconclusive: exitInconclusive} {
		arms := []reports.Arm{{Kind: "control", Verdict: reports.Pass}, {Name: "fault", Verdict: verdict}}
		result := reports.Result{Scenarios: []reports.Scenario{{Arms: arms}}}
		markFailureToSurvive(result, &scenario.Document{})
		if answer, status := replayVerdict(result, bundle.Manifest{Arm: "fault"}); status != want {
			t.Errorf("%s: status %d: %s", verdict, status, answer)
		}
	}
}

func TestReproVerdict(t *testing.T) {
	for want, test := range map[string]struct {
		arm    reports.Arm
		status int
	}{
		"REPRODUCED: the symptom held for 5s.":        {reports.Arm{Verdict: reports.Fail, Symptom: true}, exitPass},
		"NOT REPRODUCED: the symptom did not appear.": {reports.Arm{Verdict: reports.Pass}, exitFail},
		"INCONCLUSIVE: the fault lapsed":              {reports.Arm{Verdict: reports.Inconclusive, Problems: []string{"the fault lapsed\nlong ago"}}, exitInconclusive},
		"INCONCLUSIVE: it could not be tried":         {reports.Arm{}, exitInconclusive},
	} {
		test.arm.Name = "fault"
		result := reports.Result{Scenarios: []reports.Scenario{{Arms: []reports.Arm{{Name: "other", Symptom: true}, test.arm}}}}
		answer, status := reproVerdict(result, scenario.Arm{Name: "fault", Symptom: scenario.Symptom{For: scenario.Duration(5 * time.Second)}})
		if answer != want || status != test.status {
			t.Errorf("got %d and %q, want %d and %q", status, answer, test.status, want)
		}
	}
}

func TestReproAsksAboutHostCommandsToo(t *testing.T) {
	isolate(t)
	dir := t.TempDir()
	if _, err := bundle.Open(foreignBundle(t), dir); err != nil {
		t.Fatal(err)
	}
	var said bytes.Buffer
	cmd := reproCommand()
	cmd.SilenceUsage = true
	cmd.SetArgs([]string{dir, "fault"})
	cmd.SetIn(strings.NewReader("n\n"))
	cmd.SetOut(&said)
	cmd.SetErr(&said)
	ended, _ := errors.AsType[*exit](cmd.ExecuteContext(t.Context()))
	if ended == nil || ended.status != exitInconclusive || !strings.Contains(said.String(), "touch detected\nRun them? [y/N] INCONCLUSIVE: nothing was run") {
		t.Errorf("%+v, after %q", ended, said.String())
	}
}
