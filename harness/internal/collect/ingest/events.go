package ingest

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/wedge/wedge/harness/internal/collect/ingest/describe"
	"github.com/wedge/wedge/harness/internal/collect/ingest/paste"
	"github.com/wedge/wedge/harness/internal/evidence"
)

// A note is an event, or a line of kubelet's log that says what an event would.
type note struct {
	noteKey
	message, node string
	count         int32
	warning       bool
	// time and first are its last and first, if they are given; if not, lastAge and firstAge may be.
	time, first       time.Time
	lastAge, firstAge *time.Duration
	at                place
	serial            int
}

// A later note takes the place of one with the same key.
type noteKey struct {
	about         ref
	reason, topic string
}

const (
	admissionError = "UnexpectedAdmissionError"
	outOfGPUs      = "OutOf" + string(evidence.GPUResource)
	// started stands for any event that shows that a pod's volumes are mounted.
	started = "Started"
	// wentOn stands for any ordinary event of an object that is not a pod.
	wentOn = "WentOn"
)

// troubles are the reasons that make a pod worth knowing of, even if nothing else shows it.
var troubles = map[string]bool{"FailedMount": true, "FailedScheduling": true, "FailedKillPod": true, evidence.TeardownFailed: true, admissionError: true, outOfGPUs: true,
	"NodeNotReady": true, "TaintManagerEviction": true, "Preempted": true, "Shutdown": true, "Terminated": true,
	evidence.MountFailing: true, "BackOff": true, "Evicted": true}

func (n *note) troubling() bool { return n.warning || troubles[n.reason] }

// kueueEvents tell of admissions and evictions. The last two are those of a Job.
var kueueEvents = anyOf{"Preempted", "EvictedDueTo", "Admitted", "Started", "Stopped"}

func (f *file) addNote(n note) {
	f.recognised = true
	isPod := n.about.kind == "Pod"
	if !f.within(n.time) {
		return
	}
	if !isPod && !n.warning {
		f.keepNote(note{noteKey: noteKey{about: n.about, reason: wentOn}, time: n.time, lastAge: n.lastAge})
	}
	switch {
	case isPod && slices.Contains([]string{"Pulling", "Pulled", "Created", started}, n.reason):
		n.topic = n.reason
		n.reason = started
		n.message = ""
		n.at.text = ""
	case isPod && n.reason == "FailedAttachVolume" && strings.Contains(n.message, "not found"):
		n.reason = "FailedMount"
	case n.warning:
	case isPod && !troubles[n.reason] && n.reason != "Scheduled" && n.reason != "Killing" && n.reason != removed:
		return
	case !isPod && n.about.kind != "Node" && n.about.kind != "JobSet" && !kueueEvents.in(n.reason) && !strings.Contains(n.message, "Preempted"):
		return
	}
	if n.topic == "" && n.reason != "FailedScheduling" {
		n.topic = n.message
	}
	if n.about.kind != "Pod" {
		n.topic += n.time.String()
	}
	f.saw(n.time)
	f.keepNote(n)
}

func (f *file) keepNote(n note) {
	if old := f.notes[n.noteKey]; old != nil {
		// The last line of a log may have been cut off before it says why.
		cut := f.atLogsEnd && len(n.message) < len(old.message) && sense(n.message) < sense(old.message)
		n.count += old.count
		if old.firstAge != nil && n.firstAge != nil {
			n.firstAge = new(max(*old.firstAge, *n.firstAge))
			old.firstAge = n.firstAge
		}
		if !old.first.IsZero() && old.first.Before(n.first) {
			n.first = old.first
		}
		if cut || old.time.After(n.time) || old.lastAge != nil && n.lastAge != nil && *old.lastAge < *n.lastAge {
			return
		}
	}
	n.serial = f.next()
	f.notes[n.noteKey] = &n
}

