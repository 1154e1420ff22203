package condition

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"
	jobset "sigs.k8s.io/jobset/api/jobset/v1alpha2"

	"github.com/wedge/wedge/harness/internal/evidence"
	"github.com/wedge/wedge/harness/internal/evidence/nodefacts"
	"github.com/wedge/wedge/harness/internal/util/timescale"
)

const workingWindow = 5 * time.Second

func each[From, To any](items []From, view func(From) To) []To {
	views := make([]To, len(items))
	for i, item := range items {
		views[i] = view(item)
	}
	return views
}

// View restates evidence for conditions. It draws no conclusion from it.
func View(ev *evidence.Set, now time.Time) *State {
	pod := func(p *corev1.Pod) Pod { return viewPod(p, ev.LogsOf(p), now) }
	state := &State{
		Pods:     each(ev.Pods, pod),
		GonePods: each(ev.GonePods, pod),
		Jobs:     each(ev.Jobs, viewJob),
		JobSets:  each(ev.JobSets, viewJobSet),
		Nodes:    each(ev.Nodes, func(n *corev1.Node) Node { return viewNode(n, ev.Facts[n.Name]) }),
		Events: each(ev.Events, func(e *corev1.Event) Event {
			return Event{About: e.InvolvedObject.Kind + "/" + e.InvolvedObject.Name, Reason: e.Reason, Message: e.Message}
		}),
	}
	state.addWorkloads(ev, now)
	state.addBatch(ev)
	return state
}

func (s *State) addBatch(ev *evidence.Set) {
	s.CondorJobs = each(ev.CondorJobs, func(j evidence.CondorJob) BatchJob { return BatchJob{Name: j.Name, State: j.State, Starts: j.Starts} })
	s.Logs = each(ev.DaemonLogs, func(l evidence.DaemonLog) Log {
		return Log{Host: l.Host, Daemon: l.Daemon, Text: strings.Join(l.Lines, "\n")}
	})
	if ev.Slurm == nil {
		return
	}
	s.SlurmJobs = each(ev.Slurm.Jobs, func(j evidence.SlurmJob) BatchJob { return BatchJob{Name: j.Name, State: j.State, Nodes: j.Nodes} })
	for _, n := range ev.Slurm.Nodes {
		s.SlurmNodes = append(s.SlurmNodes, SlurmNode{Name: n.Name, State: n.State, OutOfService: n.OutOfService(), Reason: n.Reason, BootTime: n.BootTime})
		host := viewNode(&corev1.Node{}, ev.Facts[n.Name])
		host.Name = n.Name
		host.Ready = !n.Is("NOT_RESPONDING")
		host.object = nil
		s.Nodes = append(s.Nodes, host)
	}
}

func viewPod(pod *corev1.Pod, logs []evidence.Log, now time.Time) Pod {
	p := Pod{
		object: pod, Name: pod.Name, UID: string(pod.UID), Labels: pod.Labels, Node: pod.Spec.NodeName,
		Job: pod.Labels[batchv1.JobNameLabel], Index: evidence.CompletionIndex(pod),
		Phase: string(pod.Status.Phase), Reason: pod.Status.Reason,
		Ready: evidence.PodReady(pod), Deleting: pod.DeletionTimestamp != nil,
		OverdueFor: timescale.Undo(evidence.Overdue(pod, now)), Age: timescale.Undo(now.Sub(pod.CreationTimestamp.Time)),
		GPUs: evidence.GPUsOf(&pod.Spec), Containers: each(evidence.Statuses(pod), viewContainer),
		Requests: requestsOf(&pod.Spec), Gated: len(pod.Spec.SchedulingGates) > 0,
		Ended: pod.Status.Phase == corev1.PodSucceeded || pod.Status.Phase == corev1.PodFailed,
	}
	for _, c := range pod.Status.Conditions {
		if c.Type == corev1.PodScheduled && c.Status == corev1.ConditionTrue {
			p.ScheduledAt = c.LastTransitionTime.Time
		}
	}
	for _, log := range logs {
		p.Log += strings.Join(log.Lines, "\n") + "\n"
		p.LogError = cmp.Or(p.LogError, log.Refusal)
		p.Working = p.Working || p.Ready && now.Sub(log.LastLine) < timescale.Of(workingWindow)
	}
	return p
}

