package detect

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/wedge/wedge/harness/internal/evidence"
	"github.com/wedge/wedge/harness/internal/evidence/nodefacts"
	"github.com/wedge/wedge/reports"
)

const (
	podFailedID = "pod-failed"
	// A container that was killed for its memory has got over it once it has run this long.
	oomMemory = time.Hour
)

var podFailed = Detector{
	ID:      podFailedID,
	Summary: "The kernel or kubelet has ended a pod for lack of a resource.",
	Causes: []Cause{
		{"out-of-memory", "A container was killed for its memory, and has ended or has restarted in the last hour."},
		{"evicted", "Kubelet evicted it, as when the node is short of memory or disk."},
	},
	detect: func(in Input) (findings []Finding) {
		for _, pod := range in.Pods {
			if f, ok := in.failure(pod); ok && pod.DeletionTimestamp == nil {
				findings = append(findings, f)
			}
		}
		return in.withLogged(podFailedID, findings)
	},
}

func (in Input) failure(pod *corev1.Pod) (Finding, bool) {
	subject := Subject("pod", pod)
	if pod.Status.Reason == "Evicted" {
		evicted := signatureOf(podFailedID, "The node was low on resource")
		return podFinding(pod, evicted, reports.Confirmed, quote(subject, cmp.Or(pod.Status.Message, "reason: Evicted"))), true
	}
	for _, status := range evidence.Statuses(pod) {
		end := cmp.Or(status.State.Terminated, status.LastTerminationState.Terminated)
		if end == nil || end.Reason != "OOMKilled" || pod.Status.Phase == corev1.PodSucceeded {
			continue
		}
		// Whoever describes a pod with this last state asks about it, and the files' time may not be known.
		if status.State.Running == nil || in.Now.Sub(end.FinishedAt.Time) < oomMemory || in.Excerpt != nil && len(in.Pods) == 1 && status.RestartCount >= loopRestarts {
			return podFinding(pod, signatureOf(podFailedID, end.Reason), reports.Confirmed, quote(subject, "OOMKilled: container "+status.Name)), true
		}
	}
	return Finding{}, false
}

const mountDeadID = "mount-dead"

var mountDead = Detector{
	ID:      mountDeadID,
	Summary: "A mount no longer works, on a node or under a pod that is not being deleted.",
	Causes: []Cause{
		{"dead-fuse-mount", "Its FUSE daemon has died."},
		{"stale-mount", "Its server no longer knows it."},
	},
	detect: func(in Input) (findings []Finding) {
		for _, pod := range in.Pods {
			if pod.DeletionTimestamp != nil || evidence.PodEnded(pod) {
				continue
			}
			if f, ok := in.deadMount(pod); ok {
				f.Next = onNode(pod.Spec.NodeName, f.Next)
				findings = append(findings, f)
			}
		}
		ofPods := len(findings)
		findings = in.withLogged(mountDeadID, findings)
		return slices.Concat(findings[:ofPods], in.withoutOverwritten(findings[ofPods:]))
	},
}

func (in Input) deadMount(pod *corev1.Pod) (Finding, bool) {
	for _, m := range in.Facts[pod.Spec.NodeName].MountsOf(string(pod.UID)) {
		// A sidecar's daemon ends with its pod, a moment before the API shows that.
		if answer := statfsAnswer(m); answer != "" && allRunning(pod.Status.ContainerStatuses) {
			seen := quote("kernel of "+pod.Spec.NodeName, fmt.Sprintf("statfs %s (%s): %s", m.Path, m.Type, answer))
			f := podFinding(pod, signatureOf(mountDeadID, answer), reports.Confirmed, seen)
			setDetail(&f, "mount", m.Path)
			return f, true
		}
	}
	for _, status := range evidence.Statuses(pod) {
		reason := waitingReason(status)
		if s := signatureOf(mountDeadID, reason); s != nil && in.lasted(lastProgress(pod), in.errorPatience()) {
			return podFinding(pod, s, reports.Likely, quote(Subject("pod", pod), "waiting: "+reason)), true
		}
	}
	for _, event := range in.latestWarnings(pod) {
		s := signatureOf(mountDeadID, event.Message)
		if s == nil || in.startedSince(pod, event) {
			continue
		}
		if pod.Status.Phase != corev1.PodPending || in.lasted(lastProgress(pod), in.errorPatience()) {
			return podFinding(pod, s, reports.Likely, quoteEvent(event)), true
		}
	}
	return Finding{}, false
}

// statfsAnswer is empty for a mount that is neither dead nor stale.
func statfsAnswer(m nodefacts.Mount) string {
	switch {
	case m.State == nodefacts.Dead && nodefacts.IsFUSE(m.Type):
		return "transport endpoint is not connected"
	case m.State == nodefacts.Stale:
		return "stale file handle"
	}
	return ""
}

func allRunning(statuses []corev1.ContainerStatus) bool {
	for _, status := range statuses {
		if status.State.Running == nil {
			return false
		}
	}
	return len(statuses) > 0
}

// startedSince tells whether the event is of a failure to start, which the pod has since got over.
func (in Input) startedSince(pod *corev1.Pod, event *corev1.Event) bool {
	runs := allRunning(pod.Status.ContainerStatuses) || evidence.PodReady(pod)
	return runs && evidence.IsStartFailure(event.Reason)
}
