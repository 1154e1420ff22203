package detect

import (
	"regexp"
	"slices"
	"strings"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	jobset "sigs.k8s.io/jobset/api/jobset/v1alpha2"

	"github.com/wedge/wedge/harness/internal/evidence"
)

// An index spares detectors a search of the whole cluster for each object.
type index struct {
	nodes  map[string]*corev1.Node
	jobs   map[types.UID]*batchv1.Job
	events map[types.UID][]*corev1.Event
	logs   map[types.UID][]evidence.Log
	// owned has the pods that the API still has.
	owned map[types.UID][]*corev1.Pod
	// members has each JobSet's pods, the deleted ones first.
	members map[types.NamespacedName][]*corev1.Pod
	gone    map[*corev1.Pod]bool

	disruptions []evidence.Disruption
	lines       []signedLine

	// found has the findings of the detectors that have run, and the maps have their subjects and their nodes.
	found                   []Finding
	reported, reportedNodes map[string]bool
}

func newIndex(set *evidence.Set) *index {
	x := &index{nodes: map[string]*corev1.Node{}, jobs: map[types.UID]*batchv1.Job{}, events: map[types.UID][]*corev1.Event{},
		logs: map[types.UID][]evidence.Log{}, owned: map[types.UID][]*corev1.Pod{}, members: map[types.NamespacedName][]*corev1.Pod{}, gone: map[*corev1.Pod]bool{}}
	x.disruptions = set.AllDisruptions()
	x.lines = signLines(messagesOf(set))
	x.reported = map[string]bool{}
	x.reportedNodes = map[string]bool{}
	for _, node := range set.Nodes {
		x.nodes[node.Name] = node
	}
	for _, job := range set.Jobs {
		x.jobs[job.UID] = job
	}
	for _, event := range set.Events {
		x.events[event.InvolvedObject.UID] = append(x.events[event.InvolvedObject.UID], event)
	}
	for _, log := range set.Logs {
		log.Lines = withoutColour(log.Lines)
		x.logs[types.UID(log.PodUID)] = append(x.logs[types.UID(log.PodUID)], log)
	}
	for i, pod := range slices.Concat(set.GonePods, set.Pods) {
		if i < len(set.GonePods) {
			x.gone[pod] = true
		} else if owner := evidence.Owner(pod).UID; owner != "" {
			x.owned[owner] = append(x.owned[owner], pod)
		}
		if name := pod.Labels[jobset.JobSetNameKey]; name != "" {
			key := types.NamespacedName{Namespace: pod.Namespace, Name: name}
			x.members[key] = append(x.members[key], pod)
		}
	}
	return x
}

func (x *index) add(f Finding) {
	x.found = append(x.found, f)
	x.reported[f.Subject] = true
	x.reportedNodes[nodeOf(f)] = true
}

func (x *index) eventsOf(pod *corev1.Pod, reasons ...string) []*corev1.Event {
	return slices.DeleteFunc(slices.Clone(x.events[pod.UID]), func(e *corev1.Event) bool { return !slices.Contains(reasons, e.Reason) })
}

var colourCode = regexp.MustCompile(`\x1b\[[0-9;]*m`)

// withoutColour is for programs that colour their log even where it goes to no terminal.
func withoutColour(lines []string) []string {
	plain := slices.Clone(lines)
	for i, line := range lines {
		if strings.Contains(line, "\x1b") {
			plain[i] = colourCode.ReplaceAllString(line, "")
		}
	}
	return plain
}
