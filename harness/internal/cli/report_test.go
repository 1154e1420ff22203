package cli

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/wedge/wedge/reports"
)

func saveShard(t *testing.T, dir, shard, name string, verdict reports.Verdict) {
	t.Helper()
	plantFile(t, filepath.Join(dir, "history.jsonl"), `{"schemaVersion":1}`+"\n")
	result := reports.Result{SchemaVersion: 1, Verdict: verdict, Shard: shard, Scenarios: []reports.Scenario{
		{Name: name, Folder: name, Verdict: verdict, Arms: []reports.Arm{{Name: "fault", Kind: "fault", Verdict: verdict, Symptom: true}}}}}
	if err := result.Save(dir); err != nil {
		t.Fatal(err)
	}
}

func plantFile(t *testing.T, path, text string) {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
		t.Fatal(err)
	}
}

func wantReport(t *testing.T, args string, wantStatus int, want string) {
	t.Helper()
	if status, stdout, stderr := wedge(t.Context(), "report "+args); status != wantStatus || !strings.Contains(stdout+stderr, want) {
		t.Errorf("wedge report %s: status %d, want %d and %q in:\n%s%s", args, status, wantStatus, want, stdout, stderr)
	}
}

func wantFileToHold(t *testing.T, path, want string) {
	t.Helper()
	if text, err := os.ReadFile(path); !strings.Contains(string(text), want) {
		t.Errorf("%s lacks %q (%v)", path, want, err)
	}
}

func TestReportMergesShards(t *testing.T) {
	isolate(t)
	saveShard(t, "night/one/all", "1/2", "a", reports.Pass)
	saveShard(t, "night/one/all/earlier/old", "1/2", "a", reports.Fail)
	wantReport(t, "night --out night", exitInconclusive, "Shard 2/2 is missing")
	wantFileToHold(t, "night/junit.xml", `errors="1"`)

	saveShard(t, "night/two#2/all", "2/2", "b", reports.Pass)
	wantReport(t, "night night/one --out night", exitPass, "Arms: 2 passed")
	wantFileToHold(t, "night/index.html", `href="./two%232/all/report.html#s1"`)
	wantFileToHold(t, "night/two#2/all/report.html", `id="s1"`)
	if merged := readResult(t, "night/result.json"); merged.Verdict != reports.Pass || len(merged.Scenarios) != 2 || merged.Merged.Runs[0].Folder != "one/all" {
		t.Errorf("got %+v", merged)
	}
}

func TestReportAgainstAnEarlierRun(t *testing.T) {
	isolate(t)
	saveShard(t, "old/run", "", "a", reports.Pass)
	saveShard(t, "new", "", "a", reports.Fail)
	wantReport(t, "old --out merged", exitPass, "merged/index.html")
	for _, baseline := range []string{"old", "old/run", "old/run/result.json", "merged"} {
		wantReport(t, "new -o markdown --against "+baseline, exitFail, "| a |  | passing | failing | **newly fails** |")
	}
	wantReport(t, "old -o json --against new", exitPass, `"kind": "fixed"`)
}

func TestReportJudgesAKilledRun(t *testing.T) {
	isolate(t)
	plantFile(t, "killed/history.jsonl", `{"schemaVersion":1}
{"scenario":"a","planned":{"arms":[{"name":"fault","kind":"fault"}]}}
{"scenario":"a","arm":"fault","began":{}}
{"scenario":"a","arm":"fault","end`)
	wantReport(t, "killed", exitInconclusive, "did not run to its end")
	for _, file := range []string{"result.json", "junit.xml", "report.html"} {
		wantFileToHold(t, "killed/"+file, "did not run to its end")
	}
}

func TestReportRefusesBadInput(t *testing.T) {
	isolate(t)
	saveShard(t, "run", "", "a", reports.Pass)
	plantFile(t, "empty/notes.txt", "")
	plantFile(t, "newer/result.json", `{"schemaVersion":2,"verdict":{}}`)
	plantFile(t, "newer-killed/history.jsonl", `{"schemaVersion":2}`+"\n")
	plantFile(t, "cut/result.json", `{"schemaVersion":1,"verd`)
	plantFile(t, "foreign/result.json", `{"score":1}`)
	plantFile(t, "damaged/history.jsonl", "{}\nwords\n")
	for args, want := range map[string]string{
		"":                    "name a run folder",
		"none":                "none: there is no such folder",
		"run empty":           "empty holds no run",
		"run/result.json":     "name the run folder",
		"newer":               "use a newer Wedge",
		"newer-killed":        "use a newer Wedge",
		"cut":                 "is no result of Wedge's",
		"foreign":             "lacks a schemaVersion",
		"damaged":             "history.jsonl:2 is damaged",
		"run --against none":  "--against: none: there is no such",
		"run --against newer": "use a newer Wedge",
		"run --out run":       "name another folder",
		"run --out foreign":   "name another folder",
	} {
		wantReport(t, args, exitUsage, want)
	}
}

