package repro

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/wedge/wedge/harness/internal/lab/images"
	"github.com/wedge/wedge/harness/internal/scenario"
	"github.com/wedge/wedge/reports"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestThePackedProgramRunsAndNamesNoFolder(t *testing.T) {
	program, err := readExecutable("/proc/self/exe")
	must(t, err)
	folders, err := exec.Command("go", "env", "GOMODCACHE", "GOROOT").Output()
	must(t, err)
	_, thisFile, _, _ := runtime.Caller(0)
	for _, folder := range append(strings.Fields(string(folders)), filepath.Dir(thisFile)) {
		if filepath.IsAbs(folder) && bytes.Contains(program.content, []byte(folder+"/")) {
			t.Errorf("it names %s", folder)
		}
	}
	copied := filepath.Join(t.TempDir(), "program")
	must(t, os.WriteFile(copied, program.content, 0o755))
	output, err := exec.Command(copied, "-test.v", "-test.run", "TestImagesAreChosen").CombinedOutput()
	if err != nil || !bytes.Contains(output, []byte("--- PASS")) {
		t.Errorf("%v: %s", err, output)
	}
}

// A script stands in for Wedge. It shows how it was called, and what it finds in its home.
const fakeWedge = "#!/bin/sh\necho \"$* $(cat \"$WEDGE_HOME\"/cache/agent-1/bin/agent)\"\nexit 1\n"

func TestTheScriptUnpacksWedgeAndHandsOver(t *testing.T) {
	work := t.TempDir()
	agent := filepath.Join(work, "agent-1")
	must(t, os.MkdirAll(filepath.Join(agent, "bin"), 0o755))
	must(t, os.WriteFile(filepath.Join(agent, "bin", "agent"), []byte("cached"), 0o755))
	engine := filepath.Join(work, engineFile)
	must(t, writeEngine(engine, []byte(fakeWedge), []string{agent}))
	must(t, exec.Command("go", "build", "-o", work, "../../../cmd/wedge-unpack").Run())
	whole := filepath.Join(work, "a bundle")
	damaged := filepath.Join(work, "damaged")
	must(t, writeFiles(whole, filepath.Join(work, "wedge-unpack"), engine))
	must(t, writeFiles(damaged, filepath.Join(work, "wedge-unpack"), engine))
	must(t, os.Truncate(filepath.Join(damaged, "repro", engineFile), 20))

	for _, test := range []struct {
		dir, env, arm, want string
		status              int
	}{
		{whole, "KEEP=", "", "run-unpacked-bundle . fault cached\n", 1},
		{whole, "KEEP=1", "control", "run-unpacked-bundle . control --keep cached\n", 1},
		{whole, "YES=1", "fault", "run-unpacked-bundle . fault --yes cached\n", 1},
		{whole, "KEEP=", "clean", "lab down cached\n", 1},
		{whole, "KEEP=", "other", "usage", 2},
		{damaged, "KEEP=", "", "INCONCLUSIVE", 3},
	} {
		cmd := exec.Command(filepath.Join(test.dir, "repro.sh"), test.arm)
		cmd.Env = []string{"PATH=" + os.Getenv("PATH"), test.env}
		output, _ := cmd.CombinedOutput() // the status is checked
		if cmd.ProcessState.ExitCode() != test.status || !strings.Contains(string(output), test.want) {
			t.Errorf("%+v: %s: %s", test, cmd.ProcessState, output)
		}
	}
}

func TestImagesAreChosen(t *testing.T) {
	doc, err := scenario.Load("kueue-failed-index-quota")
	must(t, err)
	t.Setenv("KUEUE_IMAGE", "kueue:mine")
	fixed := doc.Spec.Lab.Kind.Versions.Values()
	fixed["kueue"] = "v0.19.1"
	recorded := reports.Result{Scenarios: []reports.Scenario{
		{Versions: fixed, Images: map[string]string{"kueue": "kueue:fixed"}},
		{Versions: doc.Spec.Lab.Kind.Versions.Values(), Images: map[string]string{"kueue": "kueue:recorded"}},
	}}
	const official = "registry.k8s.io/kueue/kueue:v0.19.0"
	want := []images.Substitute{{Official: official, Image: "kueue:mine"}, {Official: official, Image: "kueue:recorded", IfPresent: true}}
	if diff := cmp.Diff(want, substitutes(doc, recorded)); diff != "" {
		t.Error(diff)
	}
}
