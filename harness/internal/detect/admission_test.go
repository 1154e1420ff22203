package detect

import (
	"testing"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	jobset "sigs.k8s.io/jobset/api/jobset/v1alpha2"
	kueue "sigs.k8s.io/kueue/apis/kueue/v1beta2"

	"github.com/wedge/wedge/harness/internal/evidence"
)

// changed returns a function that builds the evidence anew, and changes it.
func changed(build func() evidence.Set) func(...func(*evidence.Set)) evidence.Set {
	return func(changes ...func(*evidence.Set)) evidence.Set {
		ev := build()
		for _, change := range changes {
			change(&ev)
		}
		return ev
	}
}

func TestWebhookBlocksPods(t *testing.T) {
	refused := changed(func() evidence.Set {
		leader := pod("leader", func(p *corev1.Pod) { p.OwnerReferences = ownedByJob("j") })
		event := &corev1.Event{
			InvolvedObject: corev1.ObjectReference{Kind: "Job", Namespace: "ns", Name: "j", UID: "j"},
			Type:           corev1.EventTypeWarning,
			Reason:         "FailedCreate",
			Message:        `Error creating: admission webhook "vpod.kb.io" denied the request: follower pod node selector not set`,
			Count:          9,
			FirstTimestamp: ago(8),
			LastTimestamp:  ago(1),
		}
		return evidence.Set{AllJobs: true, Jobs: []*batchv1.Job{{ObjectMeta: named("j", 60)}}, Pods: pods(leader), Events: []*corev1.Event{event}}
	})
	says := func(message string) func(*evidence.Set) {
		return func(ev *evidence.Set) { ev.Events[0].Message = message }
	}
	cases{
		"denied": {refused(), []string{"denied likely job/ns/j"}},
		"unreachable": {refused(says(`Error creating: Internal error occurred: failed calling webhook "mpod.kb.io": connection refused`)),
			[]string{"unreachable likely job/ns/j"}},
		"not by a webhook":     {refused(says(`Error creating: pods "j-x" is forbidden: exceeded quota`)), nil},
		"a pod has come since": {refused(func(ev *evidence.Set) { ev.Pods[0].CreationTimestamp = ago(1) }), nil},
		"only just begun":      {refused(func(ev *evidence.Set) { ev.Events[0].FirstTimestamp = ago(1) }), nil},
		"only once":            {refused(func(ev *evidence.Set) { ev.Events[0].Count = 1 }), nil},
		"long ago":             {refused(func(ev *evidence.Set) { ev.Events[0].LastTimestamp = ago(30) }), nil},
		"the Job is suspended": {refused(func(ev *evidence.Set) { ev.Jobs[0].Spec.Suspend = new(true) }), nil},
		"the Job has gone":     {refused(func(ev *evidence.Set) { ev.Jobs = nil }), nil},
	}.run(t, webhookBlocksPods)
}

func TestJobSetNotStarted(t *testing.T) {
	jobless := changed(func() evidence.Set {
		set := &jobset.JobSet{ObjectMeta: named("train", 10), Spec: jobset.JobSetSpec{ReplicatedJobs: []jobset.ReplicatedJob{{Name: "workers"}}}}
		return evidence.Set{AllJobs: true, JobSets: []*jobset.JobSet{set}}
	})
	refusal := func(ev *evidence.Set) {
		about := corev1.ObjectReference{Kind: "JobSet", Namespace: "ns", Name: "train", UID: "train"}
		ev.Events = []*corev1.Event{{InvolvedObject: about, Type: corev1.EventTypeWarning, Reason: "JobCreationFailed", Message: "exceeded quota"}}
	}
	job := func(ev *evidence.Set) {
		ev.Jobs = []*batchv1.Job{{ObjectMeta: named("train-workers-0", 9)}}
		ev.Jobs[0].OwnerReferences = []metav1.OwnerReference{{Kind: "JobSet", Name: "train", UID: "train", Controller: new(true)}}
	}
	status := func(ev *evidence.Set) {
		ev.JobSets[0].Status.ReplicatedJobsStatus = []jobset.ReplicatedJobStatus{{Name: "workers"}}
	}
	cases{
		"no word of it":        {jobless(), []string{"not-reconciled likely jobset/ns/train"}},
		"its Jobs are refused": {jobless(refusal), []string{"job-refused confirmed jobset/ns/train"}},
		"a Job came after all": {jobless(refusal, job), nil},
		"between two attempts": {jobless(status), nil},
		"new":                  {jobless(func(ev *evidence.Set) { ev.JobSets[0].CreationTimestamp = ago(1) }), nil},
		"another controller's": {jobless(func(ev *evidence.Set) { ev.JobSets[0].Spec.ManagedBy = new("kueue.x-k8s.io/multikueue") }), nil},
		"Jobs were not listed": {jobless(func(ev *evidence.Set) { ev.AllJobs = false }), nil},
	}.run(t, jobSetNotStarted)
}

