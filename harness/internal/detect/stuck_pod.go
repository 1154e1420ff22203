package detect

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	jobset "sigs.k8s.io/jobset/api/jobset/v1alpha2"

	"github.com/wedge/wedge/harness/internal/evidence"
	"github.com/wedge/wedge/harness/internal/evidence/nodefacts"
	"github.com/wedge/wedge/reports"
)

var podStuckTerminating = Detector{
	ID:      "pod-stuck-terminating",
	Summary: "A deleted pod is still there, `overdue` after its grace period ended.",
	Causes: []Cause{
		{"node-unreachable", "Its node does not report."},
		{"unkillable-process", "One of its processes stays in D state after SIGKILL."},
		{"dead-fuse-mount", "A FUSE daemon died while mounted in one of its volumes, which kubelet then cannot remove."},
		{"stale-mount", "A network mount in one of its volumes is stale."},
		{"runtime-unavailable", "Kubelet cannot reach the container runtime."},
		{"container-gone", "Its container has ended, and the runtime fails on the record that is left of it."},
		{"finalizer", "Kubelet is done with it, and a finalizer remains."},
		{"claim-not-released", "It has a device through DRA, which kubelet can release only with the help of the device's driver."},
		{"teardown-backoff", "Nothing on the node holds it any more, and kubelet has yet to try again."},
	},
	detect: func(in Input) (findings []Finding) {
		for _, pod := range in.stuckPods() {
			findings = append(findings, in.stuckPod(pod))
		}
		return findings
	},
}

func (in Input) stuckPods() []*corev1.Pod {
	return slices.DeleteFunc(slices.Clone(in.Pods), func(p *corev1.Pod) bool { return !in.stuck(p) })
}

func (in Input) stuck(pod *corev1.Pod) bool {
	return pod.DeletionTimestamp != nil && (evidence.Overdue(pod, in.Now) >= in.Overdue || len(in.eventsOf(pod, evidence.TeardownFailed)) > 0)
}

func (in Input) lateness(pod *corev1.Pod) string {
	if pod.DeletionTimestamp.IsZero() {
		return "still being deleted"
	}
	return fmt.Sprintf("%s past its grace period", rounded(evidence.Overdue(pod, in.Now)))
}

// notReady allows for files that leave out a node's conditions.
func (in Input) notReady(node *corev1.Node) bool {
	stated := slices.ContainsFunc(node.Status.Conditions, func(c corev1.NodeCondition) bool { return c.Type == corev1.NodeReady })
	return !evidence.NodeReady(node) && (stated || in.Excerpt == nil)
}

func (in Input) stuckPod(pod *corev1.Pod) Finding {
	f := Finding{Cause: Unknown, Confidence: reports.Likely, Summary: "no cause stands out",
		Next: onNode(pod.Spec.NodeName, kubeletLogOf(pod))}
	// The kernel's word comes before what the pod's spec suggests.
	for _, explain := range []func(*corev1.Pod) (Finding, bool){in.unreachable, in.unkillable, in.brokenMount, in.loggedMount, in.runtimeFailed, in.finalized, in.claimedAndIdle, in.backingOff, in.suspected} {
		if found, ok := explain(pod); ok {
			f = found
			break
		}
	}
	if f.Details == nil {
		f.Details = map[string]string{}
	}
	f.Subject = Subject("pod", pod)
	f.Details["node"] = pod.Spec.NodeName
	setDetail(&f, "uid", realUID(pod))
	f.Summary = fmt.Sprintf("%s is %s: %s", pod.Name, in.lateness(pod), f.Summary)
	seen := fmt.Sprintf("deletionTimestamp %s, phase %s", clock(pod.DeletionTimestamp.Time), pod.Status.Phase)
	if pod.DeletionTimestamp.IsZero() {
		f.Confidence, seen = reports.Likely, "deletionTimestamp not shown"
	}
	f.Evidence = slices.Insert(f.Evidence, 0, quote(f.Subject, seen))
	if set := in.restartBlockedBy(pod); set != nil {
		f.Summary += "; it holds up the restart of JobSet " + set.Name
		f.Details["blockedJobSet"] = set.Name
	}
	return f
}

