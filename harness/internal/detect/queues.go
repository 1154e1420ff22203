package detect

import (
	"cmp"
	"fmt"
	"slices"
	"sort"
	"strconv"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"
	kueue "sigs.k8s.io/kueue/apis/kueue/v1beta2"

	"github.com/wedge/wedge/reports"
)

var queueBacklog = Detector{
	ID:      "queue-backlog",
	Summary: "A LocalQueue's oldest workload has waited for `queued` behind others. Each LocalQueue counts as a tenant.",
	Causes: []Cause{
		{"own-jobs", "Most of what runs or waits ahead of its last workload is the tenant's own. Fair sharing will not help."},
		{"other-tenants", "Most of it is other tenants'. Fair sharing will help."},
	},
	detect: func(in Input) (findings []Finding) {
		tenants, lines := in.waitingLines()
		for _, queue := range in.LocalQueues {
			own, shared := tenants[types.NamespacedName{Namespace: queue.Namespace, Name: queue.Name}], lines[queue.Spec.ClusterQueue]
			if f, ok := in.backlog(queue, own, shared); ok && ptr.Deref(queue.Spec.StopPolicy, kueue.None) == kueue.None {
				findings = append(findings, f)
			}
		}
		return findings
	},
}

func has(w *kueue.Workload, condition string) bool {
	return meta.IsStatusConditionTrue(w.Status.Conditions, condition)
}

func holdsQuota(w *kueue.Workload) bool {
	return has(w, kueue.WorkloadQuotaReserved) && !has(w, kueue.WorkloadFinished)
}

func queued(w *kueue.Workload) bool {
	return ptr.Deref(w.Spec.Active, true) && !has(w, kueue.WorkloadQuotaReserved) && !has(w, kueue.WorkloadFinished)
}

func queuedSince(w *kueue.Workload) time.Time {
	if evicted := meta.FindStatusCondition(w.Status.Conditions, kueue.WorkloadEvicted); evicted != nil && evicted.Status == metav1.ConditionTrue {
		return evicted.LastTransitionTime.Time
	}
	return w.CreationTimestamp.Time
}

// A line is the workloads of a LocalQueue or a ClusterQueue.
type line struct {
	running int
	// waiting has the oldest first.
	waiting []*kueue.Workload
	// counted and admitted are from the queues' status.
	counted, admitted int
}

func (in Input) waitingLines() (tenants map[types.NamespacedName]*line, shared map[kueue.ClusterQueueReference]*line) {
	tenants, shared = map[types.NamespacedName]*line{}, map[kueue.ClusterQueueReference]*line{}
	joins := map[types.NamespacedName][]*line{}
	for _, queue := range in.LocalQueues {
		name, cluster := types.NamespacedName{Namespace: queue.Namespace, Name: queue.Name}, queue.Spec.ClusterQueue
		tenants[name] = &line{}
		shared[cluster] = cmp.Or(shared[cluster], &line{})
		joins[name] = []*line{tenants[name], shared[cluster]}
		for _, l := range joins[name] {
			l.counted += int(queue.Status.PendingWorkloads)
			l.admitted += int(queue.Status.AdmittedWorkloads)
		}
	}
	for _, w := range slices.SortedStableFunc(slices.Values(in.Workloads), func(a, b *kueue.Workload) int { return queuedSince(a).Compare(queuedSince(b)) }) {
		for _, l := range joins[types.NamespacedName{Namespace: w.Namespace, Name: string(w.Spec.QueueName)}] {
			if queued(w) {
				l.waiting = append(l.waiting, w)
			} else if holdsQuota(w) {
				l.running++
			}
		}
	}
	return tenants, shared
}

// With counts alone there is no telling how long anything has waited, so only a line this long is a backlog.
const longLine = 10

func (in Input) backlog(queue *kueue.LocalQueue, tenant, shared *line) (Finding, bool) {
	if in.Excerpt != nil && (len(tenant.waiting) == 0 || shared.running == 0) {
		own, others := tenant.counted-1+tenant.admitted, shared.counted+shared.admitted-tenant.counted-tenant.admitted
		f := backlogOf(queue, "its last workload", tenant.counted, own, others)
		f.Confidence = reports.Likely
		f.Summary = fmt.Sprintf("%s has %d queued, %s", queue.Name, tenant.counted, f.Summary)
		return f, tenant.counted > 0 && shared.counted >= longLine && shared.admitted > 0
	}
	// With nothing running, the workload does not fit at all, which is not load.
	if len(tenant.waiting) == 0 || shared.running == 0 {
		return Finding{}, false
	}
	wait := in.Now.Sub(queuedSince(tenant.waiting[0]))
	last := tenant.waiting[len(tenant.waiting)-1]
	upToLast := sort.Search(len(shared.waiting), func(i int) bool { return queuedSince(shared.waiting[i]).After(queuedSince(last)) })
	own := tenant.running + len(tenant.waiting) - 1
	f := backlogOf(queue, last.Name, len(tenant.waiting), own, shared.running+upToLast-1-own)
	f.Summary = fmt.Sprintf("%s has waited %s with %d queued, %s", queue.Name, rounded(wait), len(tenant.waiting), f.Summary)
	if in.Excerpt != nil {
		f.Confidence = reports.Likely // the files may lack other tenants' workloads
	}
	return f, wait >= in.Queued && !queuedSince(tenant.waiting[0]).IsZero()
}

func backlogOf(queue *kueue.LocalQueue, last string, waiting, own, others int) Finding {
	f := Finding{Cause: "own-jobs", Confidence: reports.Confirmed, Subject: Subject("localqueue", queue),
		Summary: "behind its own jobs; fair sharing would not help",
		Details: map[string]string{"waiting": strconv.Itoa(waiting), "ownAhead": strconv.Itoa(own), "othersAhead": strconv.Itoa(others)},
		Evidence: []reports.Evidence{quote("clusterqueue/"+string(queue.Spec.ClusterQueue),
			fmt.Sprintf("ahead of %s: %d workloads of this queue, %d of other queues", last, own, others))},
		Next: "kubectl get workloads --all-namespaces"}
	if others > own {
		f.Cause, f.Summary = "other-tenants", "behind other tenants' jobs; admission fair sharing would let it in sooner"
	}
	return f
}
