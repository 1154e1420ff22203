package reproduce

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/wedge/wedge/harness/internal/collect/ingest"
	"github.com/wedge/wedge/harness/internal/scenario"
	"github.com/wedge/wedge/harness/internal/scenario/catalogue"
	"github.com/wedge/wedge/reports"
)

const samples = "../../../../fixtures/evidence"

// draftOf reproduces a sample, after replacing each old text in it with a new one.
func draftOf(t *testing.T, sample string, edits ...string) Draft {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(samples, sample))
	if err != nil {
		t.Fatal(err)
	}
	edited := strings.NewReplacer(edits...).Replace(string(text))
	if len(edits) > 0 && edited == string(text) {
		t.Fatalf("%s has no %q", sample, edits[0])
	}
	draft, err := draftFrom(t, edited)
	if err != nil {
		t.Fatal(err)
	}
	return draft
}

func draftFrom(t *testing.T, text string) (Draft, error) {
	t.Helper()
	evidence, err := ingest.Read(t.Context(), []string{"-"}, strings.NewReader(text), ingest.Options{})
	if err != nil {
		return Draft{}, err
	}
	return From(evidence)
}

func body(d Draft) string {
	_, text, _ := strings.Cut(string(d.Text), "apiVersion: wedge/")
	return text
}

func TestEverySampleGivesAValidScenarioThatRunsNothingOnTheHost(t *testing.T) {
	table, err := os.ReadFile(filepath.Join(samples, "expected.tsv"))
	if err != nil {
		t.Fatal(err)
	}
	for _, row := range strings.Split(strings.TrimSpace(string(table)), "\n")[1:] {
		fields := strings.Split(row, "\t")
		if info, err := os.Stat(filepath.Join(samples, fields[0])); err != nil || info.IsDir() {
			continue // a row for several files
		}
		t.Run(fields[0], func(t *testing.T) {
			draft := draftOf(t, fields[0])
			doc, err := scenario.Parse(draft.Text, "draft")
			if err != nil {
				t.Fatal(err)
			}
			if commands := doc.HostCommands(); len(commands) > 0 {
				t.Errorf("it runs %v on the host", commands)
			}
			if fields[1] == "none" && (draft.Matched || !strings.Contains(draft.Notes(), "skeleton")) {
				t.Errorf("a healthy sample matched:\n%s", draft.Notes())
			}
		})
	}
}

func TestTheDraftFollowsTheEvidence(t *testing.T) {
	for name, c := range map[string]struct {
		sample       string
		edits        []string
		has, hasNot  []string
		notesContain string
	}{
		"as captured": {sample: "stuck-pod.yaml", notesContain: "kueue v0.19.2: the evidence does not give its version",
			has:    []string{"mountPropagation: Bidirectional", "subPath: out", `fusermount -u "$mp"`, `nvidia.com/gpu: "2"`, "terminationGracePeriodSeconds: 3", "suspend: job/busy"},
			hasNot: []string{"local/all", "exec 3>"}},
		"lazy": {sample: "stuck-pod.yaml", edits: []string{"fusermount -u ", "fusermount -uz "}, has: []string{`fusermount -uz "$mp"`}},
		"not Bidirectional": {sample: "stuck-pod.yaml", edits: []string{"      mountPropagation: Bidirectional\n", ""},
			has: []string{"holdMountBusy"}, hasNot: []string{"Bidirectional"}, notesContain: "has no Bidirectional propagation"},
		"long grace": {sample: "stuck-pod.yaml", edits: []string{"GracePeriodSeconds: 3", "GracePeriodSeconds: 600"},
			has: []string{"terminationGracePeriodSeconds: 30"}, notesContain: "from 600s to 30s"},
		"large requests": {sample: "stuck-pod.yaml", edits: []string{"      requests:\n", "      requests:\n        memory: 900Gi\n"},
			has: []string{"memory: 32Mi"}, hasNot: []string{"900Gi"}, notesContain: "from 900Gi to 32Mi"},
		"no Kueue":    {sample: "stuck-pod.yaml", edits: []string{"kueue.x-k8s.io/", "example.com/"}, has: []string{"delete:"}, hasNot: []string{"suspend:"}},
		"redacted":    {sample: "redacted-issue.md", has: []string{"cause: dead-fuse-mount"}},
		"a key":       {sample: "secret-key-events.txt", has: []string{"cause: missing-key", "key: authorized_keys", "secretName: allreduce-g-ssh"}},
		"a drain":     {sample: "kill-task-failed.txt", has: []string{"slurm:", "cause: kill-task-failed"}, notesContain: "n1 is worker-1"},
		"another XID": {sample: "xid-dmesg-dated.log", has: []string{"finding.details.xid == string(params.xid)"}, hasNot: []string{`== "48"`}, notesContain: "- XID "},
		"lost GPUs": {sample: "gres-drain-scontrol.txt", edits: []string{"(0 < 4)", "(6 < 8)"},
			has: []string{"seq 6 7", "gpus: 8"}, notesContain: "slurm 24.05.4 to Debian 13's"},
	} {
		t.Run(name, func(t *testing.T) {
			draft := draftOf(t, c.sample, c.edits...)
			for _, text := range c.has {
				if !strings.Contains(body(draft), text) {
					t.Errorf("it lacks %q", text)
				}
			}
			for _, text := range c.hasNot {
				if strings.Contains(body(draft), text) {
					t.Errorf("it has %q", text)
				}
			}
			if !draft.Matched || !strings.Contains(draft.Notes(), c.notesContain) || t.Failed() {
				t.Errorf("want a match whose notes have %q, and got:\n%s", c.notesContain, draft.Text)
			}
		})
	}
}

