package detect

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/wedge/wedge/harness/internal/evidence"
	"github.com/wedge/wedge/reports"
)

// Files may have Kueue's events and no Workload's status. Kueue names a Job's Workload job-NAME-HASH.

func isEviction(event *corev1.Event) bool {
	if event.InvolvedObject.Kind == "Job" {
		return event.Reason == "Stopped"
	}
	return event.Reason == "Preempted" || strings.HasPrefix(event.Reason, "EvictedDueTo")
}

func isAdmission(event *corev1.Event) bool {
	return event.Reason == "Admitted" || event.InvolvedObject.Kind == "Job" && event.Reason == "Started"
}

// sinceAdmission gives the last wanted event of each Workload, or else of its Job, that has not been admitted since.
func (in Input) sinceAdmission(wanted func(*corev1.Event) bool) (events []*corev1.Event) {
	if in.Excerpt == nil {
		return nil
	}
	latest := map[corev1.ObjectReference]*corev1.Event{}
	for _, event := range in.Events {
		about := event.InvolvedObject
		counts := (about.Kind == "Workload" || about.Kind == "Job") && (wanted(event) || isAdmission(event))
		if counts && (latest[about] == nil || !evidence.LastSeen(event).Before(evidence.LastSeen(latest[about]))) {
			latest[about] = event
		}
	}
	// A Workload's status says more than its events, and either says more than the events of its Job.
	superseded := map[string]bool{}
	for _, w := range in.Workloads {
		superseded[w.Name] = len(w.Status.Conditions) > 0
		superseded[withoutHash(w.Name)] = len(w.Status.Conditions) > 0
	}
	for about := range latest {
		if about.Kind == "Workload" {
			superseded[withoutHash(about.Name)] = true
		}
	}
	for about, event := range latest {
		name := about.Name
		if about.Kind == "Job" {
			name = "job-" + name + "-"
		}
		if !superseded[name] && wanted(event) {
			events = append(events, event)
		}
	}
	slices.SortFunc(events, func(a, b *corev1.Event) int { return strings.Compare(a.InvolvedObject.Name, b.InvolvedObject.Name) })
	return events
}

func withoutHash(workload string) string { return workload[:strings.LastIndex(workload, "-")+1] }

func (in Input) evictedInEvents() (findings []Finding) {
	for _, event := range in.sinceAdmission(isEviction) {
		c := metav1.Condition{Reason: event.Reason, Message: event.Message, LastTransitionTime: event.LastTimestamp}
		f, lasts := in.evicted(event.InvolvedObject, c, false)
		if f.Cause == "preempted" && in.preemptionWentOn(event) {
			continue
		}
		// Kueue also stops a Job that it has yet to admit.
		if lasts && (f.Cause != Unknown || event.InvolvedObject.Kind == "Workload") && !in.reported[f.Subject] {
			f.Confidence = reports.Likely
			f.Evidence = []reports.Evidence{quoteEvent(event)}
			findings = append(findings, f)
		}
	}
	return findings
}

// preemptionWentOn tells whether something was admitted after it, or preemption-blocked says why not.
func (in Input) preemptionWentOn(preemption *corev1.Event) bool {
	admittedLater := func(event *corev1.Event) bool {
		return isAdmission(event) && !evidence.LastSeen(event).Before(evidence.LastSeen(preemption))
	}
	return slices.ContainsFunc(in.Events, admittedLater) || slices.ContainsFunc(in.found, func(f Finding) bool { return f.ID == preemptionBlocked.ID })
}

func (in Input) notStartedInEvents() (findings []Finding) {
	isWarning := func(event *corev1.Event) bool { return event.Type == corev1.EventTypeWarning }
	for _, event := range in.sinceAdmission(isWarning) {
		about := event.InvolvedObject
		f := unexplained(about.Kind, about.Namespace, about.Name, "cannot start: "+event.Message, quoteEvent(event))
		switch {
		case signatureOf(workloadNotStartedID, event.Message) != nil:
			f.Cause = "queue-inactive"
		case neverFits.MatchString(event.Message):
			f.Cause = "does-not-fit"
		default:
			continue
		}
		if in.lasted(event.FirstTimestamp.Time, in.errorPatience()) {
			findings = append(findings, f)
		}
	}
	return findings
}
