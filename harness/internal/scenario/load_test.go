package scenario

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"
	"pgregory.net/rapid"
)

const sample = `apiVersion: wedge/v1alpha1
kind: Scenario
metadata: {name: sample}
spec:
  summary: A café's job.
  lab:
    kind: {workers: 2}
  params: {cycles: 3, flag: -u, slow: false}
  let:
    stuck: pods.filter(p, p.overdueFor > duration("10s"))
  given:
    - apply: {file: job.yaml, with: {gpus: 8}}
  when:
    - repeat:
        times: $(params.cycles)
        steps:
          - {holdMountBusy: {pods: app=train}, cause: true}
          - suspend: job/train
    - {if: params.slow, killNode: {node: worker-2}}
  symptom: {when: size(stuck) > 0, for: 5s}
  healthy: |
    pods.exists(p,
      p.working)
  findings:
    - {id: pod-stuck-terminating, cause: dead-fuse-mount}
  recovered: size(stuck) == 0
  variants:
    - {name: slow, params: {slow: true}}
  remedies:
    - {use: unmount-dead-fuse, outcome: cleared}
  preventions:
    - {name: lazy, params: {flag: -uz}}
`

const sampleJob = `apiVersion: batch/v1
kind: Job
metadata: {name: train}
spec:
  parallelism: $(with.gpus)
  backoffLimit: $(with.retries|2)
  managedBy: $(with.manager|)
  template:
    spec:
      containers:
        - {name: main, image: $(images.tools), args: ["$(with.gpus)", "fusermount $(params.flag) $(pwd) $$(arm.id)"]}
`

