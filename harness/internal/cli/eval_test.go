package cli

import (
	"path/filepath"
	"strings"
	"testing"
)

func TestEvalReadsAMomentOfAReleasedRun(t *testing.T) {
	released, err := filepath.Abs("../handoff/bundle/testdata/released/run-v1")
	if err != nil {
		t.Fatal(err)
	}
	isolate(t)
	for _, test := range []struct {
		args   string
		status int
		want   string
	}{
		{"size(pods) --at 0s", exitPass, "0\n"},
		{"pods.map(p,p.name) --at 1s", exitPass, "busy-0-2dxvb\n"},
		{`objects("Pod") --at 08:54:13.2Z`, exitPass, "Pod/busy-0-2dxvb\n"},
		{"size(nodes)>5", exitFail, "size(nodes) was 0"},
		{"size(working)>5", exitFail, "size(working) was"},
		{"pods[3]", exitInconclusive, "cannot be evaluated"},
		{`objects("Secret")`, exitUsage, "the run kept no objects of the kind"},
		{"pds", exitUsage, `did you mean "pods"`},
		{"pods --at 1h", exitUsage, "the arm ran for 24 s"},
		{"pods --at noon", exitUsage, "write it like 20s"},
		{"pods --arm falt", exitUsage, `did you mean "fault"`},
	} {
		status, stdout, stderr := wedge(t.Context(), "eval --run "+released+" "+test.args)
		if status != test.status || !strings.Contains(stdout+stderr, test.want) {
			t.Errorf("%s: status %d, output %q; want %d and %q", test.args, status, stdout+stderr, test.status, test.want)
		}
	}
}

func TestEvalWithNoLabSaysHowToGetOne(t *testing.T) {
	isolate(t)
	status, _, stderr := wedge(t.Context(), "eval pods")
	if status != exitInconclusive || !strings.Contains(stderr, "wedge run --keep") {
		t.Errorf("status %d: %s", status, stderr)
	}
}
