package ingest

import (
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	jobset "sigs.k8s.io/jobset/api/jobset/v1alpha2"

	"github.com/wedge/wedge/harness/internal/evidence"
)

// A series is one result of a query: a vector has one sample, and a matrix many.
type series struct {
	Metric map[string]string `json:"metric"`
	Value  *sample           `json:"value"`
	Values []sample          `json:"values"`
	at     place
}

type sample [2]jsontext.Value

func (s sample) part(i int) float64 {
	n, _ := strconv.ParseFloat(string(bytes.Trim(s[i], `"`)), 64)
	return n
}

func (s sample) time() time.Time {
	if seconds := s.part(0); seconds > 0 && seconds < 1e11 {
		return time.Unix(int64(seconds), 0)
	}
	return time.Time{}
}

func (f *file) readPrometheus(it item) bool {
	type results struct {
		Type   string           `json:"resultType"`
		Result []jsontext.Value `json:"result"`
	}
	var answer struct {
		results
		Data   results        `json:"data"`
		Metric jsontext.Value `json:"metric"`
	}
	_ = decode(it.text, &answer) // another shape has no results
	all := slices.Concat(answer.Data.Result, answer.Result)
	if answer.Metric != nil {
		all = append(all, it.text)
	}
	rest := it.text
	line := it.line
	known := len(all) == 0 && answer.Type+answer.Data.Type != ""
	for _, text := range all {
		if i := bytes.Index(rest, text); i >= 0 {
			line += newlinesIn(rest[:i])
			rest = rest[i:]
		}
		s := series{at: place{file: f.name, line: line}}
		_ = decode(text, &s) // as above
		known = f.readSeries(s) || known
	}
	return known
}

var (
	exposedSeries = regexp.MustCompile(`^([A-Za-z_:]*)\{(\w+=".*)\}\s+(?:=>\s+)?([\d.e+]+)(?: @\[([\d.]+)\])?`)
	exposedLabel  = regexp.MustCompile(`(\w+)="([^"]*)"`)
)

// readExposed reads a series as promtool, the web page or /metrics shows it.
func (f *file) readExposed(r record) bool {
	m := exposedSeries.FindStringSubmatch(r.message)
	if m == nil {
		return false
	}
	s := series{Metric: map[string]string{"__name__": m[1]}, Value: &sample{jsontext.Value(m[4]), jsontext.Value(m[3])}, at: r.at}
	for _, label := range exposedLabel.FindAllStringSubmatch(m[2], -1) {
		s.Metric[label[1]] = label[2]
	}
	return f.readSeries(s)
}

