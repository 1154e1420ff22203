package detect

import (
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/wedge/wedge/harness/internal/evidence"
	"github.com/wedge/wedge/reports"
)

const (
	podCannotStartID = "pod-cannot-start"
	// A wait that shows no error, such as for a large image, may take this many times `pending`.
	slowStart = 5
	// A container that has restarted this often is in a loop, however young its pod.
	loopRestarts = 3
	// ManyRestarts is the fewest that can show a loop in a container which is running.
	ManyRestarts = 5
	// Whoever pastes a pod that shows an error has waited for it, unless it is younger than this.
	pastedPatience = 30 * time.Second
)

// lasted takes a time that the evidence does not give for long ago.
func (in Input) lasted(since time.Time, threshold time.Duration) bool {
	return since.IsZero() || in.Now.Sub(since) >= threshold
}

// errorPatience is how long a state that shows an error may last.
func (in Input) errorPatience() time.Duration {
	if in.Excerpt != nil {
		return min(in.Pending, pastedPatience)
	}
	return in.Pending
}

// silentPatience is how long a wait that shows no error may last.
func (in Input) silentPatience() time.Duration {
	return max(slowStart*in.Pending, in.Overdue)
}

// lastProgress is when the pod last got a step further.
func lastProgress(pod *corev1.Pod) time.Time {
	times := []time.Time{pod.CreationTimestamp.Time}
	for _, c := range pod.Status.Conditions {
		times = append(times, c.LastTransitionTime.Time)
	}
	for _, status := range evidence.Statuses(pod) {
		if running := status.State.Running; running != nil {
			times = append(times, running.StartedAt.Time)
		}
	}
	return slices.MaxFunc(times, time.Time.Compare)
}

// containerStates leaves out the containers that `kubectl describe` lists with no state.
func containerStates(pod *corev1.Pod) []corev1.ContainerStatus {
	return slices.DeleteFunc(evidence.Statuses(pod), func(s corev1.ContainerStatus) bool { return s.State == corev1.ContainerState{} })
}

func podValues(pod *corev1.Pod) map[string]string {
	return map[string]string{"namespace": pod.Namespace, "pod": pod.Name, "node": nodeName(pod.Spec.NodeName), "where": "of " + pod.Name}
}

// podFinding is what a signature says of a pod.
func podFinding(pod *corev1.Pod, s *signature, confidence reports.Confidence, seen ...reports.Evidence) Finding {
	values := podValues(pod)
	f := Finding{Cause: s.Cause, Confidence: confidence, Subject: Subject("pod", pod), Summary: fillIn(s.Summary, values), Next: fillIn(s.Next, values), Evidence: seen}
	setDetail(&f, "node", pod.Spec.NodeName)
	return f
}

// latestWarnings has the newest first.
func (in Input) latestWarnings(pod *corev1.Pod) (warnings []*corev1.Event) {
	for _, event := range slices.Backward(in.events[pod.UID]) {
		if event.Type == corev1.EventTypeWarning {
			warnings = append(warnings, event)
		}
	}
	slices.SortStableFunc(warnings, func(a, b *corev1.Event) int { return evidence.LastSeen(b).Compare(evidence.LastSeen(a)) })
	return warnings
}

func quoteEvent(event *corev1.Event) reports.Evidence {
	return quote("event "+event.Reason, event.Message)
}

var podCannotStart = Detector{
	ID:      podCannotStartID,
	Summary: "A pod has a node, and for `pending` has shown an error in place of running. With no error, it may take five times as long, and at least `overdue`.",
	Causes: []Cause{
		{"image-pull", "An image cannot be pulled."},
		{"crash-loop", "A container ends again and again."},
		{"creating", "Kubelet cannot create its sandbox or a container."},
	},
	detect: func(in Input) (findings []Finding) {
		for _, pod := range in.Pods {
			if pod.DeletionTimestamp != nil || evidence.PodEnded(pod) || in.reported[Subject("pod", pod)] {
				continue
			}
			f, found := in.betweenCrashes(pod)
			if !found && !evidence.PodReady(pod) {
				f, found = in.cannotStart(pod)
			}
			if found {
				findings = append(findings, f)
			}
		}
		return in.withLogged(podCannotStartID, findings)
	},
}

