package page

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/wedge/wedge/harness/internal/evidence/nodefacts"
	"github.com/wedge/wedge/harness/internal/report/runfolder"
	"github.com/wedge/wedge/harness/internal/verdict/history"
	"github.com/wedge/wedge/reports"
)

// runWith writes a finished run with text in every place that a scenario, a cluster or a log can put some.
func runWith(t *testing.T, text string) (dir string) {
	t.Helper()
	dir, start := t.TempDir(), time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)
	var lines bytes.Buffer
	now := start
	add := func(arm string, entries ...history.Entry) {
		for _, e := range entries {
			now = now.Add(time.Second)
			e.Time, e.Scenario, e.Arm = now, "stuck", arm
			must(t, json.NewEncoder(&lines).Encode(e))
		}
	}
	quoted, _ := json.Marshal(text)
	texts := map[string]string{text: text}
	finding := &reports.Finding{ID: "stuck-pod", Cause: text, Subject: text, Summary: text, Next: text, Remedy: text, Details: texts,
		Evidence: []reports.Evidence{{Source: text, Text: text}}}
	began := history.Began{Nodes: []string{text}, Symptom: true, Expected: []history.Match{{ID: "stuck-pod"}}}
	broken := func() []history.Entry {
		return []history.Entry{
			{Object: &history.Object{Kind: "Pod", Content: json.RawMessage(`{"metadata":{"name":` + string(quoted) + `},"status":{"phase":"Failed","reason":` + string(quoted) + `}}`)}},
			{Facts: &history.Facts{Node: text, Facts: nodefacts.Facts{GPUs: []nodefacts.GPU{{Lost: true}}}}},
			{Step: &history.Step{Phase: "when", Text: text, At: text, Cause: true}},
			{Symptom: &history.Symptom{Onset: now.Add(5 * time.Second), Seen: text}},
			{Finding: finding},
		}
	}
	add("", history.Entry{SchemaVersion: 1}, history.Entry{Lab: &history.Lab{Images: texts, Timers: texts}},
		history.Entry{Planned: &history.Planned{Name: text, Summary: text, File: text, Params: texts, Versions: texts, Thresholds: texts, StandIns: []string{text},
			Arms: []history.PlannedArm{{Name: "control", Kind: "control", Summary: text}, {Name: "fault", Kind: "fault"}, {Name: "cure", Kind: "remedy"}}}})
	add("control", history.Entry{Began: &history.Began{}}, history.Entry{Ended: true})
	add("fault", history.Entry{Began: &began})
	add("fault", broken()...)
	add("fault", history.Entry{Check: &reports.Check{What: text, Expected: text, Seen: text, At: text}}, history.Entry{Trouble: text}, history.Entry{Ended: true})
	began.Outcome = "cleared"
	add("cure", history.Entry{Began: &began})
	add("cure", broken()...)
	add("cure", history.Entry{Action: text}, history.Entry{Refusal: text},
		history.Entry{Outcome: &history.Outcome{Observed: "cleared", Recovered: now.Add(3 * time.Second)}}, history.Entry{Ended: true})
	put(t, dir, runfolder.HistoryFile, lines.String())
	put(t, dir, "stuck/fault/logs/train-0/main.log", text)
	put(t, dir, `stuck/fault/"><img src=x id=planted>.log`, text)
	result, err := runfolder.Result(dir)
	must(t, err)
	result.Scenarios[0].Arms[0].Detectors = []reports.Detector{{ID: text, FalseAlarms: 7}}
	result.Scenarios[0].Arms[1].Detectors = []reports.Detector{{ID: text, SecondsToDetect: new(4.5)}}
	must(t, result.Save(dir))
	return dir
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func put(t *testing.T, dir, name, text string) {
	t.Helper()
	must(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o755))
	must(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o644))
}

func written(t *testing.T, dir string) string {
	t.Helper()
	must(t, Write(dir))
	text, err := os.ReadFile(filepath.Join(dir, runfolder.ReportFile))
	must(t, err)
	return string(text)
}
