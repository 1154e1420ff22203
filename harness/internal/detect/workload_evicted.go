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
	kueue "sigs.k8s.io/kueue/apis/kueue/v1beta2"

	"github.com/wedge/wedge/harness/internal/evidence"
	"github.com/wedge/wedge/reports"
)

// Kueue's reasons for an eviction, as they stand in a condition, its message or an event. With no cause, someone asked for it.
var evictionReasons = []struct {
	Cause
	pattern *regexp.Regexp
}{
	{Cause{"pods-ready-timeout", "Its pods did not all become ready in time."}, regexp.MustCompile(`PodsReady ?[tT]imeout|RequeuingLimitExceeded|re-queuing retries`)},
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
		for _, w := range in.Workloads {
			c := meta.FindStatusCondition(w.Status.Conditions, kueue.WorkloadEvicted)
			if c == nil || c.Status != metav1.ConditionTrue || has(w, kueue.WorkloadFinished) || w.DeletionTimestamp != nil || in.ownerReported(w) {
				continue
			}
			if f, ok := in.evicted(corev1.ObjectReference{Kind: "Workload", Namespace: w.Namespace, Name: w.Name}, *c, holdsQuota(w)); ok {
				findings = append(findings, f)
			}
		}
		return append(findings, in.evictedInEvents()...)
	},
}

// ownerReported tells whether a finding on its JobSet or its pods already says what became of it.
func (in Input) ownerReported(w *kueue.Workload) bool {
	owner := evidence.Owner(w)
	if owner.Kind == "JobSet" && in.reported["jobset/"+w.Namespace+"/"+owner.Name] {
		return true
	}
	return slices.ContainsFunc(in.podsOf(w), in.stuck)
}

func (in Input) evicted(about corev1.ObjectReference, c metav1.Condition, holdsQuota bool) (Finding, bool) {
	kind := strings.ToLower(about.Kind)
	name := about.Name
	subject := kind + "/" + about.Namespace + "/" + name
	f := Finding{
		Cause:      Unknown,
		Confidence: reports.Likely,
		Subject:    subject,
		Summary:    fmt.Sprintf("Kueue evicted %s (%s), and has not admitted it again", name, c.Reason),
		Evidence:   []reports.Evidence{quote(subject, cmp.Or(c.Message, c.Reason))},
		Next:       fmt.Sprintf("kubectl -n %s describe %s %s", about.Namespace, kind, name),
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
