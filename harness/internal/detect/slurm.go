package detect

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/wedge/wedge/harness/internal/evidence"
	"github.com/wedge/wedge/harness/internal/evidence/nodefacts"
	"github.com/wedge/wedge/reports"
)

const slurmdLog = `$(scontrol show config | awk '/^SlurmdLogFile/ {print $3}')`

// The reasons that Slurm sets itself, other than "Kill task failed". `sinfo -R` shows only their first 20 characters.
var slurmReasons = []struct {
	Cause
	pattern *regexp.Regexp
	next    string
}{
	{Cause{"gres-mismatch", "The node has other GPUs or GRES than it is configured with."}, regexp.MustCompile(`^gres/\S+ ([cC]ount\b|GRES |File |.*mismatch)|^Could not unpack gre|^gres/\S{8,} [cGF]\w*$`), "slurmd -G"},
	{Cause{"low-resources", "It has less memory, disk or CPU than it is configured with."}, regexp.MustCompile(`^Low (RealMemory|TmpDisk|CPUs|socket\*core)`), "slurmd -C"},
	{Cause{"prolog-error", "Its Prolog failed."}, regexp.MustCompile(`^(Prolog (error|fail)|Prolog$|Job env setup|Prolog or job env)`), "grep -i prolog " + slurmdLog},
	{Cause{"epilog-error", "Its Epilog failed."}, regexp.MustCompile(`^Epilog (error|fail)`), "grep -i epilog " + slurmdLog},
	{Cause{"launch-failed", "Slurmd could not start a batch job."}, regexp.MustCompile(`^(batch job complete f|Duplicate jobid|SlurmdSpoolDir is fu)`), "grep error " + slurmdLog},
	{Cause{"not-responding", "Slurmd has not answered, or the node did not come back in time."}, regexp.MustCompile(`^(Not responding$|ResumeTimeout reache|NO NETWORK ADDRESS F|reboot timed out)`), "systemctl status slurmd"},
	{Cause{"health-check", "A health check, such as NHC, failed on it."}, regexp.MustCompile(`(?i)^(NHC\b|\[(HC|node_problem)\])|health.?ch(eck|e?c?$)|\b(xid|dcgm)`), "scontrol show config | grep HealthCheckProgram\nthen run that program by hand"},
	{Cause{"unexpected-reboot", "It rebooted without being asked to."}, regexp.MustCompile(`^Node unexpectedly re`), "journalctl --boot -1 --lines 100"},
}

var slurmNodeDrained = Detector{
	ID: "slurm-node-drained",
	Summary: "Slurm itself has taken a node out of service. An administrator's drain is no finding, " +
		"even where slurmctld's log shows that a stuck job has overwritten their reason.",
	Causes: func() []Cause {
		causes := []Cause{{"kill-task-failed", "A job's process outlived SIGKILL for `UnkillableStepTimeout`."}}
		for _, reason := range slurmReasons {
			causes = append(causes, reason.Cause)
		}
		return causes
	}(),
	detect: func(in Input) (findings []Finding) {
		if in.Slurm == nil {
			return nil
		}
		for _, node := range in.Slurm.Nodes {
			if f, ok := in.slurmDrain(node); ok && node.OutOfService() {
				f.Subject, f.Confidence = "node/"+node.Name, reports.Confirmed
				seen := quote("scontrol show node "+node.Name, "State="+strings.Join(node.State, "+")+" Reason="+node.Reason)
				if in.Excerpt != nil {
					seen.Source = f.Subject
				}
				if node.Reason == "" || f.Cause == Unknown {
					f.Confidence = reports.Likely
				}
				if node.Logged != "" {
					f.Confidence = reports.Likely
					seen = quote("Slurm's log", node.Logged)
					f.Next = "scontrol show node " + node.Name
				}
				f.Evidence = slices.Insert(f.Evidence, 0, seen)
				findings = append(findings, f)
			}
		}
		return findings
	},
}

// drainWithoutReason is for plain `sinfo`, which cannot tell Slurm's drain from an administrator's.
func drainWithoutReason(node evidence.SlurmNode) Finding {
	if node.Is("NOT_RESPONDING") {
		return Finding{Cause: "not-responding", Summary: node.Name + " is out of service, and its slurmd does not answer", Next: "sinfo -R"}
	}
	return Finding{Cause: Unknown, Summary: node.Name + " is out of service, and the evidence does not say why", Next: "sinfo -R"}
}

func (in Input) slurmDrain(node evidence.SlurmNode) (Finding, bool) {
	if node.Reason == "" {
		return drainWithoutReason(node), in.Excerpt != nil && !node.Is("MAINT")
	}
	if evidence.KillTaskFailed(node.Reason) {
		earlier := DrainHistory(in.Slurm, node.Name).Administrator
		if earlier == nil {
			return in.killTaskFailed(node), true
		}
		_, slurmsOwn := in.slurmDrain(evidence.SlurmNode{Reason: earlier.Reason})
		return in.killTaskFailed(node), slurmsOwn || earlier.BySlurm
	}
	for _, reason := range slurmReasons {
		if reason.pattern.MatchString(node.Reason) {
			return Finding{Cause: reason.Name, Summary: fmt.Sprintf("Slurm took %s out of service: %s", node.Name, node.Reason), Next: onNode(node.Name, reason.next)}, true
		}
	}
	// A site's own scripts set reasons of their own. On a live cluster, whoever set one knows of it.
	f := Finding{Cause: Unknown, Summary: fmt.Sprintf("%s is out of service: %s", node.Name, node.Reason), Next: "scontrol show node " + node.Name}
	return f, in.Excerpt != nil && namesFault.MatchString(node.Reason) && !namesWork.MatchString(node.Reason)
}

