package detect

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	jobset "sigs.k8s.io/jobset/api/jobset/v1alpha2"

	"github.com/wedge/wedge/harness/internal/evidence"
	"github.com/wedge/wedge/reports"
)

// lookBack is the runbook's window before an interruption.
const lookBack = 30 * time.Minute

var jobSetInterrupted = Detector{
	ID: "jobset-interrupted",
	Summary: "A JobSet has restarted or failed, or Kueue has evicted it. After `settle`, the causes are tried in the order below; " +
		"each cause that occurred gives one finding.",
	Causes: []Cause{
		{"spot-preemption", "One of its nodes was a spot node that got its notice. Only likely if the node died with none."},
		{"maintenance", "One of its nodes went into maintenance."},
		{"host-failure", "One of its nodes stopped reporting, with no notice. Likely at most: only the provider's records can tell a host from its network."},
		{"node-shutdown", "One of its nodes was shut down in good order, and nothing shows that it was a spot node or in maintenance."},
		{"drained", "One of its pods was evicted through the API, as by `kubectl drain`."},
		{"unschedulable", "One of its pods found no node."},
		{"collective-timeout", "Its nodes were healthy, and a worker logged a collective time-out."},
		{"application-error", "Its nodes were healthy, and a worker exited with an error."},
		{"peer-lost", "A worker lost its connection to another, whose own log is not in the evidence."},
		{"evicted", "Kueue evicted it for a reason of its own, such as a preemption."},
	},
	detect: func(in Input) (findings []Finding) {
		for _, set := range in.JobSets {
			byCause, counts, since := map[string]Finding{}, map[string]int{}, time.Time{}
			for _, stop := range in.Interruptions {
				if stop.Namespace != set.Namespace || stop.JobSet != set.Name || in.Now.Sub(stop.Time) < in.Settle && in.Excerpt == nil {
					continue
				}
				f, explained := in.attempt(set, since, stop).diagnose()
				// One loss of a node can bring both an eviction and a restart; the second has nothing new to show.
				if explained || len(counts) == 0 || stop.Time.Sub(since) > lookBack {
					counts[f.Cause]++
					f.Details["interruptions"] = strconv.Itoa(counts[f.Cause])
					byCause[f.Cause] = f
				}
				since = stop.Time
			}
			for _, cause := range jobSetCauseOrder {
				if f, ok := byCause[cause]; ok {
					findings = append(findings, f)
				}
			}
		}
		return findings
	},
}

var jobSetCauseOrder = []string{"spot-preemption", "maintenance", "host-failure", "node-shutdown", "drained", "unschedulable", "collective-timeout", "application-error", "peer-lost", "evicted", Unknown}

// An attempt is a JobSet's life from one interruption to the next.
type attempt struct {
	Input
	set  *jobset.JobSet
	from time.Time
	stop evidence.Interruption
	// pods were created in it, the coordinator first.
	pods []*corev1.Pod
}

func (in Input) attempt(set *jobset.JobSet, previous time.Time, stop evidence.Interruption) attempt {
	a := attempt{Input: in, set: set, from: stop.Time.Add(-lookBack), stop: stop}
	if previous.After(a.from) {
		a.from = previous
	}
	for _, pod := range in.members[types.NamespacedName{Namespace: set.Namespace, Name: set.Name}] {
		// Creation times are whole seconds, so the next attempt's pods may seem older than the interruption.
		number, err := strconv.Atoi(pod.Labels[restartAttemptLabel])
		if stop.Inferred || (err != nil || number == stop.Attempt) &&
			pod.CreationTimestamp.Time.Before(stop.Time) && (pod.DeletionTimestamp == nil || pod.DeletionTimestamp.After(previous)) {
			a.pods = append(a.pods, pod)
		}
	}
	slices.SortStableFunc(a.pods, func(p, q *corev1.Pod) int { return rank(p) - rank(q) })
	return a
}

const restartAttemptLabel = "jobset.sigs.k8s.io/restart-attempt"

func rank(pod *corev1.Pod) int {
	slice, _ := strconv.Atoi(pod.Labels[jobset.JobIndexKey])
	return slice<<16 + max(0, evidence.CompletionIndex(pod))
}

func (a attempt) diagnose() (f Finding, explained bool) {
	for _, explain := range []func() (Finding, bool){a.nodeDisrupted,
		a.drained, a.unschedulable, a.collectiveTimeout, a.applicationError, a.crashed, a.peerLost, a.eviction} {
		f, explained = explain()
		if explained {
			break
		}
	}
	if !explained {
		f = Finding{Cause: Unknown, Confidence: reports.Likely, Summary: "no cause stands out", Next: kubectl(a.set, "describe jobset")}
	}
	if f.Details == nil {
		f.Details = map[string]string{}
	}
	f.Subject = Subject("jobset", a.set)
	f.Summary = fmt.Sprintf("%s had its %s: %s", a.set.Name, a.stop.What, f.Summary)
	if a.set.Name != evidence.SomeJobSet || len(f.Evidence) == 0 {
		f.Evidence = slices.Insert(f.Evidence, 0, quote(f.Subject, strings.TrimSuffix(a.stop.What+" at "+clock(a.stop.Time), " at "+clock(time.Time{}))))
	}
	if a.stop.Inferred {
		a.qualify(&f)
	}
	if a.stop.Eviction != "" {
		f.Details["eviction"] = a.stop.Eviction
	}
	return f, explained
}

