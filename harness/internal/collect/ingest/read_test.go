package ingest

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/wedge/wedge/harness/internal/detect"
	"github.com/wedge/wedge/reports"
)

func readText(t testing.TB, text string, options Options) (Snapshot, error) {
	return Read(t.Context(), []string{"-"}, strings.NewReader(text), options)
}

func mustRead(t testing.TB, text string, options Options) Snapshot {
	t.Helper()
	snapshot, err := readText(t, text, options)
	if err != nil {
		t.Fatal(err)
	}
	return snapshot
}

func sampleText(t testing.TB, name string) string {
	return contentOf(t, filepath.Join(samplesFolder, name))
}

func warns(snapshot Snapshot, words string) bool {
	return slices.ContainsFunc(snapshot.Warnings, func(warning string) bool { return strings.Contains(warning, words) })
}

func TestEveryCauseHasASample(t *testing.T) {
	// Only a node's agent can show these.
	covered := map[string]bool{"pod-stuck-terminating teardown-backoff": true, "gpu-unhealthy withdrawn": true}
	for _, s := range samples(t) {
		for _, want := range s.want {
			covered[want.id+" "+want.cause] = true
		}
	}
	for _, d := range detect.All() {
		for _, cause := range d.Causes {
			if !covered[d.ID+" "+cause.Name] {
				t.Errorf("expected.tsv has no row for %s / %s", d.ID, cause.Name)
			}
		}
	}
}

func TestInputOfNoKnownKindIsAnError(t *testing.T) {
	for name, text := range map[string]string{
		"empty":             "",
		"blank":             "\n \n",
		"prose":             "Hello, my pods are broken. The node is unhealthy and the version is 1.2.3.\n",
		"a prompt alone":    "$ kubectl get pods\n",
		"an empty fence":    "```yaml\n```\n",
		"another log":       "2026-05-04 09:00:01 INFO starting on :8080\n2026-05-04 09:00:02 ERROR could not connect\n",
		"a web server log":  `192.0.2.1 - - [04/May/2026:09:00:01 +0000] "GET /nodes HTTP/1.1" 404 12` + "\n",
		"another YAML":      "name: ci\non: [push]\njobs:\n  build:\n    runs-on: ubuntu-latest\n",
		"another JSON":      `{"name":"pkg","version":"1.0.0","dependencies":{"a":"1"}}`,
		"another kind":      "apiVersion: v1\nkind: Service\nmetadata: {name: web}\n",
		"CSV":               "NAME,COUNT\na,1\nb,2\n",
		"a failed query":    `{"status":"error","errorType":"bad_data","error":"1:5: parse error"}`,
		"a refused request": `{"apiVersion":"v1","kind":"Status","status":"Failure","reason":"Forbidden","code":403}`,
		"binary":            "\x7fELF\x02\x01\x01" + strings.Repeat("\x00\x00\x01\x00\x00\x00\x07", 200),
	} {
		if snapshot, err := readText(t, text, Options{}); err == nil || !strings.Contains(err.Error(), "nothing was recognised in stdin") {
			t.Errorf("%s: error %v, findings %q", name, err, brief(snapshot.Findings()))
		}
	}
}

func TestWarningsNameWhatCouldNotBeRead(t *testing.T) {
	snapshot := mustRead(t, sampleText(t, "redacted-issue.md"), Options{})
	want := []string{"stdin: the YAML on lines 19, 23, 30 could not be read; the rest of its object was",
		"stdin:13: metadata.annotations of the Pod tune-k-0-r9d4w could not be read; the rest of it was", "stdin: nothing was recognised on lines 1, 10"}
	if diff := cmp.Diff(want, snapshot.Warnings); diff != "" {
		t.Error(diff)
	}
	for _, name := range []string{"stuck-pod.yaml", "cluster-info-dump.txt", "node-lost-describe.txt", "healthy-lab-workload-describe.txt", "sinfo-reasons.txt", "fuse-kubelet-journal.log"} {
		if snapshot := mustRead(t, sampleText(t, name), Options{}); len(snapshot.Warnings) > 0 {
			t.Errorf("%s is clean, and has the warnings %q", name, snapshot.Warnings)
		}
	}
}

func TestACutOffEndKeepsWhatCameBefore(t *testing.T) {
	for name, lastWords := range map[string]string{
		"stuck-pod.yaml":            "mountPropagation: Bidirectional",
		"admission-pod.yaml":        "devices unavailable",
		"driver-events.yaml":        "reason: FailedMount",
		"jobset-unschedulable.json": `"PodScheduled"`,
		"gke-worker-logs.json":      "hang detected",
		"failed-kill-describe.txt":  "error killing pod",
		"gres-drain-scontrol.txt":   "count reported",
		"kill-task-failed.txt":      ":17 n1\n",
		"stale-nfs-kubelet.log":     "file handle",
	} {
		text := sampleText(t, name)
		want, from := mustRead(t, text, Options{}).Findings()[0], strings.Index(text, lastWords)+len(lastWords)
		for end := from; end < len(text); end += 1 + (len(text)-from)/150 {
			snapshot := mustRead(t, text[:end], Options{})
			if !slices.ContainsFunc(snapshot.Findings(), expectation{id: want.ID, cause: want.Cause}.matches) {
				t.Errorf("%s, cut after %q: found %q", name, text[end-20:end], brief(snapshot.Findings()))
				break
			}
			if strings.HasSuffix(name, ".json") && end < len(text)-1 && !warns(snapshot, "cut off") {
				t.Errorf("%s, cut after %q: the warnings are %q", name, text[end-20:end], snapshot.Warnings)
			}
		}
	}
}

