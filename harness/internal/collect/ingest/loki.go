package ingest

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"time"
)

// A lokiEntry is a line of `logcli -o jsonl`, or an item of Grafana's export.
type lokiEntry struct {
	Line   string            `json:"line"`
	Labels map[string]string `json:"labels"`
	Fields map[string]string `json:"fields"`
	// Time is in nanoseconds, or as RFC 3339.
	Time string `json:"timestamp"`
}

func (e lokiEntry) time() time.Time {
	if nanoseconds, err := strconv.ParseInt(e.Time, 10, 64); err == nil && nanoseconds > 1e17 {
		return time.Unix(0, nanoseconds)
	}
	t, _ := time.Parse(time.RFC3339, e.Time) // zero stands for unknown
	return t
}

// readLoki reads the answer to a query for logs, or one entry.
func (f *file) readLoki(it item) bool {
	type stream struct {
		Labels map[string]string `json:"stream"`
		Values [][]string        `json:"values"`
	}
	var answer struct {
		lokiEntry
		stream
		Streams []stream `json:"streams"`
		Data    struct {
			Type   string   `json:"resultType"`
			Result []stream `json:"result"`
		} `json:"data"`
	}
	_ = decode(it.text, &answer) // another shape has neither streams nor a line
	var entries []lokiEntry
	if answer.Line != "" {
		entries = append(entries, answer.lokiEntry)
	}
	for _, s := range slices.Concat(answer.Data.Result, answer.Streams, []stream{answer.stream}) {
		for _, value := range s.Values {
			if s.Labels != nil && len(value) >= 2 {
				entries = append(entries, lokiEntry{Time: value[0], Line: value[1], Labels: s.Labels})
			}
		}
	}
	// Loki gives the newest first.
	slices.SortStableFunc(entries, func(a, b lokiEntry) int { return a.time().Compare(b.time()) })
	for _, e := range entries {
		f.readLokiEntry(e, place{f.name, it.line, e.Line})
	}
	return len(entries) > 0 || answer.Data.Type == "streams"
}

func (f *file) readLokiEntry(e lokiEntry, at place) {
	labels := e.Labels
	if len(labels) == 0 {
		labels = e.Fields
	}
	r := f.newRecord(e.Line, at)
	r.time = cmp.Or(e.time(), r.time)
	r.program = cmp.Or(r.program, "loki")
	r.known = true
	r.machine = cmp.Or(hostInLabels(labels), r.machine)
	r.host = r.machine
	if labels["pod"] != "" {
		r.writer = ref{kind: "Pod", namespace: labels["namespace"], name: labels["pod"]}
		r.container = labels["container"]
	}
	f.readMessage(r)
}

var logcliLine = regexp.MustCompile(`^(\d{4}-\d\d-\d\dT\S+) +\{(\w+="[^}]*)\} +(.*)`)

// readLogcliLine reads logcli's default output, which has the labels before each line.
func (f *file) readLogcliLine(text string, at place) bool {
	m := logcliLine.FindStringSubmatch(text)
	if m == nil {
		return false
	}
	e := lokiEntry{Time: m[1], Line: m[3], Labels: map[string]string{}}
	for _, label := range exposedLabel.FindAllStringSubmatch(m[2], -1) {
		e.Labels[label[1]] = label[2]
	}
	f.readLokiEntry(e, at)
	return true
}
