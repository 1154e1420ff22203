package ingest

import (
	"cmp"
	"regexp"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	jobset "sigs.k8s.io/jobset/api/jobset/v1alpha2"
	kueue "sigs.k8s.io/kueue/apis/kueue/v1beta2"

	"github.com/wedge/wedge/harness/internal/collect/ingest/describe"
	"github.com/wedge/wedge/harness/internal/collect/ingest/paste"
	"github.com/wedge/wedge/harness/internal/evidence"
)

var (
	// People often paste only a part of a description.
	startsDescription = regexp.MustCompile(`^(?:(?:Name|Namespace|Status|Reason|Labels|Taints|Node|Roles):\s+\S|(?:Events|Capacity|Allocatable|Conditions|Containers|Init Containers):(?:\s+<none>)?$)`)
	describedField    = regexp.MustCompile(`^[A-Z][\w-]*(?: \w[\w-]*){0,3}:(?:\s|$)`)
	followsName       = regexp.MustCompile(`^(?:Namespace|Roles?|Labels|Node|Status):`)
)

const longestDescription = 20_000

func (f *file) readDescription() {
	first, _ := f.lines.Peek(0)
	var lines []paste.Line
	last, hasEvents, isCustom := paste.Line{}, false, false
	for !hasEvents && len(lines) < longestDescription {
		line, ok := f.lines.Peek(0)
		text := line.Trimmed()
		isField := describedField.MatchString(text)
		outer := line.Indent() <= first.Indent() && !line.Blank()
		after, _ := f.lines.Peek(1)
		wrapped := outer && !isField && len(lines) > 0 && !line.Elision()
		if script := f.scriptLines(first, last); script > 0 && isCustom {
			for range script {
				f.lines.Next()
			}
			continue
		}
		if !ok || line.Bulk || startsBlock(last, line) || eventRow.MatchString(text) || wrapped && !f.continuesDescription(first, last, line) ||
			outer && len(lines) > 0 && strings.HasPrefix(text, "Name:") && followsName.MatchString(after.Trimmed()) {
			break
		}
		last, _ = f.lines.Next()
		isCustom = isCustom || strings.HasPrefix(text, "API Version:")
		switch {
		case strings.HasPrefix(text, "Events:"):
			hasEvents = true
		case wrapped:
			lines[len(lines)-1].Text += " " + text
		case !line.Blank() && !line.Elision():
			lines = append(lines, line)
		}
	}
	if len(lines) == 0 && first.Number == last.Number {
		f.recognised = f.recognised || strings.HasSuffix(first.Text, "<none>")
		if f.subject.unnamed != 0 || f.table.read != nil {
			f.subject = ref{}
		}
		return
	}
	if last.Number == 0 {
		f.readRecord()
		return
	}
	f.subject, f.table = ref{}, table{}
	if !f.addDescription(lines) {
		for _, line := range lines {
			if !f.readMessage(f.newRecord(line.Trimmed(), f.at(line))) {
				f.unread.add(line.Number, line.Number)
			}
		}
	}
}

const (
	longestScript = 500
	// A container's arguments are at least this deep in a custom resource.
	scriptIndent = 10
)

// scriptLines counts the further lines of a script, which kubectl does not indent in a custom resource.
func (f *file) scriptLines(first, last paste.Line) int {
	if line, _ := f.lines.Peek(0); last.Indent()-first.Indent() < scriptIndent || line.Indent() > first.Indent() || describedField.MatchString(line.Trimmed()) {
		return 0
	}
	for i := range longestScript {
		line, ok := f.lines.Peek(i)
		isField := describedField.MatchString(line.Trimmed())
		if !ok || isFence(line.Trimmed()) || isField && line.Indent() <= first.Indent() {
			break
		}
		if isField && line.Indent() == last.Indent()-2 {
			return i
		}
	}
	return 0
}

// continuesDescription tells whether a line at the margin was pushed there from the end of the last one.
func (f *file) continuesDescription(first, last, line paste.Line) bool {
	after, _ := f.lines.Peek(1)
	underline := strings.Trim(line.Text, "- ") == "" && strings.HasSuffix(last.Text, "--")
	goesOn := after.Indent() > first.Indent() && !f.startsSomething(after) && !strings.HasSuffix(line.Text, ":")
	return underline || !f.startsSomething(line) && (goesOn || !last.Blank() && line.MayContinue(last))
}

func (f *file) addDescription(lines []paste.Line) bool {
	if len(lines) == 0 {
		return false
	}
	fields := describe.Parse(lines)
	kind := fields.Kind()
	from := f.keep(kind, origin{place: place{file: f.name, line: lines[0].Number}, lines: lines})
	for _, line := range lines {
		if strings.HasPrefix(line.Trimmed(), "Image:") {
			f.readImages(line.Text)
		}
	}
	if version, ok := strings.CutPrefix(fields.Get("API Version").Value, kueue.SchemeGroupVersion.Group+"/"); ok {
		f.kueueAPI = version
	}
	f.subject = ref{kind: kind, namespace: cmp.Or(fields.Get("Namespace").Value, f.namespace), name: fields.Get("Name").Value}
	if f.subject.name == "" {
		f.subject.name = group(describedName, valuedFlag.ReplaceAllString(f.command, ""))
	}
	switch kind {
	case "Pod":
		pod, overdue := fields.Pod()
		if f.subject.name == "" {
			f.subject.name = f.placeholderName()
		}
		f.pods = append(f.pods, describedAs(f.subject, pod, from))
		f.pods[len(f.pods)-1].overdue = overdue
	case "Node":
		f.subject.namespace = ""
		f.nodes = append(f.nodes, describedAs(f.subject, fields.Node(), from))
	case "Job":
		f.jobs = append(f.jobs, describedAs(f.subject, fields.Job(), from))
	case "JobSet":
		f.jobSets = append(f.jobSets, custom(f.subject, fields, &jobset.JobSet{}, from))
	case "Workload":
		f.workloads = append(f.workloads, custom(f.subject, fields, &kueue.Workload{}, from))
	case "LocalQueue":
		f.localQueues = append(f.localQueues, custom(f.subject, fields, &kueue.LocalQueue{}, from))
	case "":
		if fields.Get("Name").Value == "" || fields.Get("Labels").Key == "" {
			f.subject = ref{}
			return false
		}
		f.subject.kind = cmp.Or(eventKinds[group(describedKind, f.command)], group(describedKind, f.command), "object")
	default:
		other := &evidence.OtherObject{}
		fields.Custom(other)
		f.addOther(other, func() *origin { return from })
	}
	f.recognised = true
	return true
}

var describedName = regexp.MustCompile(`\sdescribe\s+[\w.-]+[ /]+([a-z0-9][\w.-]*)`)

func describedAs[T metav1.Object](identity ref, object T, from *origin) *sighting[T] {
	object.SetNamespace(identity.namespace)
	object.SetName(identity.name)
	return sight(object, described, from)
}

func custom[T metav1.Object](identity ref, fields describe.Fields, object T, from *origin) *sighting[T] {
	fields.Custom(object)
	return describedAs(identity, object, from)
}