func TestAQuotationHasTheLineThatShowsIt(t *testing.T) {
	for name, words := range map[string]string{
		"stuck-pod.yaml":            "mountPropagation: Bidirectional",
		"redacted-issue.md":         "deletionTimestamp",
		"admission-pod.yaml":        "Allocate failed",
		"finalizer-pod.yaml":        "finalizers",
		"failed-index.yaml":         "failedIndexes",
		"failed-kill-describe.txt":  "FailedKillPod",
		"gres-drain-scontrol.txt":   "Reason=gres/gpu",
		"gpu-bind-quoted-mail.txt":  "Failed to bind local",
		"cluster-info-dump.txt":     "non-existent config key",
		"jobset-unschedulable.json": "0/4 nodes",
		"gke-worker-logs.json":      "Megascale hang",
		"xid-node.txt":              "Xid=94",
	} {
		text := sampleText(t, name)
		lines, quotes := strings.Split(text, "\n"), mustRead(t, text, Options{}).Findings()[0].Evidence
		if !slices.ContainsFunc(quotes, func(q reports.Evidence) bool { return q.File == "stdin" && strings.Contains(lines[q.Line-1], words) }) {
			t.Errorf("%s: no quotation points to %q: %+v", name, words, quotes)
		}
	}
}

func TestWhatNowIs(t *testing.T) {
	pod := sampleText(t, "finalizer-pod.yaml")
	deleted := time.Date(2026, 5, 4, 7, 12, 40, 0, time.UTC)
	for name, test := range map[string]struct {
		before string
		at     time.Time
		want   []string
	}{
		"--at, just after":     {at: deleted.Add(time.Minute)},
		"--at, long after":     {at: deleted.Add(time.Hour), want: []string{"pod-stuck-terminating finalizer confirmed"}},
		"a date, just after":   {before: "$ date -u\nMon May  4 07:13:00 UTC 2026\n$ kubectl get pod -o yaml\n"},
		"a date, long after":   {before: "$ date -u\nMon May  4 09:13:00 UTC 2026\n$ kubectl get pod -o yaml\n", want: []string{"pod-stuck-terminating finalizer confirmed"}},
		"--at wins over date":  {before: "$ date -u\nMon May  4 09:13:00 UTC 2026\n$ kubectl get pod -o yaml\n", at: deleted},
		"the clock is no more": {want: []string{"pod-stuck-terminating finalizer likely"}},
	} {
		g := newGatherer(Options{At: test.at})
		if err := g.readStream(t.Context(), source{name: stdinName}, strings.NewReader(test.before+pod)); err != nil {
			t.Fatal(err)
		}
		if diff := cmp.Diff(test.want, causesOf(g.snapshot(deleted.Add(24*time.Hour)))); diff != "" {
			t.Errorf("%s: %s", name, diff)
		}
	}
}

func TestAtLooksThirtyMinutesEitherSide(t *testing.T) {
	raised := time.Date(2026, 5, 4, 3, 41, 16, 0, time.UTC)
	for _, name := range []string{"xid-dmesg-dated.log", "xid-79-journal.log", "xid-old-plugin.log"} {
		for minutes, found := range map[int]int{-31: 0, -29: 1, 29: 1, 31: 0} {
			snapshot := mustRead(t, sampleText(t, name), Options{At: raised.Add(time.Duration(minutes) * time.Minute)})
			if len(snapshot.Findings()) != found || found == 0 && !warns(snapshot, "over 30 minutes from --at") {
				t.Errorf("%s, %d minutes later: found %q, warnings %q", name, minutes, brief(snapshot.Findings()), snapshot.Warnings)
			}
		}
	}
}

func TestAJobSetFindingAsksOnlyForWhatItLacks(t *testing.T) {
	next := mustRead(t, sampleText(t, "gke-host-error/restarts.json")+sampleText(t, "gke-host-error/nodes.json"), Options{}).Findings()[0].Next
	for query, asked := range map[string]bool{
		`kube_jobset_restarts`:     false,
		`resource.type="k8s_node"`: false,
		`from 2026-05-04T08:35:00Z to 2026-05-04T09:35:00Z: kubernetes_io:node_pool_interruption_count{cluster_name="train"}`: true,
		`labels."k8s-pod/jobset_sigs_k8s_io/jobset-name"="pretrain" AND timestamp>="2026-05-04T08:35:00Z"`:                    true,
	} {
		if strings.Contains(next, query) != asked {
			t.Errorf("%s should be asked for: %t\n%s", query, asked, next)
		}
	}
}

