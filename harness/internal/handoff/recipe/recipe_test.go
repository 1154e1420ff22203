package recipe

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	_ "github.com/wedge/wedge/harness/internal/fault" // the verbs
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

// derive gives the recipe of a scenario with these steps, each of which is recorded with the entries in its place.
func derive(t *testing.T, steps string, recorded ...[]history.Entry) *Recipe {
	t.Helper()
	doc, err := scenario.Parse([]byte(`apiVersion: wedge/v1alpha1
kind: Scenario
metadata: {name: a}
spec:
  summary: It breaks.
  lab: {kind: {workers: 1}}
  let: {running: "pods.filter(p, p.working)"}
  symptom: {when: "pods.exists(p, p.deleting)", for: 1s}
  healthy: size(running) > 0
  when:
`+steps), "a.yaml")
	must(t, err)
	recording := &Recording{Nodes: []string{"kind-worker"}}
	for i, step := range doc.Arms[1].When {
		recording.Entries = append(recording.Entries, history.Entry{Step: &history.Step{Phase: "when", Text: step.Text, Cause: step.Cause}})
		recording.Entries = append(recording.Entries, recorded[i]...)
	}
	recording.Entries = append(recording.Entries, history.Entry{Ended: true})
	for i := range recording.Entries {
		recording.Entries[i].Time = time.Unix(int64(i), 0)
	}
	recipe, _, err := Derive(doc, "fault", reports.Scenario{Versions: map[string]string{"kubernetes": "v1.34.3"}}, recording)
	must(t, err)
	return recipe
}

func entries(list ...history.Entry) []history.Entry { return list }

func object(kind, name, content string) history.Entry {
	return history.Entry{Object: &history.Object{Kind: kind, Name: name, Content: json.RawMessage(content)}}
}

func readyPod(name string) history.Entry {
	return object("Pod", name, fmt.Sprintf(`{"metadata": {"name": %q, "generateName": "train-", "labels": {"app": "train", "pod-template-hash": "a"}},
		"spec": {"nodeName": "kind-worker", "containers": [{"name": "main"}]},
		"status": {"phase": "Running", "conditions": [{"type": "Ready", "status": "True"}]}}`, name))
}

func workload(admission string) history.Entry {
	return object("Workload", "job-train-12ab3", `{"metadata": {"name": "job-train-12ab3",
		"ownerReferences": [{"kind": "Job", "name": "train", "controller": true}]}, "status": {"admission": `+admission+`}}`)
}

// A cluster whose generated names differ from the recorded ones. It notes each call that changes something, one argument to a line.
const fakeKubectl = `#!/bin/sh
case "$*" in
*"get pods -l app=train"*) printf 'train-old 1/1 Terminating 0\ntrain-aaaaa 1/1 Running 0\ntrain-bbbbb 1/1 Running 0\n' ;;
*"get pods") printf 'NAME READY STATUS\ntrain-aaaaa 1/1 Running 0\ntrain-bbbbb 1/1 Running 0\n' ;;
*"get workloads -o name") printf 'workload/job-train-more-00000\nworkload/job-train-fffff\n' ;;
*"get workloads"*) printf '\njob-train-more-00000 repro\njob-train-fffff <none>\n' ;;
*) printf '%s\n' "$@" >>calls ;;
esac
`

// follow runs the steps after the preparation. A wait that is not over at once fails.
func follow(t *testing.T, recipe *Recipe) (calls string) {
	t.Helper()
	dir := t.TempDir()
	must(t, os.WriteFile(filepath.Join(dir, "kubectl"), []byte(fakeKubectl), 0o755))
	must(t, os.Symlink("kubectl", filepath.Join(dir, "docker")))
	script := "sleep() { exit 9; }\n"
	for _, step := range recipe.Steps[1:] {
		script += step.Script + "\n"
	}
	shell := exec.Command("sh", "-ec", script)
	shell.Dir = dir
	shell.Env = []string{"PATH=" + dir + ":" + os.Getenv("PATH")}
	if output, err := shell.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s\n%s", err, output, script)
	}
	text, err := os.ReadFile(filepath.Join(dir, "calls"))
	must(t, err)
	return string(text)
}

func TestGeneratedNamesAreLookedUpAndWaitsAreForWhatWasSeen(t *testing.T) {
	recipe := derive(t, `
    - {wait: size(running) == 2, note: both train}
    - {cause: true, suspend: job/train}
    - delete: {pods: app=train, force: true}`,
		entries(readyPod("train-x1x1x"), readyPod("train-y2y2y"), workload(`{"clusterQueue": "repro"}`)),
		entries(history.Entry{Call: &history.Call{Method: "patch", Kind: "Workload", Name: "job-train-12ab3", Body: []byte(`{"spec": {"active": false}}`)}}, workload("null")),
		entries(history.Entry{Call: &history.Call{Method: "delete", Kind: "Pod", Name: "train-y2y2y", Force: true}}))
	var sentences []string
	for _, step := range recipe.Steps[1:] {
		sentences = append(sentences, fmt.Sprintf("%s|%s|%t", step.Sentence, step.Note, step.Cause))
	}
	want := []string{
		"Wait until 2 pods are running and ready.|both train|false",
		"Deactivate the Workload of the Job train, so that Kueue evicts it.||true",
		"Wait until the Workload of the Job train has no quota.||true",
		"Delete the running pod with app=train (number 2 of them).||false",
	}
	if diff := cmp.Diff(want, sentences); diff != "" || !recipe.Complete() {
		t.Errorf("complete: %t\n%s", recipe.Complete(), diff)
	}
	const calls = `-n repro patch workload/job-train-fffff --type merge -p {"spec":{"active":false}} ` +
		`-n repro delete pod/train-bbbbb --wait=false --force --grace-period=0`
	if got := strings.Join(strings.Fields(follow(t, recipe)), " "); got != calls {
		t.Error(got)
	}
	if !strings.Contains(recipe.Output, "train-x1x1x   Running   kind-worker   <none>") {
		t.Error(recipe.Output)
	}
}

