package detect

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	jobset "sigs.k8s.io/jobset/api/jobset/v1alpha2"

	"github.com/wedge/wedge/harness/internal/evidence"
)

var podUnschedulable = Detector{
	ID:      "pod-unschedulable",
	Summary: "A pod has found no node for `pending`. If the scheduler has not said why, it may also wait for `overdue`.",
	Causes: []Cause{
		{"insufficient-resources", "The nodes that it may use lack free CPU, memory or GPUs."},
		{"taint", "The nodes are cordoned, or have taints that it does not tolerate."},
		{"affinity", "No node matches its selector, affinity or spread constraints."},
		{"volume", "Its claims are not bound, or their volumes are elsewhere."},
	},
	detect: func(in Input) (findings []Finding) {
		blocked := in.blockedPreemptors()
		for _, pod := range in.Pods {
			c := evidence.PodCondition(pod, corev1.PodScheduled)
			gated := len(pod.Spec.SchedulingGates) > 0 || c.Reason == corev1.PodReasonSchedulingGated
			waits := pod.Status.Phase == corev1.PodPending && awaitsNode(pod) && !gated && c.Status != corev1.ConditionTrue && len(containerStates(pod)) == 0
			patience := in.errorPatience()
			if c.Message == "" {
				patience = max(in.Pending, in.settling())
			}
			if !waits || !in.lasted(lastProgress(pod), patience) || in.reasonIsNew(pod, c.Message) {
				continue
			}
			if in.reported[Subject("pod", pod)] || blocked[pod] || in.jobSetSaysAsMuch(pod, c.Message) {
				continue
			}
			// Files may leave out the node of a pod that has one, and kubelet's events show that.
			if c.Message != "" || len(in.events[pod.UID]) == 0 {
				findings = append(findings, in.unschedulablePod(pod, c.Message))
			}
		}
		return findings
	},
}

// reasonIsNew is for a pod on a cluster that has got past one obstacle and met the next, as when its claim has been made and is not yet bound.
func (in Input) reasonIsNew(pod *corev1.Pod, message string) bool {
	failures := in.eventsOf(pod, "FailedScheduling")
	if in.Excerpt != nil || len(failures) == 0 {
		return false
	}
	present, _ := mainSchedulerReason(message)
	return !slices.ContainsFunc(failures, func(event *corev1.Event) bool {
		reason, _ := mainSchedulerReason(event.Message)
		return reason == present && in.lasted(cmp.Or(event.FirstTimestamp.Time, event.EventTime.Time), in.Pending)
	})
}

// blockedPreemptors are the pods whose wait preemption-blocked has explained.
func (in Input) blockedPreemptors() map[*corev1.Pod]bool {
	blocked := map[*corev1.Pod]bool{}
	for _, w := range in.Workloads {
		if in.reported[Subject("workload", w)] {
			for _, pod := range in.podsOf(w) {
				blocked[pod] = true
			}
		}
	}
	return blocked
}

func (in Input) jobSetSaysAsMuch(pod *corev1.Pod, message string) bool {
	subject := "jobset/" + pod.Namespace + "/" + pod.Labels[jobset.JobSetNameKey]
	return in.reported[subject] && slices.ContainsFunc(in.found, func(f Finding) bool { return f.Subject == subject && (f.Cause == "unschedulable" || message == "") })
}

// reasonByNodes settles what the scheduler's counts cannot, since they take in the nodes of pools that the pod does not select.
// It is nil unless the pod's nodeSelector matches no node, or only nodes that keep the pod off.
func (in Input) reasonByNodes(pod *corev1.Pod) *signature {
	// Files may have only some of the nodes.
	if in.Excerpt != nil || len(in.Nodes) == 0 || len(pod.Spec.NodeSelector) == 0 {
		return nil
	}
	selector := labels.SelectorFromSet(pod.Spec.NodeSelector)
	reason := "node selector"
	for _, node := range in.Nodes {
		if !selector.Matches(labels.Set(node.Labels)) {
			continue
		}
		if !keepsOff(node, pod) {
			return nil
		}
		reason = "taint"
	}
	return classify(schedulerReason, reason)
}

// keepsOff tells whether the node has a taint that the pod would have to tolerate, and does not.
func keepsOff(node *corev1.Node, pod *corev1.Pod) bool {
	return slices.ContainsFunc(node.Spec.Taints, func(taint corev1.Taint) bool {
		tolerates := func(t corev1.Toleration) bool { return t.ToleratesTaint(logr.Discard(), &taint, true) }
		return taint.Effect != corev1.TaintEffectPreferNoSchedule && !slices.ContainsFunc(pod.Spec.Tolerations, tolerates)
	})
}

func (in Input) unschedulablePod(pod *corev1.Pod, message string) Finding {
	reason, alone := mainSchedulerReason(message)
	if reason != nil && (reason.Cause == "taint" || reason.Cause == "affinity") {
		settled := in.reasonByNodes(pod)
		reason = cmp.Or(settled, reason)
		alone = alone || settled != nil
	}
	if reason == nil {
		reason = &signature{Cause: Unknown, Summary: "no cause stands out", Next: "kubectl -n {namespace} describe pod {pod}"}
	}
	f := podFinding(pod, reason, confirmedIf(alone), quote(Subject("pod", pod), cmp.Or(message, "phase Pending")))
	f.Summary = pod.Name + " finds no node: " + f.Summary
	return f
}

var (
	countedReason = regexp.MustCompile(`[:,] (\d+) `)
	controlPlane  = regexp.MustCompile(`node-role\.kubernetes\.io/(?:control-plane|master)|CriticalAddonsOnly`)
)

// mainSchedulerReason picks from a message such as "0/4 nodes are available: 1 node(s) had untolerated taint, 3 Insufficient cpu".
func mainSchedulerReason(message string) (main *signature, alone bool) {
	message, _, _ = strings.Cut(message, " preemption: ")
	counts := countedReason.FindAllStringSubmatch(message, -1)
	nodes := map[*signature]int{}
	for i, part := range countedReason.Split(message, -1) {
		reason := classify(schedulerReason, part)
		if reason == nil || controlPlane.MatchString(part) {
			continue
		}
		count := 1
		if i > 0 {
			count, _ = strconv.Atoi(counts[i-1][1]) // it is all digits
		}
		nodes[reason] += count
	}
	for _, reason := range signatures {
		// The scheduler checks resources last, so a node that lacks them would otherwise do.
		if nodes[reason] > nodes[main] && (main == nil || main.Cause != "insufficient-resources") {
			main = reason
		}
	}
	if main == nil {
		main = classify(schedulerReason, message)
	}
	return main, main != nil && len(nodes) <= 1
}
