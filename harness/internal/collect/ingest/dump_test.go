package ingest

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
)

// dumpOf is a list of pods as kubectl prints it, too long to be taken for a paste. Its last pod is stuck.
func dumpOf(t testing.TB, pods int) string {
	template, items := contentOf(t, "testdata/pod.json.in"), []string{}
	for i := range pods {
		deleted := ""
		if i == pods-1 {
			deleted = `"deletionTimestamp": "2020-05-04T09:10:00Z", `
		}
		items = append(items, strings.NewReplacer("@POD@", fmt.Sprintf("%012d", i), "@JOB@", fmt.Sprintf("%012d", i/8), "@INDEX@", strconv.Itoa(i%8),
			"@NODE@", "1", "@DELETED@", deleted, "\n", "\n        ").Replace(strings.TrimSpace(template)))
	}
	return "{\n    \"apiVersion\": \"v1\",\n    \"items\": [\n        " + strings.Join(items, ",\n        ") + "\n    ],\n    \"kind\": \"List\"\n}\n"
}

func TestOfALargeDumpOnlyTheTroubleIsKept(t *testing.T) {
	dump := dumpOf(t, 2*podsKeptWhole)
	snapshot := mustRead(t, dump+sampleText(t, "xid-dmesg-dated.log"), Options{})
	found, pods := snapshot.Findings(), snapshot.Input.Pods
	if len(found) != 2 || len(snapshot.Warnings) > 0 {
		t.Fatalf("found %q, warnings %q", brief(found), snapshot.Warnings)
	}
	before, _, _ := strings.Cut(dump, "deletionTimestamp")
	if line := 1 + strings.Count(before, "\n"); found[0].Evidence[0].Line != line {
		t.Errorf("quoted line %d, want %d", found[0].Evidence[0].Line, line)
	}
	if line := 3 + strings.Count(dump, "\n"); found[1].Evidence[0].Line != line {
		t.Errorf("after the dump, quoted line %d, want %d", found[1].Evidence[0].Line, line)
	}
	// The stuck pod comes with the seven others of its Job.
	stuck := slices.IndexFunc(pods, func(p *corev1.Pod) bool { return p.DeletionTimestamp != nil })
	if len(pods) != podsKeptWhole+8 || pods[stuck].Spec.Containers[0].Image == "" {
		t.Errorf("kept %d pods, and of the stuck one %+v", len(pods), pods[stuck].Spec)
	}
}

func TestLargeListsMayFollowEachOther(t *testing.T) {
	lists := strings.Repeat(sampleText(t, "cluster-info-folder/team-a/events.json"), 3)
	snapshot := mustRead(t, lists+dumpOf(t, 300)+lists+sampleText(t, "cluster-info-folder/team-a/pods.json"), Options{})
	want := []string{"pod-stuck-terminating unknown likely", "volume-mount-failed missing-key confirmed"}
	if got := causesOf(snapshot); !slices.Equal(got, want) || len(snapshot.Warnings) > 0 {
		t.Errorf("found %q, warnings %q", got, snapshot.Warnings)
	}
}

func TestALargeDumpMayBeDamaged(t *testing.T) {
	dump := dumpOf(t, 500)
	for name, text := range map[string]string{
		"cut off in its last pod": dump[:len(dump)-2000],
		"redacted by hand":        strings.Replace(dump, `"python3"`, "<redacted>", 1),
		"a line lost":             strings.Replace(dump, `"resources": {`, "", 1),
		"coloured":                strings.ReplaceAll(dump, `"name"`, "\x1b[34;1m\"name\"\x1b[0m"),
		"quoted":                  asMail(dump, nil),
		"in an issue":             crlf(asIssue(dump, nil), nil),
	} {
		snapshot := mustRead(t, text, Options{})
		if found := snapshot.Findings(); len(found) != 1 || found[0].Subject != "pod/team-a/train-000000000062-3-x2v9k" {
			t.Errorf("%s: found %q, warnings %.300q", name, brief(found), snapshot.Warnings)
		}
	}
}

func BenchmarkRead(b *testing.B) {
	for name, text := range map[string]string{
		"pods":    dumpOf(b, 10_000),
		"kubelet": strings.Repeat(sampleText(b, "fuse-kubelet-journal.log"), 2000),
		"table":   strings.Repeat("team-a   train-b-0-z8q5t   2/2   Running   0   21m   10.244.2.9   gpu-node-02   <none>   <none>\n", 20_000),
		"yaml":    strings.Repeat(sampleText(b, "stuck-pod.yaml")+"---\n", 300),
	} {
		b.Run(name, func(b *testing.B) {
			b.SetBytes(int64(len(text)))
			for b.Loop() {
				mustRead(b, text, Options{})
			}
		})
	}
}

func TestTroubleLateInALargeDumpIsFound(t *testing.T) {
	healthy := strings.Repeat(`{"kind": "Pod", "metadata": {"name": "well"}, "status": {"phase": "Running"}}`+"\n", podsKeptWhole)
	for status, want := range map[string]string{
		`"phase": "Failed", "reason": "Evicted"`:                                                                "pod-failed evicted",
		`"phase": "Running", "containerStatuses": [{"state": {"waiting": {"reason": "CrashLoopBackOff"}}}]`:     "pod-cannot-start crash-loop",
		`"phase": "Failed", "containerStatuses": [{"state": {"terminated": {"reason": "OOMKilled"}}}]`:          "pod-failed out-of-memory",
		`"phase": "Pending", "conditions": [{"type": "PodScheduled", "message": "0/1: 1 Insufficient memory"}]`: "pod-unschedulable insufficient-resources",
	} {
		text := healthy + `{"kind": "Pod", "metadata": {"name": "last"}, "status": {` + status + `}}`
		if got := causesOf(mustRead(t, text, Options{})); !slices.Equal(got, []string{want + " confirmed"}) {
			t.Errorf("%s: found %q", status, got)
		}
	}
}
