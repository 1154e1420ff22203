// Package condor reads the output of HTCondor's commands.
package condor

import (
	"fmt"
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
