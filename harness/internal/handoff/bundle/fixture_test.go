package bundle

import (
	"encoding/json"
	"io/fs"
	"os"
	"path/filepath"
	"testing"

	"github.com/wedge/wedge/harness/internal/fault"
	"github.com/wedge/wedge/harness/internal/report/runfolder"
	"github.com/wedge/wedge/harness/internal/run"
	"github.com/wedge/wedge/harness/internal/scenario"
	"github.com/wedge/wedge/harness/internal/verdict/history"
	"github.com/wedge/wedge/reports"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func writeFiles(t *testing.T, dir string, files map[string]string) {
	t.Helper()
	for name, text := range files {
		must(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o755))
		must(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o755))
	}
}

func load(t *testing.T, files map[string]string) *scenario.Document {
	t.Helper()
	dir := filepath.Join(t.TempDir(), "senders-folder")
	writeFiles(t, dir, files)
	doc, err := scenario.Load(dir)
	must(t, err)
	return doc
}

// recordRun writes the folder of a run that was killed before its result. What is seen turns up wherever a cluster's text can.
func recordRun(t *testing.T, seen string, entries ...run.Entry) string {
	t.Helper()
	dir := t.TempDir()
	log, err := history.Create(filepath.Join(dir, runfolder.HistoryFile))
	must(t, err)
	for _, e := range entries {
		must(t, e.Export(filepath.Join(dir, e.Folder(), run.ScenarioFolder)))
		log.For(e.Folder(), "")(history.Entry{Planned: &history.Planned{Name: string(e.Metadata.Name), Matrix: e.Matrix, Summary: e.Spec.Summary, File: e.File,
			Params: e.Params(), Versions: map[string]string{"kueue": "v0.19.0"}, StandIns: e.StandIns(),
			Arms: []history.PlannedArm{{Name: "control", Kind: "control"}, {Name: "fault", Kind: "fault"}}}})
		for _, arm := range e.Arms[:2] {
			record := log.For(e.Folder(), arm.Name)
			finding := reports.Finding{ID: "volume-mount-failed", Subject: "pod/a/b", Summary: seen, Evidence: []reports.Evidence{{Source: "log", Text: seen}}}
			began := &history.Began{ID: "a", Symptom: arm.Broken()}
			if arm.Broken() {
				began.Expected = []history.Match{{ID: finding.ID}}
			}
			record(history.Entry{Began: began})
			for _, step := range append(arm.Given, arm.When...) {
				record(history.Entry{Step: &history.Step{Phase: "when", Text: step.Text, At: step.At.String(), Cause: step.Cause}})
				for _, object := range applied(step) {
					record(history.Entry{Call: &history.Call{Method: history.Apply, Kind: "Other", Name: "b", Body: object.JSON}})
					record(history.Entry{Object: &history.Object{Kind: "Other", Name: "b", Content: object.JSON}})
				}
				if exec, isExec := step.Args.(*fault.Exec); isExec {
					record(history.Entry{Command: &history.Command{Node: "a", Run: exec.Run, Output: seen}})
				}
			}
			if arm.Broken() {
				record(history.Entry{Symptom: &history.Symptom{Seen: seen}})
				record(history.Entry{Check: &reports.Check{What: "the symptom appears", Passed: true, Expected: "it holds", Seen: seen}})
				record(history.Entry{Finding: &finding})
			}
			record(history.Entry{Ended: true})
			evidence, err := json.MarshalIndent(finding, "", " ")
			must(t, err)
			writeFiles(t, filepath.Join(dir, e.Folder(), arm.Name), map[string]string{"logs/b.log": seen + "\n", "evidence.json": string(evidence)})
		}
	}
	must(t, log.Close())
	return dir
}

func applied(step scenario.Step) []scenario.Raw {
	if apply, isApply := step.Args.(*scenario.Apply); isApply {
		return apply.Objects
	}
	return nil
}

// writeScript stands in for package repro. It quotes the manifests and commands that the script would be given.
func writeScript(dir string, doc *scenario.Document) ([]string, error) {
	var script []byte
	for _, step := range append(doc.Arms[1].Given, doc.Arms[1].When...) {
		script = append(script, step.Text+"\n"...)
		for _, object := range applied(step) {
			script = append(script, object.JSON...)
		}
	}
	return nil, os.WriteFile(filepath.Join(dir, "repro.sh"), script, 0o755)
}

// An opened is a bundle that was made and unpacked.
type opened struct {
	Manifest
	archive  string
	doc      *scenario.Document
	files    map[string]string
	warnings []string
}

func packAndOpen(t *testing.T, options Options) (o opened) {
	t.Helper()
	options.Out = filepath.Join(t.TempDir(), "b.tar.gz")
	options.Repro = writeScript
	var err error
	o.archive, o.warnings, err = Create(options)
	must(t, err)
	dir := t.TempDir()
	o.Manifest, err = Open(o.archive, dir)
	must(t, err)
	o.doc, err = scenario.LoadConfined(filepath.Join(dir, ScenarioDir, scenario.MainFile))
	must(t, err)
	o.files = map[string]string{}
	must(t, fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			var text []byte
			text, err = os.ReadFile(filepath.Join(dir, name))
			o.files[name] = string(text)
		}
		return err
	}))
	return o
}
