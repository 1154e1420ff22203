package ingest

import (
	"cmp"
	"slices"
	"strings"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	jobset "sigs.k8s.io/jobset/api/jobset/v1alpha2"
	kueue "sigs.k8s.io/kueue/apis/kueue/v1beta2"

	"github.com/wedge/wedge/harness/internal/detect"
	"github.com/wedge/wedge/harness/internal/evidence"
)

// A joiner makes one set of evidence of all that was gathered.
type joiner struct {
	*gatherer
	clock time.Time
	ids   identities

	pods        *roster[*corev1.Pod]
	nodes       *roster[*corev1.Node]
	jobs        *roster[*batchv1.Job]
	jobSets     *roster[*jobset.JobSet]
	workloads   *roster[*kueue.Workload]
	localQueues *roster[*kueue.LocalQueue]

	unnamedSeen map[int]*podEntry
	podNotes    map[*podEntry][]*note
	podLogs     map[*podEntry][]*podLog
	otherNotes  []*note
	// eventNotes has the note that each event was made of.
	eventNotes map[*corev1.Event]*note
	// interrupted has the JobSets whose pods or nodes show an interruption, whatever their own status says.
	interrupted map[*jobSetEntry]bool
}

func (g *gatherer) join(clock time.Time) *joiner {
	g.wakeRelatives()
	j := &joiner{gatherer: g, clock: clock, pods: newRoster(g.pods, mergePods), nodes: newRoster(g.nodes, mergeNodes), jobs: newRoster(g.jobs, nil),
		jobSets: newRoster(g.jobSets, mergeJobSets), workloads: newRoster(g.workloads, nil), localQueues: newRoster(g.localQueues, nil),
		unnamedSeen: map[int]*podEntry{}, podNotes: map[*podEntry][]*note{}, podLogs: map[*podEntry][]*podLog{}, interrupted: map[*jobSetEntry]bool{}}
	j.eventNotes = map[*corev1.Event]*note{}
	j.noteTimes()
	j.joinNotes()
	j.joinLogs()
	j.dateListedDeletions()
	j.joinNodes()
	j.joinJobSets()
	j.joinQueues()
	for _, s := range j.pods.entries {
		s.object.Name = cmp.Or(s.object.Name, string(s.object.UID))
		if s.object.Name == "" {
			s.object.Name = j.placeholderName()
		}
	}
	j.identify()
	j.joinSigned()
	j.fillSet()
	g.joinSlurm()
	g.nameCondorHost()
	return j
}

func mergeNodes(kept, lesser *sighting[*corev1.Node]) {
	if status := &kept.object.Status; len(status.Conditions) == 0 {
		status.Conditions = lesser.object.Status.Conditions
	}
}

func mergeJobSets(kept, lesser *jobSetEntry) {
	kept.object.Status.Restarts = max(kept.object.Status.Restarts, lesser.object.Status.Restarts)
}

func (j *joiner) noteTimes() {
	j.each(func(_ string, object metav1.Object, _ []*origin) { j.saw(object.GetCreationTimestamp().Time) })
	for _, s := range j.pods.entries {
		for _, c := range s.object.Status.Conditions {
			j.saw(c.LastTransitionTime.Time)
		}
		for _, status := range evidence.Statuses(s.object) {
			if end := status.State.Terminated; end != nil {
				j.saw(end.FinishedAt.Time)
			}
		}
	}
	for _, s := range j.nodes.entries {
		for _, c := range s.object.Status.Conditions {
			j.saw(c.LastHeartbeatTime.Time, c.LastTransitionTime.Time)
		}
	}
}

func (j *joiner) joinNodes() {
	for _, node := range j.nodes.objects() {
		node.Name = cmp.Or(node.Name, evidence.SomeNode)
		node.Namespace = ""
		if version := node.Status.NodeInfo.KubeletVersion; j.versions["kubernetes"] == "" && version != "" {
			j.versions["kubernetes"] = version
		}
	}
	j.set.Nodes = j.nodes.objects()
	for i, e := range j.set.GPUErrors {
		if reporter := j.pods.find(j.gpuReporters[i]); e.Node == "" && reporter != nil && reporter.object.Spec.NodeName != "" {
			j.set.GPUErrors[i].Node = reporter.object.Spec.NodeName
		} else if e.Node == "" && len(j.set.Nodes) == 1 && lacksGPUs(j.set.Nodes[0]) {
			j.set.GPUErrors[i].Node = j.set.Nodes[0].Name
		}
	}
}

// lacksGPUs ties a node to the GPU errors beside it. That it is the only node in the files does not.
func lacksGPUs(node *corev1.Node) bool {
	offered, stated := node.Status.Allocatable[evidence.GPUResource]
	return stated && int(offered.Value()) < evidence.GPUsIn(node.Status.Capacity)
}

