package detect

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/wedge/wedge/harness/internal/evidence"
	"github.com/wedge/wedge/reports"
)

// Metrics are sampled and logs are shipped, so a record can be dated this much after what it caused.
const recordLag = 10 * time.Minute

// recorded explains an interruption that nobody watched, from the records of what befell nodes.
func (a attempt) recorded() (Finding, bool) {
	for _, kind := range []evidence.DisruptionKind{evidence.Preemption, evidence.Maintenance, evidence.HostError, evidence.NotReady} {
		for _, d := range a.Disruptions {
			if d.Kind != kind || !a.during(d.Time) {
				continue
			}
			if ours, possibly := a.ranOn(d); possibly {
				return a.blameRecord(d, ours), true
			}
		}
	}
	return Finding{}, false
}

func (a attempt) during(t time.Time) bool {
	if t.IsZero() || a.stop.Time.IsZero() {
		return true
	}
	if a.Excerpt != nil && !a.Excerpt.At.IsZero() {
		return t.Sub(a.Excerpt.At).Abs() <= lookBack && !t.Before(a.from)
	}
	return !t.Before(a.from) && t.Before(a.stop.Time.Add(recordLag))
}

// ranOn can rule a node out only by the interrupted pods, since their successors avoid a node that is lost.
func (a attempt) ranOn(d evidence.Disruption) (surely, possibly bool) {
	possibly = true
	for _, pod := range a.pods {
		pool := pod.Spec.NodeSelector[evidence.PoolLabel]
		if node := a.nodes[pod.Spec.NodeName]; node != nil {
			pool = cmp.Or(node.Labels[evidence.PoolLabel], pool)
		}
		switch {
		case d.Node != "" && pod.Spec.NodeName == d.Node, d.Node == "" && d.Pool != "" && pool == d.Pool:
			return true, true
		case d.Pool != "" && pool != "" && pool != d.Pool:
			possibly = false
		case d.Node != "" && pod.Spec.NodeName != "" && pod.Labels[restartAttemptLabel] == fmt.Sprint(a.stop.Attempt) && a.Excerpt == nil:
			possibly = false
		}
	}
	return false, possibly
}

func (a attempt) blameRecord(d evidence.Disruption, ours bool) Finding {
	where := cmp.Or(d.Node, "a node")
	if d.Node == "" && d.Pool != "" {
		where = "a node of pool " + d.Pool
	}
	f := Finding{Confidence: reports.Likely, Evidence: []reports.Evidence{quote(d.Source, d.Text)}, Details: map[string]string{}}
	if ours && d.Provider && d.Kind != evidence.NotReady && !d.Time.IsZero() && !a.stop.Time.IsZero() {
		f.Confidence = reports.Confirmed
	}
	node := a.nodes[d.Node]
	switch spot := node != nil && evidence.SignsOf(node).Spot; {
	case d.Kind == evidence.Preemption:
		f.Cause, f.Summary, f.Next = "spot-preemption", where+" was preempted", leaveSpot
	case d.Kind == evidence.Maintenance:
		f.Cause, f.Summary, f.Next = "maintenance", where+" went into maintenance", "kubectl get nodes -L "+evidence.MaintenanceLabel
	case d.Kind == evidence.HostError:
		f.Cause = "host-failure"
		f.Summary = "the host of " + where + " failed"
		f.Next = providerRecord(cmp.Or(d.Node, d.Pool, evidence.SomeNode), "hostError")
	case spot:
		f.Cause = "spot-preemption"
		f.Summary = where + " is a spot node and stopped reporting"
		f.Next = providerRecord(d.Node, "preempted")
	default:
		f.Cause = "host-failure"
		f.Summary = where + " stopped reporting"
		f.Next = providerRecord(cmp.Or(d.Node, d.Pool, evidence.SomeNode), "hostError")
	}
	for name, value := range map[string]string{"node": d.Node, "pool": d.Pool, "host": d.Host} {
		if value != "" {
			f.Details[name] = value
		}
	}
	return f
}

// ProgramError matches the last line of a crash in a worker's log.
var ProgramError = regexp.MustCompile(`\b[A-Z]\w*(?:Error|Exception): |Traceback \(most recent call last\)|Segmentation fault|^panic: `)