// readSeries goes by the labels, since an aggregation drops the metric's name.
func (f *file) readSeries(s series) bool {
	labels, name, excerpt := s.Metric, s.Metric["__name__"], f.set.Excerpt
	if s.Value != nil {
		s.Values = []sample{*s.Value}
		f.saw(s.Value.time())
	}
	excerpt.Cluster = cmp.Or(excerpt.Cluster, labels["cluster_name"], labels["cluster"])
	node := cmp.Or(labels["node_name"], labels["node"])
	host := hostIn(labels)
	if node != "" && host != "" {
		f.hosts[node] = host
	}
	disrupt := func(kind evidence.DisruptionKind, onsets []sample) {
		for _, onset := range onsets {
			d := evidence.Disruption{Kind: kind, Time: onset.time(), Pool: labels["node_pool_name"], Host: host, Provider: true,
				Remark: f.remark("metric", record{text: s.quote(onset), host: node, at: s.at})}
			if f.within(d.Time) && kind != "" {
				if s.Value != nil {
					d.Time = time.Time{} // a vector has the time of the query
				}
				f.set.Disruptions = append(f.set.Disruptions, d)
			}
		}
	}
	pod := ref{kind: "Pod", namespace: cmp.Or(labels["namespace"], labels["namespace_name"]), name: cmp.Or(labels["pod"], labels["pod_name"])}
	switch {
	case name == "DCGM_FI_DEV_XID_ERRORS":
		f.readXIDSeries(s)
	case labels["interruption_type"] != "":
		excerpt.Answered[evidence.InterruptionsMetric] = true
		disrupt(cmp.Or(disruptionIn(labels["interruption_reason"]), disruptionIn(labels["interruption_type"])), s.onsets(true))
	case labels["condition"] != "" && labels["jobset_name"] == "" && pod.name == "":
		excerpt.Answered[evidence.NodeStatusMetric] = true
		if labels["condition"] == "Ready" {
			disrupt(evidence.NotReady, s.onsets(!strings.EqualFold(labels["status"], "true")))
		}
	case strings.Contains(name, "jobset_restarts") || name == "" && labels["jobset_name"] != "":
		excerpt.Answered[evidence.RestartsMetric] = true
		f.readRestarts(s, pod.namespace)
	case strings.Contains(name, "unschedulable"):
		if onsets := s.onsets(true); len(onsets) > 0 && f.within(onsets[0].time()) {
			n := note{noteKey: noteKey{about: pod, reason: "FailedScheduling", topic: fromMetric}, message: s.quote(onsets[0]), at: s.at}
			if pod.name == "" {
				n.about.unnamed = f.next()
			}
			f.addNote(n)
		}
		excerpt.Answered[evidence.UnschedulableMetric] = true
	case labels["phase"] != "":
		excerpt.Answered[evidence.PodPhaseMetric] = true
		if pod.name != "" && len(s.Values) > 0 && s.Values[len(s.Values)-1].part(1) > 0 {
			f.mention(pod, s.at).Status.Phase = corev1.PodPhase(labels["phase"])
		}
	default:
		return host != "" || strings.HasPrefix(name, "kube")
	}
	return true
}

// readXIDSeries reads dcgm-exporter's gauge, whose value is the GPU's last XID.
func (f *file) readXIDSeries(s series) {
	for _, onset := range s.onsets(true) {
		if f.within(onset.time()) {
			remark := f.remark("metric", record{text: s.quote(onset), host: hostInLabels(s.Metric), at: s.at})
			f.set.GPUErrors = append(f.set.GPUErrors, evidence.GPUError{Remark: remark, Device: cmp.Or(s.Metric["UUID"], s.Metric["gpu"]), XID: int(onset.part(1))})
		}
	}
}

const fromMetric = "metric"

// onsets are the samples at which the series turns positive, or turns zero.
func (s series) onsets(positive bool) (onsets []sample) {
	for i, v := range s.Values {
		// A series that is written only while it holds has gaps.
		gap := i > 0 && v.part(0)-s.Values[i-1].part(0) > window.Seconds()
		if v.part(1) > 0 == positive && (i == 0 || gap || s.Values[i-1].part(1) > 0 != positive) {
			onsets = append(onsets, v)
		}
	}
	return onsets
}

func (s series) quote(v sample) string {
	var labels []string
	for _, key := range slices.Sorted(maps.Keys(s.Metric)) {
		if key != "__name__" {
			labels = append(labels, fmt.Sprintf("%s=%q", key, s.Metric[key]))
		}
	}
	text := fmt.Sprintf("%s{%s} is %g", s.Metric["__name__"], strings.Join(labels, ","), v.part(1))
	if !v.time().IsZero() {
		text += " at " + v.time().UTC().Format(time.RFC3339)
	}
	return text
}

// readRestarts takes each rise as a restart. A matrix that stays level shows that there was none in its time.
func (f *file) readRestarts(s series, namespace string) {
	set := &jobset.JobSet{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: cmp.Or(s.Metric["jobset_name"], s.Metric["jobset"], evidence.SomeJobSet)}}
	if len(s.Values) == 1 {
		set.Status.Restarts = int32(min(s.Values[0].part(1), 1e6))
	}
	for i, v := range s.Values {
		if i > 0 && v.part(1) > s.Values[i-1].part(1) {
			f.addNote(note{noteKey: noteKey{about: ref{kind: "JobSet", namespace: namespace, name: set.Name}, reason: "RestartJobSet"},
				message: s.quote(v), count: int32(min(v.part(1), 1e6)), time: v.time(), at: s.at})
		}
	}
	f.jobSets = append(f.jobSets, sight(set, listed, &origin{place: s.at}))
}
