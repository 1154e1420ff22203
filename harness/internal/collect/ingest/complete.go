package ingest

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	jobset "sigs.k8s.io/jobset/api/jobset/v1alpha2"
	kueue "sigs.k8s.io/kueue/apis/kueue/v1beta2"

	"github.com/wedge/wedge/harness/internal/evidence"
)

const shutdownMessage = "imminent node shutdown"

// Complete adds to one snapshot of a cluster what a watch on it would have seen: the interruptions of its JobSets,
// and the troubles of its nodes and GPUs, as far as status, conditions and events still show them. Call it once.
func Complete(set *evidence.Set) {
	nodes := map[string]*corev1.Node{}
	for _, node := range set.Nodes {
		nodes[node.Name] = node
		completeNode(set, node)
	}
	for _, event := range set.Events {
		if event.InvolvedObject.Kind == "Node" {
			remark := evidence.Remark{Node: event.InvolvedObject.Name, Source: "event " + event.Reason, Text: event.Message}
			addGPUError(set, remark)
			if disruptionIn(event.Reason+" "+event.Message) != "" {
				set.Disruptions = append(set.Disruptions, evidence.Disruption{Remark: remark, Kind: disruptionIn(event.Reason + " " + event.Message), Time: timeOfEvent(event)})
			}
		}
	}
	for _, pod := range set.Pods {
		if pod.Status.Reason == admissionError {
			addGPUError(set, evidence.Remark{Node: pod.Spec.NodeName, Source: "pod/" + pod.Namespace + "/" + pod.Name, Text: pod.Status.Message})
		}
		// Kubelet says the same at any orderly shutdown, and a spot node's is the usual one.
		if node := nodes[pod.Spec.NodeName]; strings.Contains(pod.Status.Message, shutdownMessage) && (node == nil || !evidence.SignsOf(node).Maintenance) {
			set.Disruptions = append(set.Disruptions, evidence.Disruption{Kind: evidence.Preemption, Time: evidence.PodCondition(pod, corev1.DisruptionTarget).LastTransitionTime.Time,
				Remark: evidence.Remark{Node: pod.Spec.NodeName, Source: "pod/" + pod.Namespace + "/" + pod.Name, Text: pod.Status.Message}})
		}
	}
	for i, d := range set.Disruptions {
		if node := nodes[d.Node]; node != nil {
			set.Disruptions[i].Host = cmp.Or(d.Host, node.Labels[evidence.HostLabel])
			set.Disruptions[i].Pool = cmp.Or(d.Pool, node.Labels[evidence.PoolLabel])
		}
	}
	inferInterruptions(set)
}

func timeOfEvent(event *corev1.Event) time.Time {
	return cmp.Or(event.LastTimestamp.Time, event.EventTime.Time)
}

// announcements are the provider's marks on a node.
func announcements(node *corev1.Node) []evidence.Disruption {
	d := evidence.Disruption{Remark: evidence.Remark{Node: node.Name, Source: "node/" + node.Name}, Provider: true}
	switch signs := evidence.SignsOf(node); {
	case signs.Maintenance:
		d.Kind, d.Text = evidence.Maintenance, evidence.MaintenanceLabel+"=ONGOING"
	case signs.Notice && signs.Spot:
		d.Kind, d.Text = evidence.Preemption, evidence.NoticeTaint+" on a spot node"
	case signs.Notice:
		d.Kind, d.Text = evidence.Maintenance, evidence.NoticeTaint+" on a node that is not spot"
	default:
		return nil
	}
	return []evidence.Disruption{d}
}

func completeNode(set *evidence.Set, node *corev1.Node) {
	if set.Excerpt == nil {
		set.Disruptions = append(set.Disruptions, announcements(node)...)
	}
	remark, ready := evidence.Remark{Node: node.Name, Source: "node/" + node.Name}, true
	for _, c := range node.Status.Conditions {
		if c.Type == corev1.NodeReady && c.Status != corev1.ConditionTrue {
			ready, remark.Text = false, "condition Ready is not True"
			set.Disruptions = append(set.Disruptions, evidence.Disruption{Remark: remark, Kind: evidence.NotReady, Time: c.LastTransitionTime.Time})
		} else if remark.Text = c.Message; c.Status == corev1.ConditionTrue {
			addGPUError(set, remark)
		}
	}
	// With none at all, it is the device plugin that is down.
	if has, offers := evidence.GPUsIn(node.Status.Capacity), evidence.GPUsIn(node.Status.Allocatable); ready && offers > 0 && offers < has {
		remark.Text = fmt.Sprintf("%d of its %d GPUs are allocatable", offers, has)
		set.GPUErrors = append(set.GPUErrors, evidence.GPUError{Remark: remark, Withdrawn: true})
	}
}

