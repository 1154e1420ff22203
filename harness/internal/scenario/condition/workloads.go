package condition

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/google/cel-go/common/types"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	apitypes "k8s.io/apimachinery/pkg/types"
	resourcehelper "k8s.io/component-helpers/resource"
	"k8s.io/utils/ptr"
	kueue "sigs.k8s.io/kueue/apis/kueue/v1beta2"

	"github.com/wedge/wedge/harness/internal/evidence"
	"github.com/wedge/wedge/harness/internal/util/timescale"
)

const admissionGate = "kueue.x-k8s.io/admission-gated-by"

// addWorkloads needs the views of the pods.
func (s *State) addWorkloads(ev *evidence.Set, now time.Time) {
	ownerOfJob := map[apitypes.UID]apitypes.UID{}
	for _, job := range ev.Jobs {
		ownerOfJob[job.UID] = evidence.Owner(job).UID
	}
	s.Workloads = make([]Workload, len(ev.Workloads))
	for i, workload := range ev.Workloads {
		s.Workloads[i] = viewWorkload(workload, now)
		for j, pod := range ev.Pods {
			owner := evidence.Owner(pod).UID
			ancestry := []apitypes.UID{pod.UID, owner, ownerOfJob[owner]}
			if slices.ContainsFunc(workload.OwnerReferences, func(ref metav1.OwnerReference) bool { return slices.Contains(ancestry, ref.UID) }) {
				s.Workloads[i].Pods = append(s.Workloads[i].Pods, s.Pods[j])
			}
		}
	}
}

func viewWorkload(workload *kueue.Workload, now time.Time) Workload {
	is := func(condition string) bool { return meta.IsStatusConditionTrue(workload.Status.Conditions, condition) }
	w := Workload{
		object: workload, Name: workload.Name, Owner: evidence.Owner(workload).Name, Queue: string(workload.Spec.QueueName),
		Finished: is(kueue.WorkloadFinished), Evicted: is(kueue.WorkloadEvicted), Active: ptr.Deref(workload.Spec.Active, true),
		Age: timescale.Undo(now.Sub(workload.CreationTimestamp.Time)),
	}
	w.Admitted = !w.Finished && is(kueue.WorkloadAdmitted)
	w.HoldsQuota = !w.Finished && is(kueue.WorkloadQuotaReserved) && workload.Status.Admission != nil

	reservation := ptr.Deref(meta.FindStatusCondition(workload.Status.Conditions, kueue.WorkloadQuotaReserved), metav1.Condition{})
	keptBack := reservation.Reason == kueue.WorkloadOnHold || workload.Annotations[admissionGate] != "" || is(kueue.WorkloadWaitingForReplacementPods)
	w.Waiting = w.Active && !w.Finished && !w.HoldsQuota && !keptBack
	if w.HoldsQuota {
		w.ClusterQueue = string(workload.Status.Admission.ClusterQueue)
		w.ReservedAt = reservation.LastTransitionTime.Time
	}
	for _, set := range workload.Spec.PodSets {
		w.addPodSet(workload, set)
	}
	for _, eviction := range ptr.Deref(workload.Status.SchedulingStats, kueue.SchedulingStats{}).Evictions {
		w.Evictions += int(eviction.Count)
		w.EvictionReasons = append(w.EvictionReasons, eviction.Reason)
	}
	return w
}

func (w *Workload) addPodSet(workload *kueue.Workload, set kueue.PodSet) {
	view := PodSet{Count: int(set.Count), Requests: requestsOf(&set.Template.Spec)}
	if set.TopologyRequest != nil {
		view.RequiredLevel = ptr.Deref(set.TopologyRequest.Required, "")
	}
	for _, reclaimable := range workload.Status.ReclaimablePods {
		if reclaimable.Name == set.Name {
			view.Reclaimable = int(reclaimable.Count)
		}
	}
	for _, assignment := range ptr.Deref(workload.Status.Admission, kueue.Admission{}).PodSetAssignments {
		if w.HoldsQuota && assignment.Name == set.Name {
			view.Reserved = int(ptr.Deref(assignment.Count, set.Count))
			view.Hosts = hostsOf(assignment.TopologyAssignment)
			w.addUsage(assignment, view)
		}
	}
	w.PodSets = append(w.PodSets, view)
}

func (w *Workload) addUsage(assignment kueue.PodSetAssignment, set PodSet) {
	stillNeeded := min(set.Reserved, set.Count-set.Reclaimable)
	for _, name := range slices.Sorted(maps.Keys(assignment.ResourceUsage)) {
		whole := assignment.ResourceUsage[name]
		amount := whole.MilliValue() / int64(max(set.Reserved, 1)) * int64(stillNeeded)
		w.Usage = append(w.Usage, Usage{ClusterQueue: w.ClusterQueue, Flavor: string(assignment.Flavors[name]), Resource: string(name), Amount: amount})
	}
}

// hostsOf unpacks an assignment, in which names share their prefixes and suffixes.
func hostsOf(assignment *kueue.TopologyAssignment) (hosts []string) {
	if assignment == nil {
		return nil
	}
	level := slices.Index(assignment.Levels, corev1.LabelHostname)
	if level < 0 {
		return nil
	}
	for _, slice := range assignment.Slices {
		names := slice.ValuesPerLevel[level]
		for i := range int(slice.DomainCount) {
			host := ptr.Deref(names.Universal, "")
			if names.Individual != nil {
				host = ptr.Deref(names.Individual.Prefix, "") + names.Individual.Roots[i] + ptr.Deref(names.Individual.Suffix, "")
			}
			count := ptr.Deref(slice.PodCounts.Universal, 0)
			if slice.PodCounts.Individual != nil {
				count = slice.PodCounts.Individual[i]
			}
			hosts = append(hosts, slices.Repeat([]string{host}, int(count))...)
		}
	}
	return hosts
}

// requestsOf takes a limit for a request where there is none, as the API server does for a pod and not for a template.
func requestsOf(spec *corev1.PodSpec) map[string]int64 {
	pod := &corev1.Pod{Spec: *spec}
	requests := resourcehelper.PodLimits(pod, resourcehelper.PodResourcesOptions{})
	maps.Copy(requests, resourcehelper.PodRequests(pod, resourcehelper.PodResourcesOptions{}))
	return inThousandths(requests)
}

// inThousandths leaves out what is zero.
func inThousandths(list corev1.ResourceList) map[string]int64 {
	amounts := map[string]int64{}
	for name, quantity := range list {
		if !quantity.IsZero() {
			amounts[string(name)] = quantity.MilliValue()
		}
	}
	return amounts
}

// milli is milli(QUANTITY). The API gives a quantity as text or as a number.
func milli(value Value) Value {
	quantity, err := resource.ParseQuantity(fmt.Sprint(value.Value()))
	if err != nil {
		return types.WrapErr(err)
	}
	return types.Int(quantity.MilliValue())
}
