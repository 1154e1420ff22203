package recipe

import (
	"encoding/json"
	"errors"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	jobset "sigs.k8s.io/jobset/api/jobset/v1alpha2"
	kueue "sigs.k8s.io/kueue/apis/kueue/v1beta2"

	"github.com/wedge/wedge/harness/internal/evidence"
	"github.com/wedge/wedge/harness/internal/report/runfolder"
	"github.com/wedge/wedge/harness/internal/verdict/history"
	"github.com/wedge/wedge/reports"
)

const (
	// Namespace takes the place of the arm's random id.
	Namespace = "repro"
	// PublicImage takes the place of the lab's image for workloads, which is built on it.
	PublicImage = "debian:trixie-slim"
)

// A Recording is one arm's history, with the names that the reader's own cluster will have.
type Recording struct {
	// Entries start with the arm's beginning, and stop at its end. There are none if it did not run.
	Entries []history.Entry
	// Nodes are the arm's, by their new names.
	Nodes []string
	// ID is the name that its namespace had.
	ID string

	newNames map[string]string
	oldNames *regexp.Regexp
}

// ReadRecording reads one arm of a run folder.
func ReadRecording(dir string, ran reports.Scenario, arm string) (*Recording, error) {
	r := &Recording{}
	var unread error
	ended := false
	err := runfolder.Scan(dir, func(e history.Entry) {
		if e.Scenario != ran.Folder || e.Arm != arm || ended {
			return
		}
		if e.Began != nil {
			r.chooseNames(e.Began, ran)
		}
		if r.newNames == nil {
			return
		}
		line, _ := json.Marshal(e) // it was just read from JSON
		var renamed history.Entry
		unread = errors.Join(unread, json.Unmarshal([]byte(r.Rename(string(line))), &renamed))
		r.Entries = append(r.Entries, renamed)
		ended = e.Ended
	})
	return r, errors.Join(err, unread)
}

func (r *Recording) chooseNames(began *history.Began, ran reports.Scenario) {
	r.Entries = nil
	r.ID = began.ID
	r.Nodes = slices.Clone(began.Nodes)
	r.newNames = map[string]string{began.ID: Namespace, ran.Images["tools"]: PublicImage}
	if ran.Versions["kubernetes"] != "" {
		for i, node := range began.Nodes {
			r.Nodes[i] = kindWorker(i)
			r.newNames[node] = r.Nodes[i]
			r.newNames[workerEnding.ReplaceAllString(node, "")+"-control-plane"] = controlPlane
		}
	}
	delete(r.newNames, "")
	var patterns []string
	for _, name := range slices.Sorted(maps.Keys(r.newNames)) {
		patterns = append(patterns, regexp.QuoteMeta(name))
	}
	r.oldNames = regexp.MustCompile(`(?:` + strings.Join(patterns, "|") + `)\b`)
}

var workerEnding = regexp.MustCompile(`-worker\d*$`)

// kindWorker is the name that kind gives a worker of its default cluster.
func kindWorker(index int) string {
	if index == 0 {
		return "kind-worker"
	}
	return "kind-worker" + strconv.Itoa(index+1)
}

// Rename gives a text of the run, such as a log, the names of the recording.
func (r *Recording) Rename(text string) string {
	if len(r.newNames) == 0 {
		return text
	}
	return r.oldNames.ReplaceAllStringFunc(text, func(name string) string { return r.newNames[name] })
}

// stepsEnd is the index of the first entry that follows the steps of given and when, and the watch for the symptom.
func (r *Recording) stepsEnd() int {
	end := slices.IndexFunc(r.Entries, func(e history.Entry) bool {
		return e.Check != nil || e.Ended || e.Step != nil && !slices.Contains([]string{"given", "when", "undo", "across"}, e.Step.Phase)
	})
	if end < 0 {
		return len(r.Entries)
	}
	return end
}

// Outcome is the state that the steps led to.
// That is when the symptom had held, unless steps were still being taken then. Otherwise it is the arm's end, before any further change.
func (r *Recording) Outcome() *State {
	end := r.stepsEnd()
	for i := end - 1; i >= 0 && r.Entries[i].Step == nil; i-- {
		if r.Entries[i].Symptom != nil {
			return r.stateBefore(i)
		}
	}
	for end < len(r.Entries)-1 && !isEffect(r.Entries[end]) && r.Entries[end].Action == "" {
		end++
	}
	return r.stateBefore(end)
}

const settlingTime = 3 * time.Second

// settledAfter is the state a few seconds after an entry, or before the next change that a step makes.
func (r *Recording) settledAfter(index int) *State {
	end := index
	for end < len(r.Entries) && !isEffect(r.Entries[end]) && r.Entries[end].Time.Sub(r.Entries[index].Time) < settlingTime {
		end++
	}
	return r.stateBefore(end)
}

func isEffect(e history.Entry) bool { return e.Call != nil || e.Command != nil || e.Fault != nil }

// A State is the cluster at one moment of a recording.
type State struct {
	Time time.Time
	// Set has the kinds that Wedge knows, in order of name.
	evidence.Set
	objects map[string]map[string]json.RawMessage
}

func (r *Recording) stateBefore(index int) *State {
	s := &State{objects: map[string]map[string]json.RawMessage{}}
	if len(r.Entries) == 0 {
		return s
	}
	s.Time = r.Entries[min(index, len(r.Entries)-1)].Time
	for _, e := range r.Entries[:index] {
		o := e.Object
		if o == nil {
			continue
		}
		if s.objects[o.Kind] == nil {
			s.objects[o.Kind] = map[string]json.RawMessage{}
		}
		s.objects[o.Kind][o.Name] = o.Content
		if o.Deleted {
			delete(s.objects[o.Kind], o.Name)
		}
	}
	for _, queue := range decodeAll[evidence.Set](s, "Scheduler") {
		s.Set = *queue
	}
	s.Pods = decodeAll[corev1.Pod](s, "Pod")
	s.Jobs = decodeAll[batchv1.Job](s, "Job")
	s.JobSets = decodeAll[jobset.JobSet](s, "JobSet")
	s.Workloads = decodeAll[kueue.Workload](s, "Workload")
	s.Nodes = decodeAll[corev1.Node](s, "Node")
	s.Events = decodeAll[corev1.Event](s, "Event")
	return s
}

// forgetDeleted takes out a pod that a call removes from the list by which the next one is found.
func (s *State) forgetDeleted(call *history.Call) {
	s.Pods = slices.DeleteFunc(s.Pods, func(pod *corev1.Pod) bool {
		return call.Method == history.Delete && call.Kind == "Pod" && pod.Name == call.Name && (isLive(pod) || call.Force)
	})
}

// Objects returns those of one kind, in order of name.
func (s *State) Objects(kind string) (objects []json.RawMessage) {
	for _, name := range slices.Sorted(maps.Keys(s.objects[kind])) {
		objects = append(objects, s.objects[kind][name])
	}
	return objects
}

// Object returns nil if there is none.
func (s *State) Object(kind, name string) json.RawMessage { return s.objects[kind][name] }

// decodeAll passes over an object that does not fit its type.
func decodeAll[T any](s *State, kind string) (objects []*T) {
	for _, content := range s.Objects(kind) {
		object := new(T)
		if json.Unmarshal(content, object) == nil {
			objects = append(objects, object)
		}
	}
	return objects
}

// ReadyPods counts those that are ready, and not being deleted.
func (s *State) ReadyPods() (count int) {
	for _, pod := range s.Pods {
		if evidence.PodReady(pod) {
			count++
		}
	}
	return count
}
