package ingest

import (
	"cmp"
	"path"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"
	jobset "sigs.k8s.io/jobset/api/jobset/v1alpha2"

	"github.com/wedge/wedge/harness/internal/evidence"
)

// A logEntry is one of `gcloud logging read`.
type logEntry struct {
	Timestamp time.Time `json:"timestamp"`
	Resource  struct {
		Type   string            `json:"type"`
		Labels map[string]string `json:"labels"`
	} `json:"resource"`
	Labels map[string]string `json:"labels"`
	Text   string            `json:"textPayload"`
	JSON   jsontext.Value    `json:"jsonPayload"`
	Audit  struct {
		Method   string `json:"methodName"`
		Resource string `json:"resourceName"`
		Status   struct {
			Message string `json:"message"`
		} `json:"status"`
	} `json:"protoPayload"`

	event *eventObject
	at    place
}

var answers = map[string]evidence.Query{"gke_nodepool": evidence.NodePoolLogs, "k8s_node_pool": evidence.NodePoolLogs, "k8s_node": evidence.NodeLogs, "k8s_container": evidence.WorkerLogs}

func (f *file) readLogEntry(it item) bool {
	var e logEntry
	_ = decode(it.text, &e) // another shape has no resource
	if e.Resource.Type == "" && e.Text == "" && e.Audit.Method == "" && e.JSON == nil {
		return false
	}
	f.set.Excerpt.Cluster = cmp.Or(f.set.Excerpt.Cluster, e.Resource.Labels["cluster_name"])
	if answers[e.Resource.Type] != "" {
		f.set.Excerpt.Answered[answers[e.Resource.Type]] = true
	}
	var payload struct {
		eventObject
		Journal string `json:"MESSAGE"`
	}
	_ = decode(e.JSON, &payload) // as above
	if payload.InvolvedObject.Name != "" {
		e.event = &payload.eventObject
	}
	e.Text = cmp.Or(e.Text, payload.Message, payload.Journal, strings.TrimSpace(e.Audit.Method+" "+e.Audit.Status.Message), strings.Join(strings.Fields(string(e.JSON)), " "))
	e.at = search([]*origin{{place: place{f.name, it.line, string(it.text)}, lines: it.lines}}, cmp.Or(e.Audit.Method, e.Text))
	e.at.text = e.Text
	if !f.within(e.Timestamp) {
		return true
	}
	if kind := disruptionIn(e.Text + " " + payload.Reason + " " + string(e.JSON)); kind != "" && e.Resource.Type != "k8s_container" && e.Resource.Type != "k8s_pod" {
		f.addProviderRecord(e, kind)
		return true
	}
	e.JSON = nil
	if e.event != nil || phrasesIn(e.Text) > 0 || isSigned(e.Text) {
		f.entries = append(f.entries, e)
	}
	return true
}

var disruptionWords = []struct {
	kind    evidence.DisruptionKind
	pattern *regexp.Regexp
}{
	{evidence.Preemption, regexp.MustCompile(`(?i)PreemptionEvent|instances\.preempted|\b(?:instance|node|vm)s?\b.{0,80}\bpreempted|(?:spot|vm|node|instance) preemption|preemption (?:notice|event|signal)`)},
	{evidence.Maintenance, regexp.MustCompile(`(?i)MaintenanceEvent|terminateOnHostMaintenance|TERMINATE_ON_HOST_MAINTENANCE|active-node-maintenance\W+ONGOING|(?:host|scheduled|for|to) maintenance`)},
	{evidence.HostError, regexp.MustCompile(`(?i)TerminationEvent|host ?error|host failure|kernel panic|hardware failure`)},
	{evidence.NotReady, regexp.MustCompile(`NodeNotReady`)},
}

// A live migration, or maintenance that is only announced, interrupts nothing.
var harmless = regexp.MustCompile(`(?i)migrateOnHostMaintenance|upcoming.?maintenance|maintenance (?:window|exclusion|policy)|\bno (?:host error|preempt|maintenance)`)

func disruptionIn(text string) evidence.DisruptionKind {
	for _, words := range disruptionWords {
		if words.pattern.MatchString(text) && !harmless.MatchString(text) {
			return words.kind
		}
	}
	return ""
}

var (
	nodeInText = regexp.MustCompile(`\b(gke-[\w-]+-[0-9a-z]{4})\b`)
	hostInText = regexp.MustCompile(`gce[-_]topology[-_]host\W{1,4}([\w-]+)`)
)

func (f *file) addProviderRecord(e logEntry, kind evidence.DisruptionKind) {
	labels := e.Resource.Labels
	node := cmp.Or(labels["node_name"], e.Labels["compute.googleapis.com/resource_name"], group(nodeInText, e.Text))
	if strings.Contains(e.Audit.Resource, "/instances/") {
		node = path.Base(e.Audit.Resource)
	}
	f.saw(e.Timestamp)
	// Entries often have the same words, and each is quoted with its own line.
	text := e.Timestamp.UTC().Format(time.RFC3339) + " " + node + " " + e.Text
	f.set.Disruptions = append(f.set.Disruptions, evidence.Disruption{Kind: kind, Time: e.Timestamp, Provider: true,
		Remark: f.remark("log of "+e.Resource.Type, record{text: text, host: node, at: e.at}), Pool: cmp.Or(labels["nodepool_name"], labels["node_pool_name"]),
		Host: cmp.Or(hostIn(e.Labels), hostIn(labels), group(hostInText, e.Text+string(e.JSON)))})
}

// hostIn finds the label of the physical host, however an exporter has spelt it.
func hostIn(labels map[string]string) string {
	for key, value := range labels {
		if strings.HasSuffix(strings.ReplaceAll(key, "-", "_"), "topology_host") {
			return value
		}
	}
	return ""
}

// flushEntries reads the entries in the order of time, since gcloud gives the newest first.
func (f *file) flushEntries() {
	slices.SortStableFunc(f.entries, func(a, b logEntry) int { return a.Timestamp.Compare(b.Timestamp) })
	for _, e := range f.entries {
		if e.event != nil {
			n := e.event.note(e.at)
			n.time = cmp.Or(n.time, e.Timestamp)
			f.addNote(n)
			continue
		}
		labels := e.Resource.Labels
		r := f.newRecord(e.Text, e.at)
		r.time = e.Timestamp
		r.program = "gcloud"
		r.host = cmp.Or(labels["node_name"], e.Labels["compute.googleapis.com/resource_name"])
		r.machine = r.host
		if name := labels["pod_name"]; name != "" {
			r.writer, r.container = ref{kind: "Pod", namespace: labels["namespace_name"], name: name}, labels["container_name"]
			if set := e.Labels["k8s-pod/jobset_sigs_k8s_io/jobset-name"]; set != "" && f.logs[logKey{r.writer, r.container + "\n" + r.host}] == nil {
				f.mention(r.writer, e.at).Labels = map[string]string{jobset.JobSetNameKey: set, restartAttemptLabel: e.Labels["k8s-pod/jobset_sigs_k8s_io/restart-attempt"]}
			}
		}
		f.readMessage(r)
	}
	f.entries = nil
}
