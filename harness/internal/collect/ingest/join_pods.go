package ingest

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/wedge/wedge/harness/internal/detect"
	"github.com/wedge/wedge/harness/internal/evidence"
)

type podEntry = sighting[*corev1.Pod]

func mentionOf(who ref, at place) *podEntry {
	return sight(&corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: who.namespace, Name: who.name, UID: usable(who.uid)}}, mentioned, &origin{place: at})
}

func (g *gatherer) mention(who ref, at place) *corev1.Pod {
	g.pods = append(g.pods, mentionOf(who, at))
	return g.pods[len(g.pods)-1].object
}

func (g *gatherer) placeholderName() string {
	g.unnamedPods++
	return strings.TrimSuffix(fmt.Sprint(evidence.SomePod, "-", g.unnamedPods), "-1")
}

func mergePods(kept, lesser *podEntry) {
	pod, other := kept.object, lesser.object
	if len(pod.Spec.Containers) == 0 || isManifest(other) && len(other.Spec.Containers) > 0 && kept.detail < whole {
		pod.Spec, other.Spec = other.Spec, pod.Spec
	}
	pod.Spec.NodeName = cmp.Or(pod.Spec.NodeName, other.Spec.NodeName)
	// A table may have been taken after the rest, or the YAML cut before its deletionTimestamp.
	if lesser.detail < kept.detail && pod.DeletionTimestamp.IsZero() && other.DeletionTimestamp != nil || isManifest(pod) && other.DeletionTimestamp != nil {
		pod.DeletionTimestamp = other.DeletionTimestamp
		kept.overdue = cmp.Or(kept.overdue, lesser.overdue)
	} else if pod.DeletionTimestamp != nil {
		kept.overdue = cmp.Or(kept.overdue, lesser.overdue)
	}
	if pod.Status.Phase == "" {
		pod.Status = other.Status
	}
}

func isManifest(pod *corev1.Pod) bool { return pod.Status.Phase == "" && pod.DeletionTimestamp == nil }

// podOf finds the pod that a message is about, or makes one.
func (j *joiner) podOf(who ref, at place, fits func(*corev1.Pod) bool) *podEntry {
	s := cmp.Or(j.unnamedSeen[who.unnamed], j.pods.find(who))
	if s == nil && who.name == "" {
		s = j.onlyPod(func(p *corev1.Pod) bool { return fits(p) && (p.UID == "" || usable(who.uid) == "") })
	}
	if s == nil {
		s = mentionOf(who, at)
		j.pods.add(s)
	}
	if uid := usable(who.uid); s.object.UID == "" && uid != "" {
		s.object.UID, j.pods.byUID[uid] = uid, s
	}
	if who.unnamed != 0 {
		j.unnamedSeen[who.unnamed] = s
	}
	return s
}

// A paste of a few pods is about them; a dump of many may be about any.
const fewPods = 50

func (j *joiner) onlyPod(fits func(*corev1.Pod) bool) (only *podEntry) {
	for _, s := range j.pods.entries[:min(len(j.pods.entries), fewPods)] {
		if (s.detail > mentioned || s.object.Name != "") && fits(s.object) {
			if only != nil || len(j.pods.entries) > fewPods {
				return nil
			}
			only = s
		}
	}
	return only
}

func beingDeleted(pod *corev1.Pod) bool { return pod.DeletionTimestamp != nil }

func fitsReason(reason string) func(*corev1.Pod) bool {
	return func(pod *corev1.Pod) bool {
		switch reason {
		case evidence.TeardownFailed, evidence.MountFailing, "FailedKillPod", "TaintManagerEviction", "NodeNotReady", "Preempted":
			return beingDeleted(pod)
		case admissionError, outOfGPUs:
			return pod.Status.Reason == reason || isManifest(pod)
		}
		if reason == "FailedMount" || reason == "FailedScheduling" {
			return pod.Status.Phase == corev1.PodPending || isManifest(pod)
		}
		return !evidence.PodReady(pod) && pod.Status.Phase != corev1.PodSucceeded
	}
}