func TestAHookIsKeptOnlyIfItCanDoNothingButUnmount(t *testing.T) {
	const plain, lazy = "fusermount -u /data", "fusermount -uz /data"
	for script, want := range map[string]string{
		"umount /data 2>/dev/null || true":          "umount /data 2>/dev/null || true",
		"sleep 5; fusermount3 -uz /data":            "sleep 5; fusermount3 -uz /data",
		"sleep 5":                                   "",
		"umount /elsewhere":                         plain,
		"rm -r /old; umount /data":                  plain,
		"rm -r /old; umount -l /data":               lazy,
		"umount /data $(touch /made)":               plain,
		"umount /data `touch /made`":                plain,
		"echo 1 >/made; umount --lazy /data":        lazy,
		"PATH=/data umount /data":                   plain,
		"for c in touch; do $c; done; umount /data": plain,
		"/scripts/stop.sh":                          plain,
	} {
		c := corev1.Container{Lifecycle: &corev1.Lifecycle{PreStop: &corev1.LifecycleHandler{Exec: &corev1.ExecAction{Command: []string{"/bin/sh", "-c", script}}}}}
		if got := new(drafter).hook(c, "/data"); got != want {
			t.Errorf("%q became %q, want %q", script, got, want)
		}
	}
}

func TestAHungMountKeepsItsPath(t *testing.T) {
	d := &drafter{finding: reports.Finding{ID: "slurm-node-drained", Cause: "kill-task-failed", Details: map[string]string{"mount": "/lustre/scratch"}}}
	s, err := d.fromCatalogue()
	if err != nil {
		t.Fatal(err)
	}
	draft, err := d.finish(s)
	if err != nil || strings.Contains(body(draft), "/mnt/nfs") || !strings.Contains(body(draft), "--checkpoints /mnt/lustre/scratch") {
		t.Errorf("%v\n%s", err, draft.Text)
	}
}

func TestEveryProvedCauseHasARecipe(t *testing.T) {
	for _, proof := range catalogue.BuiltinProofs() {
		d := &drafter{finding: reports.Finding{ID: proof.ID, Cause: proof.Cause}}
		if chosen, _ := d.proof(); chosen.Scenario != proof.Scenario {
			continue
		}
		s, err := d.fromCatalogue()
		if s == nil {
			t.Fatalf("%s / %s has no recipe: %v", proof.ID, proof.Cause, err)
		}
		draft, err := d.finish(s)
		if err != nil || !strings.Contains(body(draft), proof.Cause) || !strings.Contains(draft.Notes(), "Not taken from the evidence:\n- your workload") {
			t.Errorf("%s / %s: %v\n%s", proof.ID, proof.Cause, err, draft.Text)
		}
	}
}

func TestTheDraftSaysIfTheEvidencesReleaseLacksTheBug(t *testing.T) {
	for release, lacksIt := range map[string]bool{"v0.18.0": false, "v0.19.1": true} {
		d := &drafter{finding: reports.Finding{ID: "quota-leak", Cause: "failed-index"}}
		d.Versions = map[string]string{"kueue": release}
		s, err := d.fromCatalogue()
		if err != nil {
			t.Fatal(err)
		}
		if s.Spec.Lab.Kind.Versions["kueue"] != release || strings.Contains(d.Notes(), "--set kueue=v0.19.0 shows the known one") != lacksIt {
			t.Errorf("%s: the lab has %v, and the notes are:\n%s", release, s.Spec.Lab.Kind.Versions, d.Notes())
		}
	}
}
