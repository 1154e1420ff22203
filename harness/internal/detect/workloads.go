package detect

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	kueue "sigs.k8s.io/kueue/apis/kueue/v1beta2"

	"github.com/wedge/wedge/harness/internal/evidence"
	"github.com/wedge/wedge/reports"
)

// Kueue's reasons for an eviction, as they stand in a condition, its message or an event. With no cause, someone asked for it.
var evictionReasons = []struct {
	Cause
	pattern *regexp.Regexp
}{
	{Cause{"pods-ready-timeout", "Its pods did not all become ready in time."}, regexp.MustCompile(`PodsReadyTimeout|RequeuingLimitExceeded|re-queuing retries`)},
	{Cause{"admission-check", "An admission check failed."}, regexp.MustCompile(`(?i)admission ?check`)},
	{Cause{"preempted", "Another workload took its quota."}, regexp.MustCompile(`Preempted`)},
	{Cause{"node-failures", "A node of its topology failed."}, regexp.MustCompile(`NodeFailures`)},
	{Cause{}, regexp.MustCompile(`Deactivated|InactiveWorkload|QueueStopped`)},
}

var workloadEvicted = Detector{
	ID: "workload-evicted",
	Summary: "Kueue evicted a Workload at least `pending` ago, and has not admitted it again. " +
		"A preempted one that has given up its quota is ordinary, and counts only after `queued`.",
	Causes: func() (causes []Cause) {
		for _, reason := range evictionReasons {
			if reason.Name != "" {
				causes = append(causes, reason.Cause)
			}
		}
		return causes
	}(),
	detect: func(in Input) (findings []Finding) {
		shown := map[string]bool{}
		for _, w := range in.Workloads {
			shown[w.Name] = len(w.Status.Conditions) > 0
			c := meta.FindStatusCondition(w.Status.Conditions, kueue.WorkloadEvicted)
			if c == nil || c.Status != metav1.ConditionTrue || has(w, kueue.WorkloadFinished) || w.DeletionTimestamp != nil || in.ownerReported(w) {
				continue
			}
			if f, ok := in.evictedWorkload(w.Namespace, w.Name, *c, holdsQuota(w)); ok {
				findings = append(findings, f)
			}
		}
		for _, event := range in.latestWorkloadEvents() {
			about := event.InvolvedObject
			if !strings.HasPrefix(event.Reason, "EvictedDueTo") || shown[about.Name] || in.Excerpt == nil {
				continue
			}
			c := metav1.Condition{Reason: event.Reason, Message: event.Message, LastTransitionTime: event.LastTimestamp}
			if f, ok := in.evictedWorkload(about.Namespace, about.Name, c, false); ok {
				f.Confidence = reports.Likely
				f.Evidence = []reports.Evidence{quoteEvent(event)}
				findings = append(findings, f)
			}
		}
		return findings
	},
}

// latestWorkloadEvents has each Workload's last admission or eviction.
func (in Input) latestWorkloadEvents() map[corev1.ObjectReference]*corev1.Event {
	latest := map[corev1.ObjectReference]*corev1.Event{}
	for _, event := range in.Events {
		about := event.InvolvedObject
		counts := about.Kind == "Workload" && (event.Reason == "Admitted" || strings.HasPrefix(event.Reason, "EvictedDueTo"))
		if counts && (latest[about] == nil || !evidence.LastSeen(event).Before(evidence.LastSeen(latest[about]))) {
			latest[about] = event
		}
	}
	return latest
}

// ownerReported tells whether a finding on its JobSet or its pods already says what became of it.
func (in Input) ownerReported(w *kueue.Workload) bool {
	owner := evidence.Owner(w)
	if owner.Kind == "JobSet" && in.reported["jobset/"+w.Namespace+"/"+owner.Name] {
		return true
	}
	return slices.ContainsFunc(in.podsOf(w), in.stuck)
}

func (in Input) evictedWorkload(namespace, name string, c metav1.Condition, holdsQuota bool) (Finding, bool) {
	subject := "workload/" + namespace + "/" + name
	f := Finding{
		Cause:      Unknown,
		Confidence: reports.Likely,
		Subject:    subject,
		Summary:    fmt.Sprintf("Kueue evicted %s (%s), and has not admitted it again", name, c.Reason),
		Evidence:   []reports.Evidence{quote(subject, cmp.Or(c.Message, c.Reason))},
		Next:       fmt.Sprintf("kubectl -n %s describe workload %s", namespace, name),
	}
	for _, reason := range evictionReasons {
		if reason.pattern.MatchString(c.Reason + " " + c.Message) {
			f.Cause = reason.Name
			f.Confidence = reports.Confirmed
			break
		}
	}
	if holdsQuota {
		f.Summary = fmt.Sprintf("Kueue evicted %s (%s), and it still holds its quota", name, c.Reason)
	}
	patience := in.errorPatience()
	if f.Cause == "preempted" && holdsQuota {
		patience = in.Pending
	} else if f.Cause == "preempted" {
		patience = in.Queued
	}
	return f, f.Cause != "" && in.lasted(c.LastTransitionTime.Time, patience)
}

const workloadNotStartedID = "workload-not-started"

