package detect

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/wedge/wedge/harness/internal/evidence"
	"github.com/wedge/wedge/reports"
)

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
			if slices.ContainsFunc(log.Lines, PeerLost.MatchString) {
				continue // its error is another worker's doing
			}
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
