package reproduce

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/wedge/wedge/harness/internal/scenario"
)

func contentOf(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

// podIn returns the pod of the Job that the draft applies, or nil.
func podIn(t *testing.T, draft Draft) *corev1.PodSpec {
	t.Helper()
	doc, err := scenario.Parse(draft.Text, "draft")
	if err == nil {
		err = doc.CheckObjects()
	}
	if err != nil {
		t.Fatalf("%v\n%s", err, draft.Text)
	}
	for apply := range scenario.All[*scenario.Apply](&doc.Scenario) {
		var job batchv1.Job
		if json.Unmarshal(apply.Objects[0].JSON, &job) == nil && job.Kind == "Job" {
			return &job.Spec.Template.Spec
		}
	}
	return nil
}

func TestATrimmedPodGivesTheJobOfTheWholeOne(t *testing.T) {
	trimmed := contentOf(t, "testdata/trimmed-pod.txt")
	whole := contentOf(t, filepath.Join(samples, "stuck-pod.yaml"))
	noStatuses, _, _ := strings.Cut(trimmed, "  containerStatuses:")
	replace := func(old, replacement string) string {
		if !strings.Contains(whole, old) {
			t.Fatalf("the sample has no %q", old)
		}
		return strings.Replace(whole, old, replacement, 1)
	}
	want := podIn(t, draftOf(t, "stuck-pod.yaml"))
	for name, c := range map[string]struct{ text, guess string }{
		"folded lines":          {trimmed, "the restartPolicy of fuse is Always"},
		"a redacted mount":      {trimmed, "main mounts the volume b at /out, as its status says"},
		"and no status":         {noStatuses + "  phase: Failed\n", "main mounts the volume b at /out, since a FUSE daemon"},
		"a redacted volume":     {replace("  - emptyDir: {}\n    name: b\n", "  - emptyDir: {}\n    name: <redacted>\n"), `the volume "<redacted>", which nothing mounts, is b`},
		"the daemon's mount":    {replace("Bidirectional\n      name: b\n", "Bidirectional\n      name: xxx\n"), "fuse mounts the volume b"},
		"a redacted path":       {replace("mountPath: /out", "mountPath: REDACTED"), "main mounts b at /out, as its status says"},
		"no restartPolicy":      {replace("    restartPolicy: Always\n", ""), "fuse is a native sidecar"},
		"a redacted policy":     {replace("restartPolicy: Always", "restartPolicy: xxx"), "fuse is a native sidecar"},
		"a medium that is none": {replace("emptyDir: {}", "emptyDir: {medium: xxx}"), "the emptyDir b is on disk"},
	} {
		t.Run(name, func(t *testing.T) {
			draft, err := draftFrom(t, c.text)
			if err != nil {
				t.Fatal(err)
			}
			if diff := cmp.Diff(want, podIn(t, draft)); diff != "" {
				t.Error(diff)
			}
			if !slices.ContainsFunc(draft.Guessed, func(line string) bool { return strings.Contains(line, c.guess) }) {
				t.Errorf("no guess has %q:\n%s", c.guess, draft.Notes())
			}
		})
	}
}

// damage deletes some lines, and redacts the values of others, as people do before they paste.
func damage(text string, random *rand.Rand) string {
	lines := strings.Split(text, "\n")
	marks := []string{"xxx", "<redacted>", "[REDACTED]", "***", "...", `""`, "/.../x", "$(params.x)"}
	for range 1 + random.IntN(1+len(lines)/15) {
		at := random.IntN(len(lines))
		key, _, hasValue := strings.Cut(lines[at], ": ")
		if hasValue && random.IntN(2) == 0 {
			lines[at] = key + ": " + marks[random.IntN(len(marks))]
		} else if len(lines) > 3 {
			lines = slices.Delete(lines, at, min(len(lines), at+1+random.IntN(2)))
		}
	}
	return strings.Join(lines, "\n")
}

func TestDamagedEvidenceGivesAValidScenarioOrAClearRefusal(t *testing.T) {
	for sample, seeds := range map[string]uint64{"stuck-pod.yaml": 120, "failed-describe-1.34.txt": 30, "configmap-describe.txt": 40, "redacted-issue.md": 20} {
		text := contentOf(t, filepath.Join(samples, sample))
		matched := uint64(0)
		for seed := range seeds {
			t.Run(fmt.Sprint(sample, "/", seed), func(t *testing.T) {
				draft, err := draftFrom(t, damage(text, rand.New(rand.NewPCG(seed, 0))))
				if err != nil && strings.Contains(err.Error(), "nothing was recognised in stdin; give the output of kubectl") {
					return
				}
				if err != nil {
					t.Fatal(err)
				}
				pod := podIn(t, draft)
				if !draft.Matched {
					return
				}
				matched++
				for _, c := range pod.InitContainers {
					if c.Command[2] != "true" && !isSidecar(c) {
						t.Errorf("the init container %s never ends:\n%s", c.Name, draft.Text)
					}
				}
			})
		}
		if matched < seeds/2 {
			t.Errorf("%s: only %d of %d damaged copies gave more than a skeleton", sample, matched, seeds)
		}
	}
}

func TestEachMountOfADaemonsVolumeMayBeTheRedactedOne(t *testing.T) {
	const pod = `apiVersion: v1
kind: Pod
metadata: {name: train-0, namespace: team, deletionTimestamp: "2026-05-04T09:10:00Z"}
spec:
  initContainers:
  - name: gcsfuse
    restartPolicy: Always
    volumeMounts: [{name: %s, mountPath: /mnt/gcs, mountPropagation: Bidirectional}]
  containers:
  - name: main
    volumeMounts:
    - {name: shm, mountPath: /scratch}
    - {name: %s, mountPath: /in, subPath: in, readOnly: true}
    - {name: %s, mountPath: /out, subPath: out}
  volumes: [{name: shm, emptyDir: {}}, {name: gcs, emptyDir: {}}, {name: trimmed-away, emptyDir: {}}]
status: {phase: Failed}
`
	for redacted := range 3 {
		names := []string{"gcs", "gcs", "gcs"}
		names[redacted] = "xxx"
		draft, err := draftFrom(t, fmt.Sprintf(pod, names[0], names[1], names[2]))
		if err != nil {
			t.Fatal(err)
		}
		if mounts := mountsOf(podIn(t, draft), "gcs"); len(mounts) != 3 {
			t.Errorf("%v: only %d mounts are of the daemon's volume:\n%s", names, len(mounts), draft.Notes())
		}
	}
}

// The sample is model-written, with the shape and the damage of the report that Wedge's first scenario came from.
func TestAReportAsItsAuthorTrimmedItGivesAJobThatTheAPITakes(t *testing.T) {
	draft, err := draftFrom(t, contentOf(t, "testdata/trimmed-report.md"))
	if err != nil {
		t.Fatal(err)
	}
	pod := podIn(t, draft)
	if pod == nil {
		t.Fatal(draft.Notes())
	}
	sidecar := pod.InitContainers[0]
	if !isSidecar(sidecar) || !strings.Contains(sidecar.Lifecycle.PreStop.Exec.Command[2], `fusermount -u "$point"`) {
		t.Errorf("the sidecar or its hook is lost:\n%s", draft.Text)
	}
	if mounts := mountsOf(pod, sidecar.VolumeMounts[0].Name); len(mounts) != 3 {
		t.Errorf("only %d mounts are of the daemon's volume:\n%s", len(mounts), draft.Notes())
	}
	for _, want := range []string{"model: H200", "completionMode: Indexed", "suspend: job/pretrain"} {
		if !strings.Contains(body(draft), want) {
			t.Errorf("it lacks %q:\n%s", want, draft.Text)
		}
	}
}
