package detect

import (
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/wedge/wedge/harness/internal/evidence"
	"github.com/wedge/wedge/reports"
)

const listBlockedTasks = "ps -eLo pid,stat,wchan:32,comm | awk '$2 ~ /D/'"

// suspected is for a node that could not be read.
func (in Input) suspected(pod *corev1.Pod) (Finding, bool) {
	if _, read := in.Facts[pod.Spec.NodeName]; read {
		return Finding{}, false
	}
	for _, explain := range []func(*corev1.Pod) (Finding, bool){in.failedKill, in.lostNode, in.hungTask, in.leftMount, in.failedTeardown, claimedAndStopped, finalizerRemains} {
		if f, ok := explain(pod); ok {
			f.Confidence = reports.Likely
			return f, true
		}
	}
	return Finding{}, false
}

// claimedAndStopped does not blame a claim while a container runs, since kubelet releases devices only after that.
func claimedAndStopped(pod *corev1.Pod) (Finding, bool) {
	f, claimed := holdsClaim(pod)
	statuses := slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses)
	return f, claimed && !slices.ContainsFunc(statuses, func(s corev1.ContainerStatus) bool { return s.State.Running != nil })
}

// loggedMount takes kubelet's word for why it cannot remove a volume.
func (in Input) loggedMount(pod *corev1.Pod) (Finding, bool) {
	for _, event := range in.eventsOf(pod, evidence.TeardownFailed, evidence.MountFailing) {
		f := Finding{Confidence: reports.Confirmed, Evidence: []reports.Evidence{quote("log of kubelet", event.Message)},
			Next: onNode(pod.Spec.NodeName, mountsOf(pod))}
		switch text := strings.ToLower(event.Message); {
		case strings.Contains(text, "transport endpoint is not connected"):
			f.Cause, f.Remedy, f.Summary = "dead-fuse-mount", "unmount-dead-fuse", "a FUSE daemon died while mounted in its volume, which kubelet cannot remove"
		case strings.Contains(text, "stale nfs file handle"), strings.Contains(text, "stale file handle"):
			f.Cause, f.Summary = "stale-mount", "a mount in its volume is stale"
		default:
			continue
		}
		return f, true
	}
	return Finding{}, false
}

func (in Input) failedTeardown(pod *corev1.Pod) (Finding, bool) {
	failed := in.eventsOf(pod, evidence.TeardownFailed, "FailedKillPod")
	if len(failed) == 0 {
		return Finding{}, false
	}
	return Finding{Cause: Unknown, Summary: "kubelet cannot tear it down", Evidence: []reports.Evidence{quote("kubelet", failed[0].Message)},
		Next: onNode(pod.Spec.NodeName, kubeletLogOf(pod))}, true
}

var networkTeardown = regexp.MustCompile(`(?i)destroy network|teardown pod|\bcni\b`)

// runtimeFailed is for a kill that failed before it reached any process.
func (in Input) runtimeFailed(pod *corev1.Pod) (Finding, bool) {
	failures := in.eventsOf(pod, "FailedKillPod")
	if len(failures) == 0 {
		return Finding{}, false
	}
	slices.Reverse(failures) // of equals, the last counts
	latest := slices.MaxFunc(failures, func(a, b *corev1.Event) int { return evidence.LastSeen(a).Compare(evidence.LastSeen(b)) })
	s := classify(killFailure, latest.Message)
	// Where the kernel can be asked, one failure, as while the runtime restarts, does not outweigh it.
	_, read := in.Facts[pod.Spec.NodeName]
	if s == nil || networkTeardown.MatchString(latest.Message) || read && latest.Count < fewestRepeats {
		return Finding{}, false
	}
	return Finding{Cause: s.Cause, Confidence: reports.Likely, Summary: s.Summary, Evidence: []reports.Evidence{quoteEvent(latest)}, Next: onNode(pod.Spec.NodeName, s.Next)}, true
}

func (in Input) failedKill(pod *corev1.Pod) (Finding, bool) {
	for _, event := range in.eventsOf(pod, "FailedKillPod") {
		if !evidence.PodEnded(pod) && !networkTeardown.MatchString(event.Message) {
			return Finding{Cause: "unkillable-process", Summary: "kubelet cannot kill it",
				Evidence: []reports.Evidence{quote("event FailedKillPod", event.Message)}, Next: onNode(pod.Spec.NodeName, listBlockedTasks)}, true
		}
	}
	return Finding{}, false
}

