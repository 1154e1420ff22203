package cli

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/wedge/wedge/reports"
)

const evidenceSamples = "../../../fixtures/evidence/"

func TestDiagnoseEndsWithTheStatusOfWhatItFound(t *testing.T) {
	for arguments, want := range map[string]struct {
		status         int
		stdout, stderr string
	}{
		"healthy-nic-xid.log":                       {exitPass, "No findings.", ""},
		"gres-drain-scontrol.txt":                   {exitFail, "gres-drain-scontrol.txt:17: node/gpu021: Reason=gres/gpu count", ""},
		"redacted-issue.md":                         {exitFail, "next: ", "warning: "},
		"fuse-joined":                               {exitFail, "pod-stuck-terminating / dead-fuse-mount (confirmed)", ""},
		"finalizer-pod.yaml --at 2026-05-04T07:13Z": {exitPass, "No findings.", ""},
		"finalizer-pod.yaml --at yesterday":         {exitUsage, "", "write it as 2026-05-04T09:10:00Z"},
		"none.log":                                  {exitUsage, "", "none.log: there is no such file or folder"},
		"../../harness/internal/cli/completion.go":  {exitUsage, "", "nothing was recognised in"},
	} {
		status, stdout, stderr := wedge(t.Context(), "diagnose "+evidenceSamples+arguments)
		if status != want.status || !strings.Contains(stdout, want.stdout) || !strings.Contains(stderr, want.stderr) || status == exitUsage && stdout != "" {
			t.Errorf("%s: status %d, output %q, errors %q", arguments, status, stdout, stderr)
		}
	}
}

func TestDiagnoseWritesJSON(t *testing.T) {
	if _, stdout, _ := wedge(t.Context(), "diagnose -o json "+evidenceSamples+"healthy-nic-xid.log"); !strings.Contains(stdout, `"findings": []`) {
		t.Errorf("with no findings: %s", stdout)
	}
	_, stdout, _ := wedge(t.Context(), "diagnose -o json "+evidenceSamples+"agent-skew.log "+evidenceSamples+"xid-node.txt")
	var diagnosis reports.Diagnosis
	if err := json.Unmarshal([]byte(stdout), &diagnosis); err != nil || diagnosis.SchemaVersion != reports.SchemaVersion || len(diagnosis.Findings) != 2 {
		t.Fatalf("%v: %s", err, stdout)
	}
	if skew := diagnosis.Findings[0]; skew.Cause != "outdated-agent" || skew.Evidence[0].File != evidenceSamples+"agent-skew.log" || skew.Evidence[0].Line != 2 {
		t.Errorf("got %+v", skew)
	}
}

func TestAFileThatWasNotReadLeavesNoFindingsInconclusive(t *testing.T) {
	folder := t.TempDir()
	if err := os.WriteFile(filepath.Join(folder, "cut.gz"), []byte("\x1f\x8b\x08"), 0o644); err != nil {
		t.Fatal(err)
	}
	for beside, want := range map[string]int{"healthy-nic-xid.log": exitInconclusive, "xid-node.txt": exitFail} {
		status, stdout, _ := wedge(t.Context(), "diagnose "+folder+" "+evidenceSamples+beside)
		if status != want || strings.Contains(stdout, "No findings") || !strings.Contains(stdout, "Could not read "+filepath.Join(folder, "cut.gz")) {
			t.Errorf("beside %s: status %d, output %q", beside, status, stdout)
		}
	}
}

func TestAnOutageFitsOnOneScreen(t *testing.T) {
	table := "NAME STATUS ROLES AGE VERSION\n"
	for node := range 250 {
		table += fmt.Sprintf("node-%d NotReady <none> 40d v1.33.2\n", node)
	}
	for pod := range 2000 {
		table += fmt.Sprintf("train-%d 1/1 Terminating 0 267d 10.244.1.1 node-%d\n", pod, pod%250)
	}
	path := filepath.Join(t.TempDir(), "outage.txt")
	if err := os.WriteFile(path, []byte(table), 0o644); err != nil {
		t.Fatal(err)
	}
	_, stdout, _ := wedge(t.Context(), "diagnose "+path)
	lines := strings.Split(stdout, "\n")
	if len(lines) > 24 || !strings.HasSuffix(lines[0], "on 250 nodes") || !strings.Contains(stdout, "Read 2,000 pods, 250 nodes from "+path) ||
		!strings.Contains(stdout, "as a result: pod-stuck-terminating / node-unreachable (likely) on 2,000 pods") {
		t.Errorf("got\n%.3000s", stdout)
	}
	if _, stdout, _ := wedge(t.Context(), "diagnose --all "+path); strings.Count(stdout, " on pod/") != 2000 {
		t.Errorf("--all shows %d pods", strings.Count(stdout, " on pod/"))
	}
}

func TestAKnownCauseComesFirstAndNoPlaceholderLeaks(t *testing.T) {
	_, stdout, _ := wedge(t.Context(), "diagnose "+evidenceSamples+"lost-logs-session.txt "+evidenceSamples+"driver-mismatch-smi.txt")
	if !strings.HasPrefix(stdout, "gpu-driver-broken / version-mismatch") || strings.Contains(stdout, "UID_OF") {
		t.Errorf("got\n%s", stdout)
	}
}
