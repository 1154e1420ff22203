package detect

import (
	"slices"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"
	jobset "sigs.k8s.io/jobset/api/jobset/v1alpha2"

	"github.com/wedge/wedge/harness/internal/evidence"
	"github.com/wedge/wedge/reports"
)

var jobSetNotStarted = Detector{
	ID:      "jobset-not-started",
	Summary: "A JobSet was created `pending` ago, and has no Job and no status. Even a suspended one gets both at once.",
	Causes: []Cause{
		{"job-refused", "The API server refuses its Jobs, as for a ResourceQuota, a webhook or an invalid template."},
		{"not-reconciled", "Nothing shows that JobSet's controller has acted on it. The controller may be down, or may panic on it."},
	},
	detect: func(in Input) (findings []Finding) {
		hasJobs := map[types.UID]bool{}
		for _, job := range in.Jobs {
			hasJobs[evidence.Owner(job).UID] = true
		}
		for _, set := range in.JobSets {
			if hasJobs[set.UID] || !awaitsController(set) || !in.lasted(set.CreationTimestamp.Time, in.Pending) {
				continue
			}
			f := in.joblessJobSet(set)
			if in.showsNoJobs(set) || f.Confidence == reports.Confirmed {
				findings = append(findings, f)
			}
		}
		return findings
	},
}

// showsNoJobs allows for files, which may hold a manifest that was never applied, or leave out the Jobs.
func (in Input) showsNoJobs(set *jobset.JobSet) bool {
	if in.Excerpt == nil {
		return in.AllJobs
	}
	return set.ResourceVersion != "" && len(in.members[types.NamespacedName{Namespace: set.Namespace, Name: set.Name}]) == 0
}

// awaitsController passes over a JobSet that another controller runs, as MultiKueue does on another cluster.
func awaitsController(set *jobset.JobSet) bool {
	own := ptr.Deref(set.Spec.ManagedBy, jobset.JobSetControllerName) == jobset.JobSetControllerName
	noStatus := len(set.Status.ReplicatedJobsStatus) == 0 && len(set.Status.Conditions) == 0
	return own && noStatus && len(set.Spec.ReplicatedJobs) > 0 && set.DeletionTimestamp == nil
}

func (in Input) joblessJobSet(set *jobset.JobSet) Finding {
	subject := Subject("jobset", set)
	f := Finding{
		Cause:      "not-reconciled",
		Confidence: reports.Likely,
		Subject:    subject,
		Summary:    set.Name + " has no Job, and JobSet's controller has given it no status",
		Evidence:   []reports.Evidence{quote(subject, "created at "+clock(set.CreationTimestamp.Time)+", with no status")},
		Next:       "kubectl -n jobset-system logs deployment/jobset-controller-manager | grep " + set.Name,
	}
	for _, event := range slices.Backward(in.Events) {
		about := event.InvolvedObject
		if event.Reason == "JobCreationFailed" && about.Kind == "JobSet" && about.Namespace == set.Namespace && about.Name == set.Name {
			f.Cause = "job-refused"
			f.Confidence = reports.Confirmed
			f.Summary = set.Name + " has no Job, because the API server refuses to create them"
			f.Evidence = []reports.Evidence{quoteEvent(event)}
			f.Next = kubectl(set, "describe jobset")
			break
		}
	}
	return f
}