func viewContainer(status corev1.ContainerStatus) Container {
	c := Container{Name: status.Name, Running: status.State.Running != nil, ExitCode: -1, Restarts: int(status.RestartCount)}
	if waiting := status.State.Waiting; waiting != nil {
		c.Waiting = waiting.Reason
	}
	if end := status.State.Terminated; end != nil {
		c.ExitCode = int(end.ExitCode)
		c.FinishedAt = end.FinishedAt.Time
	}
	return c
}

func viewJob(job *batchv1.Job) Job {
	j := Job{object: job, Name: job.Name, Suspended: ptr.Deref(job.Spec.Suspend, false),
		Active: int(job.Status.Active), Succeeded: int(job.Status.Succeeded), Failed: int(job.Status.Failed)}
	for _, c := range job.Status.Conditions {
		if c.Status == corev1.ConditionTrue && (c.Type == batchv1.JobComplete || c.Type == batchv1.JobFailed) {
			j.State = string(c.Type)
		}
	}
	return j
}

func viewJobSet(set *jobset.JobSet) JobSet {
	return JobSet{object: set, Name: set.Name, Suspended: ptr.Deref(set.Spec.Suspend, false),
		Restarts: int(set.Status.Restarts), State: set.Status.TerminalState}
}

func viewNode(node *corev1.Node, facts nodefacts.Facts) Node {
	return Node{
		object: node, Name: node.Name, Labels: node.Labels, Ready: evidence.NodeReady(node),
		Cordoned: node.Spec.Unschedulable, AllocatableGPUs: evidence.GPUsIn(node.Status.Allocatable),
		Allocatable: inThousandths(node.Status.Allocatable),
		Mounts: each(facts.Mounts, func(m nodefacts.Mount) Mount {
			return Mount{Path: m.Path, Type: m.Type, State: string(m.State), PodUID: m.PodUID}
		}),
		Unkillable: each(facts.Blocked, func(b nodefacts.Task) Task {
			return Task{PID: b.PID, Command: b.Command, Wchan: b.Wchan, PodUID: b.PodUID}
		}),
		GPUs: each(facts.GPUs, func(g nodefacts.GPU) GPU {
			return GPU{Index: g.Index, UUID: g.UUID, Broken: g.Broken(), Error: g.Error, XIDs: g.XIDs,
				Users: each(g.Processes, func(p nodefacts.GPUProcess) string { return p.PodUID })}
		}),
	}
}

// Each view prints as the few words that a failed check shows of it.

func (p Pod) String() string {
	words := []string{p.Phase}
	for _, c := range p.Containers {
		words = append(words, c.Waiting)
	}
	if p.OverdueFor > 0 {
		words = append(words, fmt.Sprintf("overdue by %.0fs", timescale.Of(p.OverdueFor).Seconds()))
	}
	return describe(p.Name, append(words, p.Reason, word(p.Ready, "ready"), word(p.Deleting && p.OverdueFor == 0, "deleting"))...)
}

func (j Job) String() string {
	return describe(j.Name, j.State, word(j.Suspended, "suspended"), fmt.Sprintf("%d active, %d succeeded, %d failed", j.Active, j.Succeeded, j.Failed))
}

func (j JobSet) String() string {
	return describe(j.Name, j.State, word(j.Suspended, "suspended"), fmt.Sprintf("%d restarts", j.Restarts))
}

func (w Workload) String() string {
	return describe(cmp.Or(w.Owner, w.Name), word(w.Admitted, "admitted"), word(w.Finished, "finished"), fmt.Sprintf("%d evictions", w.Evictions))
}

func (n Node) String() string {
	mounts := each(n.Mounts, func(m Mount) string { return m.State })
	return describe(n.Name, word(!n.Ready, "not ready"), word(n.Cordoned, "cordoned"), fmt.Sprintf("%d GPUs allocatable", n.AllocatableGPUs),
		word(len(mounts) > 0, "mounts "+strings.Join(mounts, "/")), word(len(n.Unkillable) > 0, "unkillable task"))
}

func (n SlurmNode) String() string { return describe(n.Name, strings.Join(n.State, "+"), n.Reason) }
func (l Log) String() string       { return describe(l.Daemon, l.Host) }

func (j BatchJob) String() string {
	return describe(j.Name, j.State, word(j.Starts > 0, fmt.Sprintf("%d starts", j.Starts)))
}

func (e Event) String() string { return describe(e.About, e.Reason) }

func word(when bool, text string) string {
	if when {
		return text
	}
	return ""
}

func describe(name string, words ...string) string {
	var said []string
	for _, w := range words {
		if w != "" {
			said = append(said, w)
		}
	}
	return name + " (" + strings.Join(said, ", ") + ")"
}
