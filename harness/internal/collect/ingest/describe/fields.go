// Package describe reads the output of `kubectl describe` back into objects, as far as it shows them.
package describe

import (
	"regexp"
	"strconv"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/wedge/wedge/harness/internal/collect/ingest/paste"
)

// A Field is a line such as "Status: Running", with the lines indented below it.
type Field struct {
	Key, Value string
	body       []paste.Line
}

// Fields are those of one level.
type Fields []Field

// Parse splits lines at the indentation of the first.
func Parse(lines []paste.Line) (fields Fields) {
	for i := 0; i < len(lines); {
		end := i + 1
		for end < len(lines) && lines[end].Indent() > lines[0].Indent() {
			end++
		}
		key, value, _ := strings.Cut(lines[i].Trimmed(), ":")
		fields = append(fields, Field{key, strings.TrimSpace(value), lines[i+1 : end]})
		i = end
	}
	return fields
}

// Get returns the first field with that key, or an empty one.
func (fields Fields) Get(key string) Field {
	for _, f := range fields {
		if f.Key == key {
			return f
		}
	}
	return Field{}
}

func (fields Fields) has(keys ...string) bool {
	for _, key := range keys {
		if fields.Get(key).Key != "" {
			return true
		}
	}
	return false
}

func (f Field) children() Fields { return Parse(f.body) }

func (f Field) list() (items []string) {
	if f.Value != "" && f.Value != "<none>" {
		items = append(items, f.Value)
	}
	for _, line := range f.body {
		items = append(items, line.Trimmed())
	}
	return items
}

func (f Field) text() string { return strings.Join(f.list(), " ") }

func (f Field) pairs(separator string) map[string]string {
	pairs := map[string]string{}
	for _, item := range f.list() {
		if key, value, ok := strings.Cut(item, separator); ok {
			pairs[key] = strings.TrimSpace(value)
		}
	}
	return pairs
}

func (f Field) number() int32 {
	digits, _, _ := strings.Cut(f.Value, " ")
	n, _ := strconv.ParseInt(digits, 10, 32)
	return int32(n)
}

func timeOf(text string) metav1.Time {
	t, _ := time.Parse(time.RFC1123Z, text)
	return metav1.NewTime(t)
}

// Kind tells what was described, even from a part of it, or returns "".
func (fields Fields) Kind() string {
	switch status, _, _ := strings.Cut(fields.Get("Status").Value, " "); {
	case fields.has("Kind"):
		return fields.Get("Kind").Value
	case fields.has("Pods Statuses", "Parallelism"):
		return "Job"
	case fields.has("Roles", "Allocatable", "Unschedulable", "System Info"), strings.Contains(fields.Get("Conditions").text(), "LastHeartbeatTime"):
		return "Node"
	case fields.has("Node", "Containers", "Init Containers", "Termination Grace Period", "QoS Class"):
		return "Pod"
	case fields.has("Access Modes", "Finalizers", "StorageClass"), strings.Contains(fields.Get("Labels").text(), "kubernetes.io/metadata.name"):
		return ""
	case status == "Terminating" || status == "Pending" || status == "Failed" && fields.has("Reason"), fields.Get("Reason").Value == "UnexpectedAdmissionError":
		return "Pod"
	}
	return ""
}

func (fields Fields) meta() metav1.ObjectMeta {
	meta := metav1.ObjectMeta{Name: fields.Get("Name").Value, Namespace: fields.Get("Namespace").Value,
		Labels: fields.Get("Labels").pairs("="), Annotations: fields.Get("Annotations").pairs(":")}
	if kind, name, ok := strings.Cut(fields.Get("Controlled By").Value, "/"); ok {
		meta.OwnerReferences = []metav1.OwnerReference{{Kind: kind, Name: name, Controller: new(true)}}
	}
	return meta
}

var (
	wholeAge = regexp.MustCompile(`^(?:\d{1,5}[ydhms]){1,3}$`)
	agePart  = regexp.MustCompile(`(\d+)(.)`)
	ageUnits = map[string]time.Duration{"y": 365 * 24 * time.Hour, "d": 24 * time.Hour, "h": time.Hour, "m": time.Minute, "s": time.Second}
)

// Age reads a duration as kubectl writes it, such as 3d2h.
func Age(text string) (age time.Duration, ok bool) {
	if !wholeAge.MatchString(text) {
		return 0, false
	}
	for _, part := range agePart.FindAllStringSubmatch(text, -1) {
		count, _ := strconv.Atoi(part[1])
		age += time.Duration(count) * ageUnits[part[2]]
	}
	return age, age >= 0
}
