package ingest

import (
	"bytes"
	"cmp"
	"errors"
	"regexp"
	"slices"
	"strings"

	jsonv1 "github.com/go-json-experiment/json/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	jobset "sigs.k8s.io/jobset/api/jobset/v1alpha2"
	kueue "sigs.k8s.io/kueue/apis/kueue/v1beta2"

	"github.com/wedge/wedge/harness/internal/collect/ingest/paste"
	"github.com/wedge/wedge/harness/internal/detect"
	"github.com/wedge/wedge/harness/internal/evidence"
)

var kindName = regexp.MustCompile(`^[A-Za-z0-9]*$`)

func (f *file) readItem(it item) {
	var head objectHeader
	_ = decode(it.text, &head) // what it is decides whether a wrong type matters
	if !kindName.MatchString(head.Kind) {
		head.Kind = "" // it was redacted or mistyped, and the object's shape will tell
	}
	kind := cmp.Or(eventKinds[strings.ToLower(head.Kind)], head.Kind, strings.TrimSuffix(it.listKind, "List"), head.kindByShape(it.text))
	if group, version, _ := strings.Cut(head.APIVersion, "/"); group == kueue.SchemeGroupVersion.Group {
		f.kueueAPI = version
	}
	if strings.Contains(head.Metadata.Name, "kueue") || strings.Contains(head.Metadata.Name, "jobset") {
		f.readImages(string(it.text))
	}
	switch {
	case kind == "Pod" && len(f.pods) >= podsKeptWhole && head.quiet():
		f.quiet = append(f.quiet, head.quietPod(f.name, it.line))
	case kind == "Pod":
		f.readPod(it)
	case kind == "Node":
		node := object[corev1.Node](f, kind, it)
		node.object.Status.Images, f.nodes = nil, append(f.nodes, node)
	case kind == "Job" && (head.APIVersion == "" || strings.HasPrefix(head.APIVersion, "batch/")):
		f.jobs = append(f.jobs, object[batchv1.Job](f, kind, it))
		f.set.Excerpt.JobsListed[head.Metadata.Namespace] = f.set.Excerpt.JobsListed[head.Metadata.Namespace] || it.listKind != ""
	case kind == "JobSet":
		set := object[jobset.JobSet](f, kind, it)
		set.object.Name, f.jobSets = cmp.Or(set.object.Name, evidence.SomeJobSet), append(f.jobSets, set)
	case kind == "Workload":
		workload := object[kueue.Workload](f, kind, it)
		workload.object.Name = cmp.Or(workload.object.Name, evidence.SomeWorkload)
		f.workloads = append(f.workloads, workload)
	case kind == "LocalQueue":
		f.localQueues = append(f.localQueues, object[kueue.LocalQueue](f, kind, it))
	case kind == "Event":
		f.readEventObject(it)
	case kind != "" && (head.APIVersion != "" || head.Metadata.Name != ""):
		other := &evidence.OtherObject{}
		_ = decode(it.text, other) // each kind has a status of its own shape
		other.Kind = kind
		f.addOther(other, func() *origin { return f.originOf("other", it) })
		return
	case !f.readOther(it) && f.writer.name == "":
		f.unread.add(it.line, it.line+max(len(it.lines)-1, newlinesIn(it.text)))
		return
	}
	f.recognised = true
}

// addOther keeps an object of a kind that no detector knows, if its status says how it is.
func (f *file) addOther(other *evidence.OtherObject, from func() *origin) {
	if other.Kind != "ClusterQueue" && other.Status.Phase == "" && len(other.Status.Conditions) == 0 {
		f.otherKinds[other.Kind] = true
		return
	}
	other.ObjectMeta = metav1.ObjectMeta{Name: other.Name, Namespace: other.Namespace, CreationTimestamp: other.CreationTimestamp}
	subject := strings.Replace(detect.Subject(strings.ToLower(other.Kind), other), "//", "/", 1)
	f.ofSubject[subject] = append(f.ofSubject[subject], from())
	f.set.Others = append(f.set.Others, other)
	f.recognised = true
}

// With a long exponent, a quantity can take hours to parse.
var hugeExponent = regexp.MustCompile(`([":] *"?[+-]?[\d.]+)[eE][+-]?\d{4,}( *["},\n])`)

func object[T any, P interface {
	*T
	metav1.Object
}](f *file, kind string, it item) *sighting[P] {
	value := P(new(T))
	text := withoutHugeExponents(it.text)
	// Kueue's older API differs in fields that no detector reads.
	if err := decode(text, value); err != nil && !bytes.Contains(text, []byte("v1beta1")) {
		what := "a value"
		if wrong, ok := errors.AsType[*jsonv1.UnmarshalTypeError](err); ok && wrong.Field != "" {
			what = wrong.Field
		}
		f.warn("%s:%d: %.200s of the %s %s could not be read; the rest of it was", f.name, it.line, what, kind, value.GetName())
	}
	value.SetManagedFields(nil)
	value.SetNamespace(cmp.Or(value.GetNamespace(), f.namespace))
	return sight(value, whole, f.originOf(kind, it))
}

