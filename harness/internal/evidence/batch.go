package evidence

import (
	"slices"
	"strings"
	"time"

	"github.com/wedge/wedge/harness/internal/evidence/nodefacts"
)

// Slurm is what a Slurm cluster shows.
type Slurm struct {
	Nodes []SlurmNode `json:"nodes"`
	Jobs  []SlurmJob  `json:"jobs,omitempty"`
	// History has, for each node, what slurmctld's log tells of it, oldest first.
	History map[string][]SlurmEvent `json:"history,omitempty"`
	// HistoryProblem says why the log could not be read.
	HistoryProblem string `json:"historyProblem,omitempty"`
	// Hosts has an entry for each node whose /proc could be read.
	Hosts map[string]nodefacts.SlurmHost `json:"hosts,omitempty"`
}

// A SlurmNode is a record of `scontrol show node`.
type SlurmNode struct {
	Name     string `json:"name"`
	HostName string `json:"hostName"`
	// State is the base state and its flags, such as IDLE and DRAIN.
	State []string `json:"state"`
	// Reason is without the user and time that Slurm appends.
	Reason   string `json:"reason,omitempty"`
	BootTime string `json:"bootTime,omitempty"`
	// Logged is the line of a log that the state was inferred from, if no command showed it.
	Logged string `json:"logged,omitempty"`
}

// Is tells whether the node has a state or flag.
func (n SlurmNode) Is(state string) bool { return slices.Contains(n.State, state) }

// OutOfService tells whether the node takes no new jobs.
func (n SlurmNode) OutOfService() bool { return n.Is("DRAIN") || n.Is("DOWN") || n.Is("FAIL") }

// A SlurmJob is a line of squeue.
type SlurmJob struct {
	ID    int      `json:"id"`
	Name  string   `json:"name"`
	State string   `json:"state"`
	Nodes []string `json:"nodes,omitempty"`
}

// SlurmFailures are the states of jobs that Slurm itself has ended. That a program fails is no trouble of a running cluster.
var SlurmFailures = []string{"NODE_FAIL", "BOOT_FAIL", "OUT_OF_MEMORY"}

// Failed tells whether the job's state is one of SlurmFailures.
func (j SlurmJob) Failed() bool { return slices.Contains(SlurmFailures, j.State) }

// A SlurmEvent is a line of slurmctld's log. With no Reason, it shows that the node was in service.
type SlurmEvent struct {
	Time time.Time `json:"time"`
	// Reason was set on the node.
	Reason string `json:"reason,omitempty"`
	// BySlurm is set if slurmctld drained the node of its own accord.
	BySlurm bool `json:"bySlurm,omitempty"`
	// Resumed is set if someone returned the node to service.
	Resumed bool   `json:"resumed,omitempty"`
	Line    string `json:"line"`
}

// KillTaskFailed tells whether a reason is slurmstepd's. From 25.05 it names the job, and `sinfo -R` cuts it short.
func KillTaskFailed(reason string) bool {
	reason = strings.TrimSuffix(reason, " : Not responding")
	return reason == "Kill task failed" || strings.HasPrefix(reason, "Kill task failed (Jo")
}

// SlurmNode returns the node of that name.
func (s *Set) SlurmNode(name string) (SlurmNode, bool) {
	if s.Slurm != nil {
		for _, node := range s.Slurm.Nodes {
			if node.Name == name {
				return node, true
			}
		}
	}
	return SlurmNode{}, false
}

// A CondorJob is an ad of condor_q.
type CondorJob struct {
	// Name is its batch name.
	Name   string `json:"name"`
	State  string `json:"state"`
	Starts int    `json:"starts"`
}

// A DaemonLog is the end of a log file on a host.
type DaemonLog struct {
	Host string `json:"host"`
	Path string `json:"path"`
	// Daemon is its writer, such as startd.
	Daemon string   `json:"daemon"`
	Lines  []string `json:"lines"`
}
