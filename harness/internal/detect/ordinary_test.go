package detect

import (
	"slices"
	"testing"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	kueue "sigs.k8s.io/kueue/apis/kueue/v1beta2"

	"github.com/wedge/wedge/harness/internal/evidence"
	"github.com/wedge/wedge/harness/internal/evidence/nodefacts"
)

func causesIn(ev evidence.Set) (causes []string) {
	for _, f := range Run(Input{Set: &ev, Now: now, Thresholds: DefaultThresholds()}) {
		causes = append(causes, f.ID+" "+f.Cause)
	}
	return causes
}

// inState is a pod that got into the state at that time.
func inState(phase corev1.PodPhase, state corev1.ContainerState, since metav1.Time) *corev1.Pod {
	p := pod("p")
	p.Status.Phase = phase
	p.Status.ContainerStatuses = []corev1.ContainerStatus{{Name: "main", State: state}}
	p.Status.Conditions = []corev1.PodCondition{{Type: corev1.PodReady, Status: corev1.ConditionFalse, LastTransitionTime: since}}
	return p
}

func waitingFor(reason string) corev1.ContainerState {
	return corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{Reason: reason}}
}

func workloadThatIs(since metav1.Time, reason string, conditions ...string) []*kueue.Workload {
	w := &kueue.Workload{ObjectMeta: named("w", 60)}
	w.OwnerReferences = ownedByJob("j")
	for _, condition := range conditions {
		w.Status.Conditions = append(w.Status.Conditions, metav1.Condition{Type: condition, Status: metav1.ConditionTrue, Reason: reason, LastTransitionTime: since})
	}
	return []*kueue.Workload{w}
}

// A healthy cluster passes through each of these states.
func TestAStateIsTroubleOnlyOnceItLasts(t *testing.T) {
	for _, test := range []struct {
		want  string
		since func(metav1.Time) evidence.Set
	}{
		{"pod-unschedulable taint", func(since metav1.Time) evidence.Set {
			p := pod("p")
			p.Spec.NodeName = ""
			p.Status.Phase = corev1.PodPending
			p.Status.Conditions = []corev1.PodCondition{{Type: corev1.PodScheduled, Status: corev1.ConditionFalse, Message: "1 node(s) had untolerated taint", LastTransitionTime: since}}
			return evidence.Set{Pods: pods(p)}
		}},
		{"pod-unschedulable volume", func(since metav1.Time) evidence.Set {
			const unbound = "0/2 nodes are available: pod has unbound immediate PersistentVolumeClaims."
			p := pod("p")
			p.Spec.NodeName = ""
			p.Status.Phase = corev1.PodPending
			p.Status.Conditions = []corev1.PodCondition{{Type: corev1.PodScheduled, Status: corev1.ConditionFalse, Message: unbound, LastTransitionTime: ago(30)}}
			about := corev1.ObjectReference{Kind: "Pod", UID: p.UID}
			return evidence.Set{Pods: pods(p), Events: []*corev1.Event{
				{InvolvedObject: about, Reason: "FailedScheduling", Message: `persistentvolumeclaim "data" not found`, FirstTimestamp: ago(30)},
				{InvolvedObject: about, Reason: "FailedScheduling", Message: unbound, FirstTimestamp: since},
			}}
		}},
		{"pod-cannot-start image-pull", func(since metav1.Time) evidence.Set {
			return evidence.Set{Pods: pods(inState(corev1.PodPending, waitingFor("ErrImagePull"), since))}
		}},
		{"pod-cannot-start crash-loop", func(since metav1.Time) evidence.Set {
			return evidence.Set{Pods: pods(inState(corev1.PodRunning, waitingFor("CrashLoopBackOff"), since))}
		}},
		{"pod-cannot-start creating", func(since metav1.Time) evidence.Set {
			return evidence.Set{Pods: pods(inState(corev1.PodPending, waitingFor("ContainerCreating"), since))}
		}},
		{"unexplained-trouble unknown", func(since metav1.Time) evidence.Set {
			return evidence.Set{Pods: pods(inState(corev1.PodRunning, corev1.ContainerState{Running: &corev1.ContainerStateRunning{StartedAt: since}}, ago(60)))}
		}},
		{"unexplained-trouble unknown", func(since metav1.Time) evidence.Set {
			about := corev1.ObjectReference{Kind: "Job", Namespace: "ns", Name: "j"}
			return evidence.Set{Events: []*corev1.Event{{InvolvedObject: about, Type: corev1.EventTypeWarning, Reason: "FailedCreate", FirstTimestamp: since, LastTimestamp: ago(0)}}}
		}},
		{"node-not-ready unreachable", func(since metav1.Time) evidence.Set {
			condition := corev1.NodeCondition{Type: corev1.NodeReady, Status: corev1.ConditionUnknown, Reason: "NodeStatusUnknown", LastTransitionTime: since}
			return evidence.Set{Nodes: []*corev1.Node{{ObjectMeta: named("n1", 60), Status: corev1.NodeStatus{Conditions: []corev1.NodeCondition{condition}}}}}
		}},
		{"workload-evicted preempted", func(since metav1.Time) evidence.Set {
			return evidence.Set{Workloads: workloadThatIs(since, "Preempted", kueue.WorkloadEvicted)}
		}},
		{"workload-not-started still-suspended", func(since metav1.Time) evidence.Set {
			job := &batchv1.Job{ObjectMeta: named("j", 60), Spec: batchv1.JobSpec{Suspend: new(true)}}
			return evidence.Set{Jobs: []*batchv1.Job{job}, Workloads: workloadThatIs(since, "Admitted", kueue.WorkloadQuotaReserved, kueue.WorkloadAdmitted)}
		}},
	} {
		if got := causesIn(test.since(ago(1))); len(got) > 0 {
			t.Errorf("%s, after a minute: got %q", test.want, got)
		}
		if got := causesIn(test.since(ago(20))); !slices.Equal(got, []string{test.want}) {
			t.Errorf("%s, after 20 minutes: got %q", test.want, got)
		}
	}
}

