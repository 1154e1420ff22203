package detect

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	kueue "sigs.k8s.io/kueue/apis/kueue/v1beta2"

	"github.com/wedge/wedge/harness/internal/evidence"
	"github.com/wedge/wedge/reports"
)

const workloadNotStartedID = "workload-not-started"

var workloadNotStarted = Detector{
	ID:      workloadNotStartedID,
	Summary: "A Workload does not start, and not because it waits its turn.",
	Causes: []Cause{
		{"queue-inactive", "Its LocalQueue or ClusterQueue has been inactive or missing for `pending`."},
		{"still-suspended", "Kueue admitted it `pending` ago, and its Job is still suspended."},
		{"does-not-fit", "It has waited for `queued`, and fits no flavor of its ClusterQueue."},
		{"flavor-mismatch", "It has waited for `queued`, and each flavor's taints or labels ruled it out when Kueue last tried. Before 0.19.1, Kueue does not try again when a flavor is edited."},
		{"assigned-node-full", "Topology-aware scheduling has pinned one of its pods to a node that has had no room for `pending`, as when a terminating pod still fills it."},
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
		return in.withLogged(workloadNotStartedID, append(findings, in.notStartedInEvents()...))
	},
}

// inactiveQueue passes over a queue that an administrator has stopped, unless someone has pasted it to ask why nothing starts.
func (in Input) inactiveQueue(subject, next string, conditions []metav1.Condition) []Finding {
	c := meta.FindStatusCondition(conditions, kueue.ClusterQueueActive)
	if c == nil || c.Status != metav1.ConditionFalse || c.Reason == "Stopped" && in.Excerpt == nil || !in.lasted(c.LastTransitionTime.Time, in.errorPatience()) {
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

// Kueue's message gives a reason for each flavor. One that is only busy will do in time.
var (
	flavorRuledOut = regexp.MustCompile(`untolerated taint .* in flavor|flavor \S+ doesn't match node affinity`)
	flavorBusy     = regexp.MustCompile(`insufficient|topology`)
)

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
			return in.assignedNodeFull(w)
		}
		f.Cause = "still-suspended"
		f.Summary = fmt.Sprintf("%s is admitted, and its Job %s is still suspended", w.Name, job.Name)
		f.Confidence = confirmedIf(in.Excerpt == nil) // files may show the two at different times
		f.Evidence = append(f.Evidence, quote(Subject("job", job), "suspend: true"))
		f.Next = "kubectl -n kueue-system logs deployment/kueue-controller-manager | grep " + job.Name
		return f, in.lasted(condition(kueue.WorkloadAdmitted).LastTransitionTime.Time, in.errorPatience())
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
	case flavorRuledOut.MatchString(reserved.Message) && !flavorBusy.MatchString(reserved.Message):
		f.Cause = "flavor-mismatch"
		f.Summary = w.Name + " matched the taints and labels of no flavor, when Kueue last tried"
		f.Next = "kubectl get resourceflavors -o yaml"
		return f, in.lasted(since, in.Queued)
	}
	// On a cluster, queue-backlog sees what it waits behind. Files may show the Workload alone.
	f.Cause = Unknown
	f.Confidence = reports.Likely
	f.Summary = fmt.Sprintf("%s has waited %s for quota", w.Name, rounded(in.Now.Sub(since)))
	inBacklog := in.reported["localqueue/"+w.Namespace+"/"+string(w.Spec.QueueName)]
	return f, in.Excerpt != nil && !inBacklog && !since.IsZero() && in.lasted(since, in.Queued)
}
