package remedy

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/wedge/wedge/harness/internal/agent/nodeops"
	"github.com/wedge/wedge/harness/internal/detect"
	"github.com/wedge/wedge/harness/internal/evidence"
	"github.com/wedge/wedge/harness/internal/evidence/nodefacts"
)

// DefaultResumesPerDay is how often a node is resumed before it is left for a person to look at.
const DefaultResumesPerDay = 3

// The ids of the remedies that come after a plain resume.
const (
	ReleaseMount = "release-mount"
	RebootNode   = "reboot-node"
)

// The steps of Slurm's escalation, least risky first.
var (
	resumeCleanNode = Remedy{ID: "resume-clean-node", Risk: "low", Finding: "slurm-node-drained", Cause: "kill-task-failed", Slurm: true,
		Summary: "Removes the empty cgroups of ended jobs, and resumes the node. Refuses for any reason but \"Kill task failed\", while a process of " +
			"the job lives or cgroups cannot show that none does, if the node was also drained for another reason or slurmctld's log cannot show that it was not, " +
			"and beyond a daily limit."}
	releaseMount = Remedy{ID: ReleaseMount, Risk: "medium", Finding: "slurm-node-drained", Cause: "kill-task-failed", Slurm: true,
		Summary: "Aborts the FUSE connection, or runs `umount -f` on the network mount, on which the job's process waits; then `resume-clean-node`. " +
			"Every user of that mount gets errors."}
	rebootNode = Remedy{ID: RebootNode, Risk: "high", Finding: "slurm-node-drained", Cause: "kill-task-failed", Slurm: true,
		Summary: "Tries `release-mount`. If the mount is not known or cannot be released, has Slurm reboot the node once its other jobs end, and resume it."}
)

// SlurmState is what NextForSlurm plans from.
type SlurmState struct {
	detect.Input
	ResumesPerDay int
	// ReleaseFailed is set once releasing the node's mount has been tried in vain.
	ReleaseFailed bool
}

// NextForSlurm returns the next plan for a node, or a *Refusal. A node in service gets a plan with no actions.
func NextForSlurm(s SlurmState, name string) (Plan, error) {
	node, known := s.SlurmNode(name)
	switch {
	case !known:
		return refuse("Slurm has no such node")
	case !node.OutOfService(), node.Is("REBOOT_REQUESTED"), node.Is("REBOOT_ISSUED"):
		return Plan{}, nil
	}
	if refusal := s.objection(node); refusal != nil {
		return Plan{}, refusal
	}
	var plan Plan
	var chosen Remedy
	task, job, lives := s.survivor(name)
	strays := s.Slurm.Hosts[name].Strays
	switch {
	case !lives && (node.Is("DOWN") || node.Is("NOT_RESPONDING") || node.Is("INVALID_REG")):
		return refuse("the node is also " + strings.Join(node.State, "+"))
	case !lives && len(strays) > 0:
		return refuse(fmt.Sprintf("process %d (%s) cannot be killed, and is in no job's cgroup", strays[0].PID, strays[0].Command))
	case !lives:
		chosen = resumeCleanNode
		plan = s.resume(name)
	case !task.Unkillable():
		return refuse(fmt.Sprintf("process %d (%s) of job %s is still alive, and not blocked", task.PID, task.Command, job.Name()))
	case task.Mount.Remote() && !s.ReleaseFailed:
		chosen = releaseMount
		plan = release(name, job, task)
	default:
		chosen = rebootNode
		plan = reboot(name, task)
	}
	plan.Remedy = chosen.ID
	plan.Risk = chosen.Risk
	plan.Subject = "node/" + name
	if lives {
		plan.Preconditions = slices.Insert(plan.Preconditions, 0, fmt.Sprintf("process %d (%s) of job %s is still alive", task.PID, task.Command, job.Name()))
	}
	return plan, nil
}

// survivor returns a process that outlived its job, and that job's cgroups.
func (s SlurmState) survivor(node string) (nodefacts.Task, nodefacts.JobCgroup, bool) {
	task, _, lives := detect.Survivor(s.Slurm, node)
	for _, job := range detect.LeftoverJobs(s.Slurm, node) {
		if job.Has(task.PID) {
			return task, job, lives
		}
	}
	return task, nodefacts.JobCgroup{}, lives
}