// joinNotes gives each pod its notes, the troubles first, since only they make a pod known.
func (j *joiner) joinNotes() {
	notes := slices.SortedFunc(maps.Values(j.notes), func(a, b *note) int { return a.serial - b.serial })
	names := map[int]ref{}
	for _, n := range notes {
		if m := scheduledTo.FindStringSubmatch(n.message); m != nil && n.reason == "Scheduled" {
			n.node, names[n.about.unnamed] = m[3], ref{kind: "Pod", namespace: m[1], name: m[2]}
		}
	}
	for _, troubling := range []bool{true, false} {
		for _, n := range notes {
			if named, ok := names[n.about.unnamed]; ok && n.about.unnamed != 0 {
				n.about = named
			} else if named, ok := j.podNames[n.about.uid]; ok {
				n.about.namespace, n.about.name = named.Namespace, named.Name
			}
			switch {
			case n.about.kind != "Pod":
				if troubling {
					j.otherNotes = append(j.otherNotes, n)
				}
			case troubling && n.troubling():
				s := j.podOf(n.about, n.at, fitsReason(n.reason))
				j.podNotes[s] = append(j.podNotes[s], n)
			case !troubling && !n.troubling():
				if s := cmp.Or(j.unnamedSeen[n.about.unnamed], j.pods.find(n.about)); s != nil {
					j.podNotes[s] = append(j.podNotes[s], n)
				}
			}
		}
	}
	for s, notes := range j.podNotes {
		for _, n := range notes {
			// An event's age shows that the files were made at least that long after the pod began.
			if begun := s.object.CreationTimestamp; n.firstAge != nil && !begun.IsZero() && n.reason != "FailedScheduling" {
				j.saw(begun.Add(*n.firstAge))
			}
		}
	}
	for s, notes := range j.podNotes {
		slices.SortFunc(notes, func(a, b *note) int { return cmp.Or(j.timeOfNote(a).Compare(j.timeOfNote(b)), a.serial-b.serial) })
		j.podNotes[s] = applyNotes(s, withoutOvercome(notes))
		dateByEvents(s, notes)
	}
	j.otherNotes = j.standingOtherNotes()
}

// timeOfNote counts ages back from the latest time in the files, so that they fall near the rest.
func (j *joiner) timeOfNote(n *note) time.Time {
	if n.lastAge == nil {
		return n.time
	}
	return cmp.Or(j.At, j.captured, j.latest, j.clock).Add(-*n.lastAge)
}

// applyNotes fills in what a pod's events show of its state, and returns those that still hold.
func applyNotes(s *podEntry, notes []*note) []*note {
	pod, has := s.object, map[string]*note{}
	for _, n := range notes {
		pod.Spec.NodeName = cmp.Or(pod.Spec.NodeName, n.node)
		has[n.reason] = n
	}
	if has[removed] != nil && s.detail == mentioned {
		return nil
	}
	unknown := pod.Status.Phase == "" && pod.DeletionTimestamp == nil
	switch rejected, ended := cmp.Or(has[admissionError], has[outOfGPUs]), cmp.Or(has["Terminated"], has["Shutdown"]); {
	case rejected != nil && pod.Status.Message == "" && (unknown || pod.Status.Phase == corev1.PodFailed):
		pod.Status.Phase, pod.Status.Reason, pod.Status.Message = corev1.PodFailed, rejected.reason, rejected.message
	case ended != nil && pod.Status.Message == "":
		pod.Status.Phase, pod.Status.Reason, pod.Status.Message = corev1.PodFailed, ended.reason, ended.message
	case has[evidence.TeardownFailed] != nil || has["FailedKillPod"] != nil:
		// From 1.34 kubectl shows no sign of an ended pod's deletion.
		if unknown || pod.DeletionTimestamp == nil && s.detail < whole && evidence.PodEnded(pod) {
			pod.DeletionTimestamp = &metav1.Time{}
			pod.Status.Phase = cmp.Or(pod.Status.Phase, corev1.PodUnknown)
		}
	case unknown && has["Evicted"] != nil:
		pod.Status.Phase = corev1.PodFailed
		pod.Status.Reason = "Evicted"
		pod.Status.Message = has["Evicted"].message
	case unknown && slices.ContainsFunc(notes, func(n *note) bool { return n.topic == started }):
		pod.Status.Phase = corev1.PodRunning
	case unknown && slices.ContainsFunc(notes, func(n *note) bool { return evidence.IsStartFailure(n.reason) }):
		pod.Status.Phase = corev1.PodPending
	}
	if pod.Status.Reason == "Evicted" && pod.Status.Message == "" && has["Evicted"] != nil {
		pod.Status.Message = has["Evicted"].message
	}
	if s.detail < whole && has[started] != nil && has["FailedMount"] == nil && pod.Status.Phase == corev1.PodPending {
		pod.Status.Conditions = append(pod.Status.Conditions, corev1.PodCondition{Type: corev1.PodReadyToStartContainers, Status: corev1.ConditionTrue})
	}
	if s.detail == described && evidence.PodEnded(pod) && pod.Status.Reason == "" && !beingDeleted(pod) && stoppedByKubelet(pod, notes) {
		pod.DeletionTimestamp = &metav1.Time{}
	}
	if killing := has["Killing"]; killing != nil && killing.firstAge != nil && beingDeleted(pod) && pod.DeletionTimestamp.IsZero() && s.overdue == nil && has["FailedKillPod"] == nil {
		s.overdue = new(*killing.firstAge - time.Duration(ptr.Deref(pod.DeletionGracePeriodSeconds, corev1.DefaultTerminationGracePeriodSeconds))*time.Second)
	}
	if n := has["FailedScheduling"]; n != nil && pod.Spec.NodeName == "" && pod.Status.Phase == corev1.PodPending && evidence.PodCondition(pod, corev1.PodScheduled).Message == "" {
		pod.Status.Conditions = slices.Insert(pod.Status.Conditions, 0,
			corev1.PodCondition{Type: corev1.PodScheduled, Status: corev1.ConditionFalse, Reason: corev1.PodReasonUnschedulable, Message: n.message})
	}
	return notes
}

