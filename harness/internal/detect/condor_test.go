package detect

import (
	"os"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/wedge/wedge/harness/internal/evidence"
)

// logged stamps each line that starts with @.
func logged(daemon string, age time.Duration, text string) evidence.Set {
	text = strings.ReplaceAll(text, "@", now.Add(-age).Format(condorStamp)+" ")
	return evidence.Set{DaemonLogs: []evidence.DaemonLog{{Host: "n1", Daemon: daemon, Lines: strings.Split(text, "\n")}}}
}

func TestCondorStartdCrashed(t *testing.T) {
	const (
		bind  = "@bind_DevIds for slot1.1 before : GPUs:{CUDA0, }{1_5, }\n@ERROR \"Failed to bind local resource 'GPUs'\" at line 1272 in file ResAttributes.cpp\n"
		fatal = "@startd exiting because of fatal exception.\n"
		start = "@** condor_startd (CONDOR_STARTD) STARTING UP\n"
		exit  = "@**** condor_startd (condor_STARTD) pid 28 EXITING WITH STATUS "
	)
	is := func(cause string) []string { return []string{cause + " node/n1"} }
	mended := logged("startd", 0, "@ERROR \"Ran out of system resources\" at line 144 in file slot_builder.cpp\n"+start)
	mended.DaemonLogs = append(mended.DaemonLogs, logged("master", 0, "@The STARTD (pid 28) exited with status 4").DaemonLogs...)
	cases{
		"bad slots, mended":    {mended, is("bad-config confirmed")},
		"the report's crash":   {logged("startd", time.Minute, bind+fatal+start), is("gpu-bind-failed confirmed")},
		"long ago":             {logged("startd", 2*time.Hour, bind+fatal), nil},
		"a later, other crash": {logged("startd", 0, bind+fatal+start+fatal), is("unknown likely")},
		"a bad slot type":      {logged("startd", 0, "@You must specify a percent or fraction for disk in slot type 2\n"+exit+"4"), is("bad-config confirmed")},
		"an orderly shutdown":  {logged("startd", 0, exit+"0"), nil},
		"only the master saw":  {logged("master", 0, "@The STARTD (pid 28) exited with status 4"), is("unknown likely")},
		"the master's own act": {logged("master", 0, "@The STARTD (pid 28) exited with status 0"), nil},
	}.run(t, condorStartdCrashed)
}

func TestCondorPreemptionLoop(t *testing.T) {
	text, err := os.ReadFile("../../../fixtures/evidence/condor-loop-startd.log")
	if err != nil {
		t.Fatal(err)
	}
	loop := regexp.MustCompile(`(?m)^\d\d/\d\d/\d\d \S+ `).ReplaceAllString(strings.ReplaceAll(string(text), "@", ""), "@")
	once, _, _ := strings.Cut(loop, "Unclaimed -> Owner")
	cases{
		"as captured":           {logged("startd", 0, loop), []string{"gpu-not-released confirmed node/n1"}},
		"long ago":              {logged("startd", 2*time.Hour, loop), nil},
		"once":                  {logged("startd", 0, once), nil},
		"preemptions that work": {logged("startd", 0, strings.ReplaceAll(loop, "protocol failed", "protocol successful")), nil},
		"no job was killed":     {logged("startd", 0, strings.ReplaceAll(loop, "Preempting/Killing", "Idle")), nil},
	}.run(t, condorPreemptionLoop)
}
