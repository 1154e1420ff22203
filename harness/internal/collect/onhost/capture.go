package onhost

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"time"

	"github.com/wedge/wedge/harness/internal/evidence/nodefacts"
	"github.com/wedge/wedge/reports"
)

// CaptureDir is where captures go, and where a diagnosis looks for them.
const CaptureDir = "/var/log/wedge"

// Slurm gives these steps by number.
var namedSteps = map[string]string{"4294967291": "batch", "4294967292": "extern", "4294967290": "interactive"}

// SaveCapture records a stuck job's processes, and every blocked task. It starts no other program, so it needs no PATH.
func SaveCapture(dir, job, step string, sysrq bool) (path string, err error) {
	capture := nodefacts.Capture{SchemaVersion: reports.SchemaVersion, Time: time.Now().UTC(), Step: cmp.Or(namedSteps[step], step), Blocked: allInD()}
	capture.Job, err = strconv.Atoi(job)
	if err != nil {
		return "", fmt.Errorf("SLURM_JOB_ID is %q, not a job's id; Slurm sets it for its UnkillableStepProgram", job)
	}
	// The blocked tasks are worth saving even where the job's cgroups cannot be found.
	host, err := localJobs()
	if errors.Is(err, errNotRoot) {
		return "", err
	}
	for _, cgroup := range host.Jobs {
		// Only squeue knows whose a SLUID is, so we take the cgroups that are stuck.
		stuck := cgroup.SLUID != "" && slices.ContainsFunc(cgroup.Tasks, nodefacts.Task.Unkillable)
		if cgroup.ID == capture.Job || stuck {
			capture.Tasks = append(capture.Tasks, cgroup.Tasks...)
		}
	}
	text, err := json.MarshalIndent(capture, "", "  ")
	if err := errors.Join(err, os.MkdirAll(dir, 0o750)); err != nil {
		return "", err
	}
	path = filepath.Join(dir, fmt.Sprintf("unkillable-%s-job%d.json", capture.Time.Format("20060102T150405.000Z"), capture.Job))
	err = os.WriteFile(path, append(text, '\n'), 0o640)
	if err == nil && sysrq {
		err = os.WriteFile("/proc/sysrq-trigger", []byte("w"), 0)
	}
	return path, err
}

// latestCapture returns none that is older than since, which would be of another incident.
func latestCapture(dir string, since time.Time) *nodefacts.Capture {
	paths, _ := filepath.Glob(filepath.Join(dir, "unkillable-*.json"))
	if len(paths) == 0 {
		return nil
	}
	capture := &nodefacts.Capture{File: slices.Max(paths)}
	if text, err := os.ReadFile(capture.File); err != nil || json.Unmarshal(text, capture) != nil || capture.Time.Before(since) {
		return nil
	}
	return capture
}
