package issue

import (
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/wedge/wedge/harness/internal/report/runfolder"
	"github.com/wedge/wedge/harness/internal/scenario"
)

// The folder is a run of a real Kueue bug, less the kubelets' logs and the pods'. Its control and remedy arms ran beside the fault arm.
const realRun = "testdata/tas-terminating.tar.gz"

func TestAMaintainerNeedsNoOtherFile(t *testing.T) {
	dir := t.TempDir()
	if output, err := exec.Command("tar", "-xzf", realRun, "-C", dir).CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	result, err := runfolder.Result(dir)
	if err != nil {
		t.Fatal(err)
	}
	doc, err := scenario.Load(filepath.Join(dir, "scenario"))
	if err != nil {
		t.Fatal(err)
	}
	files, err := Write(Source{Dir: dir, Scenario: doc, Result: result, Recorded: result.Scenarios[0], Arm: "fault"})
	if err != nil {
		t.Fatal(err)
	}
	rest := files[File]
	for _, next := range []string{
		"## What happened", "Its nodeSelector pins it to kind-worker.", "The node kind-worker2 is ready",
		"## What you expected to happen", "The pod of the Job next is scheduled",
		"## How to reproduce it", "These commands need only kind", "image: debian:trixie-slim", "kubectl -n repro delete job/old", "PINNED_TO",
		"- terminationGracePeriodSeconds: 120\n+ terminationGracePeriodSeconds: 1\n",
		"Workload is orphaned; finishing to release quota", `"valuesPerLevel":[{"universal":"kind-worker"}]`,
		"It did not help.", `{"spec":{"active":false}}`,
		"kind: ClusterQueue", "nvidia.com/gpu", "## Environment", "feature gates had their defaults", "--zap-log-level",
	} {
		_, after, found := strings.Cut(rest, next)
		if !found {
			t.Fatalf("%q is missing, or out of order:\n%s", next, files[File])
		}
		rest = after
	}
	ours := regexp.MustCompile(`(?i)nextRuns|\barm\b|symptom|wedge-|"namespace":"team-|markNode|\$\((?:arm|params|with)\.`)
	if word := ours.FindString(files[File]); word != "" {
		t.Errorf("it has %q:\n%s", word, files[File])
	}
}

func TestWhatTheScenarioExpectsIsNeverMixedWithAGuess(t *testing.T) {
	pending := []trouble{{expected: "The pod runs."}}
	for want, test := range map[string]struct {
		symptom  scenario.Symptom
		troubles []trouble
	}{
		"The pod waits.":                   {scenario.Symptom{Expected: "The pod waits.", Invariant: "fair"}, pending},
		"Nobody jumps the queue.":          {scenario.Symptom{Invariant: "fair"}, pending},
		"The pod runs.":                    {scenario.Symptom{}, pending},
		"This does not happen: It breaks.": {scenario.Symptom{}, nil},
	} {
		doc := &scenario.Document{}
		doc.Spec.Summary = "It breaks."
		doc.Spec.Symptom = test.symptom
		doc.Spec.Invariants = []scenario.Invariant{{Name: "fair", Summary: "Nobody jumps the queue."}}
		r := report{Source: Source{Scenario: doc}, troubles: test.troubles}
		if got := strings.Join(r.expectations(), "\n"); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
