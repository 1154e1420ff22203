package bundle

import (
	"encoding/base64"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/wedge/wedge/harness/internal/fault"
	"github.com/wedge/wedge/harness/internal/run"
	"github.com/wedge/wedge/harness/internal/scenario"
)

func encoded(text string) string { return base64.StdEncoding.EncodeToString([]byte(text)) }

const kubeconfig = "clusters:\n- cluster: {server: 'https://planted.invalid'}\nusers:\n- user: {token: planted-in-kubeconfig}\n"

var teamFiles = map[string]string{
	"scenario.yaml": `apiVersion: wedge/v1alpha1
kind: Scenario
metadata: {name: zorblax-outage}
spec:
  summary: Zorblax's trainer cannot reach db.initech.com.
  lab: {kind: {workers: 1, images: ["registry.initech.com/blorp/trainer:v1"]}}
  params: {code: planted-param}
  given:
    - apply: {file: zorblax.yaml, with: {code: $(params.code)}}
    - exec: {node: worker-1, run: "login --password planted-flag-1 10.20.30.40"} # token=planted-comment
    - program: {command: [./check.sh, ./admin.conf, ./site.key, ./api-token, ./tool], on: host}
  when:
    - {cause: true, patch: {object: secret/zorblax-login, merge: {stringData: {other: planted-patch}}}}
  symptom: {when: 'pods.exists(p, p.name.startsWith("zorblax-") && p.labels.app == "quuxer")', for: 5s}
  healthy: pods.exists(p, p.working)
`,
	"zorblax.yaml": `apiVersion: v1
kind: Secret
metadata:
  name: zorblax-login
  annotations:
    kubectl.kubernetes.io/last-applied-configuration: '{"data":{"old":"` + encoded("planted-before") + `"},"kind":"Secret"}'
data: {a: ` + encoded("planted-data") + `}
stringData: {b: planted-string, c: $(with.code)}
---
apiVersion: v1
kind: Pod
metadata: {name: zorblax-0, labels: {app: quuxer}}
spec:
  containers:
    - name: main
      image: registry.initech.com/blorp/trainer:v1
      env:
        - {name: HF_TOKEN, value: planted-env}
        - {name: DATABASE, value: "postgres://me:planted-url-1@db.initech.com/x"}
`,
	"check.sh":   "#!/bin/sh\nAPI_KEY=planted-script-1 exec true\n",
	"admin.conf": kubeconfig,
	"site.key":   "\x00planted-binary",
	"api-token":  "planted-file\n",
	"tool":       "\x7fELF\x00planted-string",
}

func TestPlantedSecretsNeverGoIn(t *testing.T) {
	bare := "planted-param planted-flag-1 planted-patch planted-before planted-data planted-string planted-env planted-url-1 planted-script-1 planted-file planted-in-kubeconfig " +
		encoded("planted-string") + " token=planted-log-1, then planted-log-1\nAuthorization: Bearer planted-header\nand this stays"
	dir := recordRun(t, bare, run.EntriesOf(load(t, teamFiles))...)
	writeFiles(t, dir, map[string]string{"lab-logs/join.log": "planted", "zorblax-outage/fault/config": kubeconfig, "notes.txt": "planted"})
	must(t, os.Symlink(filepath.Join(dir, "notes.txt"), filepath.Join(dir, "zorblax-outage/fault/link.log")))
	for _, anonymize := range []bool{false, true} {
		o := packAndOpen(t, Options{Dir: dir, Anonymize: anonymize})
		for name, text := range o.files {
			if leak := regexp.MustCompile(`.{0,40}(planted|cGxhbnRl|senders-folder).{0,30}`).FindString(text); leak != "" {
				t.Errorf("%s has %s", name, leak)
			}
		}
		for _, name := range []string{"ISSUE.md", "report.html", "result.json", "history.jsonl"} {
			if !strings.Contains(o.files[name], "and this stays") {
				t.Errorf("%s lacks what was seen", name)
			}
		}
		if list := o.files["REMOVED.txt"]; !strings.Contains(list, ".yaml: HF_TOKEN (1)") || !strings.Contains(list, "admin.conf: the whole file (1)") {
			t.Error(list)
		}
		if warnings := strings.Join(o.warnings, "\n"); !strings.Contains(warnings, "admin.conf holds credentials") || !strings.Contains(warnings, "zorblax.yaml had secrets") {
			t.Error(warnings)
		}
	}
}