func (a attempt) drained() (Finding, bool) {
	for _, pod := range a.pods {
		if c := evidence.PodCondition(pod, corev1.DisruptionTarget); c.Reason == "EvictionByEvictionAPI" {
			return Finding{Cause: "drained", Confidence: reports.Confirmed, Summary: pod.Name + " was evicted from " + pod.Spec.NodeName,
				Evidence: []reports.Evidence{quote(Subject("pod", pod), c.Message)}, Next: "kubectl describe node " + pod.Spec.NodeName}, true
		}
	}
	return Finding{}, false
}

func (a attempt) unschedulable() (Finding, bool) {
	for _, pod := range a.pods {
		if c := evidence.PodCondition(pod, corev1.PodScheduled); c.Reason == corev1.PodReasonUnschedulable {
			return Finding{Cause: "unschedulable", Confidence: reports.Confirmed, Summary: pod.Name + " found no node",
				Evidence: []reports.Evidence{quote(Subject("pod", pod), c.Message)}, Next: "kubectl describe nodes"}, true
		}
	}
	return Finding{}, false
}

// CollectiveTimeout matches the line in which a worker gives up on its peers.
var CollectiveTimeout = regexp.MustCompile(`Watchdog caught collective operation timeout|Megascale hang detected|` +
	`Timed out waiting \d+ms for (?:send|recv)|Application timeout caused pair closure|failed to pass monitoredBarrier|gloo/transport.*(?:Read|Write|Connect) timeout`)

// PeerLost matches the line in which a worker finds that another has gone.
var PeerLost = regexp.MustCompile(`(?i:gloo).*Connection (?:reset|closed) by peer|remote process exited or there was a network error|ncclRemoteError`)

func (a attempt) collectiveTimeout() (Finding, bool) {
	for _, pod := range a.pods {
		for _, log := range a.logs[pod.UID] {
			if i := slices.IndexFunc(log.Lines, CollectiveTimeout.MatchString); i >= 0 {
				return Finding{Cause: "collective-timeout", Confidence: reports.Confirmed,
					Summary:  "a collective timed out on " + pod.Name + ", while its nodes were healthy",
					Evidence: []reports.Evidence{quote("log of "+Subject("pod", pod), log.Lines[i])},
					Next:     a.compareLogs()}, true
			}
		}
	}
	return Finding{}, false
}

func (a attempt) peerLost() (Finding, bool) {
	for _, pod := range a.pods {
		for _, log := range a.logs[pod.UID] {
			if i := slices.IndexFunc(log.Lines, PeerLost.MatchString); i >= 0 && a.stop.Eviction == "" {
				return Finding{Cause: "peer-lost", Confidence: reports.Likely,
					Summary:  pod.Name + " lost its connection to another worker, which probably ended first",
					Evidence: []reports.Evidence{quote("log of "+Subject("pod", pod), log.Lines[i])},
					Next:     a.compareLogs()}, true
			}
		}
	}
	return Finding{}, false
}

func (a attempt) compareLogs() string {
	return fmt.Sprintf("kubectl -n %s logs -l %s=%s --prefix --timestamps --tail=5\nthen look for the worker whose log stops first",
		a.set.Namespace, jobset.JobSetNameKey, a.set.Name)
}

// applicationError names the containers that failed first. Their times are whole seconds, so there can be several.
func (a attempt) applicationError() (f Finding, found bool) {
	var first time.Time
	var exits []string
	for _, pod := range a.pods {
		// Kubelet gives a pod a reason when it was not the pod's own doing.
		disrupted := a.stop.Eviction != "" || pod.Status.Reason != "" || evidence.PodCondition(pod, corev1.DisruptionTarget).Status == corev1.ConditionTrue
		for _, status := range pod.Status.ContainerStatuses {
			end := status.State.Terminated
			if disrupted || end == nil || end.ExitCode == 0 || end.FinishedAt.After(a.stop.Time) && !a.stop.Inferred || found && end.FinishedAt.After(first) {
				continue
			}
			if !found || end.FinishedAt.Time.Before(first) {
				first, found, exits = end.FinishedAt.Time, true, nil
				f = Finding{Cause: "application-error", Confidence: reports.Confirmed, Next: kubectl(pod, "logs -c "+status.Name)}
			}
			exits = append(exits, fmt.Sprintf("%s exited %d", pod.Name, end.ExitCode))
			f.Evidence = append(f.Evidence, quote(Subject("pod", pod), fmt.Sprintf("container %s: %s, exit code %d", status.Name, end.Reason, end.ExitCode)))
		}
	}
	f.Summary = strings.Join(exits, " and ") + ", while its nodes were healthy"
	return f, found
}

func (a attempt) eviction() (Finding, bool) {
	// For these two reasons Kueue only passes on trouble elsewhere.
	own := a.stop.Eviction != "" && a.stop.Eviction != "NodeFailures" && a.stop.Eviction != "PodsReadyTimeout"
	return Finding{Cause: "evicted", Confidence: reports.Confirmed, Summary: "Kueue's reason was " + a.stop.Eviction,
		Next: fmt.Sprintf("kubectl -n %s describe workloads", a.set.Namespace)}, own
}
