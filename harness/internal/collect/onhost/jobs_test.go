package onhost

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/wedge/wedge/harness/internal/detect"
)

// standIns puts shell scripts first on PATH.
func standIns(t *testing.T, scripts map[string]string) {
	dir := t.TempDir()
	for name, script := range scripts {
		if err := os.WriteFile(filepath.Join(dir, name), []byte("#!/bin/sh\n"+script+"\n"), 0o755); err != nil {
			t.Fatal(err)
		}
	}
	t.Setenv("PATH", dir+":"+os.Getenv("PATH"))
}

func expectFindings(t *testing.T, in detect.Input, want ...string) {
	t.Helper()
	var got []string
	for _, f := range detect.Run(in) {
		got = append(got, f.Subject+" "+f.Cause)
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestAnAccessPointTellsOfItsHeldJobs(t *testing.T) {
	standIns(t, map[string]string{
		"condor_config_val": "echo MASTER, SCHEDD",
		"condor_q": `cat <<END
1.0 Error from slot1_1@w1: memory usage exceeded request_memory
2.0 via condor_hold (by user ann)
3.0 The job attribute OnExitHold expression 'ExitCode =!= 0' evaluated to TRUE
4.0 Error from slot1_1@w1: Failed to execute '/shared/train': (errno=13: 'Permission denied')
5.0 Transfer output files failure at execution point slot1_1@w1 while sending files to access point ap. Details: (errno 2) No such file or directory
END`,
	})
	in, err := ReadCondor(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	expectFindings(t, in, "condorjob/1.0 out-of-memory", "condorjob/3.0 policy", "condorjob/4.0 cannot-execute", "condorjob/5.0 file-transfer")
}

func TestADiagnosisTellsOfFailedJobsOnTheChosenNodes(t *testing.T) {
	standIns(t, map[string]string{
		"scontrol": "echo NodeName=n1 State=IDLE; echo NodeName=n2 State=IDLE",
		"squeue":   "echo '7|NODE_FAIL|n[1-2]|train'; echo '8|OUT_OF_MEMORY|n2|big'",
	})
	in, err := (&Slurm{Nodes: []string{"n1"}}).ReadWithJobs(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	expectFindings(t, in, "slurmjob/7 node-fail")
}
