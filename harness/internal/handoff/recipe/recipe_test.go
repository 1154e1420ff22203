package recipe

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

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
"get pods -A") printf 'kube-system etcd\nkueue-system   kueue-controller-manager-7b-bbbbb 1/1\n' ;;
"-n kueue-system get pods -o name") echo pod/kueue-controller-manager-7b-bbbbb ;;
*"jsonpath={.spec.nodeName}") echo kind-worker2 ;;
*"jsonpath={.metadata.uid}") echo some-uid ;;
*"pod/train-aaaaa -o jsonpath={.status.podIP}") echo 10.244.2.9 ;;
"exec -i "*) node=$3; shift 3; node=$node "$@" ;;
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
	must(t, os.WriteFile(filepath.Join(dir, "nft"), []byte("#!/bin/sh\necho \"on $node: $*\" >>calls\n"), 0o755))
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
		entries(history.Entry{Call: &history.Call{Method: history.Patch, Kind: "Workload", Name: "job-train-12ab3", Body: []byte(`{"spec": {"active": false}}`)}}, workload("null")),
		entries(history.Entry{Call: &history.Call{Method: history.Delete, Kind: "Pod", Name: "train-y2y2y", Force: true}}))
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
			history.Entry{Call: &history.Call{Method: history.Patch, Kind: "ConfigMap", Name: "a;b", Body: patch}},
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

func TestACallGoesToItsOwnNamespace(t *testing.T) {
	apply := func(kind, namespace string) history.Entry {
		return history.Entry{Call: &history.Call{Method: history.Apply, Kind: kind, Namespace: namespace, Name: "a", Body: []byte(`{"kind": "` + kind + `"}`)}}
	}
	recipe := derive(t, "\n    - {cause: true, delete: {pods: app=train}}\n    - apply: {objects: [{apiVersion: v1, kind: ConfigMap, metadata: {name: a}}]}",
		entries(
			history.Entry{Call: &history.Call{Method: history.Patch, Kind: "Deployment", Namespace: "other", Name: "a", Subresource: "scale", Body: []byte("{}")}},
			history.Entry{Call: &history.Call{Method: history.Delete, Kind: "Pod", Namespace: "kueue-system", Name: "kueue-controller-manager-5f7c9d8b6-x2k4z"}},
		),
		entries(apply("CustomResourceDefinition", ""), apply("Widget", Namespace), apply("ClusterQueue", ""), apply("ConfigMap", "other")))
	const want = `-n other patch deployment/a --type merge -p {} --subresource scale ` +
		`-n kueue-system delete pod/kueue-controller-manager-7b-bbbbb --wait=false ` +
		`-n repro apply -f - wait crd a --for condition=Established -n repro apply -f - -n other apply -f -`
	if diff := cmp.Diff(want, strings.Join(strings.Fields(follow(t, recipe)), " ")); diff != "" {
		t.Error(diff)
	}
}

func TestAFirewallGetsTheReadersAddresses(t *testing.T) {
	pod := object("Pod", "train-x1x1x", `{"metadata": {"name": "train-x1x1x", "generateName": "train-", "labels": {"app": "train"}},
		"spec": {"nodeName": "kind-worker"}, "status": {"phase": "Running", "podIP": "10.244.1.5"}}`)
	lossFrom := func(address string) *Recipe {
		loss := history.Fault{Verb: "packetLoss", Target: "traffic from pod/train-x1x1x to anywhere", Node: "kind-worker", Inject: "nft 'ip saddr { " + address + " } drop'"}
		return derive(t, "\n    - pause: 1s\n    - {cause: true, packetLoss: {from: {pods: app=train}, percent: 30}}", entries(pod), entries(history.Entry{Fault: &loss}))
	}
	recipe := lossFrom("10.244.1.5")
	recipe.Steps = slices.Delete(recipe.Steps, 1, 2) // the pause
	if got := follow(t, recipe); got != "on kind-worker2: ip saddr { 10.244.2.9 } drop\n" || !recipe.Complete() {
		t.Errorf("%s\n%+v", got, recipe.Steps)
	}
	if unknown := lossFrom("10.96.0.7"); unknown.Complete() {
		t.Errorf("an address that the reader's cluster may not have was given: %+v", unknown.Steps)
	}
}

func TestAControllerIsFoundAndInstalled(t *testing.T) {
	killed := history.Fault{Verb: "killController", Target: "pod/kueue-controller-manager-5f7c9d8b6-x2k4z", Node: controlPlane}
	recipe := derive(t, "\n    - {cause: true, killController: kueue}", entries(history.Entry{Fault: &killed}))
	if got := follow(t, recipe); got != "exec\nkind-worker2\nsh\n-c\n"+killContainers+"\nsome-uid\n" {
		t.Error(got)
	}
	if !strings.Contains(recipe.Setup[0].Script, "/kueue/releases/") || recipe.Steps[1].Sentence != "Kill the pod of kueue-controller-manager with SIGKILL." {
		t.Errorf("%+v", recipe)
	}
}

func TestOnlyAHeldFaultOnAControllerHasAPause(t *testing.T) {
	for verb, wantPause := range map[string]bool{"killController": false, "restartController": false, "freezeController": true} {
		began := history.Fault{Verb: verb, Target: "pod/kueue-controller-manager-5f7c9d8b6-x2k4z", Node: controlPlane}
		ended := began
		ended.Ended = true
		recipe := derive(t, "\n    - {cause: true, "+verb+": kueue}", entries(history.Entry{Fault: &began}, history.Entry{Fault: &ended}))
		if paused := slices.ContainsFunc(recipe.Steps, func(s Step) bool { return s.Script == "sleep 1" }); paused != wantPause {
			t.Errorf("%s: %+v", verb, recipe.Steps)
		}
	}
}