func TestQuotaOverrun(t *testing.T) {
	restarted := changed(func() evidence.Set {
		w := workload("w", "a", 60, kueue.WorkloadQuotaReserved)
		w.OwnerReferences = []metav1.OwnerReference{{Kind: "JobSet", Name: "train", UID: "train", Controller: new(true)}}
		w.Spec.PodSets = []kueue.PodSet{{Count: 2}}
		w.Status.ReclaimablePods = []kueue.ReclaimablePod{{Count: 1}}
		member := func(p *corev1.Pod) { p.Labels = map[string]string{jobset.JobSetNameKey: "train"} }
		return evidence.Set{Workloads: []*kueue.Workload{w}, Pods: pods(pod("a", member), pod("b", member))}
	})
	cases{
		"both run":          {restarted(), []string{"stale-reclaimable confirmed workload/ns/w"}},
		"one has succeeded": {restarted(func(ev *evidence.Set) { ev.Pods[0].Status.Phase = corev1.PodSucceeded }), nil},
		"one is leaving":    {restarted(func(ev *evidence.Set) { overdue(0)(ev.Pods[0]) }), nil},
		"one is new":        {restarted(func(ev *evidence.Set) { ev.Pods[0].CreationTimestamp = ago(0) }), nil},
		"nothing reclaimed": {restarted(func(ev *evidence.Set) { ev.Workloads[0].Status.ReclaimablePods = nil }), nil},
	}.run(t, quotaOverrun)
}

func TestFlavorMismatch(t *testing.T) {
	waits := func(minutes int, reasons string) evidence.Set {
		w := workload("w", "a", minutes)
		w.Status.Conditions = []metav1.Condition{{
			Type:    kueue.WorkloadQuotaReserved,
			Status:  metav1.ConditionFalse,
			Message: "couldn't assign flavors to pod set main: " + reasons,
		}}
		return evidence.Set{Workloads: []*kueue.Workload{w}}
	}
	const tainted = "untolerated taint {maintenance  NoSchedule <nil>} in flavor spot"
	mismatch := []string{"flavor-mismatch confirmed workload/ns/w"}
	cases{
		"a taint":                {waits(20, tainted), mismatch},
		"a label":                {waits(20, "flavor spot doesn't match node affinity"), mismatch},
		"a short wait":           {waits(5, tainted), nil},
		"another flavor is busy": {waits(20, "insufficient unused quota for nvidia.com/gpu in flavor reserved, 1 more needed, "+tainted), nil},
	}.run(t, workloadNotStarted)
}

func TestAssignedNodeFull(t *testing.T) {
	pinned := changed(func() evidence.Set {
		w := workload("w", "a", 60, kueue.WorkloadQuotaReserved, kueue.WorkloadAdmitted)
		w.Status.Admission = &kueue.Admission{PodSetAssignments: []kueue.PodSetAssignment{{TopologyAssignment: &kueue.TopologyAssignment{}}}}
		p := pod("p")
		p.OwnerReferences = ownedByJob("job-w")
		p.Spec = corev1.PodSpec{NodeSelector: map[string]string{corev1.LabelHostname: "n1"}}
		p.Status = corev1.PodStatus{Phase: corev1.PodPending, Conditions: []corev1.PodCondition{{
			Type:    corev1.PodScheduled,
			Status:  corev1.ConditionFalse,
			Message: "0/2 nodes are available: 1 Insufficient nvidia.com/gpu, 1 node(s) didn't match Pod's node affinity/selector.",
		}}}
		return evidence.Set{Workloads: []*kueue.Workload{w}, Pods: pods(p)}
	})
	cases{
		"its node is full":       {pinned(), []string{"assigned-node-full confirmed workload/ns/w"}},
		"a short wait":           {pinned(func(ev *evidence.Set) { ev.Pods[0].CreationTimestamp = ago(1) }), nil},
		"its owner chose a node": {pinned(func(ev *evidence.Set) { ev.Workloads[0].Status.Admission.PodSetAssignments[0].TopologyAssignment = nil }), nil},
		"another obstacle":       {pinned(func(ev *evidence.Set) { ev.Pods[0].Status.Conditions[0].Message = "unbound PersistentVolumeClaims" }), nil},
	}.run(t, workloadNotStarted)
}
