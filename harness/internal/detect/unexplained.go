package detect

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	jobset "sigs.k8s.io/jobset/api/jobset/v1alpha2"

	"github.com/wedge/wedge/harness/internal/evidence"
	"github.com/wedge/wedge/reports"
)

const (
	unexplainedID = "unexplained-trouble"
	// Kubelet repeats a warning at least every five minutes, so one that is older than this has stopped.
	warningMemory = 10 * time.Minute
	// A warning that was given this often is no accident.
	fewestRepeats = 3
)

var unexplainedTrouble = Detector{
	ID: unexplainedID,
	Summary: "A failed object, a lasting warning or an error line that no other detector explains. " +
		"On a cluster, it must have lasted for both `pending` and `overdue`.",
	detect: func(in Input) (findings []Finding) {
		seen := map[string]bool{}
		for _, f := range slices.Concat(in.troubledPods(), in.failedJobs(), in.troubledNodes(), in.troubledOthers(), in.lastingWarnings(), in.errorLines()) {
			if !in.reported[f.Subject] && !seen[f.Subject] {
				seen[f.Subject] = true
				findings = append(findings, f)
			}
		}
		return findings
	},
}

// settling is how long a trouble with no known cause is given to pass.
func (in Input) settling() time.Duration {
	if in.Excerpt != nil {
		return in.errorPatience()
	}
	return max(in.Pending, in.Overdue)
}

// unexplained takes an empty namespace for an object that has none.
func unexplained(kind, namespace, name, what string, seen reports.Evidence) Finding {
	kind = strings.ToLower(kind)
	f := Finding{
		Cause:      Unknown,
		Confidence: reports.Likely,
		Subject:    kind + "/" + name,
		Summary:    name + " " + what,
		Next:       fmt.Sprintf("kubectl describe %s %s", kind, name),
	}
	if namespace != "" {
		f.Subject = kind + "/" + namespace + "/" + name
		f.Next = fmt.Sprintf("kubectl -n %s describe %s %s", namespace, kind, name)
	}
	seen.Source = cmp.Or(seen.Source, f.Subject)
	f.Evidence = []reports.Evidence{seen}
	return f
}

func (in Input) troubledPods() (findings []Finding) {
	for _, pod := range in.Pods {
		if pod.DeletionTimestamp != nil || in.reported["jobset/"+pod.Namespace+"/"+pod.Labels[jobset.JobSetNameKey]] {
			continue
		}
		since := lastProgress(pod)
		unready := evidence.PodCondition(pod, corev1.PodReady).Status == corev1.ConditionFalse
		switch {
		case pod.Status.Phase == corev1.PodFailed && in.failedByItself(pod) && in.lasted(since, in.settling()):
			seen := strings.TrimSpace("phase Failed " + pod.Status.Reason + " " + pod.Status.Message)
			findings = append(findings, unexplained("pod", pod.Namespace, pod.Name, "has failed", quote("", seen)))
		case in.reported["node/"+pod.Spec.NodeName]:
		case pod.Status.Phase == corev1.PodUnknown:
			findings = append(findings, unexplained("pod", pod.Namespace, pod.Name, "is in an unknown state", quote("", "phase Unknown")))
		case pod.Status.Phase == corev1.PodRunning && unready && in.lasted(since, in.silentPatience()):
			findings = append(findings, unexplained("pod", pod.Namespace, pod.Name, "runs, and is not ready", quote("", "not ready")))
		}
	}
	return findings
}

// failedByItself passes over a pod whose Job speaks for it, and one that was stopped from outside.
func (in Input) failedByItself(pod *corev1.Pod) bool {
	if in.jobs[evidence.Owner(pod).UID] != nil || evidence.PodCondition(pod, corev1.DisruptionTarget).Status == corev1.ConditionTrue {
		return false
	}
	const bySIGKILL, bySIGTERM = 137, 143
	signalled := func(status corev1.ContainerStatus) bool {
		end := status.State.Terminated
		return end != nil && (end.ExitCode == bySIGKILL || end.ExitCode == bySIGTERM)
	}
	return pod.Status.Reason != "" || len(pod.OwnerReferences) == 0 || !slices.ContainsFunc(pod.Status.ContainerStatuses, signalled)
}

func (in Input) failedJobs() (findings []Finding) {
	for _, job := range in.Jobs {
		podReported := slices.ContainsFunc(in.owned[job.UID], func(pod *corev1.Pod) bool { return in.reported[Subject("pod", pod)] })
		if evidence.Owner(job).Kind == "JobSet" || podReported {
			continue
		}
		for _, c := range job.Status.Conditions {
			if c.Type == batchv1.JobFailed && c.Status == corev1.ConditionTrue && in.lasted(c.LastTransitionTime.Time, in.settling()) {
				findings = append(findings, unexplained("job", job.Namespace, job.Name, "has failed", quote("", cmp.Or(c.Message, c.Reason, "Failed"))))
			}
		}
	}
	return findings
}

// A condition with one of these names is bad when it is True. Those of node-problem-detector are among them.
var badWhenTrue = regexp.MustCompile(`Fail|Error|Degraded|Problem|Deadlock|Readonly|ReadOnly|Corrupt|Frequent|Unhealthy|Unavailable`)