func TestAFaultIsItsShellCommandOrIsSaidToHaveNone(t *testing.T) {
	stopped := history.Fault{Verb: "stopKubelet", Target: "node/kind-worker", Node: "kind-worker", Inject: "systemctl stop kubelet", Undo: "systemctl start kubelet"}
	started := stopped
	started.Ended = true
	recipe := derive(t, `
    - {cause: true, stopKubelet: {node: worker-1}}
    - release: all
    - raiseXID: {node: worker-1, xid: 79}`,
		entries(history.Entry{Fault: &stopped}),
		entries(history.Entry{Fault: &started}),
		entries(history.Entry{Fault: &history.Fault{Verb: "raiseXID", Target: "node/kind-worker", Node: "kind-worker"}}))
	if got := follow(t, recipe); got != "exec\nkind-worker\nsh\n-c\nsystemctl stop kubelet\nexec\nkind-worker\nsh\n-c\nsystemctl start kubelet\n" {
		t.Error(got)
	}
	last := recipe.Steps[len(recipe.Steps)-1]
	if recipe.Complete() || !last.Missing || !strings.Contains(last.Sentence, "xid: 79") {
		t.Errorf("%+v", last)
	}
}

func TestTextStaysTextInCommands(t *testing.T) {
	const hostile = "a'b\"c $(touch planted) `touch planted` \\\nEOF\ntouch planted"
	patch, _ := json.Marshal(map[string]string{"data": hostile})
	recipe := derive(t, "\n    - {cause: true, exec: {node: worker-1, run: a}}",
		entries(
			history.Entry{Command: &history.Command{Node: "kind-worker", Run: hostile}},
			history.Entry{Call: &history.Call{Method: "patch", Kind: "ConfigMap", Name: "a;b", Body: patch}},
		))
	want := "exec\nkind-worker\nsh\n-c\n" + hostile + "\n-n\nrepro\npatch\nconfigmap/a;b\n--type\nmerge\n-p\n" + string(patch) + "\n"
	if diff := cmp.Diff(want, follow(t, recipe)); diff != "" {
		t.Error(diff)
	}
	printed, err := exec.Command("sh", "-c", hereDocument("cat", hostile)).Output()
	if err != nil || string(printed) != hostile+"\n" {
		t.Errorf("%v: %q", err, printed)
	}
}

func TestTheFlagshipsManifestsNeedNothingOfTheLabs(t *testing.T) {
	doc, err := scenario.Load("fuse-stuck-terminating")
	must(t, err)
	arm, err := doc.Bind(1, scenario.Bindings{ID: Namespace, Nodes: []string{"a", "b"}, ToolsImage: PublicImage, Version: "v1.34.3"})
	must(t, err)
	w := &writer{}
	job := w.apply([]*history.Call{{Kind: "Job", Name: "train", Body: arm.Given[1].Args.(*scenario.Apply).Objects[0].JSON}})
	for _, want := range []string{"apt-get install -y fuse3 bindfs", "bindfs -f /bucket /mnt/gcs/bucket &", "date >/out/rank-$JOB_COMPLETION_INDEX.ckpt", "fusermount -u"} {
		if !strings.Contains(job.Script, want) {
			t.Errorf("it lacks %q", want)
		}
	}
	if job.Missing || strings.Contains(job.Script, "fakegpu") {
		t.Error(job.Script)
	}
	distributed := w.apply([]*history.Call{{Body: []byte(`{"image": "` + PublicImage + `", "command": ["wedge-agent", "train", "--world", "2"]}`)}})
	if !distributed.Missing {
		t.Error(distributed.Script)
	}
}

func TestALoopTakesTheSameSteps(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var steps []Step
		scripts := rapid.SliceOf(rapid.SampledFrom([]string{"a", "b", "c"})).Draw(t, "scripts")
		for _, script := range scripts {
			steps = append(steps, Step{Script: script})
		}
		var taken string
		for _, step := range rollUp(steps) {
			taken += step.Script
			for range step.Times {
				for _, inner := range step.Inner {
					taken += inner.Script
				}
			}
		}
		if taken != strings.Join(scripts, "") {
			t.Fatal(taken)
		}
	})
	if rolled := rollUp([]Step{{Script: "a"}, {Script: "b"}, {Script: "a"}, {Script: "b"}}); len(rolled) != 1 {
		t.Errorf("%+v", rolled)
	}
}