func addGPUError(set *evidence.Set, remark evidence.Remark) {
	if e, ok := gpuErrorIn(remark.Text); ok {
		e.Remark = remark
		set.GPUErrors = append(set.GPUErrors, e)
	}
}

func inferInterruptions(set *evidence.Set) {
	stops := map[types.NamespacedName][]evidence.Interruption{}
	for _, event := range set.Events {
		about := types.NamespacedName{Namespace: event.InvolvedObject.Namespace, Name: event.InvolvedObject.Name}
		if event.InvolvedObject.Kind != "JobSet" {
			continue
		}
		if strings.HasPrefix(event.Reason, "RestartJob") {
			stops[about] = append(stops[about], evidence.Interruption{Time: timeOfEvent(event), What: "restart"})
		} else if slices.Contains([]string{"ReachedMaxRestarts", "FailedJobs", "FailJobSetFailurePolicyAction"}, event.Reason) {
			stops[about] = append(stops[about], evidence.Interruption{Time: timeOfEvent(event), What: finalFailure})
		}
	}
	evictions := evictionsOf(set)
	begun := attemptsBegun(set)
	for _, js := range set.JobSets {
		if js.Status.TerminalState == string(jobset.JobSetCompleted) || meta.IsStatusConditionTrue(js.Status.Conditions, string(jobset.JobSetCompleted)) {
			continue
		}
		name := types.NamespacedName{Namespace: js.Namespace, Name: js.Name}
		restarts := int(js.Status.Restarts)
		own := stops[name]
		failed := meta.FindStatusCondition(js.Status.Conditions, string(jobset.JobSetFailed))
		switch {
		case slices.ContainsFunc(own, func(stop evidence.Interruption) bool { return stop.What == finalFailure }):
		case failed != nil && failed.Status == metav1.ConditionTrue:
			own = append(own, evidence.Interruption{Time: failed.LastTransitionTime.Time, What: finalFailure})
		case js.Status.TerminalState == string(jobset.JobSetFailed):
			own = append(own, evidence.Interruption{What: finalFailure})
		case len(own) == 0 && restarts > 0:
			own = append(own, evidence.Interruption{Time: begun[attempt{name, restarts}], What: fmt.Sprint("restart ", restarts)})
		}
		own = append(own, evictions[name]...)
		slices.SortStableFunc(own, func(a, b evidence.Interruption) int { return a.Time.Compare(b.Time) })
		for _, stop := range own {
			stop.Namespace, stop.JobSet, stop.Attempt, stop.Inferred = js.Namespace, js.Name, restarts, true
			if strings.HasPrefix(stop.What, "restart") {
				stop.Attempt = max(0, restarts-1)
			}
			set.Interruptions = append(set.Interruptions, stop)
		}
	}
}

const finalFailure = "final failure"

func evictionsOf(set *evidence.Set) map[types.NamespacedName][]evidence.Interruption {
	evictions := map[types.NamespacedName][]evidence.Interruption{}
	for _, w := range set.Workloads {
		owner := evidence.Owner(w)
		c := meta.FindStatusCondition(w.Status.Conditions, kueue.WorkloadEvicted)
		if name := (types.NamespacedName{Namespace: w.Namespace, Name: owner.Name}); owner.Kind == "JobSet" && c != nil && c.Status == metav1.ConditionTrue {
			evictions[name] = append(evictions[name], evidence.Interruption{Time: c.LastTransitionTime.Time, What: "eviction by Kueue", Eviction: c.Reason})
		}
	}
	return evictions
}

type attempt struct {
	jobSet types.NamespacedName
	number int
}

// attemptsBegun dates a restart by the first pod that it made.
func attemptsBegun(set *evidence.Set) map[attempt]time.Time {
	begun := map[attempt]time.Time{}
	for _, pod := range set.Pods {
		key := attempt{types.NamespacedName{Namespace: pod.Namespace, Name: pod.Labels[jobset.JobSetNameKey]}, number(pod.Labels[restartAttemptLabel])}
		if first, created := begun[key], pod.CreationTimestamp.Time; !created.IsZero() && (first.IsZero() || created.Before(first)) {
			begun[key] = created
		}
	}
	return begun
}
