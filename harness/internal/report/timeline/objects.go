package timeline

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strings"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/utils/ptr"
	jobset "sigs.k8s.io/jobset/api/jobset/v1alpha2"
	kueue "sigs.k8s.io/kueue/apis/kueue/v1beta2"

	"github.com/wedge/wedge/harness/internal/evidence"
	"github.com/wedge/wedge/harness/internal/verdict/history"
)

// A healthy pod also outstays its grace period, by the few seconds that kubelet takes to tear it down.
const teardownTime = 10 * time.Second

// decoded passes over an object that does not fit its type: one bad line must not cost the report.
func decoded[T any](o *history.Object, use func(*T)) {
	if value := new(T); json.Unmarshal(o.Content, value) == nil {
		use(value)
	}
}

func (t *Timeline) addObject(o *history.Object) {
	workload := func(name string, state State) {
		if o.Deleted {
			state = State{}
		}
		t.set(Workloads, name, "", state)
	}
	switch o.Kind {
	case "Pod":
		decoded(o, func(pod *corev1.Pod) { t.addPod(pod, o.Deleted) })
	case "Job":
		decoded(o, func(job *batchv1.Job) { workload("job/"+o.Name, jobState(job)) })
	case "JobSet":
		decoded(o, func(set *jobset.JobSet) { workload("jobset/"+o.Name, jobSetState(set)) })
	case "Workload":
		decoded(o, func(w *kueue.Workload) {
			workload("workload/"+cmp.Or(evidence.Owner(w).Name, o.Name), workloadState(w))
		})
	case "Node":
		decoded(o, func(n *corev1.Node) {
			t.set(Nodes, o.Name, "", nodeState(n, o.Deleted))
		})
	case "Scheduler":
		decoded(o, t.addQueue)
	}
}

func (t *Timeline) addPod(pod *corev1.Pod, deleted bool) {
	if deleted {
		t.set(Pods, pod.Name, string(pod.UID), State{})
		return
	}
	if pod.DeletionTimestamp == nil {
		t.set(Pods, pod.Name, string(pod.UID), podState(pod))
		return
	}
	// Nothing in the API changes as a pod outstays its grace period, so that moment is foreseen.
	due := t.since(pod.DeletionTimestamp.Add(teardownTime))
	overdue := State{fmt.Sprintf("overdue %s+", teardownTime), Broken}
	if due <= t.Length {
		t.set(Pods, pod.Name, string(pod.UID), overdue)
	} else if lane := t.set(Pods, pod.Name, string(pod.UID), State{"terminating", Waiting}); lane != nil {
		lane.changes = append(lane.changes, change{due, overdue})
	}
}

func podState(pod *corev1.Pod) State {
	switch {
	case pod.Status.Phase == corev1.PodSucceeded:
		return State{"succeeded", Idle}
	case pod.Status.Phase == corev1.PodFailed:
		return State{strings.TrimSuffix("failed: "+pod.Status.Reason, ": "), Broken}
	case evidence.PodReady(pod):
		return State{"running", Working}
	case pod.Spec.NodeName == "":
		return State{"unscheduled", Waiting}
	case pod.Status.Phase == corev1.PodPending:
		return State{"starting", Waiting}
	}
	for _, status := range evidence.Statuses(pod) {
		if waiting := status.State.Waiting; waiting != nil {
			return State{"not ready: " + waiting.Reason, Waiting}
		}
	}
	return State{"not ready", Waiting}
}

func jobState(job *batchv1.Job) State {
	for _, c := range job.Status.Conditions {
		if c.Status == corev1.ConditionTrue && c.Type == batchv1.JobComplete {
			return State{"complete", Idle}
		}
		if c.Status == corev1.ConditionTrue && c.Type == batchv1.JobFailed {
			return State{"failed: " + c.Reason, Broken}
		}
	}
	switch {
	case ptr.Deref(job.Spec.Suspend, false):
		return State{"suspended", Waiting}
	case job.Status.Active == 0:
		return State{"no active pod", Waiting}
	}
	return State{fmt.Sprintf("%d active", job.Status.Active), Working}
}

func jobSetState(set *jobset.JobSet) State {
	switch {
	case set.Status.TerminalState == string(jobset.JobSetFailed):
		return State{"failed", Broken}
	case set.Status.TerminalState != "":
		return State{strings.ToLower(set.Status.TerminalState), Idle}
	case ptr.Deref(set.Spec.Suspend, false):
		return State{"suspended", Waiting}
	case set.Status.Restarts > 0:
		return State{fmt.Sprintf("restart %d", set.Status.Restarts), Working}
	}
	return State{"active", Working}
}

func workloadState(w *kueue.Workload) State {
	is := func(condition string) bool { return meta.IsStatusConditionTrue(w.Status.Conditions, condition) }
	switch {
	case is(kueue.WorkloadFinished):
		return State{"finished", Idle}
	case is(kueue.WorkloadEvicted):
		return State{"evicted: " + meta.FindStatusCondition(w.Status.Conditions, kueue.WorkloadEvicted).Reason, Waiting}
	case is(kueue.WorkloadAdmitted):
		return State{"admitted", Working}
	}
	return State{"queued", Waiting}
}
