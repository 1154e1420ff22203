package plugin

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/wedge/wedge/harness/internal/evidence"
	"github.com/wedge/wedge/harness/internal/lab"
	"github.com/wedge/wedge/harness/internal/scenario"
	"github.com/wedge/wedge/reports"
)

func script(text string) scenario.Executable {
	return scenario.Executable{Command: []scenario.Word{{Text: "sh"}, {Text: "-c"}, {Text: text}}, On: scenario.Host}
}

// detectOnce returns what a detector's first run gives.
func detectOnce(t *testing.T, check scenario.Check) ([]reports.Finding, error) {
	t.Helper()
	check.Every = scenario.Duration(time.Hour)
	d, err := Start(t.Context(), Place{Namespace: "arm", Nodes: []string{"a", "b"}}, nil, []scenario.Detector{{ID: "mine", Program: &check}})
	if err != nil {
		t.Fatal(err)
	}
	defer d.Stop()
	_, _ = d.Findings(&evidence.Set{}) // starts it
	settled := d.Settle()
	findings, err := d.Findings(&evidence.Set{})
	if !errors.Is(settled, err) {
		t.Errorf("Settle gave %v, and Findings %v", settled, err)
	}
	return findings, err
}

func TestWhatAProgramReports(t *testing.T) {
	t.Setenv("KUBECONFIG", "the-users-own")
	finding := func(cause, subject, summary string, confidence reports.Confidence) []reports.Finding {
		return []reports.Finding{{ID: "mine", Cause: cause, Subject: subject, Summary: summary, Confidence: confidence}}
	}
	for _, test := range []struct {
		protocol scenario.Protocol
		script   string
		want     []reports.Finding
	}{
		{"", `echo '{"findings": []}'; echo a warning >&2`, nil},
		{"", `echo '{"findings": null}'`, nil},
		{"", `echo '[{"summary": "hot"}]'`, finding("unknown", "cluster", "hot", reports.Confirmed)},
		{"", `echo '{"findings": [{"id": "gpu-unhealthy", "subject": "node/a", "summary": "hot", "confidence": "likely"}]}'; exit 1`, finding("gpu-unhealthy", "node/a", "hot", reports.Likely)},
		{scenario.ExitCodes, "echo all is well", nil},
		{scenario.ExitCodes, "echo hot; echo more; exit 1", finding("unknown", "cluster", "hot", reports.Confirmed)},
		{scenario.ExitCodes, "exit 1", finding("unknown", "cluster", "it reports a problem", reports.Confirmed)},
		{scenario.ExitCodes, `grep -q capturedAt && echo $KUBECONFIG $WEDGE_NAMESPACE $WEDGE_NODES; exit 1`, finding("unknown", "cluster", "/dev/null arm a b", reports.Confirmed)},
	} {
		got, err := detectOnce(t, scenario.Check{Executable: script(test.script), Reports: test.protocol})
		if diff := cmp.Diff(test.want, got, cmpopts.IgnoreFields(reports.Finding{}, "Evidence")); err != nil || diff != "" {
			t.Errorf("%s: %v\n%s", test.script, err, diff)
		}
	}
}

func TestOnANodeTheSubjectIsThatNode(t *testing.T) {
	got, err := launcher{program: script("x"), node: lab.NewContainer("a", "a")}.findings(outcome{status: 1, stdout: "hot"}, scenario.ExitCodes)
	if err != nil || len(got) != 1 || got[0].Subject != "node/a" || got[0].Evidence[0].Text != "hot" {
		t.Errorf("%+v, %v", got, err)
	}
}

func TestABrokenProgramIsAnErrorAndNeverSilence(t *testing.T) {
	hangs := script("exec tail -f /dev/null")
	hangs.Within = scenario.Duration(time.Millisecond)
	for _, test := range []struct {
		protocol scenario.Protocol
		program  scenario.Executable
		want     string
	}{
		{"", script("true"), `print {"findings": []}`},
		{"", script("echo OK"), "not findings as JSON"},
		{"", script(`echo '{"error": "no access"}'`), "not findings as JSON"},
		{"", script(`echo '[{"summary": "cut'`), "not findings as JSON"},
		{"", script(`echo '[{"message": "hot"}]'`), "give each finding a summary"},
		{"", script(`echo '[{"summary": "a", "confidence": "high"}]'`), "confirmed or likely"},
		{"", script("echo '[]'; echo lost the API >&2; exit 1"), "exit status 1\nlost the API"},
		{scenario.ExitCodes, script("echo unknown; exit 2"), "exit status 2"},
		{scenario.ExitCodes, script("echo Traceback >&2; exit 1"), "Traceback"},
		{scenario.ExitCodes, script("kill -KILL $$"), "crashed: signal: killed"},
		{scenario.ExitCodes, script("yes"), "printed more than 4 MiB"},
		{scenario.ExitCodes, script("yes >&2"), "printed more than 4 MiB"},
		{scenario.ExitCodes, hangs, "hung"},
		{scenario.ExitCodes, scenario.Executable{Command: []scenario.Word{{Text: "no-such-program"}}, On: scenario.Host}, "could not be started"},
	} {
		got, err := detectOnce(t, scenario.Check{Executable: test.program, Reports: test.protocol})
		if got != nil || err == nil || !strings.HasPrefix(err.Error(), "the detector mine: ") || !strings.Contains(err.Error(), test.want) {
			t.Errorf("%s: got %v, %v; want %q", test.program, got, err, test.want)
		}
	}
}

func TestARemedyGetsTheFindingsAndMustExitZero(t *testing.T) {
	reads := script(`grep -q '"subject":"node/a"'`)
	if err := (Place{}).Do(t.Context(), reads, []reports.Finding{{Subject: "node/a"}}); err != nil {
		t.Error(err)
	}
	if err := (Place{}).Do(t.Context(), reads, nil); err == nil || !strings.Contains(err.Error(), "exit status 1") {
		t.Errorf("got %v", err)
	}
}

func TestNoChildIsLeftBehind(t *testing.T) {
	for ending, interrupted := range map[string]bool{"exit 0": false, "wait": true} {
		t.Run(ending, func(t *testing.T) {
			t.Parallel()
			pipe := filepath.Join(t.TempDir(), "pipe")
			if err := syscall.Mkfifo(pipe, 0o600); err != nil {
				t.Fatal(err)
			}
			ctx, interrupt := context.WithCancel(t.Context())
			defer interrupt()
			ended := make(chan error)
			// The child holds the pipe open for as long as it lives.
			go func() {
				ended <- Place{}.Do(ctx, script("trap '' TERM; exec 3>"+pipe+"; (sleep 60; echo survived >&3) & "+ending), nil)
			}()
			held, err := os.Open(pipe)
			if err != nil {
				t.Fatal(err)
			}
			defer held.Close()
			if interrupted {
				interrupt()
			}
			if err := <-ended; errors.Is(err, context.Canceled) != interrupted || !interrupted && err != nil {
				t.Errorf("got %v", err)
			}
			if said, _ := io.ReadAll(held); len(said) > 0 {
				t.Errorf("the child %s", said)
			}
		})
	}
}
