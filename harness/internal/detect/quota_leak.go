package detect

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"
	kueue "sigs.k8s.io/kueue/apis/kueue/v1beta2"

	"github.com/wedge/wedge/harness/internal/evidence"
	"github.com/wedge/wedge/reports"
)

const jobUIDLabel = "kueue.x-k8s.io/job-uid"

var quotaLeak = Detector{
	ID:      "quota-leak",
	Summary: "A Workload holds quota that no pod will use, and neither it nor its pods have changed for `settle`.",
	Causes: []Cause{
		{"orphaned-workload", "Its Job is gone."},
		{"failed-index", "Kueue still counts an index of its Job that has failed for good (Kueue issue 13482, fixed in 0.19.1)."},
	},
	detect: func(in Input) (findings []Finding) {
		pods := map[types.UID][]*corev1.Pod{}
		for _, pod := range slices.Concat(in.GonePods, in.Pods) {
			if uid := jobOf(pod); uid != "" {
				pods[uid] = append(pods[uid], pod)
			}
		}
		for _, w := range in.Workloads {
			uid := evidence.Owner(w).UID
			if uid == "" {
				uid = types.UID(w.Labels[jobUIDLabel])
			}
			if uid == "" || !holdsQuota(w) || has(w, kueue.WorkloadEvicted) || in.beingCollected(w) || in.Now.Sub(lastChange(w, pods[uid])) < in.Settle {
				continue
			}
			f, leaks := in.orphaned(w, pods[uid])
			if job := in.jobs[uid]; job != nil {
				f, leaks = failedIndex(w, job)
			}
			if leaks {
				f.Subject = Subject("workload", w)
				findings = append(findings, f)
			}
		}
		return findings
	},
}

// beingCollected allows for files that show a Workload which its finalizer has kept for long.
func (in Input) beingCollected(w *kueue.Workload) bool {
	return w.DeletionTimestamp != nil && (in.Excerpt == nil || in.Now.Sub(w.DeletionTimestamp.Time) < in.Overdue)
}

// jobOf also knows an orphaned pod, which keeps its labels.
func jobOf(pod *corev1.Pod) types.UID {
	if uid := evidence.Owner(pod).UID; uid != "" {
		return uid
	}
	return types.UID(pod.Labels[batchv1.ControllerUidLabel])
}

func lastChange(w *kueue.Workload, pods []*corev1.Pod) time.Time {
	times := []time.Time{w.CreationTimestamp.Time}
	for _, c := range w.Status.Conditions {
		times = append(times, c.LastTransitionTime.Time)
	}
	for _, pod := range pods {
		if pod.DeletionTimestamp != nil {
			times = append(times, pod.DeletionTimestamp.Time)
		}
		for _, c := range pod.Status.Conditions {
			times = append(times, c.LastTransitionTime.Time)
		}
		for _, status := range evidence.Statuses(pod) {
			if end := status.State.Terminated; end != nil {
				times = append(times, end.FinishedAt.Time)
			}
		}
	}
	return slices.MaxFunc(times, time.Time.Compare)
}

func (in Input) orphaned(w *kueue.Workload, pods []*corev1.Pod) (Finding, bool) {
	// While a pod runs, the quota is in use, or the garbage collector has yet to begin.
	if slices.ContainsFunc(pods, func(p *corev1.Pod) bool {
		return (p.DeletionTimestamp == nil || in.stuck(p)) && !in.gone[p] && !evidence.PodEnded(p)
	}) {
		return Finding{}, false
	}
	f := Finding{Cause: "orphaned-workload", Confidence: reports.Likely, Summary: w.Name + " holds quota, and its Job seems to be gone",
		Next: fmt.Sprintf("kubectl -n %s get jobs,jobsets -o custom-columns=NAME:.metadata.name,UID:.metadata.uid", w.Namespace)}
	seen := "QuotaReserved, with no owner; it was made for the job " + w.Labels[jobUIDLabel]
	owner := evidence.Owner(w)
	switch {
	case owner.Kind == "Job" && strings.HasPrefix(owner.APIVersion, "batch/") && (in.AllJobs || in.Excerpt != nil && in.Excerpt.JobsListed[w.Namespace]):
		seen = "QuotaReserved, for the Job " + owner.Name + ", which is not among the Jobs"
	case w.DeletionTimestamp != nil:
		seen = "QuotaReserved, long after its deletionTimestamp"
	case len(w.OwnerReferences) > 0, w.Labels["kueue.x-k8s.io/multikueue-origin"] != "":
		return Finding{}, false
	}
	// Kueue names a Workload after its job's kind.
	if in.AllJobs && (owner.Kind == "Job" || strings.HasPrefix(w.Name, "job-")) {
		f.Confidence = reports.Confirmed
		f.Summary = w.Name + " holds quota, and its Job is gone"
		f.Next = kubectl(w, "delete workload")
	}
	f.Evidence = []reports.Evidence{quote(Subject("workload", w), seen)}
	return f, true
}

// failedIndex counts as Kueue does since the fix: a slot is free once fewer indexes remain than run side by side.
func failedIndex(w *kueue.Workload, job *batchv1.Job) (Finding, bool) {
	failed := ptr.Deref(job.Status.FailedIndexes, "")
	completed := job.Status.CompletedIndexes
	parallelism := int(ptr.Deref(job.Spec.Parallelism, 1))
	remaining := int(ptr.Deref(job.Spec.Completions, int32(parallelism))) - countIndexes(failed) - countIndexes(completed)
	reclaimed := 0
	for _, set := range w.Status.ReclaimablePods {
		reclaimed += int(set.Count)
	}
	leaked := parallelism - remaining - reclaimed
	if failed == "" || remaining <= 0 || leaked <= 0 || job.Status.Active == 0 || job.DeletionTimestamp != nil || ptr.Deref(job.Spec.Suspend, false) {
		return Finding{}, false
	}
	return Finding{Cause: "failed-index", Confidence: reports.Confirmed,
		Summary: fmt.Sprintf("%s holds quota for %d pods, and only %d of its Job's indexes can still run", w.Name, parallelism-reclaimed, remaining),
		Details: map[string]string{"job": job.Name, "leakedPods": strconv.Itoa(leaked)},
		Evidence: []reports.Evidence{quote(Subject("job", job), fmt.Sprintf("completedIndexes %q, failedIndexes %q", completed, failed)),
			quote(Subject("workload", w), fmt.Sprintf("reclaimablePods counts %d", reclaimed))},
		Next: "kubectl -n kueue-system get deployments -o wide\nthen upgrade Kueue to 0.19.1 or later; the quota returns when the Job ends"}, true
}

// countIndexes reads a list such as 1,3-5.
func countIndexes(list string) (count int) {
	for span := range strings.SplitSeq(list, ",") {
		first, last, isSpan := strings.Cut(span, "-")
		from, err := strconv.Atoi(first)
		if to, _ := strconv.Atoi(last); err == nil && isSpan {
			count += max(0, to-from+1)
		} else if err == nil {
			count++
		}
	}
	return count
}
