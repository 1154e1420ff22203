package cli

import (
	"bytes"
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/wedge/wedge/reports"
)

// isolate leaves the test with no engine, no labs, and an empty working directory.
func isolate(t *testing.T) {
	t.Chdir(t.TempDir())
	t.Setenv("WEDGE_HOME", t.TempDir())
	t.Setenv("DOCKER_HOST", "unix://"+filepath.Join(t.TempDir(), "none.sock"))
}

func wedge(ctx context.Context, line string) (status int, stdout, stderr string) {
	var out, errs bytes.Buffer
	status = Main(ctx, strings.Fields(line), &out, &errs)
	return status, out.String(), errs.String()
}

func TestBadUsageExitsTwoBeforeAnythingStarts(t *testing.T) {
	isolate(t)
	const run = "run fuse-stuck-terminating "
	for line, want := range map[string]string{
		"rn":                              "Did you mean this?",
		"lab dwn":                         `did you mean "down"`,
		"run":                             "give --all",
		"run fuse-stuck-terminatin":       `did you mean "fuse-stuck-terminating"`,
		"validate none.yaml":              "none.yaml: there is no such file",
		"validate .":                      "is a folder",
		"list --component kueu":           `did you mean "kueue"`,
		"list --tag quotas":               `did you mean "quota"`,
		"list --search=":                  "the text is empty",
		"explain gpu-unhealthy/xdi":       `unknown cause "xdi"`,
		"list -o xml":                     "use one of: json, text",
		run + "--kep":                     `did you mean "--keep"`,
		run + "--images biuld":            `did you mean "build"`,
		run + "--set cycle=2":             `did you mean "cycles"`,
		run + "--set cycles":              "write NAME=VALUE",
		run + "--without unmount-dead-fs": `"unmount-dead-fuse"`,
		run + "--arm contrl":              `did you mean "control"`,
		run + "--workers 99":              "1 to 16 workers",
		run + "--out /dev/null/x":         "--out",
		run + "fuse-stuck-terminating":    "in this run already",
		"lab up --set kueue=not-a-thing":  "like v1.2.3",
	} {
		if status, stdout, stderr := wedge(t.Context(), line); status != exitUsage || stdout != "" || !strings.Contains(stderr, want) {
			t.Errorf("wedge %s: status %d, output %q, errors %q; want 2 and %q", line, status, stdout, stderr, want)
		}
	}
	if left, _ := os.ReadDir("."); len(left) > 0 {
		t.Errorf("left %v", left)
	}
}

func TestListAndExplain(t *testing.T) {
	status, stdout, _ := wedge(t.Context(), "list -o json")
	var listed []struct{ Name string }
	if err := json.Unmarshal([]byte(stdout), &listed); err != nil || status != exitPass || !slices.Contains(listed, struct{ Name string }{defaultScenario}) {
		t.Fatalf("status %d, %v: %s", status, err, stdout)
	}
	for _, entry := range listed {
		status, stdout, _ := wedge(t.Context(), "explain "+entry.Name)
		if status != exitPass || !strings.Contains(stdout, "Stand-ins") || !strings.Contains(stdout, "control (control)") {
			t.Errorf("explain %s: status %d\n%s", entry.Name, status, stdout)
		}
	}
}

func readResult(t *testing.T, path string) (result reports.Result) {
	t.Helper()
	text, _ := os.ReadFile(path)
	if err := json.Unmarshal(text, &result); err != nil {
		t.Fatalf("%s: %v", path, err)
	}
	return result
}

func TestNoEngineIsInconclusive(t *testing.T) {
	isolate(t)
	status, stdout, _ := wedge(t.Context(), "run fuse-stuck-terminating --out out")
	result := readResult(t, "out/result.json")
	reason, _ := os.ReadFile("out/lab-logs/error.txt")
	if status != exitInconclusive || result.Verdict != reports.Inconclusive || !strings.Contains(stdout, "make engine") || !bytes.Contains(reason, []byte("no Docker engine")) {
		t.Errorf("status %d, verdict %s, saved %q\n%s", status, result.Verdict, reason, stdout)
	}
	if status, stdout, _ := wedge(t.Context(), "doctor"); status != exitFail || !strings.Contains(stdout, "make engine") {
		t.Errorf("doctor: status %d\n%s", status, stdout)
	}
}

func TestAnInterruptedRunStillWritesItsResult(t *testing.T) {
	isolate(t)
	ctx, interrupt := context.WithCancel(t.Context())
	interrupt()
	if status, _, _ := wedge(ctx, "run fuse-stuck-terminating --out out"); status != exitInterrupted || readResult(t, "out/result.json").Verdict != reports.Inconclusive {
		t.Errorf("status %d", status)
	}
}

func TestARunFolderLosesNothing(t *testing.T) {
	isolate(t)
	wedge(t.Context(), "run fuse-stuck-terminating --out out")
	if err := os.WriteFile("out/notes.txt", nil, 0o644); err != nil {
		t.Fatal(err)
	}
	wedge(t.Context(), "run gpu-xid --out out")
	earlier, _ := filepath.Glob("out/earlier/*/result.json")
	if len(earlier) != 1 || readResult(t, earlier[0]).Scenarios[0].Name != defaultScenario || readResult(t, "out/result.json").Scenarios[0].Name != "gpu-xid" {
		t.Errorf("earlier runs: %v", earlier)
	}
	if _, err := os.Stat("out/notes.txt"); err != nil {
		t.Error(err)
	}
}