func TestADeadMountUnderAPod(t *testing.T) {
	dead := onN1(nodefacts.Facts{Mounts: []nodefacts.Mount{{Path: "/data", Type: "fuse", State: nodefacts.Dead, PodUID: "p"}}})
	running := inState(corev1.PodRunning, corev1.ContainerState{Running: &corev1.ContainerStateRunning{}}, ago(1))
	ending := inState(corev1.PodRunning, corev1.ContainerState{Terminated: &corev1.ContainerStateTerminated{}}, ago(1))
	deleted := running.DeepCopy()
	overdue(0)(deleted)
	cases{
		"it runs":       {evidence.Set{Pods: pods(running), Facts: dead}, []string{"dead-fuse-mount confirmed pod/ns/p"}},
		"it is ending":  {evidence.Set{Pods: pods(ending), Facts: dead}, nil},
		"it is deleted": {evidence.Set{Pods: pods(deleted), Facts: dead}, nil},
	}.run(t, mountDead)
}

func TestOfSlurmsJobsOnlyThoseThatSlurmEndedCount(t *testing.T) {
	jobs := []evidence.SlurmJob{{ID: 1, State: "NODE_FAIL"}, {ID: 2, State: "FAILED"}, {ID: 3, State: "TIMEOUT"}, {ID: 4, State: "OUT_OF_MEMORY"}}
	cases{"squeue": {evidence.Set{Slurm: &evidence.Slurm{Jobs: jobs}}, []string{"node-fail confirmed slurmjob/1", "out-of-memory confirmed slurmjob/4"}}}.run(t, slurmJobFailed)
}

func TestAConsequenceNamesItsRootCause(t *testing.T) {
	on := func(node string) map[string]string { return map[string]string{"node": node} }
	var roots []string
	for _, f := range LinkConsequences([]Finding{
		{ID: "pod-logs-unavailable", Subject: "pod/ns/p"},
		{ID: "pod-stuck-terminating", Cause: "unkillable-process", Subject: "pod/ns/p", Details: on("n1")},
		{ID: "pod-stuck-terminating", Cause: "unkillable-process", Subject: "pod/ns/q", Details: on("n2")},
		{ID: "node-storage-hung", Cause: "nfs-not-responding", Subject: "node/n1"},
	}) {
		roots = append(roots, f.Details["rootCause"])
	}
	const nfs = "node-storage-hung / nfs-not-responding"
	if !slices.Equal(roots, []string{nfs, nfs, "", ""}) {
		t.Errorf("got %q", roots)
	}
}
