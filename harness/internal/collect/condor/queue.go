// Package condor reads the output of HTCondor's commands.
package condor

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/wedge/wedge/harness/internal/evidence"
)

// JobsCommand prints what ParseJobs reads.
var JobsCommand = []string{"condor_q", "-allusers", "-autoformat", "JobStatus", "NumJobStarts", "JobBatchName"}

var states = map[int]string{1: "IDLE", 2: "RUNNING", 3: "REMOVED", 4: "COMPLETED", 5: "HELD", 6: "TRANSFERRING", 7: "SUSPENDED"}

// ParseJobs reads the queue.
func ParseJobs(text string) (jobs []evidence.CondorJob) {
	for line := range strings.Lines(text) {
		var job evidence.CondorJob
		var status int
		if _, notAJob := fmt.Sscan(line, &status, &job.Starts, &job.Name); notAJob == nil {
			job.State = states[status]
			jobs = append(jobs, job)
		}
	}
	return jobs
}

// HoldsCommand prints what ParseHolds reads.
var HoldsCommand = []string{"condor_q", "-allusers", "-constraint", "JobStatus == 5", "-autoformat:j", "HoldReason"}

var holdLine = regexp.MustCompile(`^(\d+\.\d+) (.*)`)

// ParseHolds gives each held job's reason, as its ad has it.
func ParseHolds(text string) (holds []evidence.Message) {
	for line := range strings.Lines(text) {
		match := holdLine.FindStringSubmatch(line)
		if match != nil {
			remark := evidence.Remark{Source: "condor_q", Text: `HoldReason = "` + match[2] + `"`}
			holds = append(holds, evidence.Message{Remark: remark, Job: match[1]})
		}
	}
	return holds
}
