package apply

import (
	"cmp"
	"compress/gzip"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/wedge/wedge/harness/internal/collect/onhost"
	"github.com/wedge/wedge/harness/internal/detect"
	"github.com/wedge/wedge/harness/internal/remedy"
)

// A fakeSlurm is a folder with stand-ins for scontrol, squeue and ssh. Its one node, gpu02, is reached through --remote.
type fakeSlurm struct {
	reason, state, jobs, host string
	config                    string
	log, rotated              []string
}

const (
	started  = "sched: Allocate JobId=7 NodeList=gpu[01-03] #CPUs=3 Partition=all"
	killed   = "update_node: node gpu02 reason set to: Kill task failed"
	byHand   = "update_node: node gpu02 reason set to: bad DIMM"
	resumed  = "update_node: node gpu02 state set to IDLE"
	clean    = `{"jobs": [{"id": 7}]}`
	stuckNFS = `{"jobs": [{"id": 7, "tasks": [{"pid": 70, "command": "python", "state": "D", "killed": true, "mount": {"path": "/home", "type": "nfs4"}}]}]}`
)

func stamped(lines []string) (text string) {
	for _, line := range lines {
		at := time.Now()
		if old, ok := strings.CutPrefix(line, "old "); ok {
			at = at.Add(-25 * time.Hour)
			line = old
		}
		text += fmt.Sprintf("[%s] %s\n", at.Format("2006-01-02T15:04:05.000"), line)
	}
	return text
}

func (s fakeSlurm) build(t *testing.T) (cluster *onhost.Slurm, calls func() string) {
	dir := t.TempDir()
	t.Setenv("PATH", dir+":"+os.Getenv("PATH"))
	t.Setenv("SQUEUE_USERS", "nobody")
	files := map[string]string{
		"nodes": fmt.Sprintf("NodeName=gpu02 Arch=x86_64\n   NodeAddr=gpu02 NodeHostName=gpu02.invalid\n   State=%s Weight=1\n   Reason=%s [root@2026-05-04T07:11:03]\n   Comment=State=IDLE\n", s.state, s.reason),
		"scontrol": `#!/bin/sh
cd "$(dirname "$0")"
case "$*" in
*"show nodes") cat nodes ;;
"show config") echo "SlurmctldLogFile        = $PWD/log"; cat config ;;
update*) echo "$*" >>calls; echo "NodeName=gpu02 State=IDLE" >nodes ;;
reboot*) echo "$*" >>calls; echo "NodeName=gpu02 State=DRAIN+REBOOT_REQUESTED" >nodes ;;
esac`,
		"config": cmp.Or(s.config, "ProctrackType = proctrack/cgroup\nRebootProgram = /sbin/reboot"),
		"squeue": "#!/bin/sh\ncase $* in *Sluid*) echo '8    sEKNKTV3WPV500'; exit ;; esac\n[ -n \"$SQUEUE_USERS\" ] || echo '" + s.jobs + "'",
		"remote": `#!/bin/sh
cd "$(dirname "$0")"
case $(cat) in
*releaseJobMount*) echo release >>calls; echo "the server is gone" >&2; exit 3 ;;
*removeJobCgroups*) echo rmdir >>calls ;;
esac
echo '` + s.host + "'",
	}
	if s.log != nil {
		files["log"] = stamped(s.log)
	}
	if s.rotated != nil {
		var packed strings.Builder
		writer := gzip.NewWriter(&packed)
		_, err := writer.Write([]byte(stamped(s.rotated)))
		if err := errors.Join(err, writer.Close()); err != nil {
			t.Fatal(err)
		}
		files["log.1.gz"] = packed.String()
	}
	for name, text := range files {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o755); err != nil {
			t.Fatal(err)
		}
	}
	return &onhost.Slurm{Nodes: []string{"gpu02"}, Remote: []string{"remote"}}, func() string {
		text, _ := os.ReadFile(filepath.Join(dir, "calls"))
		return strings.ReplaceAll(string(text), "\n", "; ")
	}
}