func TestReportOverwritesNoFileOfTheUsers(t *testing.T) {
	isolate(t)
	saveShard(t, "run", "", "a", reports.Pass)
	for _, name := range []string{"index.html", "junit.xml"} {
		// Even beside an earlier merge.
		wantReport(t, "run --out out-"+name, exitPass, "Report:")
		wantReport(t, "run --out out-"+name, exitPass, "Report:")
		mine := filepath.Join("out-"+name, name)
		plantFile(t, mine, `<testsuites name="mine">`)
		wantReport(t, "run --out out-"+name, exitUsage, mine+" was not written by Wedge")
		wantFileToHold(t, mine, "mine")
	}
	plantFile(t, "run/report.html", "mine")
	wantReport(t, "run", exitUsage, "report.html was not written by Wedge")
	wantFileToHold(t, "run/report.html", "mine")
}

const wholeHistory = `{"schemaVersion":1}
{"scenario":"a","planned":{"name":"a","arms":[{"name":"fault","kind":"fault"}]}}
{"scenario":"a","arm":"fault","began":{}}
{"scenario":"a","arm":"fault","step":{"phase":"when","text":"the last step"}}
{"scenario":"a","arm":"fault","check":{"what":"it holds","passed":true}}
{"scenario":"a","arm":"fault","ended":true}
`

func TestACutHistoryCostsNoGoodReport(t *testing.T) {
	beforeStep, _, _ := strings.Cut(wholeHistory, `{"scenario":"a","arm":"fault","step"`)
	for name, history := range map[string]string{"at a line's end": beforeStep, "within a line": beforeStep + `{"sce`, "damaged": beforeStep + "words\n", "empty": ""} {
		t.Run(name, func(t *testing.T) {
			isolate(t)
			saveShard(t, "run", "", "a", reports.Pass)
			plantFile(t, "run/history.jsonl", wholeHistory)
			wantReport(t, "run --out merged", exitPass, "Report:")
			plantFile(t, "run/history.jsonl", history)
			wantReport(t, "run", exitPass, "report.html is kept as it was")
			wantFileToHold(t, "run/report.html", "the last step")
		})
	}
}

func TestACutHistoryCostsNoGoodMerge(t *testing.T) {
	isolate(t)
	saveShard(t, "run", "", "a", reports.Pass)
	wantReport(t, "run --out merged", exitPass, "Report:")
	plantFile(t, "run/history.jsonl", wholeHistory[:len(wholeHistory)-10])
	if err := os.Remove("run/result.json"); err != nil {
		t.Fatal(err)
	}
	wantReport(t, "run --out merged", exitInconclusive, "index.html is kept as it was")
	wantReport(t, "run", exitInconclusive, "report.html is kept as it was")
	wantFileToHold(t, "merged/result.json", `"verdict": "pass"`)
	wantFileToHold(t, "run/junit.xml", `errors="0"`)
}

func TestReportsHoldNoSecret(t *testing.T) {
	isolate(t)
	plantFile(t, "run/a/_scenario/secret.yaml", "kind: Secret\nstringData: {a: planted-in-scenario}\n")
	plantFile(t, "run/a/fault/logs/main.log", "token=planted-in-log-1\n"+strings.Repeat("filler\n", 10_000)+"planted-in-log-1 planted-in-scenario, and this stays\n")
	plantFile(t, "run/a/fault/logs/id_rsa", "planted")
	plantFile(t, "run/lab-logs/join.log", "kubeadm join --token planted.in.lab\n")
	plantFile(t, "run/history.jsonl", strings.NewReplacer("the last step", "mysql -pplanted",
		`"passed":true`, `"seen":"planted-in-scenario planted-in-log-1, and this stays"`).Replace(wholeHistory))
	wantReport(t, "run", exitFail, "and this stays")
	wantReport(t, "run --out merged", exitFail, "and this stays")
	for _, file := range []string{"run/report.html", "run/result.json", "run/junit.xml", "merged/result.json", "merged/junit.xml"} {
		wantFileToHold(t, file, "and this stays")
		if text, _ := os.ReadFile(file); strings.Contains(string(text), "planted") {
			t.Errorf("%s has a secret", file)
		}
	}
	wantFileToHold(t, "run/report.html", "<td>a/fault/logs/main.log</td><td>token</td><td>1</td>")
}