// An eventObject is an Event of either API.
type eventObject struct {
	corev1.Event
	Regarding corev1.ObjectReference `json:"regarding"`
	Note      string                 `json:"note"`
	Last      time.Time              `json:"deprecatedLastTimestamp"`
}

func (e *eventObject) note(at place) note {
	about := cmp.Or(e.InvolvedObject, e.Regarding)
	n := note{noteKey: noteKey{about: ref{kind: about.Kind, namespace: about.Namespace, name: about.Name, uid: about.UID}, reason: e.Reason},
		message: cmp.Or(e.Message, e.Note), node: e.Source.Host, count: max(1, e.Count), at: at,
		time: cmp.Or(e.LastTimestamp.Time, e.Last, e.EventTime.Time, e.CreationTimestamp.Time)}
	n.warning = e.Type == corev1.EventTypeWarning
	n.first = cmp.Or(e.FirstTimestamp.Time, e.EventTime.Time, n.time)
	if e.Series != nil {
		n.count = e.Series.Count
		n.time = cmp.Or(e.Series.LastObservedTime.Time, n.time)
	}
	return n
}

var messageLine = regexp.MustCompile(`^\s*"?(?:message|note)"?:`)

func (f *file) readEventObject(it item) {
	var event eventObject
	_ = decode(it.text, &event) // what is left of it will do
	at := place{file: f.name, line: it.line}
	f.events++
	if troubles[event.Reason] || event.Type == corev1.EventTypeWarning || event.InvolvedObject.Kind != "Pod" {
		lines := (&origin{place: place{line: it.line, text: string(it.text)}, lines: it.lines}).allLines()
		if i := slices.IndexFunc(lines, func(l paste.Line) bool { return messageLine.MatchString(l.Text) }); i >= 0 {
			at.line = lines[i].Number
		}
	}
	f.addNote(event.note(at))
}

const agePattern = `(?:(?:\d+[ydhms])+|<unknown>|<invalid>)`

var (
	// The groups are what comes before the type, the reason and the rest, in the tables of get, events and describe, old and new.
	eventRow = regexp.MustCompile(`^((?:\S+\s+)?(?:` + agePattern + `|\d{4}-\d\d-\d\dT\S+)\s.{0,250}?)??\b(?:Normal|Warning)\s+([A-Z][\w./]+)(?:\s+(\S.*))?$`)
	ages     = regexp.MustCompile(`(?:^|\s)(` + agePattern + `)(?: \(x(\d+) over (` + agePattern + `)\))?(?:\s|$)`)
	// After the reason comes the object, or else the age and the sender.
	eventSubject = regexp.MustCompile(`^([A-Za-z]+)(?:\.[\w.-]+)?/(\S+)\s+`)
	eventSender  = regexp.MustCompile(`^` + agePattern + `(?: \(x\d+ over \S+\))?\s+(?:kubelet, (\S+)|[\w./-]+(?:, \S+)?)\s+`)
	oldSubject   = regexp.MustCompile(`\s(\S+?)(?:\.[0-9a-f]{16})?\s+(Pod|Node|Job|JobSet|Workload)\s`)
	eventKinds   = map[string]string{"pod": "Pod", "node": "Node", "job": "Job", "jobset": "JobSet", "workload": "Workload"}
	scheduledTo  = regexp.MustCompile(`Successfully assigned (?:(\S+)/)?(\S+) to (\S+)`)
)

func isEventRow(text string) bool {
	if !strings.Contains(text, "Normal") && !strings.Contains(text, "Warning") {
		return false
	}
	m := eventRow.FindStringSubmatch(text)
	return m != nil && (m[1] != "" || troubles[m[2]] || ages.MatchString(m[3]) || eventSubject.MatchString(m[3]))
}

func (f *file) readEventRow() {
	first, text := f.unwrap()
	f.readEvent(text, place{f.name, first.Number, text})
}

var quotedEvent = regexp.MustCompile(`\bWarning +[A-Z][A-Za-z]+ +(?:` + agePattern + ` |[A-Za-z]+/\S+ )[^` + "`" + `]*`)