func (in Input) troubledNodes() (findings []Finding) {
	for _, node := range in.Nodes {
		for _, c := range node.Status.Conditions {
			if c.Status == corev1.ConditionTrue && badWhenTrue.MatchString(string(c.Type)) && !in.explainedOn(node.Name) && in.lasted(c.LastTransitionTime.Time, in.settling()) {
				findings = append(findings, unexplained("node", "", node.Name, "has the condition "+string(c.Type), quote("", cmp.Or(c.Message, string(c.Type)))))
			}
		}
	}
	return findings
}

var badPhase = regexp.MustCompile(`Fail|Error|Lost|Pending|Degraded|NotReady|Unknown`)

// podReportedOf goes by the name, since a controller names its pods after itself.
func (in Input) podReportedOf(object *evidence.OtherObject) bool {
	return slices.ContainsFunc(in.found, func(f Finding) bool {
		return strings.HasPrefix(f.Subject, "pod/") && strings.Contains(f.Subject, "/"+object.Name+"-")
	})
}

func (in Input) troubledOthers() (findings []Finding) {
	for _, object := range in.Others {
		created := object.CreationTimestamp.Time
		if phase := object.Status.Phase; badPhase.MatchString(phase) && in.lasted(created, in.Pending) {
			findings = append(findings, unexplained(object.Kind, object.Namespace, object.Name, "is "+phase, quote("", "phase: "+phase)))
		}
		for _, c := range object.Status.Conditions {
			bad := c.Status == metav1.ConditionTrue && badWhenTrue.MatchString(c.Type) || c.Status == metav1.ConditionFalse && (c.Type == "Ready" || c.Type == "Available")
			if bad && !in.podReportedOf(object) && in.lasted(cmp.Or(c.LastTransitionTime.Time, created), in.Pending) {
				what := fmt.Sprintf("has the condition %s=%s", c.Type, c.Status)
				findings = append(findings, unexplained(object.Kind, object.Namespace, object.Name, what, quote("", cmp.Or(c.Message, c.Type))))
			}
		}
	}
	return findings
}

func (in Input) lastingWarnings() (findings []Finding) {
	pods := map[string]*corev1.Pod{}
	for _, pod := range in.Pods {
		pods[string(pod.UID)] = pod
	}
	for _, event := range slices.Backward(in.Events) {
		about := event.InvolvedObject
		if event.Type != corev1.EventTypeWarning || !in.lasts(event) {
			continue
		}
		switch about.Kind {
		case "Pod":
			pod := pods[string(about.UID)]
			if pod == nil || in.outlived(pod, event) {
				continue
			}
		case "Node":
			about.Namespace = ""
			if in.explainedOn(about.Name) {
				continue
			}
		case "Workload", "JobSet":
			continue // their statuses say more, and Kueue warns of every wait in a queue
		}
		findings = append(findings, unexplained(about.Kind, about.Namespace, about.Name, "has the warning "+event.Reason, quoteEvent(event)))
	}
	return findings
}

// lasts asks less of files, whose tables of events have no count, and will show no more.
func (in Input) lasts(event *corev1.Event) bool {
	first := cmp.Or(event.FirstTimestamp.Time, event.EventTime.Time)
	if in.Excerpt != nil {
		return event.Count >= fewestRepeats && in.lasted(first, in.settling()) || in.lasted(first, in.Pending)
	}
	last := evidence.LastSeen(event)
	return !first.IsZero() && last.Sub(first) >= in.settling() && in.Now.Sub(last) < warningMemory
}

// outlived tells whether the pod has moved on from the warning, or another detector judges its state.
func (in Input) outlived(pod *corev1.Pod, event *corev1.Event) bool {
	starting := pod.Status.Phase == corev1.PodPending && (pod.Spec.NodeName != "" || len(containerStates(pod)) > 0)
	if pod.DeletionTimestamp != nil || evidence.PodEnded(pod) || starting || in.startedSince(pod, event) || event.Reason == "FailedScheduling" {
		return true
	}
	if event.Reason == "NodeNotReady" && in.explainedOn(pod.Spec.NodeName) {
		return true
	}
	readySince := evidence.PodCondition(pod, corev1.PodReady).LastTransitionTime
	stopped := event.Count < fewestRepeats || !evidence.LastSeen(event).After(readySince.Time) || in.Now.Sub(evidence.LastSeen(event)) > warningMemory
	return pod.Status.Phase == corev1.PodRunning && stopped
}

// explainedOn tells whether a finding may be about the node. An empty name stands for any.
func (in Input) explainedOn(node string) bool {
	if node == "" {
		return len(in.found) > 0
	}
	return in.reportedNodes[node] || in.reportedNodes[""]
}

// errorLines gives one finding for each log. Beside a known trouble, errors are taken to be its noise.
func (in Input) errorLines() (findings []Finding) {
	places := map[string]int{}
	for _, line := range in.lines {
		if line.ID != unexplainedID || in.explainedOn(line.Node) {
			continue
		}
		f := line.finding()
		if i, begun := places[f.Subject]; begun {
			if len(findings[i].Evidence) < mostQuotes {
				findings[i].Evidence = append(findings[i].Evidence, f.Evidence...)
			}
			continue
		}
		f.Summary = "a log " + line.values["where"] + " has errors that no detector explains"
		f.Next = "read the lines before the first of these"
		places[f.Subject] = len(findings)
		findings = append(findings, f)
	}
	return findings
}
