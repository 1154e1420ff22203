package describe

import (
	"reflect"
	"regexp"
	"strconv"
	"strings"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

var nodeCondition = regexp.MustCompile(`^(\w+)\s+(True|False|Unknown)(?:\s+(\w{3}, .{26})\s+(\w{3}, .{26}))?\s*(\S*)\s*(.*)`)

// Node returns a node.
func (fields Fields) Node() *corev1.Node {
	node := &corev1.Node{ObjectMeta: fields.meta()}
	node.Status.Capacity = resources(fields.Get("Capacity"))
	node.Status.Allocatable = resources(fields.Get("Allocatable"))
	node.Status.NodeInfo.KubeletVersion = fields.Get("System Info").children().Get("Kubelet Version").Value
	for _, taint := range fields.Get("Taints").list() {
		pair, effect, _ := strings.Cut(taint, ":")
		key, value, _ := strings.Cut(pair, "=")
		node.Spec.Taints = append(node.Spec.Taints, corev1.Taint{Key: key, Value: value, Effect: corev1.TaintEffect(effect)})
	}
	// People cut out the line "Conditions:" with what stands above it.
	var rows []string
	for _, f := range fields {
		rows = append(rows, f.list()...)
	}
	for _, row := range rows {
		if m := nodeCondition.FindStringSubmatch(row); m != nil {
			node.Status.Conditions = append(node.Status.Conditions, corev1.NodeCondition{Type: corev1.NodeConditionType(m[1]),
				Status: corev1.ConditionStatus(m[2]), LastHeartbeatTime: timeOf(m[3]), LastTransitionTime: timeOf(m[4]), Reason: m[5], Message: m[6]})
		}
	}
	return node
}

// Job returns a Job.
func (fields Fields) Job() *batchv1.Job {
	job := &batchv1.Job{ObjectMeta: fields.meta()}
	job.Spec.Parallelism = new(fields.Get("Parallelism").number())
	job.Spec.Suspend = new(fields.Get("Suspend").Value == "true")
	if completions := fields.Get("Completions").number(); completions > 0 {
		job.Spec.Completions = &completions
	}
	job.Status.Active = fields.Get("Pods Statuses").number()
	job.Status.CompletedIndexes = fields.Get("Completed Indexes").text()
	if failed := fields.Get("Failed Indexes").text(); failed != "" {
		job.Status.FailedIndexes = &failed
	}
	return job
}

// Custom fills a custom resource, which kubectl shows with its JSON names spelt as words.
func (fields Fields) Custom(object metav1.Object) {
	fillStruct(reflect.ValueOf(object).Elem(), fields)
	meta := fields.meta()
	object.SetName(meta.Name)
	object.SetNamespace(meta.Namespace)
	object.SetLabels(meta.Labels)
	object.SetAnnotations(meta.Annotations)
}

func fillStruct(target reflect.Value, fields Fields) {
	for i := range target.NumField() {
		member := target.Type().Field(i)
		name, _, _ := strings.Cut(member.Tag.Get("json"), ",")
		if name == "" && member.Anonymous && member.Type.Kind() == reflect.Struct {
			fillStruct(target.Field(i), fields)
		}
		for _, f := range fields {
			if name != "" && member.IsExported() && strings.EqualFold(strings.ReplaceAll(f.Key, " ", ""), name) {
				fill(target.Field(i), f)
			}
		}
	}
}

func fill(target reflect.Value, f Field) {
	switch typed := target.Addr().Interface().(type) {
	case *metav1.Time:
		typed.Time, _ = time.Parse(time.RFC3339, f.Value)
		return
	case *corev1.ResourceList:
		*typed = resources(f)
		return
	}
	switch target.Kind() {
	case reflect.Pointer:
		target.Set(reflect.New(target.Type().Elem()))
		fill(target.Elem(), f)
	case reflect.Struct:
		fillStruct(target, f.children())
	case reflect.String:
		target.SetString(f.text())
	case reflect.Bool:
		target.SetBool(f.Value == "true")
	case reflect.Int32, reflect.Int64:
		n, _ := strconv.ParseInt(f.Value, 10, 32)
		target.SetInt(n)
	case reflect.Slice:
		fillSlice(target, f)
	}
}

// fillSlice starts a new element where a key comes again, since nothing else parts them.
func fillSlice(target reflect.Value, f Field) {
	grow := func() reflect.Value {
		target.Set(reflect.Append(target, reflect.Zero(target.Type().Elem())))
		return target.Index(target.Len() - 1)
	}
	if target.Type().Elem().Kind() != reflect.Struct {
		for _, item := range f.list() {
			fill(grow(), Field{Value: item})
		}
		return
	}
	var seen map[string]bool
	for _, child := range f.children() {
		if seen == nil || seen[child.Key] {
			seen = map[string]bool{}
			grow()
		}
		seen[child.Key] = true
		fillStruct(target.Index(target.Len()-1), Fields{child})
	}
}
