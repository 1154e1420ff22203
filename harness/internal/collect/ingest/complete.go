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
				set.Disruptions = append(set.Disruptions, evidence.Disruption{Remark: remark, Kind: disruptionIn(event.Reason + " " + event.Message), Time: evidence.LastSeen(event)})
			}
		}
	}
	for _, pod := range set.Pods {
		if pod.Status.Reason == admissionError {
			addGPUError(set, evidence.Remark{Node: pod.Spec.NodeName, Source: "pod/" + pod.Namespace + "/" + pod.Name, Text: pod.Status.Message})
		}
		if strings.Contains(pod.Status.Message, shutdownMessage) {
			set.Disruptions = append(set.Disruptions, shutdownUnder(pod))
		}
	}
	for i := range set.Disruptions {
		d := &set.Disruptions[i]
		if node := nodes[d.Node]; node != nil {
			d.Host = cmp.Or(d.Host, evidence.HostAt(node, d.Time))
			d.Pool = cmp.Or(d.Pool, node.Labels[evidence.PoolLabel])
			d.Spot = d.Spot || evidence.MarkedSpot(node.Labels)
		}
	}
	inferInterruptions(set)
}

// shutdownUnder does not say why, since kubelet gives a pod the same message at any orderly shutdown.
func shutdownUnder(pod *corev1.Pod) evidence.Disruption {
	return evidence.Disruption{
		Remark: evidence.Remark{Node: pod.Spec.NodeName, Source: "pod/" + pod.Namespace + "/" + pod.Name, Text: pod.Status.Message},
		Kind:   evidence.Shutdown,
		Time:   evidence.PodCondition(pod, corev1.DisruptionTarget).LastTransitionTime.Time,
		Spot:   evidence.MarkedSpot(pod.Spec.NodeSelector),
	}
}

func completeNode(set *evidence.Set, node *corev1.Node) {
	signs := evidence.SignsOf(node)
	signs.Ready = true // files may leave out a node's conditions
	remark := evidence.Remark{Node: node.Name, Source: "node/" + node.Name}
	var notReadySince time.Time
	for _, c := range node.Status.Conditions {
		if c.Type == corev1.NodeReady && c.Status != corev1.ConditionTrue {
			signs.Ready = false
			notReadySince = c.LastTransitionTime.Time
		} else if c.Status == corev1.ConditionTrue {
			remark.Text = c.Message
			addGPUError(set, remark)
		}
	}
	for _, d := range signs.Disruptions(node.Name) {
		if d.Kind == evidence.NotReady {
			d.Time = notReadySince
		}
		set.Disruptions = append(set.Disruptions, d)
	}
	has := evidence.GPUsIn(node.Status.Capacity)
	offers := evidence.GPUsIn(node.Status.Allocatable)
	if signs.Ready && lacksGPUs(node) {
		remark.Text = fmt.Sprintf("%d of its %d GPUs are allocatable", offers, has)
		set.GPUErrors = append(set.GPUErrors, evidence.GPUError{Remark: remark, Withdrawn: true, NoneOffered: offers == 0})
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
			stops[about] = append(stops[about], evidence.Interruption{Time: evidence.LastSeen(event), What: "restart"})
		} else if slices.Contains([]string{"ReachedMaxRestarts", "FailedJobs", "FailJobSetFailurePolicyAction"}, event.Reason) {
			stops[about] = append(stops[about], evidence.Interruption{Time: evidence.LastSeen(event), What: finalFailure})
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
