package detect

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/wedge/wedge/harness/internal/evidence"
)

// The API server's words for a webhook that did not answer, and for one that said no.
var (
	webhookUnreachable = regexp.MustCompile(`failed calling webhook "([^"]+)"`)
	webhookDenied      = regexp.MustCompile(`admission webhook "([^"]+)" denied the request`)
)

var webhookBlocksPods = Detector{
	ID:      "webhook-blocks-pods",
	Summary: "For `pending`, an admission webhook has kept a Job, a ReplicaSet or another controller from creating pods.",
	Causes: []Cause{
		{"unreachable", "The API server cannot call the webhook, whose failure policy is Fail."},
		{"denied", "The webhook refuses the pods."},
	},
	detect: func(in Input) (findings []Finding) {
		seen := map[string]bool{}
		for _, event := range slices.Backward(in.Events) {
			f, byWebhook := webhookRefusal(event)
			if byWebhook && !seen[f.Subject] && in.stillRefused(event) {
				seen[f.Subject] = true
				findings = append(findings, f)
			}
		}
		return findings
	},
}

func webhookRefusal(event *corev1.Event) (Finding, bool) {
	if event.Reason != "FailedCreate" {
		return Finding{}, false
	}
	unreachable := webhookUnreachable.FindStringSubmatch(event.Message)
	denied := webhookDenied.FindStringSubmatch(event.Message)
	if unreachable == nil && denied == nil {
		return Finding{}, false
	}
	about := event.InvolvedObject
	f := unexplained(about.Kind, about.Namespace, about.Name, "cannot create pods", quoteEvent(event))
	if unreachable != nil {
		f.Cause = "unreachable"
		f.Summary += fmt.Sprintf(": the webhook %s does not answer", unreachable[1])
		f.Next = "kubectl get mutatingwebhookconfigurations,validatingwebhookconfigurations -o yaml\nthen look at the pods of that webhook's service"
		setDetail(&f, "webhook", unreachable[1])
		return f, true
	}
	f.Cause = "denied"
	f.Summary += fmt.Sprintf(": the webhook %s refuses them", denied[1])
	setDetail(&f, "webhook", denied[1])
	return f, true
}

// stillRefused passes over a refusal that was got over, as JobSet's of a follower pod is once its leader has a node.
func (in Input) stillRefused(event *corev1.Event) bool {
	job := in.jobs[event.InvolvedObject.UID]
	if job != nil && !wantsPods(job) || job == nil && in.AllJobs && event.InvolvedObject.Kind == "Job" {
		return false
	}
	first := cmp.Or(event.FirstTimestamp.Time, event.EventTime.Time)
	last := evidence.LastSeen(event)
	created := in.lastPodCreation(event.InvolvedObject)
	if !created.IsZero() && !created.Before(last) {
		return false
	}
	if event.Count < fewestRepeats || !last.IsZero() && in.Now.Sub(last) >= warningMemory {
		return false
	}
	// Files may not show the pod that came in the end, so there the refusals themselves must have lasted.
	if in.Excerpt != nil && !first.IsZero() && last.Sub(first) < in.errorPatience() {
		return false
	}
	return in.lasted(first, in.errorPatience()) && in.lasted(created, in.errorPatience())
}

func wantsPods(job *batchv1.Job) bool {
	ended := slices.ContainsFunc(job.Status.Conditions, func(c batchv1.JobCondition) bool {
		return (c.Type == batchv1.JobComplete || c.Type == batchv1.JobFailed) && c.Status == corev1.ConditionTrue
	})
	return !ended && job.DeletionTimestamp == nil && !ptr.Deref(job.Spec.Suspend, false)
}

// lastPodCreation is zero if the evidence shows none.
func (in Input) lastPodCreation(controller corev1.ObjectReference) time.Time {
	times := []time.Time{{}}
	for _, pod := range in.owned[controller.UID] {
		times = append(times, pod.CreationTimestamp.Time)
	}
	for _, event := range in.events[controller.UID] {
		if event.Reason == "SuccessfulCreate" && event.InvolvedObject.Name == controller.Name {
			times = append(times, evidence.LastSeen(event))
		}
	}
	return slices.MaxFunc(times, time.Time.Compare)
}