func TestVersionsAreTakenFromTheFiles(t *testing.T) {
	var text string
	for _, name := range []string{"backlog-v1beta1.json", "node-lost-tables.txt", "gres-drain-scontrol.txt", "condor-crash/StartLog"} {
		text += sampleText(t, name) + "\n"
	}
	snapshot := mustRead(t, text, Options{})
	if diff := cmp.Diff(map[string]string{"kubernetes": "v1.33.2", "slurm": "24.05.4", "condor": "8.8.7"}, snapshot.Versions); diff != "" || snapshot.KueueAPI != "v1beta1" {
		t.Errorf("Kueue's API is %q; %s", snapshot.KueueAPI, diff)
	}
}

func savedEvidence(version int, thresholds string) string {
	return fmt.Sprintf(`{"schemaVersion": %d, "capturedAt": "2026-05-04T09:00:20Z", "thresholds": {%s}, "pods": [
		{"metadata": {"name": "p", "namespace": "ns", "uid": "u", "deletionTimestamp": "2026-05-04T09:00:00Z", "finalizers": ["example.com/keep"]}}]}`, version, thresholds)
}

func TestSavedEvidenceHasItsOwnTimeAndThresholds(t *testing.T) {
	for thresholds, want := range map[string][]string{
		``:                                  nil,
		`"overdue": "10s", "novelty": "1h"`: {"pod-stuck-terminating finalizer confirmed"},
	} {
		if diff := cmp.Diff(want, causesOf(mustRead(t, savedEvidence(reports.SchemaVersion, thresholds), Options{}))); diff != "" {
			t.Errorf("with %s: %s", thresholds, diff)
		}
	}
	for text, want := range map[string]string{
		savedEvidence(reports.SchemaVersion, `"overdue": "soon"`): `overdue: "soon" is not a duration`,
		savedEvidence(reports.SchemaVersion+1, ""):                "use a newer wedge",
	} {
		if _, err := readText(t, text, Options{}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestOfAnArmsFolderOnlyItsEvidenceCounts(t *testing.T) {
	run := t.TempDir()
	arm, earlier := filepath.Join(run, "scenario", "fault"), filepath.Join(run, "earlier", "then", "scenario", "fault")
	if err := errors.Join(os.MkdirAll(arm, 0o755), os.MkdirAll(earlier, 0o755)); err != nil {
		t.Fatal(err)
	}
	for path, text := range map[string]string{
		filepath.Join(earlier, "evidence.json"): savedEvidence(reports.SchemaVersion, `"overdue": "10s"`),
		filepath.Join(run, "history.jsonl"):     "{}",
		filepath.Join(arm, "evidence.json"):     savedEvidence(reports.SchemaVersion, `"overdue": "10s"`),
		filepath.Join(arm, "kubelet.log"):       sampleText(t, "stale-nfs-kubelet.log"),
	} {
		if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	for _, folder := range []string{run, filepath.Dir(arm), arm} {
		snapshot, err := Read(t.Context(), []string{folder}, nil, Options{})
		if diff := cmp.Diff([]string{"pod-stuck-terminating finalizer confirmed"}, causesOf(snapshot)); diff != "" || err != nil {
			t.Fatalf("%s: %v %s", folder, err, diff)
		}
		if quote := snapshot.Findings()[0].Evidence[0]; quote.File != filepath.Join(arm, "evidence.json") || quote.Line != 2 {
			t.Errorf("%s: quoted %+v", folder, quote)
		}
	}
}

func TestAnInterruptEndsTheReading(t *testing.T) {
	ctx, interrupt := context.WithCancel(t.Context())
	interrupt()
	if _, err := Read(ctx, []string{"-"}, endless("a line\n"), Options{}); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestARedactedValueCostsOnlyItself(t *testing.T) {
	text := sampleText(t, "stuck-pod.yaml")
	for _, key := range []string{"creationTimestamp", "uid", "resourceVersion", "nvidia.com/gpu", "image", "hostIP", "startedAt", "restartCount", "nodeName", "namespace", "containerID"} {
		value := regexp.MustCompile(`(?m)^([ -]*` + key + `:) .*$`)
		for _, blank := range []string{"<redacted>", "***", "[REDACTED]", "XXXX", "{{ hidden }}", `"cut`, "@ours: secret", "█████"} {
			snapshot := mustRead(t, value.ReplaceAllString(text, "$1 "+blank), Options{})
			if got := causesOf(snapshot); !slices.Equal(got, []string{"pod-stuck-terminating dead-fuse-mount likely"}) {
				t.Errorf("%s: %s gives %q", key, blank, got)
			}
		}
	}
}

func TestAMistypedKindHidesNothing(t *testing.T) {
	text := strings.Replace(sampleText(t, "node-gpu0.yaml"), "kind: Node", "kind: Node.", 1)
	if found := mustRead(t, text, Options{}).Findings(); len(found) != 1 || found[0].Cause != "none-allocatable" {
		t.Errorf("found %q", brief(found))
	}
}
