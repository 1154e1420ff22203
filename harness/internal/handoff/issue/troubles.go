package issue

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	kueue "sigs.k8s.io/kueue/apis/kueue/v1beta2"

	"github.com/wedge/wedge/harness/internal/evidence"
	"github.com/wedge/wedge/harness/internal/handoff/recipe"
)

// A trouble is an object in a state that a maintainer would ask about.
type trouble struct {
	kind, name string
	// uid is how kubelet's log names a pod.
	uid string
	// expected is empty for what is only context. It names no generated name, so that two runs can be compared.
	seen, expected string
}

// A healthy pod also outstays its grace period, by the few seconds that kubelet takes to tear it down.
const teardownTime = 5 * time.Second

func troublesIn(state *recipe.State) (troubles []trouble) {
	add := func(t trouble) {
		if t.seen != "" {
			troubles = append(troubles, t)
		}
	}
	for _, pod := range state.Pods {
		add(podTrouble(pod, state.Time))
	}
	for _, workload := range state.Workloads {
		add(workloadTrouble(workload))
	}
	for _, set := range state.JobSets {
		if set.Status.Restarts > 0 || set.Status.TerminalState == "Failed" {
			seen := fmt.Sprintf("The JobSet %s is at restart %d, and is %s.", set.Name, set.Status.Restarts, strings.ToLower(cmp.Or(set.Status.TerminalState, "active")))
			add(trouble{kind: "JobSet", name: set.Name, seen: seen, expected: "The JobSet " + set.Name + " keeps making progress."})
		}
	}
	for _, node := range state.Nodes {
		add(nodeTrouble(node))
		add(idleNode(node, state.Pods))
	}
	for _, job := range state.CondorJobs {
		if job.Starts > 1 {
			add(trouble{name: job.Name, seen: fmt.Sprintf("The job %s has been started %d times.", job.Name, job.Starts), expected: "The job " + job.Name + " is not interrupted."})
		} else if job.State == "IDLE" || job.State == "HELD" {
			add(trouble{name: job.Name, seen: "The job " + job.Name + " is " + strings.ToLower(job.State) + ".", expected: "The job " + job.Name + " runs."})
		}
	}
	if state.Slurm == nil {
		return troubles
	}
	for _, node := range state.Slurm.Nodes {
		if node.OutOfService() {
			seen := fmt.Sprintf("The node %s is %s, with the reason %q.", node.Name, strings.Join(node.State, "+"), node.Reason)
			add(trouble{name: node.Name, seen: seen, expected: "The node " + node.Name + " stays in service, and takes the next job."})
		}
	}
	for _, job := range state.Slurm.Jobs {
		if job.State == "PENDING" || job.State == "COMPLETING" || job.State == "NODE_FAIL" {
			add(trouble{name: job.Name, seen: "The job " + job.Name + " is " + job.State + ".", expected: "The job " + job.Name + " runs, and ends."})
		}
	}
	return troubles
}

// representatives keeps the first few of those that are alike.
func representatives(troubles []trouble, each int) (kept []trouble) {
	counts := map[string]int{}
	for _, t := range troubles {
		counts[t.kind+t.expected]++
		if counts[t.kind+t.expected] <= each {
			kept = append(kept, t)
		}
	}
	return kept
}

