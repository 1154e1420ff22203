package verdict

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/wedge/wedge/harness/internal/verdict/history"
	"github.com/wedge/wedge/reports"
)

type entries = []history.Entry

func finding(cause string, confidence reports.Confidence) history.Entry {
	return history.Entry{Finding: &reports.Finding{ID: "stuck", Cause: cause, Subject: "pod/a/train-0", Confidence: confidence}}
}

var (
	began = history.Entry{Began: &history.Began{Symptom: true, Outcome: "cleared",
		Expected: []history.Match{{ID: "stuck", Cause: "mount", Subject: "pod/*/train-*", Confidence: reports.Likely}},
		Allowed:  []history.Match{{ID: "stuck", Cause: "backoff"}}}}
	symptom = history.Entry{Symptom: &history.Symptom{}}
	found   = finding("mount", reports.Likely)
	cleared = history.Entry{Outcome: &history.Outcome{Observed: "cleared"}}
	ended   = history.Entry{Ended: true}
	good    = entries{began, symptom, found, cleared, ended}
)

func TestArm(t *testing.T) {
	with := func(more ...history.Entry) entries { return slices.Concat(good, more) }
	failedCheck, trouble := history.Entry{Check: &reports.Check{}}, history.Entry{Trouble: "no engine"}
	for name, test := range map[string]struct {
		entries entries
		want    reports.Verdict
	}{
		"all as declared":                 {good, reports.Pass},
		"an allowed finding":              {with(finding("backoff", reports.Confirmed)), reports.Pass},
		"another cause":                   {with(finding("finalizer", reports.Likely)), reports.Fail},
		"more sure than it may be":        {with(finding("mount", reports.Confirmed)), reports.Fail},
		"a failed check":                  {with(failedCheck), reports.Fail},
		"no symptom":                      {entries{began, found, cleared, ended}, reports.Fail},
		"no finding":                      {entries{began, symptom, cleared, ended}, reports.Fail},
		"no outcome":                      {entries{began, symptom, found, ended}, reports.Fail},
		"a symptom in the control":        {entries{{Began: &history.Began{}}, symptom, ended}, reports.Fail},
		"a failure, and then a snag":      {entries{began, failedCheck, trouble}, reports.Fail},
		"a failure on an overloaded host": {with(failedCheck, history.Entry{Overload: "busy"}), reports.Inconclusive},
		"a pass on an overloaded host":    {with(history.Entry{Overload: "busy"}), reports.Pass},
		"a failure on a full disk":        {with(failedCheck, history.Entry{HostFailure: "full"}), reports.Inconclusive},
		"a snag in the clean-up":          {with(trouble), reports.Inconclusive},
		"harm on an overloaded host":      {with(history.Entry{Check: &reports.Check{}, Timeless: true}, history.Entry{Overload: "busy"}), reports.Fail},
		"a failure after a lapse":         {with(history.Entry{Fault: &history.Fault{Lapsed: "killed"}}, failedCheck), reports.Inconclusive},
		"cut off":                         {good[:4], reports.Inconclusive},
		"never run":                       {nil, reports.Inconclusive},
	} {
		if got := readArm(history.PlannedArm{}, test.entries).judge(); got.Verdict != test.want {
			t.Errorf("%s: got %s, want %s: %+v", name, got.Verdict, test.want, got)
		}
	}
}

func TestAFindingKeepsItsLatestDetails(t *testing.T) {
	later := finding("mount", reports.Likely)
	later.Finding.Details = map[string]string{"newest": "train-0-b"}
	if got := readArm(history.PlannedArm{}, entries{began, found, later}).judge().Findings; len(got) != 1 || got[0].Details["newest"] != "train-0-b" {
		t.Errorf("got %+v", got)
	}
}

func TestNothingPassesByDefault(t *testing.T) {
	for _, e := range []entries{nil, {{Scenario: "s", Planned: &history.Planned{}}}} {
		if got := Judge(e).Verdict; got != reports.Inconclusive {
			t.Errorf("got %s", got)
		}
	}
}

func TestTheFileAloneGivesTheResult(t *testing.T) {
	path := filepath.Join(t.TempDir(), "history.jsonl")
	log, err := history.Create(path)
	if err != nil {
		t.Fatal(err)
	}
	log.For("s", "")(history.Entry{Planned: &history.Planned{Arms: []history.PlannedArm{{Name: "a"}}}})
	for _, e := range good {
		log.For("s", "a")(e)
	}
	judged, err := log.Entries()
	if err := errors.Join(err, log.Close()); err != nil {
		t.Fatal(err)
	}
	text, _ := os.ReadFile(path)
	whole, err := history.Read(bytes.NewReader(text))
	if diff := cmp.Diff(Judge(judged), Judge(whole)); err != nil || diff != "" || Judge(whole).Verdict != reports.Pass {
		t.Errorf("%v, %s\n%s", err, Judge(whole).Verdict, diff)
	}
	cut, err := history.Read(bytes.NewReader(text[:len(text)-5]))
	if err != nil || len(cut) != len(whole)-1 || Judge(cut).Verdict != reports.Inconclusive {
		t.Errorf("a history that was cut off gave %d entries, %s, %v", len(cut), Judge(cut).Verdict, err)
	}
}

func TestANewerFindingIsAFalseAlarmOnlyIfTheFileOptsIn(t *testing.T) {
	newer := history.Entry{Finding: &reports.Finding{ID: "gpu-unhealthy", Cause: "needs-reset"}}
	released := history.Entry{Finding: &reports.Finding{ID: "gpu-unhealthy", Cause: "xid"}}
	lenient := history.Entry{Began: &history.Began{AllowsNewer: true}}
	strict := history.Entry{Began: &history.Began{}}
	got := []reports.Verdict{SoFar(entries{lenient, newer, ended}), SoFar(entries{lenient, released, ended}), SoFar(entries{strict, newer, ended})}
	if want := []reports.Verdict{reports.Pass, reports.Fail, reports.Fail}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}
