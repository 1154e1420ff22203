package scenario

import (
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/wedge/wedge/harness/internal/scenario/condition"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// meaning compares what arms do, and not where their files are.
var meaning = cmp.Options{
	cmpopts.IgnoreTypes(&condition.Env{}, Place{}, Folder("")), cmpopts.IgnoreFields(Step{}, "Text", "Values"), cmpopts.IgnoreFields(Apply{}, "File", "With"), cmpopts.IgnoreFields(TextFile{}, "Path"),
	cmp.Exporter(func(reflect.Type) bool { return true }),
	cmp.Transformer("source", func(e condition.Expr) string { return e.Source }),
	cmp.Transformer("json", func(r Raw) string { return string(r.JSON) }),
	cmp.Transformer("content", func(w Word) string {
		if text, err := os.ReadFile(w.Path); err == nil {
			return "file: " + string(text)
		}
		return w.Text
	}),
}

// checkCopies exports and inlines the scenario into other folders, and exports each of those again.
func checkCopies(t *testing.T, doc *Document, options ...cmp.Option) {
	t.Helper()
	e := doc.Edit()
	for apply := range All[*Apply](&e.Scenario) {
		if objects := e.ObjectsOf(apply); objects != nil {
			*apply = Apply{Objects: objects}
		}
	}
	must(t, e.MakePathsAbsolute())
	inlined, err := e.Check(filepath.Join(t.TempDir(), "inlined.yaml"))
	must(t, err)
	export := func(from *Document) *Document {
		dir := t.TempDir()
		must(t, from.Export(dir))
		copied, err := LoadConfined(filepath.Join(dir, MainFile))
		must(t, err)
		return copied
	}
	for how, copied := range map[string]*Document{"inlined": inlined, "exported": export(doc), "exported twice": export(export(doc)), "inlined and exported": export(inlined)} {
		if diff := cmp.Diff(doc.Arms, copied.Arms, append(options, meaning)...); diff != "" {
			t.Errorf("%s: %s", how, diff)
		}
	}
}

func shipped(t *testing.T) []string {
	t.Helper()
	examples, _ := filepath.Glob("../../../examples/*/" + MainFile)
	released, _ := filepath.Glob("testdata/released/*.yaml")
	if len(examples) == 0 {
		t.Fatal("no examples")
	}
	return append(append(Catalogue(), examples...), released...)
}

func TestCopiesOfEveryScenarioMeanTheSame(t *testing.T) {
	for _, name := range shipped(t) {
		t.Run(name, func(t *testing.T) {
			doc, err := Load(name)
			must(t, err)
			checkCopies(t, doc)
		})
	}
}

func TestCopiesKeepPathsTypesAndSettings(t *testing.T) {
	dir := t.TempDir()
	const values = `apiVersion: v1
kind: ConfigMap
metadata: {name: values, labels: {gone: $(with.absent|), empty: $(with.blank|), kept: $(with.none)}}
data:
  quoted: $(with.quoted)
  number: $(with.number)
  fraction: $(with.fraction)
  fromParam: $(with.count)
  asText: $(with.countText)
  fallback: $(with.absent|7)
  run.sh: ../run.sh
  mixed: $(with.number) $$(with.number) $(pwd)
`
	for name, text := range map[string]string{
		"run.sh": "#!/bin/sh\necho outer", "common/a.yaml": strings.ReplaceAll(sampleJob, "with.gpus", "params.count"), "common/b.yaml": "{apiVersion: v1, kind: ConfigMap, metadata: {name: b}}",
		"mine/run.sh": "#!/bin/sh\necho inner", "mine/scenario.yaml": values,
		"mine/s.yaml": `apiVersion: wedge/v1alpha1
kind: Scenario
metadata: {name: paths}
spec:
  summary: run.sh
  lab: {kind: {workers: 1}}
  params: {which: a, folder: ../common, queue: gpu, count: 2, blank: "", flag: x}
  given:
    - apply: ../common/$(params.which).yaml
    - apply: $(params.folder)/b.yaml
    - apply: {file: builtin:queues/$(params.queue).yaml, with: {gpus: 8}}
    - apply: ` + filepath.Join(dir, "common/b.yaml") + `
    - apply: {file: scenario.yaml, with: {quoted: "8", number: 8, fraction: 1.50, count: $(params.count), countText: "$(params.count)", blank: $(params.blank), none: ""}}
  when:
    - {cause: true, exec: {node: worker-1, script: run.sh}}
    - program: {command: [../run.sh, ./run.sh, run.sh, /bin/sh], on: nodes}
  symptom: {when: size(pods) == 0, for: 1s}
  healthy: size(pods) > 0
  variants: [{name: other, params: {which: b}}]
`} {
		must(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o755))
		must(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o755))
	}
	doc, err := Load(filepath.Join(dir, "mine/s.yaml"))
	must(t, err)
	must(t, doc.Set(map[string]string{"count": "5", "flag": "true", "kueue": "v0.18.0@kueue:dev"}))
	checkCopies(t, doc)
	if _, err := LoadConfined(doc.File); err == nil || !strings.Contains(err.Error(), "s.yaml:9: ../common/a.yaml is outside the scenario's folder") {
		t.Errorf("confined: %v", err)
	}
}