// objection holds for every step of the escalation, since each ends with the node back in service.
func (s SlurmState) objection(node evidence.SlurmNode) *Refusal {
	drain := detect.DrainHistory(s.Slurm, node.Name)
	_, read := s.Slurm.Hosts[node.Name]
	resumes := s.resumesInADay(node.Name)
	switch {
	case !evidence.KillTaskFailed(node.Reason):
		return &Refusal{Reason: fmt.Sprintf("its reason is %q, and only \"Kill task failed\" is resumed", node.Reason)}
	case drain.Administrator != nil && drain.Administrator.BySlurm:
		return &Refusal{Reason: "Slurm has drained it for another reason too: " + drain.Administrator.Line}
	case drain.Administrator != nil:
		return &Refusal{Reason: "an administrator had drained it first: " + drain.Administrator.Line}
	case s.Slurm.HistoryProblem != "":
		return &Refusal{Reason: "an administrator may have drained it first, and slurmctld's log cannot be read: " + s.Slurm.HistoryProblem}
	case !drain.Whole:
		return &Refusal{Reason: "an administrator may have drained it first: slurmctld's log does not cover the time from its last job's start to this drain"}
	case !read:
		return &Refusal{Reason: "its processes cannot be read from here", NodeUnread: true}
	case resumes >= s.ResumesPerDay:
		return &Refusal{Reason: fmt.Sprintf("it has been resumed from this reason %d times in 24 hours, which is the limit", resumes)}
	}
	return nil
}

// resumesInADay counts in slurmctld's log, so that every host, and every person, is counted alike.
func (s SlurmState) resumesInADay(node string) (count int) {
	stuck := false
	for _, event := range s.Slurm.History[node] {
		if event.Resumed && stuck && s.Now.Sub(event.Time) < 24*time.Hour {
			count++
		}
		stuck = evidence.KillTaskFailed(event.Reason) || stuck && event.Reason != ""
	}
	return count
}

func scontrol(node string, args ...string) Action {
	return Action{Description: "scontrol " + strings.Join(args, " "), Verb: Scontrol, Node: node, Args: args}
}

func (s SlurmState) resume(name string) Plan {
	plan := Plan{Check: "the node is not drained",
		Preconditions: []string{"no process of an ended job is left", "slurmctld's log shows no other drain"},
		Done: func(in detect.Input) bool {
			node, known := in.SlurmNode(name)
			return known && !node.OutOfService()
		}}
	for _, job := range detect.LeftoverJobs(s.Slurm, name) {
		request := nodeops.Action{RemoveJobCgroups: &job.ID, JobSLUID: job.SLUID}
		plan.Actions = append(plan.Actions, onNode("remove the empty cgroups of job "+job.Name(), name, request))
	}
	plan.Actions = append(plan.Actions, scontrol(name, "update", "NodeName="+name, "State=RESUME"))
	return plan
}

func release(name string, job nodefacts.JobCgroup, task nodefacts.Task) Plan {
	how := "umount -f " + task.Mount.Path
	if task.Mount.Connection != 0 {
		how = fmt.Sprintf("abort FUSE connection %d (%s)", task.Mount.Connection, task.Mount.Path)
	}
	request := nodeops.Action{ReleaseJobMount: &nodeops.JobMount{Job: job.ID, Path: task.Mount.Path}, JobSLUID: job.SLUID}
	return Plan{Check: "the process has ended; if it has not, the next plan is a reboot",
		Preconditions: []string{fmt.Sprintf("it waits on the %s mount %s", task.Mount.Type, task.Mount.Path)},
		Actions:       []Action{onNode("trace the process again, then "+how, name, request)},
		Done: func(in detect.Input) bool {
			_, read := in.Slurm.Hosts[name]
			now, _, lives := detect.Survivor(in.Slurm, name)
			return read && (!lives || now.Unkillable() && now.Mount.Remote() && now.Mount.Path != task.Mount.Path)
		}}
}

func reboot(name string, task nodefacts.Task) Plan {
	why := "it waits on no mount that could be released"
	if task.Mount.Remote() {
		why = "the mount " + task.Mount.Path + " could not be released"
	}
	return Plan{Check: "Slurm has taken the request", Preconditions: []string{why},
		Actions: []Action{scontrol(name, "reboot", "nextstate=RESUME", name)},
		Done: func(in detect.Input) bool {
			node, _ := in.SlurmNode(name)
			return node.Is("REBOOT_REQUESTED") || node.Is("REBOOT_ISSUED") || !node.OutOfService()
		}}
}