func TestRemediate(t *testing.T) {
	const resume = "rmdir; update NodeName=gpu02 State=RESUME; "
	thrice := func(age string) []string {
		return []string{started, killed, age + resumed, killed, age + resumed, killed, age + resumed, killed}
	}
	for name, test := range map[string]struct {
		change      func(*fakeSlurm, *Slurm)
		last, calls string
	}{
		"clean":      {func(*fakeSlurm, *Slurm) {}, "done", resume},
		"no --apply": {func(_ *fakeSlurm, p *Slurm) { p.Apply = false }, "planned", ""},
		"25.05's spelling": {func(s *fakeSlurm, _ *Slurm) {
			s.reason += " (JobId=7 StepId=batch)"
			s.log[1] += " (JobId=7 StepId=batch)"
		}, "done", resume},
		"another reason":        {func(s *fakeSlurm, _ *Slurm) { s.reason = "Kill task failed again, ask Ops" }, "refused: its reason is", ""},
		"an overwritten reason": {func(s *fakeSlurm, _ *Slurm) { s.log = []string{started, byHand, killed} }, "refused: an administrator had", ""},
		"the same, rotated away": {func(s *fakeSlurm, _ *Slurm) {
			s.rotated = []string{started, byHand}
			s.log = []string{killed}
		}, "refused: an administrator had", ""},
		"an earlier drain": {func(s *fakeSlurm, _ *Slurm) { s.log = []string{byHand, resumed, killed} }, "done", resume},
		"a start, rotated away": {func(s *fakeSlurm, _ *Slurm) {
			s.rotated = []string{started}
			s.log = []string{killed}
		}, "done", resume},
		"another node's start":  {func(s *fakeSlurm, _ *Slurm) { s.log[0] = strings.Replace(started, "01-03", "03-09", 1) }, "refused: an administrator may", ""},
		"a log that ends early": {func(s *fakeSlurm, _ *Slurm) { s.log = []string{started} }, "refused: an administrator may", ""},
		"no log":                {func(s *fakeSlurm, _ *Slurm) { s.log = nil }, "refused: an administrator may", ""},
		"the daily limit":       {func(s *fakeSlurm, _ *Slurm) { s.log = thrice("") }, "refused: it has been resumed from this reason 3 times", ""},
		"yesterday's resumes":   {func(s *fakeSlurm, _ *Slurm) { s.log = thrice("old ") }, "done", resume},
		"down as well":          {func(s *fakeSlurm, _ *Slurm) { s.state = "DOWN+DRAIN" }, "refused: the node is also DOWN", ""},
		"a node out of reach":   {func(s *fakeSlurm, _ *Slurm) { s.host = "Permission denied" }, "refused: its processes cannot be read", ""},
		"a live process":        {func(s *fakeSlurm, _ *Slurm) { s.host = stuckNFS }, "withheld: process 70 (python) of job 7 is still alive", ""},
		"a release that fails": {func(s *fakeSlurm, p *Slurm) {
			s.host = stuckNFS
			p.MaxRisk = "medium"
		}, "withheld", "release; "},
		"then a reboot": {func(s *fakeSlurm, p *Slurm) {
			s.host = stuckNFS
			p.MaxRisk = "high"
		}, "done", "release; reboot nextstate=RESUME gpu02; "},
		"no RebootProgram": {func(s *fakeSlurm, p *Slurm) {
			s.host = stuckNFS
			s.config = "ProctrackType = proctrack/cgroup\nRebootProgram = (null)"
			p.MaxRisk = "high"
		}, "refused: RebootProgram is not set", "release; "},
		"no cgroup is left":   {func(s *fakeSlurm, _ *Slurm) { s.host = `{"hierarchy": "freezer/slurm"}` }, "done", "update NodeName=gpu02 State=RESUME; "},
		"no cgroup was found": {func(s *fakeSlurm, _ *Slurm) { s.host = "{}" }, "refused: its processes cannot be read", ""},
		"another proctrack": {func(s *fakeSlurm, _ *Slurm) { s.config = "ProctrackType = proctrack/linuxproc" },
			`refused: its processes cannot be read from here: ProctrackType is "proctrack/linuxproc"`, ""},
		"a process outside the cgroups": {func(s *fakeSlurm, _ *Slurm) {
			s.host = `{"jobs": [{"id": 7}], "strays": [{"pid": 70, "command": "python"}]}`
		}, "refused: process 70 (python) cannot be killed", ""},
		"a survivor under a SLUID": {func(s *fakeSlurm, _ *Slurm) {
			s.host = strings.Replace(stuckNFS, `"id": 7`, `"sluid": "sEKNKTV3WPV400"`, 1)
		},
			"withheld: process 70 (python) of job sEKNKTV3WPV400 is still alive", ""},
		"a healthy job under a SLUID": {func(s *fakeSlurm, _ *Slurm) {
			s.host = `{"jobs": [{"sluid": "sEKNKTV3WPV400"}, {"sluid": "sEKNKTV3WPV500", "tasks": [{"pid": 80, "state": "R"}]}]}`
			s.jobs = "8|RUNNING|gpu02|a"
		}, "done", resume},
		"a healthy job beside": {func(s *fakeSlurm, _ *Slurm) {
			s.host = `{"jobs": [{"id": 7}, {"id": 8, "tasks": [{"pid": 80, "state": "R"}]}]}`
			s.jobs = "8|RUNNING|gpu[02-03]|a|b"
		}, "done", resume},
	} {
		t.Run(name, func(t *testing.T) {
			s := fakeSlurm{reason: "Kill task failed", state: "IDLE+DRAIN", host: clean, log: []string{started, killed}}
			slurm := Slurm{ResumesPerDay: 3, Policy: Policy{Apply: true, MaxRisk: "low"}}
			test.change(&s, &slurm)
			cluster, calls := s.build(t)
			slurm.Cluster = cluster
			steps, err := slurm.Remediate(t.Context())
			well := Well(steps)
			if err != nil || len(steps) == 0 {
				t.Fatal(steps, err)
			}
			last := steps[len(steps)-1]
			if got := fmt.Sprintf("%s: %s", last.Status, last.Reason); !strings.HasPrefix(got, test.last) || calls() != test.calls || well != (test.last == "done") {
				t.Errorf("got %q, well %t, after %q; want %q after %q", got, well, calls(), test.last, test.calls)
			}
			if again, _ := slurm.Remediate(t.Context()); well && len(again) > 0 {
				t.Errorf("a second run did %+v", again)
			}
		})
	}
}