func (j *joiner) fillSet() {
	set := &j.set
	set.Pods = j.pods.objects()
	set.Jobs = j.jobs.objects()
	set.JobSets = j.jobSets.objects()
	set.Workloads = j.workloads.objects()
	set.LocalQueues = j.localQueues.objects()
	j.each(func(kind string, object metav1.Object, origins []*origin) {
		subject := strings.Replace(detect.Subject(strings.ToLower(kind), object), "//", "/", 1)
		j.ofSubject[subject] = append(j.ofSubject[subject], origins...)
	})
	for _, s := range j.pods.entries {
		pod := s.object
		for _, n := range j.podNotes[s] {
			if n.troubling() {
				j.addEvent(n, corev1.ObjectReference{Kind: "Pod", Namespace: pod.Namespace, Name: pod.Name, UID: pod.UID})
				j.ofText[detect.Subject("pod", pod)+"\n"+n.message], j.ofText[detect.Subject("pod", pod)+"\n"+n.reason+": "+n.message] = n.at, n.at
			}
		}
		for _, log := range j.podLogs[s] {
			log.Namespace = pod.Namespace
			log.Pod = pod.Name
			log.PodUID = string(pod.UID)
			set.Logs = append(set.Logs, log.Log)
		}
	}
	for _, n := range j.otherNotes {
		about := corev1.ObjectReference{Kind: n.about.kind, Namespace: n.about.namespace, Name: n.about.name}
		if s := j.jobSets.find(ref{namespace: about.Namespace, name: about.Name}); s != nil && about.Kind == "JobSet" {
			about.Namespace = s.object.Namespace
			j.ofSubject[detect.Subject("jobset", s.object)] = append(j.ofSubject[detect.Subject("jobset", s.object)], &origin{place: n.at})
		}
		if about.Kind != "Node" {
			about.Namespace = cmp.Or(about.Namespace, j.ids.namespace)
		}
		j.addEvent(n, about)
	}
	Complete(set)
	for i, d := range set.Disruptions {
		set.Disruptions[i].Host = cmp.Or(d.Host, j.hosts[d.Node])
	}
	for _, s := range j.jobSets.entries {
		isIts := func(stop evidence.Interruption) bool {
			return stop.JobSet == s.object.Name && stop.Namespace == s.object.Namespace
		}
		if j.interrupted[s] && !slices.ContainsFunc(set.Interruptions, isIts) {
			set.Interruptions = append(set.Interruptions, evidence.Interruption{Namespace: s.object.Namespace, JobSet: s.object.Name, What: "interruption", Inferred: true})
		}
	}
}

func (j *joiner) addEvent(n *note, about corev1.ObjectReference) {
	j.ofText[n.message] = n.at
	event := &corev1.Event{InvolvedObject: about, Type: corev1.EventTypeNormal, Reason: n.reason, Message: n.message, Count: n.count,
		FirstTimestamp: metav1.NewTime(n.first), LastTimestamp: metav1.NewTime(j.timeOfNote(n)), Source: corev1.EventSource{Host: n.node}}
	// The lines of kubelet's log have no type, and kubelet sends a back-off from pulling as Normal.
	if n.warning || about.Kind == "Pod" && (evidence.IsStartFailure(n.reason) || n.reason == evidence.MountFailing || n.reason == evidence.TeardownFailed) {
		event.Type = corev1.EventTypeWarning
	}
	j.set.Events = append(j.set.Events, event)
	j.eventNotes[event] = n
}

// dateAges sets the times that the files give as ages.
func (j *joiner) dateAges(now time.Time) {
	for _, s := range j.pods.entries {
		if s.age != nil {
			s.object.CreationTimestamp = metav1.NewTime(now.Add(-*s.age))
		}
		if statuses := s.object.Status.ContainerStatuses; s.restarted != nil && len(statuses) > 0 {
			statuses[0].LastTerminationState.Terminated = &corev1.ContainerStateTerminated{FinishedAt: metav1.NewTime(now.Add(-*s.restarted))}
		}
		if s.overdue != nil {
			s.object.DeletionTimestamp = new(metav1.NewTime(now.Add(-*s.overdue)))
		}
	}
	for object, age := range j.otherAges {
		object.CreationTimestamp = metav1.NewTime(now.Add(-age))
	}
	dateCreations(j.workloads, now)
	dateCreations(j.nodes, now)
	for event, n := range j.eventNotes {
		if n.lastAge != nil && n.firstAge != nil {
			event.FirstTimestamp = metav1.NewTime(now.Add(-*n.firstAge))
			event.LastTimestamp = metav1.NewTime(now.Add(-*n.lastAge))
		}
	}
}

func dateCreations[T metav1.Object](r *roster[T], now time.Time) {
	for _, s := range r.entries {
		if s.age != nil {
			s.object.SetCreationTimestamp(metav1.NewTime(now.Add(-*s.age)))
		}
	}
}
