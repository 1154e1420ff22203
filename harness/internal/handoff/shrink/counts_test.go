package shrink

import (
	"fmt"
	"strings"
	"testing"
)

func jobNamed(name string) string {
	return fmt.Sprintf(`
          - apiVersion: batch/v1
            kind: Job
            metadata: {name: %s}
            spec:
              parallelism: 2
              template:
                metadata: {labels: {app: %[1]s}}
                spec: {restartPolicy: Never, containers: [{name: main, image: tools}]}`, name)
}

// recounted returns the condition once the Job train has lost its second replica.
func recounted(t *testing.T, condition string, jobs ...string) string {
	t.Helper()
	objects := ""
	for _, name := range jobs {
		objects += jobNamed(name)
	}
	c := newCandidate(parse(t, `apiVersion: wedge/v1alpha1
kind: Scenario
metadata: {name: counts}
spec:
  summary: It logs size(pods) == 2.
  lab: {kind: {workers: 2}}
  let:
    working: pods.filter(p, p.working)
    training: working.filter(p, p.job == "train")
  when:
    - cause: true
      apply:
        objects:`+objects+`
    - exec: {node: worker-1, run: "echo 'size(pods) == 2'"}
  symptom: {when: "false", for: 1s}
  healthy: |-
    `+condition+"\n"))
	if _, err := c.without([]int{c.indexOf("the second replica of job/train")}); err != nil {
		t.Fatal(err)
	}
	text, err := c.Marshal()
	if err != nil || !strings.Contains(string(text), "It logs size(pods) == 2.") || !strings.Contains(string(text), "echo 'size(pods) == 2'") {
		t.Errorf("text that is no condition has changed: %v\n%s", err, text)
	}
	return c.Spec.Healthy.Until.Source
}

func TestOnlyTheWorkloadsOwnCountsChange(t *testing.T) {
	// N is a 2 that must become 1, and A one that must do so only where train is the only workload.
	for _, condition := range []string{
		`size(training) == N && size(nodes) == 2`,
		`N == training.size()  &&  size(training)>=N`,
		`size(pods) == A && size(working) >= A`,
		`size(pods.filter(p, p.job == "other")) == 2 || size(pods.filter(p, p.job != "train")) == 2`,
		`size(pods.filter(p, p.ready && p.labels.app == "train")) == N && size(pods.filter(p, p.labels["app"] == "other")) == 2`,
		`size(pods.filter(p, p.name.startsWith("train-"))) == N && size(training) == 20`,
		`pods.all(p, size(p.containers) == 2 && p.containers.all(c, int(c.exitCode) == 2))`,
		`jobs.exists(j, j.name == "train" && j.active == N) && jobs.exists(j, j.name == "other" && j.active == 2)`,
		`"é$(arm.id) size(training) == 2" != "" && size(training) == N`,
	} {
		original := strings.NewReplacer("N", "2", "A", "2").Replace(condition)
		if got, want := recounted(t, original, "train"), strings.NewReplacer("N", "1", "A", "1").Replace(condition); got != want {
			t.Errorf("alone:\n got %s\nwant %s", got, want)
		}
		if got, want := recounted(t, original, "train", "other"), strings.NewReplacer("N", "1", "A", "2").Replace(condition); got != want {
			t.Errorf("beside another Job:\n got %s\nwant %s", got, want)
		}
	}
}

func TestACommandFindsItsFilesWithoutTheSubPath(t *testing.T) {
	const command = "train --data=/in/a /in; cat /input /x/in '/in'"
	if got := movePaths(command, "/in", "/in/sub"); got != "train --data=/in/sub/a /in/sub; cat /input /x/in '/in/sub'" {
		t.Error(got)
	}
}