// readQuotedEvent finds a row of events inside a sentence.
func (f *file) readQuotedEvent(r record) bool {
	row := quotedEvent.FindString(r.text)
	if row != "" {
		f.readEvent(row, r.at)
	}
	return row != ""
}

func (f *file) readEvent(text string, at place) {
	m := eventRow.FindStringSubmatch(plainQuotes.Replace(unbarred(text)))
	if m == nil {
		return
	}
	before, rest := m[1], m[3]
	n := note{noteKey: noteKey{about: f.subject, reason: m[2]}, count: 1, at: at}
	n.warning = strings.HasPrefix(m[0][len(before):], corev1.EventTypeWarning)
	f.events++
	words := strings.Fields(before)
	namespace := f.namespace
	if len(words) > 1 && !ages.MatchString(words[0]) {
		namespace = words[0]
	}
	if len(words) > 0 {
		n.time, _ = time.Parse(time.RFC3339, words[len(words)-1])
		n.first = n.time
	}
	if a := ages.FindStringSubmatch(cmp.Or(before, rest)); a != nil {
		n.lastAge = ageOf(a[1])
		n.firstAge = ageOf(cmp.Or(a[3], a[1]))
		n.count = int32(max(1, number(a[2])))
	}
	if s := eventSubject.FindStringSubmatch(rest); s != nil {
		n.about = ref{kind: cmp.Or(eventKinds[strings.ToLower(s[1])], s[1]), namespace: namespace, name: s[2]}
		rest = rest[len(s[0]):]
	} else if s := oldSubject.FindStringSubmatch(before); s != nil {
		n.about = ref{kind: s[2], namespace: namespace, name: s[1]}
	} else if s := eventSender.FindStringSubmatch(rest); s != nil {
		n.node = s[1]
		rest = rest[len(s[0]):]
	}
	n.message = rest
	if n.about == (ref{}) {
		n.about = f.unnamedSubject(n)
	}
	f.addNote(n)
}

var describedKind = regexp.MustCompile(`\sdescribe\s+(node|job|workload|deployment|pvc)s?\b`)

// unnamedSubject is for events that were pasted without the description above them.
func (f *file) unnamedSubject(n note) ref {
	name := group(describedName, valuedFlag.ReplaceAllString(f.command, ""))
	switch {
	case strings.Contains(n.reason, "JobSet") || n.reason == "ReachedMaxRestarts" || n.reason == "FailedJobs":
		return ref{kind: "JobSet", namespace: f.namespace, name: cmp.Or(name, group(firstFailedJob, n.message), evidence.SomeJobSet)}
	case strings.HasPrefix(n.message, "Node ") && strings.Contains(n.message, "status is now"):
		return ref{kind: "Node", name: strings.Fields(n.message)[1]}
	case describedKind.MatchString(f.command) && name != "":
		kind := group(describedKind, f.command)
		return ref{kind: cmp.Or(eventKinds[kind], kind), namespace: f.namespace, name: name}
	case strings.HasPrefix(n.reason, "EvictedDueTo") || n.reason == "QuotaReserved" || n.reason == "Admitted":
		return ref{kind: "Workload", namespace: f.namespace, name: evidence.SomeWorkload}
	case strings.Contains(strings.ToLower(n.reason), "xid") || strings.Contains(n.message, "NVRM"):
		return ref{kind: "Node", name: name}
	}
	f.subject = (ref{kind: "Pod", namespace: f.namespace, name: name})
	if name == "" {
		f.subject.unnamed = f.next()
	}
	return f.subject
}

// A JobSet's Jobs are named JOBSET-GROUP-INDEX.
var firstFailedJob = regexp.MustCompile(`first failed job: (\S+)-[^-\s]+-\d+\)`)

func ageOf(text string) *time.Duration {
	if age, ok := describe.Age(text); ok {
		return &age
	}
	return nil
}