func TestAnonymizedNamesAgreeInEveryFile(t *testing.T) {
	o := packAndOpen(t, Options{Dir: recordRun(t, "pod zorblax-0 at 10.20.30.40", run.EntriesOf(load(t, teamFiles))...), Anonymize: true})
	for name, text := range o.files {
		if leak := regexp.MustCompile(`(?i).{0,40}(zorblax|initech|quuxer|blorp|10\.20\.30).{0,30}`).FindString(name + "\n" + text); leak != "" {
			t.Errorf("%s has %s", name, leak)
		}
	}
	alias, _, _ := strings.Cut(o.Scenario, "-")
	arm := o.doc.Arms[1]
	login := arm.Given[1].Args.(*fault.Exec).Run
	address := login[strings.LastIndex(login, " ")+1:]
	for text, want := range map[string]string{
		arm.Symptom.When.Source:                 `startsWith("` + alias + `-") && p.labels.app`,
		string(applied(arm.Given[0])[1].JSON):   `"name":"` + alias + `-0"`,
		o.files["repro.sh"]:                     `"image":"` + o.doc.Spec.Lab.Kind.Images[0] + `"`,
		o.files[o.Scenario+"/fault/logs/b.log"]: "pod " + alias + "-0 at " + address,
	} {
		if !strings.Contains(text, want) {
			t.Errorf("%q lacks %q", text, want)
		}
	}
}

func TestEveryBuiltInScenarioCanBePacked(t *testing.T) {
	// Only the names in a condition's quotes may differ.
	unquoted := func(doc *scenario.Document) string {
		return regexp.MustCompile(`"[^"]*"`).ReplaceAllString(doc.Spec.Symptom.When.Source, "")
	}
	for _, name := range scenario.Catalogue() {
		t.Run(name, func(t *testing.T) {
			doc, err := scenario.Load(name)
			must(t, err)
			o := packAndOpen(t, Options{Dir: recordRun(t, "seen", run.EntriesOf(doc)...), Anonymize: true})
			if len(o.doc.Arms) != len(doc.Arms) || unquoted(o.doc) != unquoted(doc) {
				t.Errorf("it has %d arms, and the symptom %s", len(o.doc.Arms), o.doc.Spec.Symptom.When.Source)
			}
		})
	}
}

func TestTextStaysTextInTheIssue(t *testing.T) {
	const markup = "<img src=x> [link](http://x) @someone | cell"
	files := maps.Clone(teamFiles)
	files["scenario.yaml"] = strings.NewReplacer("Zorblax's trainer", "A "+markup, "{cause: true,", "{cause: true, note: '"+markup+"',").Replace(files["scenario.yaml"])
	issue := packAndOpen(t, Options{Dir: recordRun(t, "\n```\n# heading\n\x1b[2J"+markup, run.EntriesOf(load(t, files))...)}).files["ISSUE.md"]
	var fence string
	var headings []string
	for line := range strings.Lines(issue) {
		switch opens := regexp.MustCompile("^`{3,}").FindString(line); {
		case fence != "":
			if len(opens) >= len(fence) {
				fence = ""
			}
		case opens != "":
			fence = opens
		case regexp.MustCompile(`[^\\](<img|\[link|@someone)`).MatchString(line):
			t.Errorf("markup in %q", line)
		case strings.HasPrefix(line, "#"):
			headings = append(headings, strings.TrimSpace(line))
		}
	}
	if diff := cmp.Diff([]string{"## What happened", "## What you expected to happen", "## How to reproduce it", "## Anything else we need to know?", "## Environment"}, headings[1:]); diff != "" || strings.Contains(issue, "\x1b") {
		t.Errorf("%s\n%s", diff, issue)
	}
}

