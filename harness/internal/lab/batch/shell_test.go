package batch

import (
	"strings"
	"testing"

	"github.com/wedge/wedge/harness/internal/util/command"
	"github.com/wedge/wedge/harness/internal/util/timescale"
)

func TestAShellKeepsEachCommandsAnswerApart(t *testing.T) {
	s := &shell{launch: command.New("sh")}
	defer s.close()
	for _, test := range []struct {
		script, output, complaint string
		status                    int
		ended                     bool
	}{
		{`printf '%s\n\nb' "it's"`, "it's\n\nb", "", 0, true},
		{"echo out; echo why >&2; exit 3", "out", "why", 3, true},
		{"cat", "", "", 0, true},
		{"true # as the host goes down", "", "the connection to the host ended", 0, false},
		{"echo again", "again", "", 0, true},
	} {
		if !test.ended {
			_ = s.process.Process.Kill()
		}
		output, err := s.run(t.Context(), "sh", "-c", test.script)
		status, ended := command.ExitCode(err)
		if output != test.output || status != test.status || ended != test.ended || err != nil && !strings.Contains(err.Error(), test.complaint) {
			t.Errorf("%s: got %q, status %d, %v", test.script, output, status, err)
		}
	}
}

func TestTheTimeScaleStretchesOnlySlurmsTimeOuts(t *testing.T) {
	t.Setenv(timescale.Variable, "4")
	got := timescale.Numbers("KillWait=1\n unkillablesteptimeout = 60 # ours\n#MessageTimeout=2\nSlurmdPort=6818\n", slurmTimeOuts)
	if want := "KillWait=4\n unkillablesteptimeout = 240 # ours\n#MessageTimeout=2\nSlurmdPort=6818\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