// load writes both files to a new working directory.
func load(t *testing.T, scenario, job string) (*Document, error) {
	t.Helper()
	t.Chdir(t.TempDir())
	for name, text := range map[string]string{"s.yaml": scenario, "job.yaml": job} {
		if err := os.WriteFile(name, []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	return Load("s.yaml")
}

func mustLoad(t *testing.T, scenario, job string) *Document {
	t.Helper()
	doc, err := load(t, scenario, job)
	if err != nil {
		t.Fatal(err)
	}
	return doc
}

func verbsOf(steps []Step) (verbs []string) {
	for step := range AllSteps(steps) {
		verbs = append(verbs, step.Verb)
	}
	return verbs
}

func TestEachArmTakesItsOwnSteps(t *testing.T) {
	got := map[string]string{}
	for _, arm := range mustLoad(t, sample, sampleJob).Arms {
		got[string(arm.Kind)+" "+arm.Name] = strings.Join(verbsOf(arm.When), " ")
	}
	want := map[string]string{
		"control control":          "repeat suspend",
		"fault fault":              "repeat holdMountBusy suspend",
		"fault slow":               "repeat holdMountBusy suspend killNode",
		"remedy unmount-dead-fuse": "repeat holdMountBusy suspend",
		"prevention lazy":          "repeat holdMountBusy suspend",
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestBindFillsManifestsWithTypedValues(t *testing.T) {
	doc := mustLoad(t, sample, sampleJob)
	if err := doc.Set(map[string]string{"cycles": "5", "flag": "-x", "kueue": "v0.19.1"}); err != nil {
		t.Fatal(err)
	}
	for name, flag := range map[string]string{"slow": "-x", "lazy": "-uz"} {
		arm, err := doc.Bind(slices.IndexFunc(doc.Arms, func(a Arm) bool { return a.Name == name }),
			Bindings{ID: "team-x", Nodes: []string{"n7", "n9"}, ToolsImage: "tools:1"})
		if err != nil {
			t.Fatal(err)
		}
		want := `{"apiVersion":"batch/v1","kind":"Job","metadata":{"name":"train"},"spec":{"backoffLimit":2,"parallelism":8,` +
			`"template":{"spec":{"containers":[{"args":["8","fusermount ` + flag + ` $(pwd) $(arm.id)"],"image":"tools:1","name":"main"}]}}}}`
		if diff := cmp.Diff(want, string(arm.Given[0].Args.(*Apply).Objects[0].JSON)); diff != "" {
			t.Errorf("%s: %s", name, diff)
		}
		if times, kueue := arm.When[0].Args.(*Repeat).Times, arm.Lab.Kind.Versions["kueue"]; times != 5 || kueue != "v0.19.1" {
			t.Errorf("%s: %d cycles on Kueue %s, want 5 on v0.19.1", name, times, kueue)
		}
		if name == "slow" {
			workers := slices.Collect(All[*Worker](&arm.When[1]))
			if *workers[0] != "n9" {
				t.Errorf("worker-2 is %q, want n9", *workers[0])
			}
		}
	}
}

func TestSetRefusesBadValues(t *testing.T) {
	for setting, want := range map[string]string{
		"cycles=many": `"many" is not a whole number`,
		"cycles=0":    `s.yaml:15: "0" is not a whole number from 1`,
		"slow=maybe":  "neither true nor false",
		"kueue=0.19":  "like v1.2.3",
	} {
		name, value, _ := strings.Cut(setting, "=")
		if err := mustLoad(t, sample, sampleJob).Set(map[string]string{name: value}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("--set %s: got %v, want %q", setting, err, want)
		}
	}
}

func TestMistakesGetAPlaceAndAFix(t *testing.T) {
	for name, test := range map[string]struct{ old, new, place, fix string }{
		"key":               {"symptom:", "symtom:", "s.yaml:20", `did you mean "symptom"`},
		"nested key":        {"pods: app=train", "pod: app=train", "s.yaml:17", `did you mean "pods"`},
		"verb":              {"suspend:", "suspned:", "s.yaml:18", `unknown verb "suspned"; did you mean "suspend"`},
		"two verbs":         {"cause: true}", "cause: true, resume: job/x}", "s.yaml:17", "only one of holdMountBusy and resume"},
		"duration":          {"for: 5s", "for: 5 minutes", "s.yaml:20", "like 5m"},
		"bare number":       {"for: 5s", "for: 5", "s.yaml:20", "like 5s"},
		"negative duration": {"for: 5s", "for: -5s", "s.yaml:20", "above zero"},
		"CEL field":         {"p.overdueFor", "p.overdueFr", "s.yaml:10", `nearest is "overdueFor"`},
		"CEL second line":   {"p.working", "p.workin", "s.yaml:23", `nearest is "working"`},
		"CEL name":          {"size(stuck) > 0", "size(stuk) > 0", "s.yaml:20", `did you mean "stuck"`},
		"CEL parameter":     {"if: params.slow", "if: params.slo", "s.yaml:19", `did you mean "params.slow"`},
		"CEL function":      {"pods.exists(p,", "pods.exist(p,", "s.yaml:22", `nearest is "exists"`},
		"CEL syntax":        {"size(stuck) > 0", "size(stuck) >", "s.yaml:20", "Syntax error"},
		"CEL type":          {"size(stuck) > 0", "size(stuck)", "s.yaml:20", "true or false is needed"},
		"CEL duration":      {`duration("10s")`, `duration("ten")`, "s.yaml:10", "invalid duration"},
		"detector's result": {"size(stuck) > 0", `finding.subject != ""`, "s.yaml:20", `unknown name "finding"`},
		"file":              {"job.yaml", "jobs.yaml", "s.yaml:12", `nearest is "job.yaml"`},
		"built-in file":     {"job.yaml", "queues/gpu.yaml", "s.yaml:12", `did you mean "builtin:queues/gpu.yaml"`},
		"value for a file":  {"gpus: 8", "gpus: 8, retrys: 1", "s.yaml:12", `did you mean "retries"`},
		"missing value":     {", with: {gpus: 8}", "", "job.yaml:5", "give it under `with`"},
		"placeholder":       {"$(params.cycles)", "$(params.cycle)", "s.yaml:15", `did you mean "params.cycles"`},
		"arm's parameter":   {"{flag: -uz}", "{flg: -uz}", "s.yaml:32", `did you mean "flag"`},
		"nested parameter":  {"{flag: -uz}", "{flag: $(arm.id)}", "s.yaml:32", "cannot hold the placeholder"},
		"worker":            {"worker-2", "worker-3", "s.yaml:19", "unknown worker"},
		"selector":          {"app=train", "app==tr ain", "s.yaml:17", "not a label selector"},
		"finding":           {"id: pod-stuck-terminating", "id: pod-stuck-terminatin", "s.yaml:25", `did you mean "pod-stuck-terminating"`},
		"cause":             {"dead-fuse-mount", "dead-fuse-mnt", "s.yaml:25", `did you mean "dead-fuse-mount"`},
		"remedy":            {"use: unmount-dead-fuse", "use: umount-dead-fuse", "s.yaml:30", `did you mean "unmount-dead-fuse"`},
		"no reason":         {"outcome: cleared", "outcome: ineffective", "s.yaml:30", "needs `because`"},
		"no harm":           {"outcome: cleared", "outcome: harmful", "s.yaml:29", "add `harm`"},
		"no recovery":       {"  recovered: size(stuck) == 0\n", "", "s.yaml:28", "add `recovered`"},
		"no cause":          {", cause: true", "", "s.yaml:13", "`cause: true`"},
		"same name":         {"name: lazy", "name: slow", "s.yaml:31", "two arms are named"},
		"name as a path":    {"name: lazy", "name: ../lazy", "s.yaml:32", "is not a name"},
		"missing key":       {", for: 5s", "", "s.yaml:20", `"for" is missing`},
		"empty key":         {"A café's job.", "", "s.yaml:5", `"summary" is empty`},
		"repeated key":      {"  let:", "  summary: again\n  let:", "s.yaml:9", "already on line 5"},
		"later format":      {"v1alpha1", "v9", "s.yaml:1", "newer Wedge"},
		"tab":               {"    kind: {w", "\tkind: {w", "s.yaml:7", "indented with a tab"},
		"no-break space":    {"kind: Scenario", "kind:\u00a0Scenario", "s.yaml:2", "line 2 has a no-break space"},
		"Markdown fence":    {"apiVersion", "```yaml\napiVersion", "s.yaml:1", "Markdown fence"},
		"Latin-1":           {"é", "\xe9", "s.yaml:5", "save the file as UTF-8"},
		"second document":   {"-uz}}\n", "-uz}}\n---\nkind: Job\n", "s.yaml:34", "one scenario to a file"},
	} {
		t.Run(name, func(t *testing.T) {
			if !strings.Contains(sample, test.old) {
				t.Fatalf("the sample has no %q", test.old)
			}
			_, err := load(t, strings.Replace(sample, test.old, test.new, 1), sampleJob)
			if err == nil || !strings.HasPrefix(err.Error(), test.place+": ") || !strings.Contains(err.Error(), test.fix) {
				t.Errorf("got %v\nwant %s: ... %s", err, test.place, test.fix)
			}
		})
	}
}

func TestMistakesInManifests(t *testing.T) {
	for old, test := range map[string]struct{ new, want string }{
		"containers:":   {"containrs:", `job.yaml:10: unknown key of PodSpec "containrs"; did you mean "containers"?`},
		"kind: Job":     {"kind: Jbo", `job.yaml:2: unknown kind of batch/v1 "Jbo"; did you mean "Job"?`},
		"{name: train}": {"{name: train, namespace: prod}", "job.yaml:3: each arm has its own namespace"},
		"name: train":   {"generateName: train", "job.yaml:1: an object needs apiVersion, kind and metadata.name"},
	} {
		if _, err := load(t, sample, strings.Replace(sampleJob, old, test.new, 1)); err == nil || !strings.HasPrefix(err.Error(), test.want) {
			t.Errorf("got %v\nwant %s", err, test.want)
		}
	}
}

func TestEncodingsReadLikeCleanFiles(t *testing.T) {
	utf16 := func(order unicode.Endianness, bom unicode.BOMPolicy) func(string) string {
		return func(s string) string {
			encoded, _ := unicode.UTF16(order, bom).NewEncoder().String(strings.ReplaceAll(s, "\n", "\r\n"))
			return encoded
		}
	}
	describe := func(doc *Document) []string {
		arm := doc.Arms[1]
		return []string{doc.Spec.Summary, arm.Healthy.Until.Source, arm.When[0].At.String(), string(arm.Given[0].Args.(*Apply).Objects[0].JSON)}
	}
	want := describe(mustLoad(t, sample, sampleJob))
	for name, encode := range map[string]func(string) string{
		"BOM":              func(s string) string { return "\xef\xbb\xbf" + s },
		"CRLF":             func(s string) string { return strings.ReplaceAll(s, "\n", "\r\n") },
		"CR":               func(s string) string { return strings.ReplaceAll(s, "\n", "\r") },
		"document markers": func(s string) string { return s + "...\n---\n" },
		"UTF-16LE":         utf16(unicode.LittleEndian, unicode.UseBOM),
		"UTF-16BE":         utf16(unicode.BigEndian, unicode.UseBOM),
		"UTF-16LE, no BOM": utf16(unicode.LittleEndian, unicode.IgnoreBOM),
	} {
		if diff := cmp.Diff(want, describe(mustLoad(t, encode(sample), encode(sampleJob)))); diff != "" {
			t.Errorf("%s: %s", name, diff)
		}
	}
}

func TestHugeInputIsRefused(t *testing.T) {
	bomb := "a: &a [x, x, x, x, x, x, x, x, x]\n"
	for c := 'b'; c <= 'z'; c++ {
		bomb += string(c) + ": &" + string(c) + " [" + strings.Repeat("*"+string(c-1)+", ", 9) + "]\n"
	}
	for name, test := range map[string]struct{ text, want string }{
		"size":        {sample + strings.Repeat("#\n", 2<<20), "over the limit of 4 MiB"},
		"alias bomb":  {bomb, "with its aliases expanded"},
		"string bomb": {"a: &a " + strings.Repeat("x", 1<<20) + "\nb: [" + strings.Repeat("*a, ", 100) + "]", "with its aliases expanded"},
		"alias loop":  {"a: &a [*a]", "does an alias hold itself"},
	} {
		for _, files := range [][2]string{{test.text, sampleJob}, {sample, test.text}} {
			if _, err := load(t, files[0], files[1]); err == nil || !strings.Contains(err.Error(), test.want) {
				t.Errorf("%s: got %.200v, want %q", name, err, test.want)
			}
		}
	}
}

func TestDamagedFilesAreReadOrRefusedWithAPlace(t *testing.T) {
	mustLoad(t, sample, sampleJob)
	rapid.Check(t, func(t *rapid.T) {
		from := rapid.IntRange(0, len(sample)).Draw(t, "from")
		to := min(len(sample), from+rapid.IntRange(0, 30).Draw(t, "length"))
		junk := rapid.SampledFrom([]string{"", " ", "\n", "[]", "{}", "~", "- ", ": ", "*a", "$(", "0", "'"}).Draw(t, "junk")
		if _, err := Parse([]byte(sample[:from]+junk+sample[to:]), "s.yaml"); err != nil && !strings.Contains(err.Error(), ".yaml:") {
			t.Errorf("no place in: %v", err)
		}
	})
}

func TestCatalogueLoadsUnderItsNames(t *testing.T) {
	for _, name := range Catalogue() {
		if doc, err := Load(name); err != nil || string(doc.Metadata.Name) != name {
			t.Errorf("%s: %v", name, err)
		}
	}
}

// Files in testdata/released are never edited: each is a format that a release wrote.
func TestReleasedFormatsStillOpen(t *testing.T) {
	files, _ := filepath.Glob("testdata/released/*.yaml")
	if len(files) == 0 {
		t.Fatal("no released files")
	}
	for _, file := range files {
		if _, err := Load(file); err != nil {
			t.Error(err)
		}
	}
}