func TestAMatrixIsPackedWithTheVersionThatHasTheBug(t *testing.T) {
	var entries []run.Entry
	for _, release := range []string{"v0.19.1", "v0.19.0"} {
		doc, err := scenario.Load("kueue-failed-index-quota")
		must(t, err)
		must(t, doc.Set(map[string]string{"kueue": release}))
		entries = append(entries, run.Entry{Document: doc, Matrix: map[string]string{"kueue": release}})
	}
	dir := recordRun(t, "seen", append(entries, run.EntriesOf(load(t, teamFiles))...)...)
	o := packAndOpen(t, Options{Dir: dir, Scenario: "kueue-failed-index-quota"})
	if !o.Reproduced || o.doc.Spec.Lab.Kind.Versions["kueue"] != "v0.19.0" || !strings.Contains(o.files["ISSUE.md"], "the first bad one is v0.19.0.\n- The first fixed one is v0.19.1.") {
		t.Errorf("%+v\n%s", o.doc.Spec.Lab.Kind.Versions, o.files["ISSUE.md"])
	}
	for name, text := range o.files {
		if strings.Contains(name+text, "zorblax") {
			t.Errorf("%s has the run's other scenario", name)
		}
	}
	if o := packAndOpen(t, Options{Dir: dir, Scenario: entries[0].Folder()}); o.Reproduced || !slices.Contains(o.warnings, "no arm of this run showed the symptom") {
		t.Errorf("reproduced %v, warnings %q", o.Reproduced, o.warnings)
	}
}

func TestCreateRefusesAndLeavesNothing(t *testing.T) {
	other, err := scenario.Load("gpu-xid")
	must(t, err)
	two := recordRun(t, "seen", run.EntriesOf(load(t, teamFiles), other)...)
	lost := recordRun(t, "seen", run.EntriesOf(other)...)
	must(t, os.RemoveAll(filepath.Join(lost, "gpu-xid", run.ScenarioFolder)))
	t.Chdir(t.TempDir())
	writeFiles(t, ".", map[string]string{"mine": "kept", "newer/history.jsonl": `{"schemaVersion":99}` + "\n", "torn/history.jsonl": "{}\nnot JSON\n",
		"merged/result.json": `{"schemaVersion":1,"verdict":"pass"}`})
	failing := func(string, *scenario.Document) ([]string, error) {
		return nil, os.ErrPermission
	}
	for want, options := range map[string]Options{
		"holds no run":               {Dir: "none"},
		"use a newer Wedge":          {Dir: "newer"},
		"history.jsonl:2 is damaged": {Dir: "torn"},
		"has no history.jsonl":       {Dir: "merged"},
		"no copy of its scenario":    {Dir: lost},
		"choose with --scenario":     {Dir: two},
		`did you mean "gpu-xid"`:     {Dir: two, Scenario: "gpu-xi"},
		"mine exists already":        {Dir: two, Scenario: "gpu-xid", Out: "mine"},
		"there is no folder none":    {Dir: two, Scenario: "gpu-xid", Out: "none/b.tar.gz"},
		"permission denied":          {Dir: two, Scenario: "gpu-xid", Repro: failing},
	} {
		if _, _, err := Create(options); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	left, _ := filepath.Glob("*")
	if text, _ := os.ReadFile("mine"); string(text) != "kept" || len(left) != 4 {
		t.Errorf("left %v", left)
	}
}

func TestABundleThatGitHubWouldRefuseGetsAWarning(t *testing.T) {
	archive := filepath.Join(t.TempDir(), "b.tar.gz")
	must(t, os.WriteFile(archive, nil, 0o644))
	for size, warnings := range map[int64]int{25_000_000: 0, 25_000_001: 1} {
		must(t, os.Truncate(archive, size))
		var p packer
		must(t, p.checkSize(archive))
		if len(p.warnings) != warnings {
			t.Errorf("%d bytes: %q", size, p.warnings)
		}
	}
}

func TestTheIssueFitsGitHubsLimit(t *testing.T) {
	files := maps.Clone(teamFiles)
	files["zorblax.yaml"] += "---\napiVersion: v1\nkind: ConfigMap\nmetadata: {name: large}\ndata: {a: " + strings.Repeat("large ", 20_000) + "}\n"
	o := packAndOpen(t, Options{Dir: recordRun(t, strings.Repeat("seen ", 20_000), run.EntriesOf(load(t, files))...)})
	issue := o.files["ISSUE.md"]
	if len(issue) > 65_536 || !strings.Contains(issue, "`RECIPE.md`") || !strings.Contains(issue, "## Environment") || strings.Count(o.files["RECIPE.md"], "large") < 20_000 {
		t.Errorf("ISSUE.md has %d bytes, and RECIPE.md %d", len(issue), len(o.files["RECIPE.md"]))
	}
}
