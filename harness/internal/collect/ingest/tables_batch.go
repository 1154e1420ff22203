package ingest

import (
	"cmp"
	"regexp"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	jobset "sigs.k8s.io/jobset/api/jobset/v1alpha2"
	kueue "sigs.k8s.io/kueue/apis/kueue/v1beta2"

	"github.com/wedge/wedge/harness/internal/collect/ingest/paste"
)

func listedAs[T metav1.Object](f *file, object T, cells map[string]string, line paste.Line) *sighting[T] {
	object.SetName(cells["NAME"])
	object.SetNamespace(cmp.Or(cells["NAMESPACE"], f.namespace))
	s := sight(object, listed, f.rowOrigin(line))
	s.age = ageOf(cells["AGE"])
	return s
}

// Kueue names a Workload KIND-NAME-HASH.
var workloadName = regexp.MustCompile(`^(job|jobset)-(.+)-[0-9a-f]{5}$`)

func (f *file) readWorkloadRow(line paste.Line) bool {
	cells := f.table.cells(line)
	if cells == nil {
		return false
	}
	w := &kueue.Workload{Spec: kueue.WorkloadSpec{QueueName: kueue.LocalQueueName(cells["QUEUE"])}}
	if cluster := cmp.Or(cells["RESERVED IN"], cells["ADMITTED BY"]); cluster != "" && cluster != "False" {
		w.Status.Admission = &kueue.Admission{ClusterQueue: kueue.ClusterQueueReference(cluster)}
		w.Status.Conditions = []metav1.Condition{{Type: kueue.WorkloadQuotaReserved, Status: metav1.ConditionTrue}}
	}
	if cells["ADMITTED"] == "True" || cells["ADMITTED BY"] != "" {
		w.Status.Conditions = append(w.Status.Conditions, metav1.Condition{Type: kueue.WorkloadAdmitted, Status: metav1.ConditionTrue})
	}
	if cells["FINISHED"] == "True" {
		w.Status.Conditions = append(w.Status.Conditions, metav1.Condition{Type: kueue.WorkloadFinished, Status: metav1.ConditionTrue})
	}
	if m := workloadName.FindStringSubmatch(cells["NAME"]); m != nil {
		w.OwnerReferences = []metav1.OwnerReference{{APIVersion: "batch/v1", Kind: eventKinds[m[1]], Name: m[2], Controller: new(true)}}
	}
	f.workloads = append(f.workloads, listedAs(f, w, cells, line))
	return true
}

func (f *file) readQueueRow(line paste.Line) bool {
	cells := f.table.cells(line)
	if cells == nil || !f.table.has("CLUSTERQUEUE") {
		return cells != nil
	}
	queue := &kueue.LocalQueue{Spec: kueue.LocalQueueSpec{ClusterQueue: kueue.ClusterQueueReference(cells["CLUSTERQUEUE"])},
		Status: kueue.LocalQueueStatus{PendingWorkloads: int32(number(cells["PENDING WORKLOADS"])), AdmittedWorkloads: int32(number(cells["ADMITTED WORKLOADS"]))}}
	f.localQueues = append(f.localQueues, listedAs(f, queue, cells, line))
	return true
}

func (f *file) readJobSetRow(line paste.Line) bool {
	cells := f.table.cells(line)
	if cells == nil {
		return false
	}
	// With its spaces collapsed, a row that has no terminal state has its restarts in that place.
	set := &jobset.JobSet{Status: jobset.JobSetStatus{Restarts: int32(max(number(cells["RESTARTS"]), number(cells["TERMINALSTATE"]))), TerminalState: cells["TERMINALSTATE"]}}
	if cells["COMPLETED"] == "True" {
		set.Status.TerminalState = string(jobset.JobSetCompleted)
	}
	f.jobSets = append(f.jobSets, listedAs(f, set, cells, line))
	return true
}

var (
	listsAllJobs = regexp.MustCompile(`\sget\s+(?:\S+,)?jobs?(?:\.batch)?(?:,\S+)?\s*$`)
	noSuchJob    = regexp.MustCompile(`jobs\.batch "[^"]+" not found`)
	noResources  = regexp.MustCompile(`^No resources found(?: in (\S+) namespace)?`)
)

func (f *file) readJobRow(line paste.Line) bool {
	cells := f.table.cells(line)
	if cells == nil {
		return false
	}
	job := &batchv1.Job{Spec: batchv1.JobSpec{Suspend: new(cells["STATUS"] == "Suspended")}}
	if cells["STATUS"] == "Failed" {
		job.Status.Conditions = []batchv1.JobCondition{{Type: batchv1.JobFailed, Status: corev1.ConditionTrue}}
	}
	s := listedAs(f, job, cells, line)
	f.jobs = append(f.jobs, s)
	if f.command == "" || listsAllJobs.MatchString(valuedFlag.ReplaceAllString(f.command, "")) {
		f.set.Excerpt.JobsListed[s.object.Namespace] = true
	}
	return true
}

// readAbsence takes kubectl's word that something is not there.
func (f *file) readAbsence(r record) bool {
	none := noResources.MatchString(r.message)
	if noSuchJob.MatchString(r.message) || none && listsAllJobs.MatchString(valuedFlag.ReplaceAllString(f.command, "")) {
		f.set.Excerpt.JobsListed[cmp.Or(group(noResources, r.message), f.namespace)] = true
		return true
	}
	return none
}