func withoutHugeExponents(text []byte) []byte {
	for _, match := range exponentCandidates(text) {
		if hugeExponent.Match(match) {
			return hugeExponent.ReplaceAll(text, []byte("$1$2"))
		}
	}
	return text
}

// exponentCandidates spares most objects the pattern, which is slow on a long text.
func exponentCandidates(text []byte) (candidates [][]byte) {
	isDigit := func(i int) bool {
		return i >= 0 && i < len(text) && (text[i] >= '0' && text[i] <= '9' || text[i] == '.')
	}
	for i, c := range text {
		if c|0x20 == 'e' && isDigit(i-1) && isDigit(i+2) && isDigit(i+3) && isDigit(i+4) {
			from, to := i, i+2
			for isDigit(from - 1) {
				from--
			}
			for isDigit(to) {
				to++
			}
			candidates = append(candidates, text[max(0, from-4):min(len(text), to+2)])
		}
	}
	return candidates
}

func (f *file) readPod(it item) {
	s := object[corev1.Pod](f, "Pod", it)
	// The phase and the reason come last, so they are the first to be cut off.
	status := &s.object.Status
	if !slices.Contains([]corev1.PodPhase{corev1.PodPending, corev1.PodRunning, corev1.PodSucceeded, corev1.PodFailed, corev1.PodUnknown}, status.Phase) {
		status.Phase = ""
	}
	if strings.HasPrefix(admissionError, status.Reason) && admission.MatchString(status.Message) {
		status.Phase, status.Reason = corev1.PodFailed, admissionError
	}
	if pod := s.object; pod.Status.Phase == "" && (pod.ResourceVersion != "" || pod.DeletionTimestamp != nil) {
		f.warn("%s:%d: the pod %s has no phase; is it cut off?", f.name, it.line, pod.Name)
	} else if pod.Status.Phase == "" {
		s.detail = listed // a manifest, which says less of the pod's state than anything that kubectl shows
	}
	f.pods = append(f.pods, s)
}

// readOther reads JSON that is no Kubernetes object.
func (f *file) readOther(it item) bool {
	if f.readSaved(it) || f.readLoki(it) || f.readPrometheus(it) || f.readLogEntry(it) || f.readSlurmJSON(it) {
		return true
	}
	var other struct {
		Thorium       string `json:"thorium"`
		ServerVersion struct {
			GitVersion string `json:"gitVersion"`
		} `json:"serverVersion"`
		// The messages of Docker's and the journal's JSON logs, and of log shippers.
		Log     string `json:"log"`
		Journal string `json:"MESSAGE"`
		Message string `json:"message"`
	}
	_ = decode(it.text, &other) // any of them will do
	line := paste.Line{Text: strings.Join(strings.Fields(string(it.text)), " "), Number: it.line}
	switch {
	case other.Thorium != "":
		f.addProgram("/api/version", other.Thorium, true, f.at(line))
	case other.ServerVersion.GitVersion != "":
		f.versions["kubernetes"] = other.ServerVersion.GitVersion
	case other.Log+other.Journal != "":
		return f.readJSONRecord(it, other.Log+other.Journal, line)
	case strings.Contains(other.Message, "NVRM"):
		return f.readJSONRecord(it, other.Message, line)
	default:
		// The members beside the message may have its level or its facts.
		return newlinesIn(it.text) < 30 && len(line.Text) < 1<<16 && f.readJSONRecord(it, line.Text, line)
	}
	return true
}

func (f *file) readJSONRecord(it item, message string, line paste.Line) bool {
	var labels map[string]string
	_ = decode(it.text, &labels) // the members that are no strings are no labels
	var nested struct {
		Host struct {
			Name string `json:"name"`
		} `json:"host"`
		Kubernetes struct {
			Host string `json:"host"`
		} `json:"kubernetes"`
	}
	_ = decode(it.text, &nested) // as Elastic's agents and Fluent Bit write it
	host := cmp.Or(nested.Kubernetes.Host, nested.Host.Name, hostInLabels(labels))
	r := f.newRecord(message, f.at(line))
	r.host = cmp.Or(host, r.host)
	r.machine = cmp.Or(host, r.machine)
	return f.readMessage(r)
}

var controllerImage = regexp.MustCompile(`/(kueue|jobset):(v\d+\.\d+\.\d+)`)

func (g *gatherer) readImages(text string) {
	if m := controllerImage.FindStringSubmatch(text); m != nil {
		g.versions[m[1]] = m[2]
	}
}
