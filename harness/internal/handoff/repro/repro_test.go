package repro

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/wedge/wedge/harness/internal/scenario"
)

func scriptOf(t *testing.T, doc *scenario.Document) *writer {
	t.Helper()
	w := newWriter(t.TempDir(), Options{Scenario: doc, Arm: "fault"})
	w.writeScript()
	if w.err != nil {
		t.Fatal(w.err)
	}
	return w
}

func TestEveryBuiltInScenarioCanBeRestated(t *testing.T) {
	for _, name := range scenario.Catalogue() {
		t.Run(name, func(t *testing.T) {
			doc, err := scenario.Load(name)
			if err != nil {
				t.Fatal(err)
			}
			w := scriptOf(t, doc)
			if output, err := exec.Command("bash", "-n", filepath.Join(w.dir, "repro.sh")).CombinedOutput(); err != nil || len(w.warnings) > 0 {
				t.Errorf("%v %s %v", err, output, w.warnings)
			}
		})
	}
}

func TestTheScenariosTextStaysText(t *testing.T) {
	const text = "it's $(touch made) `touch made`; touch made #"
	doc, err := scenario.Parse([]byte(`apiVersion: wedge/v1alpha1
kind: Scenario
metadata: {name: quoting}
spec:
  summary: "first\ntouch made"
  lab: {slurm: {workers: 1}}
  when:
    - {cause: true, note: "`+text+`", exec: {node: worker-1, run: "`+text+`"}}
  symptom: {when: size(slurmNodes) == 0, for: 1s}
  healthy: size(slurmNodes) > 0
`), "quoting.yaml")
	if err != nil {
		t.Fatal(err)
	}
	w := scriptOf(t, doc)
	// In place of the libraries, which need an engine: each step prints its words.
	w.file("repro/common.sh", `say() { echo "$@"; }; expect() { echo "$@"; }; symptom() { :; }; main() { fault; }`)
	w.file("repro/batch.sh", "")
	output, err := exec.Command(filepath.Join(w.dir, "repro.sh")).CombinedOutput()
	if err != nil || strings.Count(string(output), text) != 2 {
		t.Errorf("want the note and the command as they were written: %v\n%s", err, output)
	}
	if _, err := os.Stat(filepath.Join(w.dir, "made")); err == nil {
		t.Error("the scenario's text ran on the host")
	}
}