func (in Input) hungTask(pod *corev1.Pod) (Finding, bool) {
	if evidence.PodEnded(pod) {
		return Finding{}, false
	}
	for _, task := range in.lines {
		if task.Cause == "blocked-task" && (task.Node == "" || pod.Spec.NodeName == "" || task.Node == pod.Spec.NodeName) {
			return Finding{Cause: "unkillable-process", Summary: "a task is blocked in D state, and may be one of its own",
				Evidence: []reports.Evidence{quote(task.Message.Source, task.Text)}, Next: onNode(pod.Spec.NodeName, listBlockedTasks)}, true
		}
	}
	return Finding{}, false
}

// lostNode is for a pod whose Node is not in the evidence.
func (in Input) lostNode(pod *corev1.Pod) (Finding, bool) {
	if node := in.nodes[pod.Spec.NodeName]; node != nil && evidence.NodeReady(node) {
		return Finding{}, false
	}
	f := Finding{Cause: "node-unreachable", Summary: "its node seems not to report, so no kubelet confirms its end", Next: "kubectl get node " + pod.Spec.NodeName}
	if c := evidence.PodCondition(pod, corev1.DisruptionTarget); c.Reason == "DeletionByTaintManager" || pod.Status.Reason == "NodeLost" {
		f.Evidence = append(f.Evidence, quote(Subject("pod", pod), "reason: "+c.Reason+pod.Status.Reason))
	}
	for _, event := range in.eventsOf(pod, "NodeNotReady", "TaintManagerEviction") {
		if !strings.HasPrefix(event.Message, "Cancelling") {
			f.Evidence = append(f.Evidence, quote("event "+event.Reason, event.Message))
		}
	}
	if in.Excerpt != nil && pod.Spec.NodeName == "" && !evidence.PodEnded(pod) {
		if i := slices.IndexFunc(in.Nodes, in.notReady); i >= 0 {
			f.Evidence = append(f.Evidence, quote("node/"+in.Nodes[i].Name, "condition Ready is not True"))
			f.Next = kubectl(pod, "get -o wide pod")
		}
	}
	return f, len(f.Evidence) > 0
}

func (in Input) leftMount(pod *corev1.Pod) (Finding, bool) {
	statuses := evidence.Statuses(pod)
	exited := len(statuses) > 0 && !slices.ContainsFunc(statuses, func(s corev1.ContainerStatus) bool { return s.State.Terminated == nil })
	if !evidence.PodEnded(pod) && !exited && pod.Status.Phase != "" {
		return Finding{}, false
	}
	f := Finding{Cause: "dead-fuse-mount", Remedy: "unmount-dead-fuse", Next: onNode(pod.Spec.NodeName, mountsOf(pod)+" | grep fuse")}
	if volume := propagatedVolume(pod); volume != "" {
		f.Summary = "its containers have ended, and one could have left a mount in the volume " + volume
		f.Evidence = []reports.Evidence{quote(Subject("pod", pod), "the emptyDir "+volume+" is mounted with mountPropagation: Bidirectional")}
	} else if daemon := fuseDaemon(pod); daemon != "" {
		f.Summary = "its containers have ended, and " + daemon + " could have left a mount in a volume"
		f.Evidence = []reports.Evidence{quote(Subject("pod", pod), "it runs a FUSE daemon, "+daemon)}
	}
	return f, f.Summary != ""
}

func propagatedVolume(pod *corev1.Pod) string {
	for _, container := range slices.Concat(pod.Spec.InitContainers, pod.Spec.Containers) {
		for _, mount := range container.VolumeMounts {
			// A hand-cut manifest may have lost its volumes.
			if mount.MountPropagation != nil && *mount.MountPropagation == corev1.MountPropagationBidirectional &&
				!slices.ContainsFunc(pod.Spec.Volumes, func(v corev1.Volume) bool { return v.Name == mount.Name && v.EmptyDir == nil }) {
				return mount.Name
			}
		}
	}
	return ""
}

var fuseDaemonName = regexp.MustCompile(`\b(?:gcsfuse|blobfuse2?|fuse(?:rmount3?)?|s3fs|goofys|sshfs|bindfs|juicefs|mount-s3|rclone mount)\b`)

// fuseDaemon is for `kubectl describe`, which does not show a mount's propagation.
func fuseDaemon(pod *corev1.Pod) string {
	var words []string
	for _, c := range slices.Concat(pod.Spec.InitContainers, pod.Spec.Containers) {
		words = slices.Concat(words, []string{c.Name, c.Image}, c.Command, c.Args)
	}
	for _, volume := range pod.Spec.Volumes {
		if volume.CSI != nil {
			words = append(words, volume.CSI.Driver)
		}
	}
	return fuseDaemonName.FindString(strings.Join(words, " "))
}

func finalizerRemains(pod *corev1.Pod) (Finding, bool) {
	f, ok := awaitsFinalizer(pod)
	return f, ok && (evidence.PodEnded(pod) || pod.DeletionGracePeriodSeconds == nil)
}
