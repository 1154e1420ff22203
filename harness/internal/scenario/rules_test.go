package scenario

import (
	"strings"
	"testing"
)

const validJob = `apiVersion: batch/v1
kind: Job
metadata: {name: train, labels: {gpus: "$(with.gpus)"}}
spec:
  parallelism: 2
  template:
    spec:
      restartPolicy: Never
      initContainers:
        - name: fuse
          image: $(images.tools)
          restartPolicy: Always
          startupProbe: {exec: {command: ["true"]}}
          securityContext: {privileged: true}
          volumeMounts: [{name: data, mountPath: /data, mountPropagation: Bidirectional}]
      containers:
        - name: main
          image: $(images.tools)
          resources: {limits: {cpu: 1}}
          volumeMounts: [{name: data, mountPath: /out, subPath: out}]
      volumes: [{name: data, emptyDir: {}}]
`

func TestWhatTheAPIWouldRefuseGetsItsLine(t *testing.T) {
	must(t, mustLoad(t, sample, validJob).CheckObjects())
	for _, c := range []struct{ old, new, line, want string }{
		{"restartPolicy: Always", `restartPolicy: "Always failureThreshold: 3"`, "12", "use one of: Always, Never, OnFailure"},
		{"Bidirectional", "bidirectional", "15", `did you mean "Bidirectional"`},
		{"parallelism: 2", `parallelism: "2"`, "5", "a whole number"},
		{"parallelism: 2", "parallelism: -2", "5", "greater than or equal to 0"},
		{`"$(with.gpus)"`, "$(with.gpus)", "3", "text, in quotes"},
		{"cpu: 1", "cpu: lots", "19", "a valid Quantity"},
		{"{limits:", "{requests: {cpu: 2}, limits:", "19", "over the limit"},
		{"name: train", "name: Train", "3", "metadata.name"},
		{"name: main", "name: fuse", "17", "Duplicate"},
		{"name: data, mountPath: /out", "name: xxx, mountPath: /out", "20", "no volume of this name"},
		{"subPath: out", "subPath: ../out", "20", "must be relative"},
		{"privileged: true", "privileged: false", "15", "Bidirectional needs"},
		{"      restartPolicy: Never\n", "", "7", "Never or OnFailure"},
		{"          restartPolicy: Always\n", "", "10", "must be a sidecar"},
		{"parallelism: 2", "parallelism: 2\n  completionMode: Indexed", "4", "spec.completions"},
		{"batch/v1\nkind: Job", "apps/v1\nkind: Deployment", "8", `supported values: "Always"`},
	} {
		err := mustLoad(t, sample, strings.Replace(validJob, c.old, c.new, 1)).CheckObjects()
		if err == nil || !strings.HasPrefix(err.Error(), "job.yaml:"+c.line+": ") || !strings.Contains(err.Error(), c.want) || strings.Count(err.Error(), c.want) > 1 {
			t.Errorf("%q: got %v\nwant line %s, once: %s", c.new, err, c.line, c.want)
		}
	}
}

func TestObjectsThatCouldRunAreNotRefused(t *testing.T) {
	for name, step := range map[string]string{
		"a step that no arm takes":        `{if: "false", apply: {objects: [{apiVersion: v1, kind: ConfigMap, metadata: {name: No}}]}}`,
		"some fields of a Job's pod":      `apply: {objects: [{apiVersion: v1, kind: Pod, metadata: {name: train-0, labels: {a: b}}}]}`,
		"a field of a newer release":      `apply: {objects: [{apiVersion: v1, kind: ConfigMap, metadata: {name: a}, yetToBeInvented: 1}]}`,
		"a kind with other names":         `apply: {objects: [{apiVersion: rbac.authorization.k8s.io/v1, kind: Role, metadata: {name: "team:reader"}}]}`,
		"a custom resource":               `apply: {objects: [{apiVersion: example.com/v1, kind: Job, metadata: {name: a}, spec: {parallelism: many}}]}`,
		"what kubectl get prints as null": `apply: {objects: [{apiVersion: v1, kind: ConfigMap, metadata: {name: a, creationTimestamp: null}}]}`,
	} {
		if err := mustLoad(t, strings.Replace(sample, "  when:\n", "  when:\n    - "+step+"\n", 1), validJob).CheckObjects(); err != nil {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestAValueThatIsLeftToSetIsNotMissing(t *testing.T) {
	job := strings.ReplaceAll(validJob, "$(images.tools)", "$(params.flag)")
	withBlank := strings.Replace(sample, "flag: -u,", `flag: "",`, 1)
	must(t, mustLoad(t, withBlank, job).CheckObjects())
	if mustLoad(t, withBlank, strings.Replace(job, "name: data, mountPath: /out", "name: xxx, mountPath: /out", 1)).CheckObjects() == nil {
		t.Error("a blank parameter hid a mount of no volume")
	}
}

func TestShippedScenariosApplyValidObjects(t *testing.T) {
	for _, name := range shipped(t) {
		doc, err := Load(name)
		must(t, err)
		if err := doc.CheckObjects(); err != nil {
			t.Error(err)
		}
	}
}

func TestOnlyTheFirstCauseIsReported(t *testing.T) {
	for _, c := range []struct{ old, new, want string }{
		{"spec:", "spce:", `s.yaml:4: unknown key "spce"; did you mean "spec"?`},
		{"  params: {cycles", "  parameters: {cycles", `s.yaml:8: unknown key "parameters"`},
		{"  params: {cycles", "    params: {cycles", `s.yaml:8: unknown key "params"`},
		{"  let:", "  lets:", `s.yaml:9: unknown key "lets"; did you mean "let"?`},
		{"  lab:", "  labs:", `s.yaml:6: unknown key "labs"; did you mean "lab"?`},
		{"  recovered: size(stuck) == 0", "  then: [remembr: {n: size(pods)}]\n  recovered: remembered.n == 0", `s.yaml:26: unknown verb "remembr"; did you mean "remember"?`},
		{"with: {gpus: 8}", "with: {gpu: 8}", `s.yaml:12: unknown value for job.yaml "gpu"; did you mean "gpus"?`},
	} {
		_, err := load(t, strings.Replace(sample, c.old, c.new, 1), sampleJob)
		if err == nil || !strings.HasPrefix(err.Error(), c.want) || strings.Contains(err.Error(), "\n") {
			t.Errorf("got %v\nwant only %s", err, c.want)
		}
	}
}
