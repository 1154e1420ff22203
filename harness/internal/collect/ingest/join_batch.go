package ingest

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	jobset "sigs.k8s.io/jobset/api/jobset/v1alpha2"
	kueue "sigs.k8s.io/kueue/apis/kueue/v1beta2"

	"github.com/wedge/wedge/harness/internal/evidence"
)

type jobSetEntry = sighting[*jobset.JobSet]

func (j *joiner) jobSet(namespace, name string, from *origin) *jobSetEntry {
	s := j.jobSets.find(ref{namespace: namespace, name: name})
	if s == nil {
		s = sight(&jobset.JobSet{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name}}, mentioned, from)
		j.jobSets.add(s)
	}
	return s
}

// A JobSet's pods are named JOBSET-GROUP-JOB-INDEX-SUFFIX.
var memberName = regexp.MustCompile(`^(.+)-[a-z][a-z0-9]*-\d+-\d+-[a-z0-9]{5}$`)

// joinJobSets finds each pod's JobSet, and makes the ones that the files only imply.
func (j *joiner) joinJobSets() {
	for _, n := range j.otherNotes {
		if n.about.kind == "JobSet" {
			if len(j.jobSets.entries) == 1 && n.about.name == evidence.SomeJobSet {
				n.about.name = j.jobSets.entries[0].object.Name
			}
			j.jobSet(n.about.namespace, n.about.name, &origin{place: n.at})
		}
	}
	for _, w := range j.workloads.entries {
		if owner := evidence.Owner(w.object); owner.Kind == "JobSet" {
			j.jobSet(w.object.Namespace, owner.Name, w.origins[0])
		}
	}
	for _, s := range j.pods.entries {
		if name := s.object.Labels[jobset.JobSetNameKey]; name != "" {
			j.enrol(s, j.jobSet(s.object.Namespace, name, s.origins[0]))
		}
	}
	for _, s := range j.pods.entries {
		if s.object.Labels[jobset.JobSetNameKey] == "" {
			if set := j.impliedJobSet(s); set != nil {
				j.enrol(s, set)
			}
		}
	}
	records := slices.Clone(j.set.Disruptions)
	for _, node := range j.set.Nodes {
		records = append(records, evidence.SignsOf(node).Disruptions(node.Name)...)
	}
	if i := slices.IndexFunc(records, func(d evidence.Disruption) bool { return d.Provider }); i >= 0 {
		if len(j.jobSets.entries) == 0 {
			j.jobSet("", evidence.SomeJobSet, j.originOfRecord(records[i]))
		}
		if only := j.jobSets.entries[0]; len(j.jobSets.entries) == 1 && only.detail == mentioned {
			j.interrupted[only] = true
		}
	}
}

func (j *joiner) originOfRecord(d evidence.Disruption) *origin {
	at, logged := j.ofText[d.Text]
	if node := j.nodes.find(ref{name: d.Node}); !logged && node != nil {
		return node.origins[0]
	}
	return &origin{place: at}
}

func (j *joiner) timedOut(s *podEntry) bool {
	return slices.ContainsFunc(j.podLogs[s], func(log *podLog) bool { return slices.ContainsFunc(log.Lines, lostItsPeers) })
}

// stopsJobSet tells whether what is known of a pod is enough to say that its JobSet was interrupted.
func (j *joiner) stopsJobSet(s *podEntry) bool {
	return j.timedOut(s) || strings.Contains(s.object.Status.Message, shutdownMessage) && len(s.object.OwnerReferences) == 0 ||
		s.object.Status.Phase == corev1.PodPending && slices.ContainsFunc(j.podNotes[s], func(n *note) bool { return n.topic == fromMetric })
}

func (j *joiner) impliedJobSet(s *podEntry) *jobSetEntry {
	pod := s.object
	for name := pod.Name; s.detail < whole && strings.Contains(name, "-"); {
		name = name[:strings.LastIndex(name, "-")]
		if set := j.jobSets.find(ref{namespace: pod.Namespace, name: name}); set != nil {
			return set
		}
	}
	switch nameless := pod.Name == "" && pod.UID == "" && (len(j.podLogs[s]) > 0 || pod.Status.Phase == corev1.PodPending); {
	case len(j.jobSets.entries) == 1 && (nameless || s.detail == mentioned && j.stopsJobSet(s)):
		return j.jobSets.entries[0]
	case j.stopsJobSet(s):
		return j.jobSet(pod.Namespace, cmp.Or(group(memberName, pod.Name), evidence.SomeJobSet), s.origins[0])
	}
	return nil
}

func (j *joiner) enrol(s *podEntry, set *jobSetEntry) {
	pod := s.object
	metav1.SetMetaDataLabel(&pod.ObjectMeta, jobset.JobSetNameKey, set.object.Name)
	pod.Namespace = cmp.Or(set.object.Namespace, pod.Namespace)
	if set.detail == mentioned {
		set.object.Namespace = pod.Namespace
		set.object.Status.Restarts = max(set.object.Status.Restarts, int32(number(pod.Labels[restartAttemptLabel])))
	}
	failed := pod.Status.Phase == corev1.PodFailed && pod.DeletionTimestamp == nil || strings.Contains(pod.Status.Message, shutdownMessage)
	j.interrupted[set] = j.interrupted[set] || j.timedOut(s) || set.detail == mentioned && (failed || j.stopsJobSet(s))
}

// joinQueues makes the LocalQueues that Workloads name. Where only one ClusterQueue is seen, all are taken to feed it.
func (j *joiner) joinQueues() {
	clusters := map[kueue.ClusterQueueReference]bool{}
	for _, s := range j.workloads.entries {
		w := s.object
		queue := j.localQueues.find(ref{namespace: w.Namespace, name: string(w.Spec.QueueName)})
		if queue == nil && w.Spec.QueueName != "" {
			queue = sight(&kueue.LocalQueue{ObjectMeta: metav1.ObjectMeta{Namespace: w.Namespace, Name: string(w.Spec.QueueName)}}, mentioned, s.origins[0])
			j.localQueues.add(queue)
		}
		if queue != nil && w.Status.Admission != nil {
			queue.object.Spec.ClusterQueue = cmp.Or(queue.object.Spec.ClusterQueue, w.Status.Admission.ClusterQueue)
		}
	}
	for _, queue := range j.localQueues.objects() {
		clusters[queue.Spec.ClusterQueue] = true
	}
	delete(clusters, "")
	for cluster := range clusters {
		for _, queue := range j.localQueues.objects() {
			if len(clusters) > 1 {
				return
			}
			queue.Spec.ClusterQueue = cluster
		}
	}
}