var workloadNotStarted = Detector{
	ID:      workloadNotStartedID,
	Summary: "A Workload does not start, and not because it waits its turn.",
	Causes: []Cause{
		{"queue-inactive", "Its LocalQueue or ClusterQueue has been inactive or missing for `pending`."},
		{"still-suspended", "Kueue admitted it `pending` ago, and its Job is still suspended."},
		{"does-not-fit", "It has waited for `queued`, and fits no flavor of its ClusterQueue."},
		{"admission-check", "It has had its quota for `queued`, and an admission check is still pending."},
	},
	detect: func(in Input) (findings []Finding) {
		for _, queue := range in.Others {
			if queue.Kind == "ClusterQueue" {
				findings = append(findings, in.inactiveQueue("clusterqueue/"+queue.Name, "kubectl describe clusterqueue "+queue.Name, queue.Status.Conditions)...)
			}
		}
		for _, queue := range in.LocalQueues {
			findings = append(findings, in.inactiveQueue(Subject("localqueue", queue), kubectl(queue, "describe localqueue"), queue.Status.Conditions)...)
		}
		for _, w := range in.Workloads {
			active := ptr.Deref(w.Spec.Active, true) && w.DeletionTimestamp == nil && !has(w, kueue.WorkloadFinished) && !has(w, kueue.WorkloadEvicted)
			if !active || in.reported[Subject("workload", w)] {
				continue
			}
			if f, ok := in.notStarted(w); ok {
				f.Subject = Subject("workload", w)
				f.Next = cmp.Or(f.Next, kubectl(w, "describe workload"))
				findings = append(findings, f)
			}
		}
		return in.withLogged(workloadNotStartedID, findings)
	},
}

// inactiveQueue passes over a queue that an administrator has stopped.
func (in Input) inactiveQueue(subject, next string, conditions []metav1.Condition) []Finding {
	c := meta.FindStatusCondition(conditions, kueue.ClusterQueueActive)
	if c == nil || c.Status != metav1.ConditionFalse || c.Reason == "Stopped" || !in.lasted(c.LastTransitionTime.Time, in.errorPatience()) {
		return nil
	}
	return []Finding{{
		Cause:      "queue-inactive",
		Confidence: reports.Confirmed,
		Subject:    subject,
		Summary:    fmt.Sprintf("%s is inactive (%s), so it admits no workload", subject, c.Reason),
		Evidence:   []reports.Evidence{quote(subject, cmp.Or(c.Message, c.Reason))},
		Next:       next,
	}}
}

// Kueue's words for a request that no other workload's end will make room for.
var neverFits = regexp.MustCompile(`maximum capacity|unavailable in ClusterQueue|doesn't match ClusterQueue selector|validation failed|didn't satisfy LimitRange`)

func (in Input) notStarted(w *kueue.Workload) (Finding, bool) {
	condition := func(kind string) metav1.Condition {
		c := ptr.Deref(meta.FindStatusCondition(w.Status.Conditions, kind), metav1.Condition{})
		if c.LastTransitionTime.IsZero() {
			c.LastTransitionTime = w.CreationTimestamp
		}
		return c
	}
	reserved := condition(kueue.WorkloadQuotaReserved)
	since := reserved.LastTransitionTime.Time
	f := Finding{Confidence: reports.Confirmed, Evidence: []reports.Evidence{quote(Subject("workload", w), cmp.Or(reserved.Message, "QuotaReserved"))}}
	switch job := in.jobs[evidence.Owner(w).UID]; {
	case has(w, kueue.WorkloadAdmitted):
		if job == nil || !ptr.Deref(job.Spec.Suspend, false) {
			return f, false
		}
		f.Cause = "still-suspended"
		f.Summary = fmt.Sprintf("%s is admitted, and its Job %s is still suspended", w.Name, job.Name)
		f.Confidence = confirmedIf(in.Excerpt == nil) // files may show the two at different times
		f.Evidence = append(f.Evidence, quote(Subject("job", job), "suspend: true"))
		f.Next = "kubectl -n kueue-system logs deployment/kueue-controller-manager | grep " + job.Name
		return f, in.lasted(condition(kueue.WorkloadAdmitted).LastTransitionTime.Time, in.Pending)
	case holdsQuota(w):
		i := slices.IndexFunc(w.Status.AdmissionChecks, func(check kueue.AdmissionCheckState) bool { return check.State != kueue.CheckStateReady })
		if i < 0 {
			return f, false
		}
		f.Cause = "admission-check"
		f.Summary = fmt.Sprintf("%s has its quota, and waits for the admission check %s", w.Name, w.Status.AdmissionChecks[i].Name)
		return f, in.lasted(since, in.Queued)
	case signatureOf(workloadNotStartedID, reserved.Message) != nil:
		f.Cause = "queue-inactive"
		f.Summary = w.Name + " cannot start: " + reserved.Message
		return f, in.lasted(since, in.errorPatience())
	case neverFits.MatchString(reserved.Message):
		f.Cause = "does-not-fit"
		f.Summary = w.Name + " fits no flavor of its ClusterQueue"
		return f, in.lasted(since, in.Queued)
	}
	// On a cluster, queue-backlog sees what it waits behind. Files may show the Workload alone.
	f.Cause = Unknown
	f.Confidence = reports.Likely
	f.Summary = fmt.Sprintf("%s has waited %s for quota", w.Name, rounded(in.Now.Sub(since)))
	inBacklog := in.reported["localqueue/"+w.Namespace+"/"+string(w.Spec.QueueName)]
	return f, in.Excerpt != nil && !inBacklog && !since.IsZero() && in.lasted(since, in.Queued)
}