func TestARecipeSaysWhetherTheRunHadLeaderElection(t *testing.T) {
	killed := history.Fault{Verb: "killController", Target: "pod/kueue-controller-manager-5f7c9d8b6-x2k4z", Node: controlPlane}
	for elects, wantNote := range map[string]bool{"true": false, "false": true} {
		steps := "\n    - configureKueue: {config: {leaderElection: {leaderElect: " + elects + "}}}\n    - {cause: true, killController: kueue}"
		recipe := derive(t, steps, nil, entries(history.Entry{Fault: &killed}))
		if strings.Contains(strings.Join(recipe.Changes, "\n"), "no leader election") != wantNote {
			t.Errorf("with leaderElect: %s, it says %q", elects, recipe.Changes)
		}
	}
}

func TestTheFieldsThatASymptomReadsAreShown(t *testing.T) {
	recording := &Recording{Entries: entries(
		object("Widget", "a", `{"metadata": {"name": "a"}, "spec": {"size": 2}, "status": {"parts": ["x"], "other": 1}}`),
		history.Entry{Ended: true})}
	state := recording.Outcome()
	recipe := Recipe{readings: readings([]string{`objects("example.com/v1", "Widget").all(w, w.?status.parts.orValue([]).size() == w.spec.size)`, "p.object().status.phase"}, state)}
	want := []Field{{"Widget", "a", "status.parts", "[x]"}, {"Widget", "a", "spec.size", "2"}}
	if diff := cmp.Diff(want, recipe.FieldsIn(state)); diff != "" {
		t.Error(diff)
	}
	if got := recipe.readings[0].table().command; got != "kubectl -n repro get widget -o custom-columns=WIDGET:.metadata.name,PARTS:.status.parts,SIZE:.spec.size" {
		t.Error(got)
	}
}

func TestNoWaitIsForAStateThatPassesAtOnce(t *testing.T) {
	job := func(suspended bool) history.Entry {
		return object("Job", "train", fmt.Sprintf(`{"metadata": {"name": "train"}, "spec": {"suspend": %t}}`, suspended))
	}
	recipe := derive(t, `
    - {cause: true, wait: "jobs.exists(j, j.suspended)"}
    - wait: "jobs.exists(j, !j.suspended)"
    - pause: 1s`,
		entries(job(true)), entries(job(false)), entries())
	if first := recipe.Steps[1]; strings.Contains(first.Script, "until") || recipe.Steps[2].Sentence != "Wait until the Job train is no longer suspended." {
		t.Errorf("%+v", recipe.Steps[1:])
	}
}

func TestEachOfSeveralDeletedPodsIsTheFirstThatIsLeft(t *testing.T) {
	deletion := func(name string) history.Entry {
		return history.Entry{Call: &history.Call{Method: history.Delete, Kind: "Pod", Name: name}}
	}
	recipe := derive(t, "\n    - wait: size(running) == 2\n    - {cause: true, delete: {pods: app=train}}",
		entries(readyPod("train-x1x1x"), readyPod("train-y2y2y")), entries(deletion("train-x1x1x"), deletion("train-y2y2y")))
	if second := recipe.Steps[3].Script; !strings.Contains(second, "sed -n 1p") {
		t.Error(second)
	}
}

func TestTheLoopThatStandsInForATrainerTakesItsSteps(t *testing.T) {
	script := new(writer).withPublicPrograms("exec wedge-agent train --steps 3 --step-time 1ms")
	printed, err := exec.Command("sh", "-c", script).Output()
	if err != nil || string(printed) != "step\nstep\nstep\n" {
		t.Errorf("%s: %v: %q", script, err, printed)
	}
}

func TestAMountThatIsToHangIsServedFromAnother(t *testing.T) {
	const start = "setsid -f wedge-agent bucketfs /shared/data /mnt/nfs"
	w := &writer{recording: &Recording{Entries: entries(history.Entry{Fault: &history.Fault{Verb: "hangFuse"}})}}
	const want = "mkdir -p /shared/data /mnt/nfs /mnt/nfs.lower\nbindfs /shared/data /mnt/nfs.lower\nsetsid -f bindfs -f /mnt/nfs.lower /mnt/nfs"
	if diff := cmp.Diff(want, w.prepareMount(start, w.withPublicPrograms(start))); diff != "" {
		t.Error(diff)
	}
}

func TestAWaitForReclaimablePodsIsNotOnlyForQuota(t *testing.T) {
	reclaimed := object("Workload", "train", `{"metadata": {"name": "train"}, "status": {"admission": {"clusterQueue": "q"}, "reclaimablePods": [{"name": "main", "count": 1}]}}`)
	recipe := derive(t, `    - wait: workloads.exists(w, w.podSets[0].reclaimable == 1)
    - {cause: true, delete: {object: job/train}}
`, entries(reclaimed), nil)
	if text := fmt.Sprintf("%+v", *recipe); !strings.Contains(text, `reclaimablePods[0].count' | grep -qE '^train +1$'`) {
		t.Error(text)
	}
}