func TestSlurmsOwnDrainsAreRefusedAndReported(t *testing.T) {
	for _, line := range []string{
		"drain_nodes: node gpu02 state set to DRAIN",
		"error: job_epilog_complete: JobId=6_1(9) epilog error on gpu02, draining the node",
		"error: validate_node_specs: Prolog or job env setup failure on node gpu02, draining the node",
		"error: Prolog/Epilog failure on nodes gpu02, set to state DRAIN",
		"error: Duplicate jobid on nodes gpu02, set to state DRAIN",
		"error: Setting node gpu02 state to INVAL with reason:Low RealMemory",
		"update_node: node gpu02 reason set to: Prolog error",
	} {
		for _, log := range [][]string{{started, line, killed}, {started, killed, line}} {
			cluster, calls := fakeSlurm{reason: "Kill task failed", state: "IDLE+DRAIN", host: clean, log: log}.build(t)
			cluster.Nodes = nil
			slurm := Slurm{Cluster: cluster, ResumesPerDay: 3, Policy: Policy{Apply: true, MaxRisk: "high"}}
			steps, err := slurm.Remediate(t.Context())
			if err != nil || len(steps) != 1 || steps[0].Status != remedy.Refused || !strings.HasSuffix(steps[0].Reason, line) || calls() != "" {
				t.Errorf("%q: got %+v, %v, after %q", log, steps, err, calls())
			}
		}
	}
}

func TestADrainWithNoRemedyIsListed(t *testing.T) {
	cluster, calls := fakeSlurm{reason: "Low RealMemory", state: "IDLE+DRAIN"}.build(t)
	cluster.Nodes = nil
	slurm := Slurm{Cluster: cluster, Policy: Policy{Apply: true, MaxRisk: "high"}}
	steps, err := slurm.Remediate(t.Context())
	if err != nil || len(steps) != 1 || steps[0].Status != remedy.NoRemedy || Well(steps) || calls() != "" {
		t.Errorf("got %+v, %v, after %q", steps, err, calls())
	}
}

func TestDiagnose(t *testing.T) {
	for reason, want := range map[string]string{
		"Kill task failed":                                      "kill-task-failed: Slurm drained gpu02: process 70 (python) of job 7, blocked on the nfs4 mount /home, is still alive",
		"Kill task failed (JobId=7 StepId=0)":                   "kill-task-failed",
		"gres/gpu count reported lower than configured (0 < 4)": "gres-mismatch",
		"Low RealMemory (reported:1 < 100.00% of configured:2)": "low-resources",
		"Low socket*core*thread count":                          "low-resources",
		"Prolog error":                                          "prolog-error",
		"Epilog error":                                          "epilog-error",
		"batch job complete failure":                            "launch-failed",
		"Not responding":                                        "not-responding",
		"Node unexpectedly rebooted":                            "unexpected-reboot",
		"replace the GPU: gres/gpu count is low":                "",
		"maintenance : Not responding":                          "",
	} {
		cluster, calls := fakeSlurm{reason: reason, state: "IDLE+DRAIN", host: stuckNFS, log: []string{started, killed}}.build(t)
		in, err := cluster.Read(t.Context())
		got := ""
		for _, f := range detect.Run(in) {
			got += f.Cause + ": " + f.Summary
		}
		if err != nil || !strings.HasPrefix(got, want) || (got == "") != (want == "") || calls() != "" {
			t.Errorf("%s: got %q, %v, after %q", reason, got, err, calls())
		}
	}
}

func TestAnOverwrittenDrainIsLeftInPeace(t *testing.T) {
	cluster, _ := fakeSlurm{reason: "Kill task failed", state: "IDLE+DRAIN", host: clean, log: []string{started, byHand, killed}}.build(t)
	cluster.Nodes = nil
	in, readErr := cluster.Read(t.Context())
	slurm := Slurm{Cluster: cluster, ResumesPerDay: 3, Policy: Policy{Apply: true, MaxRisk: "high"}}
	steps, err := slurm.Remediate(t.Context())
	if err := errors.Join(readErr, err); err != nil || len(detect.Run(in)) > 0 || len(steps) > 0 {
		t.Errorf("got %+v, %+v, %v", detect.Run(in), steps, err)
	}
}