// crashed is for workers whose exit codes are not in the evidence.
func (a attempt) crashed() (Finding, bool) {
	if !a.stop.Inferred || a.stop.Eviction != "" {
		return Finding{}, false
	}
	f := Finding{Cause: "application-error", Confidence: reports.Likely}
	for _, pod := range a.pods {
		f.Next = kubectl(pod, "logs --all-containers")
		for _, log := range a.logs[pod.UID] {
			for _, line := range slices.Backward(log.Lines) {
				if ProgramError.MatchString(line) {
					f.Summary = pod.Name + " logged an error"
					f.Evidence = []reports.Evidence{quote("log of "+Subject("pod", pod), line)}
					return f, true
				}
			}
		}
		if pod.Status.Phase == corev1.PodFailed && pod.Status.Reason == "" && len(pod.Status.ContainerStatuses) == 0 {
			f.Summary = pod.Name + " failed"
			f.Evidence = []reports.Evidence{quote(Subject("pod", pod), "phase Failed")}
			return f, true
		}
	}
	return Finding{}, false
}

// qualify takes back what a snapshot cannot show, that the nodes were healthy at the time, and says how to find out.
func (a attempt) qualify(f *Finding) {
	if slices.Contains([]string{"collective-timeout", "application-error", "unschedulable"}, f.Cause) {
		f.Confidence = reports.Likely
		f.Summary = strings.Replace(f.Summary, "while its nodes were healthy", "and no trouble of its nodes is on record", 1)
	}
	if a.set.Name == evidence.SomeJobSet {
		f.Confidence = reports.Likely
		_, why, _ := strings.Cut(f.Summary, ": ")
		f.Summary = "no JobSet is named, but this interrupts one: " + why
	}
	if queries := a.queriesLacking(); len(queries) > 0 {
		f.Next += "\non GKE, add the results of these:\n" + strings.Join(queries, "\n")
	}
}

func (a attempt) queriesLacking() (queries []string) {
	excerpt := cmp.Or(a.Excerpt, &evidence.Excerpt{})
	cluster := cmp.Or(excerpt.Cluster, "CLUSTER")
	name := a.set.Name
	at := cmp.Or(excerpt.At, a.stop.Time, a.Now)
	from := clock(at.Add(-lookBack))
	to := clock(at.Add(lookBack))
	metric := func(format string, values ...string) string {
		for _, value := range values {
			format = strings.Replace(format, "%", value, 1)
		}
		return fmt.Sprintf("PromQL from %s to %s: %s", from, to, format)
	}
	logs := func(resource, more string) string {
		return fmt.Sprintf(`gcloud logging read --format=json 'resource.type=%q AND resource.labels.cluster_name=%q%s AND timestamp>=%q AND timestamp<=%q'`, resource, cluster, more, from, to)
	}
	for _, step := range []struct {
		query evidence.Query
		text  string
	}{
		{evidence.RestartsMetric, metric(`kube_jobset_restarts{cluster="%",jobset_name="%"}`, cluster, name)},
		{evidence.InterruptionsMetric, metric(`kubernetes_io:node_pool_interruption_count{cluster_name="%"}`, cluster)},
		{evidence.NodePoolLogs, logs("gke_nodepool", "")},
		{evidence.NodeStatusMetric, metric(`kubernetes_io:node_status_condition{cluster_name="%",condition="Ready",status!="True"}`, cluster)},
		{evidence.NodeLogs, logs("k8s_node", ` AND ("host error" OR "kernel panic" OR "hardware failure" OR "NodeNotReady")`)},
		{evidence.PodPhaseMetric, metric(`kube_pod_status_phase{cluster="%",pod=~"%-.*"}`, cluster, name)},
		{evidence.UnschedulableMetric, metric(`kube_pod_status_unschedulable{cluster="%",pod=~"%-.*"}`, cluster, name)},
		{evidence.WorkerLogs, logs("k8s_container", fmt.Sprintf(` AND labels."k8s-pod/jobset_sigs_k8s_io/jobset-name"=%q`, name))},
	} {
		if !excerpt.Answered[step.query] {
			queries = append(queries, step.text)
		}
	}
	return queries
}