// realUID is empty where the files do not give the pod's.
func realUID(pod *corev1.Pod) string {
	if strings.HasPrefix(string(pod.UID), evidence.MadeUpUID) {
		return ""
	}
	return string(pod.UID)
}

func kubeletLogOf(pod *corev1.Pod) string {
	return "journalctl -u kubelet | grep " + cmp.Or(realUID(pod), pod.Name)
}

func mountsOf(pod *corev1.Pod) string {
	return "grep " + cmp.Or(realUID(pod), "kubelet/pods") + " /proc/mounts"
}

func (in Input) unreachable(pod *corev1.Pod) (Finding, bool) {
	node := in.nodes[pod.Spec.NodeName]
	if node == nil || !in.notReady(node) {
		return Finding{}, false
	}
	condition, _ := troubledCondition(node)
	if condition.Status == corev1.ConditionFalse && strings.Contains(condition.Message, "container runtime is down") {
		return Finding{Cause: "runtime-unavailable", Confidence: reports.Confirmed,
			Summary:  "its node's container runtime is down, so kubelet cannot stop it",
			Evidence: []reports.Evidence{quote("node/"+node.Name, condition.Message)},
			Next:     onNode(node.Name, "systemctl status containerd")}, true
	}
	return Finding{Cause: "node-unreachable", Confidence: reports.Confirmed,
		Summary:  "its node is not ready, so no kubelet confirms its end",
		Evidence: []reports.Evidence{quote("node/"+node.Name, "condition Ready is not True")},
		Next:     "kubectl describe node " + node.Name}, true
}

func (in Input) unkillable(pod *corev1.Pod) (Finding, bool) {
	blocked := in.Facts[pod.Spec.NodeName].BlockedIn(string(pod.UID))
	if len(blocked) == 0 {
		return Finding{}, false
	}
	task, source := blocked[0], "kernel of "+pod.Spec.NodeName
	f := Finding{Cause: "unkillable-process", Confidence: reports.Confirmed,
		Summary: fmt.Sprintf("process %d (%s) is in D state after SIGKILL", task.PID, task.Command),
		Details: map[string]string{"pid": strconv.Itoa(task.PID), "wchan": task.Wchan, "stack": strings.Join(task.Stack, "\n")},
		Evidence: []reports.Evidence{
			quote(source, fmt.Sprintf("task %d of process %d: state D, SIGKILL pending, wchan %s", task.TID, task.PID, task.Wchan)),
			quote(source, "stack: "+strings.Join(task.Stack, " < ")),
		},
		Next: onNode(pod.Spec.NodeName, fmt.Sprintf("cat /proc/%d/stack", task.TID))}
	if m := task.Mount; m.Path != "" {
		f.Summary += fmt.Sprintf(", waiting on the %s mount %s", m.Type, m.Path)
		f.Details["mount"] = m.Path
		if m.Connection != 0 {
			f.Remedy = "abort-fuse"
			f.Details["connection"] = strconv.Itoa(m.Connection)
		}
	}
	return f, true
}

func (in Input) brokenMount(pod *corev1.Pod) (Finding, bool) {
	for _, m := range in.Facts[pod.Spec.NodeName].MountsOf(string(pod.UID)) {
		f := Finding{Confidence: reports.Confirmed, Details: map[string]string{"mount": m.Path},
			Next: onNode(pod.Spec.NodeName, "umount -l "+m.Path)}
		var answer string
		switch {
		case m.IsSubPath():
			continue // it outlives the daemon in every orderly end too, and kubelet removes it whatever its state
		case m.State == nodefacts.Dead && nodefacts.IsFUSE(m.Type):
			f.Cause, f.Remedy, answer = "dead-fuse-mount", "unmount-dead-fuse", "transport endpoint is not connected"
			f.Summary = "a FUSE daemon died while mounted in its volume, which kubelet cannot remove"
		case m.State == nodefacts.Stale:
			f.Cause, f.Summary, answer = "stale-mount", "a mount in its volume is stale", "stale file handle"
		default:
			continue
		}
		f.Evidence = []reports.Evidence{quote("kernel of "+pod.Spec.NodeName, fmt.Sprintf("statfs %s (%s): %s", m.Path, m.Type, answer))}
		return f, true
	}
	return Finding{}, false
}