var (
	namesFault = regexp.MustCompile(`(?i)fail|error|unhealthy|missing|not (?:found|mounted|respond)|time[d ]*out|mismatch|\b(?:ecc|nvml|nvidia-smi|stale|hung|lost)\b`)
	namesWork  = regexp.MustCompile(`(?i)maint|test|ticket|replac|upgrad|updat|\brma\b`)
)

// A Drain is what slurmctld's log tells of a node's present drain.
type Drain struct {
	// Whole is set if the log goes from a time when the node was in service up to this drain.
	Whole bool
	// Administrator is the line with a reason of someone's own, if this drain began with one.
	Administrator *evidence.SlurmEvent
}

// DrainHistory reads back to the last sign that the node was in service.
func DrainHistory(s *evidence.Slurm, node string) (d Drain) {
	logged := false
	for _, event := range slices.Backward(s.History[node]) {
		switch {
		case event.Reason == "":
			d.Whole = logged
			return d
		case evidence.KillTaskFailed(event.Reason):
			logged = true
		default:
			d.Administrator = &event
		}
	}
	return d
}

// LeftoverJobs lists the cgroups on a node of jobs that Slurm does not run there.
func LeftoverJobs(s *evidence.Slurm, node string) []nodefacts.JobCgroup {
	return slices.DeleteFunc(slices.Clone(s.Hosts[node].Jobs), func(cgroup nodefacts.JobCgroup) bool {
		return slices.ContainsFunc(s.Jobs, func(job evidence.SlurmJob) bool {
			runs := job.ID == cgroup.ID && slices.Contains([]string{"RUNNING", "SUSPENDED", "STOPPED", "CONFIGURING"}, job.State)
			// A step can be stuck while its job goes on.
			return runs && !slices.ContainsFunc(cgroup.Tasks, nodefacts.Task.Unkillable)
		})
	})
}

// Survivor returns a process that outlived its job on a node: an unkillable one if there is any.
func Survivor(s *evidence.Slurm, node string) (task nodefacts.Task, job int, found bool) {
	for _, cgroup := range LeftoverJobs(s, node) {
		for _, candidate := range cgroup.Tasks {
			if !found || candidate.Unkillable() && !task.Unkillable() {
				task, job, found = candidate, cgroup.ID, true
			}
		}
	}
	return task, job, found
}

func (in Input) killTaskFailed(node evidence.SlurmNode) Finding {
	f := Finding{Cause: "kill-task-failed", Details: map[string]string{}, Next: "wedge remediate --slurm --nodes " + node.Name}
	describe := func(source string, task nodefacts.Task, job int) string {
		f.Details["job"] = strconv.Itoa(job)
		f.Details["pid"] = strconv.Itoa(task.PID)
		f.Details["command"] = task.Command
		f.Details["wchan"] = task.Wchan
		f.Details["stack"] = strings.Join(task.Stack, "\n")
		f.Evidence = append(f.Evidence, quote(source, fmt.Sprintf("process %d (%s): state %s, wchan %s, stack %s", task.PID, task.Command, task.State, task.Wchan, strings.Join(task.Stack, " < "))))
		text := fmt.Sprintf("process %d (%s) of job %d", task.PID, task.Command, job)
		if task.Mount.Path != "" {
			f.Details["mount"] = task.Mount.Path
			text += fmt.Sprintf(", blocked on the %s mount %s,", task.Mount.Type, task.Mount.Path)
		}
		return text
	}
	host, read := in.Slurm.Hosts[node.Name]
	what := "a job's process could not be killed, and the node cannot be read from here"
	if task, job, lives := Survivor(in.Slurm, node.Name); lives {
		what = describe("kernel of "+node.Name, task, job) + " is still alive"
		f.Remedy = "release-mount"
		f.Details["alive"] = "true"
		if task.Mount.Path == "" {
			f.Remedy = "reboot-node"
		}
	} else if read {
		what, f.Remedy, f.Details["alive"] = "the job's processes have since ended", "resume-clean-node", "false"
		if c := host.Capture; c != nil {
			if i := slices.IndexFunc(c.Tasks, nodefacts.Task.Unkillable); i >= 0 {
				what = describe(c.File+", saved at "+clock(c.Time), c.Tasks[i], c.Job) + " has since ended"
			}
		}
	}
	f.Summary = fmt.Sprintf("Slurm drained %s: %s", node.Name, what)
	if !DrainHistory(in.Slurm, node.Name).Whole {
		f.Summary += "; slurmctld's log does not show whether an administrator had drained it first"
	}
	return f
}