// betweenCrashes is for a container that runs at this moment, has only just ended, and has restarted more than once an hour.
func (in Input) betweenCrashes(pod *corev1.Pod) (Finding, bool) {
	// Kubelet forgets a container's back-off once it has run this long.
	const backOffMemory = 10 * time.Minute
	for _, status := range evidence.Statuses(pod) {
		end := status.LastTerminationState.Terminated
		if status.State.Running == nil || status.RestartCount < ManyRestarts || end == nil || in.lasted(end.FinishedAt.Time, backOffMemory) {
			continue
		}
		if in.Now.Sub(pod.CreationTimestamp.Time).Hours() < float64(status.RestartCount) {
			seen := quote(Subject("pod", pod), fmt.Sprintf("restartCount %d, the last time %s ago", status.RestartCount, rounded(in.Now.Sub(end.FinishedAt.Time))))
			return podFinding(pod, signatureOf(podCannotStartID, "CrashLoopBackOff"), reports.Likely, seen), true
		}
	}
	return Finding{}, false
}

func (in Input) cannotStart(pod *corev1.Pod) (Finding, bool) {
	since := lastProgress(pod)
	warnings := in.latestWarnings(pod)
	if in.Excerpt == nil {
		// In files, the events that a pod has got past are already left out.
		warnings = slices.DeleteFunc(warnings, func(e *corev1.Event) bool { return evidence.LastSeen(e).Before(since) })
	}
	statuses := containerStates(pod)
	for _, status := range statuses {
		reason := waitingReason(status)
		s := signatureOf(podCannotStartID, reason)
		if s == nil || status.RestartCount < loopRestarts && !in.lasted(since, in.errorPatience()) {
			continue
		}
		f := podFinding(pod, s, reports.Confirmed, quote(Subject("pod", pod), "waiting: "+reason))
		if len(warnings) > 0 {
			f.Evidence = append(f.Evidence, quoteEvent(fullest(warnings)))
		}
		return f, true
	}
	// Files may have a pod's events and not its status.
	onlyEvents := in.Excerpt != nil && len(statuses) == 0
	creating := pod.Status.Phase == corev1.PodPending && (len(statuses) > 0 || pod.Spec.NodeName != "")
	if !creating && !onlyEvents {
		return Finding{}, false
	}
	for _, event := range warnings {
		s := signatureOf(podCannotStartID, event.Reason+": "+event.Message)
		if s != nil && in.lasted(since, in.errorPatience()) {
			return podFinding(pod, s, confirmedIf(!onlyEvents), quoteEvent(event)), true
		}
	}
	f := podFinding(pod, signatureOf(podCannotStartID, "CreateContainerError"), reports.Likely, quote(Subject("pod", pod), "phase Pending"))
	f.Summary = pod.Name + " has a node, and its containers have not started"
	patience := in.silentPatience()
	if len(warnings) > 0 && warnings[0].Reason != "FailedScheduling" && in.Excerpt != nil {
		f.Evidence = []reports.Evidence{quoteEvent(warnings[0])}
		patience = in.Pending
	} else if in.OnlyMentioned(pod) && len(statuses) > 0 && waitingReason(statuses[0]) == "ContainerCreating" {
		patience = 2 * in.Pending
	}
	return f, creating && in.lasted(since, patience)
}

// waitingReason also knows a crash loop in the moment between two waits.
func waitingReason(status corev1.ContainerStatus) string {
	switch state := status.State; {
	case state.Waiting != nil:
		return strings.TrimSpace(state.Waiting.Reason + " " + state.Waiting.Message)
	case state.Terminated != nil && state.Terminated.ExitCode != 0 && status.RestartCount > 0:
		return "CrashLoopBackOff"
	}
	return ""
}

// fullest picks the event that says why, among those that only repeat the state.
func fullest(events []*corev1.Event) *corev1.Event {
	events = slices.DeleteFunc(slices.Clone(events), func(e *corev1.Event) bool { return e.Reason != events[0].Reason && e.Reason != "Failed" })
	return slices.MaxFunc(events, func(a, b *corev1.Event) int { return len(a.Message) - len(b.Message) })
}