func podTrouble(pod *corev1.Pod, now time.Time) trouble {
	t := trouble{kind: "Pod", name: pod.Name, uid: string(pod.UID)}
	subject := "The pod " + pod.Name
	if owner := evidence.Owner(pod); pod.GenerateName != "" && owner.Name != "" {
		subject = "The pod of the " + owner.Kind + " " + owner.Name
	}
	overdue := evidence.Overdue(pod, now)
	switch {
	case overdue > teardownTime:
		t.seen = fmt.Sprintf("The pod %s was deleted, and is still there %.0f seconds after its grace period ended. Its phase is %s, and it has %s.",
			pod.Name, overdue.Seconds(), pod.Status.Phase, finalizersOf(pod))
		t.expected = "A deleted pod goes away once its containers have stopped."
		if len(pod.Finalizers) > 0 {
			t.expected = "Once a deleted pod's containers have stopped, its finalizer is removed, and it goes away."
		}
	case pod.DeletionTimestamp != nil:
		t.seen = fmt.Sprintf("The pod %s is still terminating on %s, within its grace period.", pod.Name, pod.Spec.NodeName)
	case pod.Status.Phase == corev1.PodFailed:
		t.seen = sentence(fmt.Sprintf("The pod %s has failed. %s %s", pod.Name, pod.Status.Reason, pod.Status.Message))
		if pod.Status.Reason != "" {
			t.expected = subject + " is not rejected or evicted by its node."
		}
	case pod.Spec.NodeName == "":
		why := evidence.PodCondition(pod, corev1.PodScheduled).Message
		t.seen = fmt.Sprintf("The pod %s is Pending, on no node.", pod.Name)
		if pinned := pod.Spec.NodeSelector[corev1.LabelHostname]; pinned != "" {
			t.seen += " Its nodeSelector pins it to " + pinned + "."
		}
		if why != "" {
			t.seen += " The scheduler says: " + sentence(why)
		}
		t.expected = subject + " is scheduled, and runs."
	case !evidence.PodReady(pod) && !evidence.PodEnded(pod):
		t.seen = fmt.Sprintf("The pod %s is %s on %s, and is not ready%s.", pod.Name, pod.Status.Phase, pod.Spec.NodeName, waitingReason(pod))
		t.expected = subject + " starts, and becomes ready."
	}
	return t
}

func finalizersOf(pod *corev1.Pod) string {
	if len(pod.Finalizers) == 0 {
		return "no finalizer"
	}
	return "the finalizer " + strings.Join(pod.Finalizers, " and ")
}

func waitingReason(pod *corev1.Pod) string {
	for _, status := range evidence.Statuses(pod) {
		if waiting := status.State.Waiting; waiting != nil {
			return ": " + waiting.Reason
		}
	}
	return ""
}

func workloadTrouble(w *kueue.Workload) trouble {
	conditions := w.Status.Conditions
	if meta.IsStatusConditionTrue(conditions, kueue.WorkloadAdmitted) || meta.IsStatusConditionTrue(conditions, kueue.WorkloadFinished) {
		return trouble{}
	}
	t := trouble{kind: "Workload", name: w.Name, seen: "The Workload " + w.Name + " is not admitted.", expected: "Kueue admits the Workload " + w.Name + "."}
	if owner := evidence.Owner(w); owner.Kind != "" && owner.Kind != "Pod" {
		t.expected = "Kueue admits the " + owner.Kind + " " + owner.Name + "."
	}
	if quota := meta.FindStatusCondition(conditions, kueue.WorkloadQuotaReserved); quota != nil {
		t.seen += " Kueue says: " + sentence(quota.Message)
	}
	return t
}

func nodeTrouble(node *corev1.Node) trouble {
	t := trouble{kind: "Node", name: node.Name}
	usable := evidence.GPUsIn(node.Status.Allocatable)
	fitted := evidence.GPUsIn(node.Status.Capacity)
	switch {
	case !evidence.NodeReady(node):
		t.seen = "The node " + node.Name + " is not ready."
	case usable < fitted:
		t.seen = fmt.Sprintf("The node %s has %d allocatable GPUs, of %d.", node.Name, usable, fitted)
		t.expected = "Every GPU of the node can be used."
	}
	return t
}

// idleNode is context for a pod that finds no node.
func idleNode(node *corev1.Node, pods []*corev1.Pod) trouble {
	hasPodsOn := func(name string) bool {
		return slices.ContainsFunc(pods, func(pod *corev1.Pod) bool { return pod.Spec.NodeName == name })
	}
	usable := evidence.NodeReady(node) && !node.Spec.Unschedulable && len(node.Spec.Taints) == 0
	if !usable || hasPodsOn(node.Name) || !hasPodsOn("") {
		return trouble{}
	}
	return trouble{kind: "Node", name: node.Name, seen: "The node " + node.Name + " is ready, has no taint, and runs none of these pods."}
}
