package ingest

import (
	"cmp"
	"regexp"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/wedge/wedge/harness/internal/collect/ingest/paste"
)

var podRow = regexp.MustCompile(`^(?:([a-z0-9][\w-]*)\s+)?(?:pod/)?([\w<][\w.<>*-]*)\s+(\d+)/(\d+)\s+([A-Z][\w:/.-]+)\s+(\d+)(?: \((\S+) ago\))?\s+(` + agePattern + `)(?:\s+\S+\s+(\S+))?`)

// A podCells is a row of `kubectl get pods`.
type podCells struct {
	namespace, name, ready, containers, status, restarts, restarted, age, node string
}

func (f *file) readPodRow(text string, line paste.Line) {
	m := podRow.FindStringSubmatch(text)
	row := podCells{m[1], m[2], m[3], m[4], m[5], m[6], m[7], m[8], m[9]}
	pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: cmp.Or(row.namespace, f.namespace), Name: row.name, Labels: labelsIn(line.Text)}}
	if row.node != "<none>" {
		pod.Spec.NodeName = row.node
	}
	row.setStatus(pod)
	s := sight(pod, listed, f.rowOrigin(line))
	s.age = ageOf(row.age)
	s.restarted = ageOf(row.restarted)
	f.pods = append(f.pods, s)
	f.recognised = true
}

var (
	initProgress = regexp.MustCompile(`^\d+/\d+$`)
	exitReason   = regexp.MustCompile(`^(?:Error|OOMKilled|StartError|ContainerCannotRun|ExitCode:\d+|Signal:\d+)$`)
	// Kubelet gives these to a pod that it has rejected or ended.
	podReason = regexp.MustCompile(`^(?:OutOf|Evicted|Terminated|Shutdown|NodeShutdown|ContainerStatusUnknown|NodeAffinity|DeadlineExceeded|Preempting|\w+(?:Admission|Affinity)Error)`)
)

// setStatus undoes kubectl's summary, which is the pod's phase, its reason, or the reason of one container's state.
func (row podCells) setStatus(pod *corev1.Pod) {
	reason, inInit := strings.CutPrefix(row.status, "Init:")
	restarts := int32(number(row.restarts))
	status := &pod.Status
	container := func(state corev1.ContainerState) {
		status.ContainerStatuses = []corev1.ContainerStatus{{Name: "CONTAINER", State: state, RestartCount: restarts}}
	}
	switch {
	case reason == "Terminating":
		pod.DeletionTimestamp = &metav1.Time{}
		status.Phase = corev1.PodUnknown
		if row.ready != "0" {
			status.Phase = corev1.PodRunning
		}
	case reason == "NodeLost":
		pod.DeletionTimestamp = &metav1.Time{}
		status.Phase = corev1.PodRunning
		status.Reason = reason
	case reason == "Pending", reason == "Unknown", reason == "Failed":
		status.Phase = corev1.PodPhase(reason)
	case reason == corev1.PodReasonSchedulingGated:
		status.Phase = corev1.PodPending
		status.Conditions = []corev1.PodCondition{{Type: corev1.PodScheduled, Status: corev1.ConditionFalse, Reason: reason}}
	case reason == "Completed", reason == "Succeeded":
		status.Phase = corev1.PodSucceeded
	case reason == "Running", reason == "NotReady":
		status.Phase = corev1.PodRunning
		ready := corev1.PodCondition{Type: corev1.PodReady, Status: corev1.ConditionTrue}
		if row.ready != row.containers {
			ready.Status = corev1.ConditionFalse
		}
		status.Conditions = []corev1.PodCondition{ready}
		if row.restarted != "" {
			container(corev1.ContainerState{Running: &corev1.ContainerStateRunning{}})
		}
	case podReason.MatchString(reason):
		status.Phase = corev1.PodFailed
		status.Reason = reason
	case reason == "Error" && restarts == 0:
		status.Phase = corev1.PodFailed
	case exitReason.MatchString(reason):
		status.Phase = corev1.PodFailed
		if restarts > 0 {
			status.Phase = corev1.PodRunning
		}
		end := &corev1.ContainerStateTerminated{Reason: reason, ExitCode: 1}
		if reason == "OOMKilled" {
			end.ExitCode = 137
		}
		container(corev1.ContainerState{Terminated: end})
	default:
		status.Phase = corev1.PodPending
		if reason == "CrashLoopBackOff" && !inInit {
			status.Phase = corev1.PodRunning
		}
		if initProgress.MatchString(reason) {
			reason = "PodInitializing"
		}
		container(corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{Reason: reason}})
	}
}