// stoppedByKubelet shows a deletion that kubectl hides: a pod that ends by itself has only its sidecars stopped.
func stoppedByKubelet(pod *corev1.Pod, notes []*note) bool {
	return slices.ContainsFunc(notes, func(n *note) bool {
		return n.firstAge != nil && slices.ContainsFunc(pod.Spec.Containers, func(c corev1.Container) bool {
			return strings.HasPrefix(n.message+" ", "Stopping container "+c.Name+" ")
		})
	})
}

func (j *joiner) joinLogs() {
	byContainer := map[string]*podEntry{}
	for _, s := range j.pods.entries {
		for _, status := range evidence.Statuses(s.object) {
			byContainer[status.ContainerID] = s
		}
	}
	delete(byContainer, "")
	for _, key := range slices.SortedFunc(maps.Keys(j.logs), func(a, b logKey) int { return j.logs[a].serial - j.logs[b].serial }) {
		log := j.logs[key]
		s := byContainer[log.Refusal[strings.LastIndex(log.Refusal, " ")+1:]]
		if s == nil {
			if log.node != "" {
				key.writer.unnamed = 0 // one journal may hold several nodes' agents
			}
			s = j.podOf(key.writer, log.at, func(p *corev1.Pod) bool { return log.Refusal != "" && (beingDeleted(p) || evidence.PodEnded(p)) })
		}
		s.object.Spec.NodeName = cmp.Or(s.object.Spec.NodeName, log.node)
		j.podLogs[s] = append(j.podLogs[s], log)
	}
}

// A Deployment's pods also have the hash of their template, which a rollout changes.
var generatedSuffix = regexp.MustCompile(`(?:-[b-df-hj-np-tv-xz24-9]{8,10})?-[^-]*$`)

// dateListedDeletions is for a table, which shows that a pod is Terminating but not since when.
// It cannot be longer than the pod has lived, and is about as long as its replacement has.
func (j *joiner) dateListedDeletions() {
	youngest := map[string]time.Duration{}
	limit := detect.DefaultThresholds().Overdue
	stem := func(pod *corev1.Pod) string {
		return pod.Namespace + "/" + generatedSuffix.ReplaceAllString(pod.Name, "")
	}
	for _, s := range j.pods.entries {
		if old, seen := youngest[stem(s.object)]; s.age != nil && !beingDeleted(s.object) && (!seen || *s.age < old) {
			youngest[stem(s.object)] = *s.age
		}
	}
	for _, s := range j.pods.entries {
		if pod := s.object; beingDeleted(pod) && pod.DeletionTimestamp.IsZero() && s.overdue == nil && s.age != nil && len(j.podNotes[s])+len(j.podLogs[s]) == 0 {
			replaced, has := youngest[stem(pod)]
			if *s.age < limit || has && (replaced < time.Minute || replaced < limit && pod.Status.Phase == corev1.PodRunning) {
				s.overdue = new(time.Duration(0))
			}
		}
	}
}
