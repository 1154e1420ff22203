// Package slurm reads the output of Slurm's commands, and slurmctld's log.
package slurm

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/wedge/wedge/harness/internal/evidence"
	"github.com/wedge/wedge/harness/internal/util/hostlist"
)

// The commands whose output ParseNodes and ParseJobs read. The job's name comes last, since it may hold anything.
var (
	NodesCommand = []string{"scontrol", "--all", "show", "nodes"}
	JobsCommand  = []string{"squeue", "--all", "--noheader", "--states=all", "--format=%A|%T|%N|%j"}
	// FailedJobsCommand spares a busy controller the rest of its queue.
	FailedJobsCommand = []string{"squeue", "--all", "--noheader", "--states=" + strings.Join(evidence.SlurmFailures, ","), "--format=%A|%T|%N|%j"}
)

var (
	nodeField  = regexp.MustCompile(`(?:^|\s)(NodeName|NodeHostName|State|BootTime)=(\S+)`)
	reasonLine = regexp.MustCompile(`^\s*Reason=(.*?)(?: \[[^\s\]]+@[^\]]+\])?\s*$`)
	// People's words, which may look like fields.
	freeText = regexp.MustCompile(`^\s*(Comment|Extra|OS)=`)
)

// ParseNodes reads `scontrol show nodes`.
func ParseNodes(text string) (nodes []evidence.SlurmNode) {
	for line := range strings.Lines(text) {
		if strings.HasPrefix(line, "NodeName=") {
			nodes = append(nodes, evidence.SlurmNode{})
		}
		if len(nodes) == 0 || freeText.MatchString(line) {
			continue
		}
		node := &nodes[len(nodes)-1]
		if reason := reasonLine.FindStringSubmatch(line); reason != nil {
			node.Reason = reason[1]
			continue
		}
		for _, field := range nodeField.FindAllStringSubmatch(line, -1) {
			switch value := field[2]; field[1] {
			case "NodeName":
				node.Name = value
				node.HostName = value
			case "NodeHostName":
				node.HostName = value
			case "BootTime":
				node.BootTime = value
			case "State":
				// Old releases mark a node that does not respond with a star.
				node.State = strings.Split(strings.NewReplacer("*", "+NOT_RESPONDING", "~", "", "#", "").Replace(value), "+")
			}
		}
	}
	return nodes
}

// ParseJobs reads the output of JobsCommand.
func ParseJobs(text string) (jobs []evidence.SlurmJob, err error) {
	for line := range strings.Lines(text) {
		fields := strings.SplitN(strings.TrimSpace(line), "|", 4)
		id, notAJob := strconv.Atoi(fields[0])
		if notAJob != nil || len(fields) < 4 {
			continue
		}
		job := evidence.SlurmJob{ID: id, State: fields[1], Name: fields[3]}
		job.Nodes, err = hostlist.Expand(fields[2])
		if err != nil {
			return nil, err
		}
		jobs = append(jobs, job)
	}
	return jobs, nil
}

// SLUIDsCommand lists each job's id and SLUID.
var SLUIDsCommand = []string{"squeue", "--all", "--noheader", "--states=all", "--Format=JobID,Sluid"}

// ParseSLUIDs reads the output of SLUIDsCommand.
func ParseSLUIDs(text string) map[string]int {
	ids := map[string]int{}
	for line := range strings.Lines(text) {
		var id int
		var sluid string
		if _, err := fmt.Sscan(line, &id, &sluid); err == nil {
			ids[sluid] = id
		}
	}
	return ids
}

// Setting returns a value from `scontrol show config`, or "" if it has none.
func Setting(config, name string) string {
	match := regexp.MustCompile(`(?m)^` + regexp.QuoteMeta(name) + ` *= *(\S+)`).FindStringSubmatch(config)
	if match == nil || match[1] == "(null)" {
		return ""
	}
	return match[1]
}