// finalized relies on kubelet, which sets the grace period to 0 when it is done with a pod.
func (in Input) finalized(pod *corev1.Pod) (Finding, bool) {
	// Someone may have cut the grace period out of a file.
	if grace := pod.DeletionGracePeriodSeconds; grace == nil && in.Excerpt != nil || grace != nil && *grace > 0 {
		return Finding{}, false
	}
	return awaitsFinalizer(pod)
}

func awaitsFinalizer(pod *corev1.Pod) (Finding, bool) {
	names := strings.Join(pod.Finalizers, ", ")
	return Finding{Cause: "finalizer", Confidence: reports.Confirmed, Summary: "it waits for the finalizer " + names,
		Evidence: []reports.Evidence{quote(Subject("pod", pod), "finalizers: "+names)},
		Next:     kubectl(pod, "get -o yaml --show-managed-fields pod")}, len(pod.Finalizers) > 0
}

// leftNothing tells whether the pod's node was read, and has no process or mount of it.
func (in Input) leftNothing(pod *corev1.Pod) bool {
	facts, read := in.Facts[pod.Spec.NodeName]
	return read && !slices.Contains(facts.LivePods, string(pod.UID)) && len(facts.MountsOf(string(pod.UID))) == 0
}

func (in Input) claimedAndIdle(pod *corev1.Pod) (Finding, bool) {
	f, claimed := holdsClaim(pod)
	f.Evidence = append(f.Evidence, quote("kernel of "+pod.Spec.NodeName, "the pod has no process, and no FUSE or network mount"))
	return f, claimed && in.leftNothing(pod)
}

// holdsClaim relies on kubelet, which gives a pod its last phase only once its DRA drivers have released its devices. It sends no event about that.
func holdsClaim(pod *corev1.Pod) (Finding, bool) {
	var names []string
	for _, claim := range pod.Spec.ResourceClaims {
		names = append(names, claim.Name)
	}
	return Finding{Cause: "claim-not-released", Confidence: reports.Likely,
		Summary:  "kubelet has not released its resource claims, for which their DRA driver must be running on its node",
		Evidence: []reports.Evidence{quote(Subject("pod", pod), "resourceClaims: "+strings.Join(names, ", "))},
		Next:     onNode(pod.Spec.NodeName, "journalctl -u kubelet | grep 'unprepare dynamic resources'")}, len(names) > 0 && !evidence.PodEnded(pod)
}

func (in Input) backingOff(pod *corev1.Pod) (Finding, bool) {
	if !in.leftNothing(pod) {
		return Finding{}, false
	}
	return Finding{Cause: "teardown-backoff", Confidence: reports.Likely,
		Summary:  "nothing on its node holds it now, and kubelet retries a teardown at least every 2m2s",
		Evidence: []reports.Evidence{quote("kernel of "+pod.Spec.NodeName, "the pod has no process, and no FUSE or network mount")},
		Next:     onNode(pod.Spec.NodeName, kubeletLogOf(pod))}, true
}

// restartBlockedBy finds the JobSet that cannot recreate a Job until this pod of an earlier attempt has gone.
func (in Input) restartBlockedBy(pod *corev1.Pod) *jobset.JobSet {
	if job := in.jobs[evidence.Owner(pod).UID]; job == nil || job.DeletionTimestamp == nil {
		return nil
	}
	for _, set := range in.JobSets {
		if set.Namespace == pod.Namespace && set.Name == pod.Labels[jobset.JobSetNameKey] && set.Status.Restarts > 0 && set.DeletionTimestamp == nil {
			return set
		}
	}
	return nil
}
