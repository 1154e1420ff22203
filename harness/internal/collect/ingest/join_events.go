package ingest

import (
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/wedge/wedge/harness/internal/evidence"
)

// A warning that came this often goes on, whatever came after it.
const repeatedOften = 3

// withoutOvercome drops a pod's failures to start that it has since got past. Its notes are in the order of time.
func withoutOvercome(notes []*note) []*note {
	last := func(reason string, topics ...string) int {
		for i, n := range slices.Backward(notes) {
			if n.reason == reason && (len(topics) == 0 || slices.Contains(topics, n.topic)) {
				return i
			}
		}
		return -1
	}
	// Every event of kubelet about a container shows that the pod has its node and its volumes.
	mounted := last(started)
	running := last(started, started)
	scheduled := max(last("Scheduled"), mounted)
	var kept []*note
	for i, n := range notes {
		crashLoop := strings.Contains(n.message, "restarting failed container") && n.count >= repeatedOften
		overcome := n.reason == "FailedScheduling" && scheduled >= 0 ||
			slices.Contains([]string{"FailedMount", "FailedAttachVolume", "FailedCreatePodSandBox", "NetworkNotReady"}, n.reason) && i < mounted ||
			evidence.IsStartFailure(n.reason) && i < running && !crashLoop
		if !overcome {
			kept = append(kept, n)
		}
	}
	return kept
}

// dateByEvents gives a waiting pod the age that its events show, which needs no clock.
func dateByEvents(s *podEntry, notes []*note) {
	pod := s.object
	if s.age != nil || evidence.PodEnded(pod) || beingDeleted(pod) {
		return
	}
	var oldest *time.Duration
	var first time.Time
	for _, n := range notes {
		if n.firstAge != nil && (oldest == nil || *n.firstAge > *oldest) {
			oldest = n.firstAge
		}
		if !n.first.IsZero() && (first.IsZero() || n.first.Before(first)) {
			first = n.first
		}
	}
	// Events expire, so they show the whole of a pod's life only if its scheduling is among them.
	fromTheStart := slices.ContainsFunc(notes, func(n *note) bool { return n.reason == "Scheduled" })
	switch {
	case oldest != nil && (pod.CreationTimestamp.IsZero() || fromTheStart && s.detail == described && pod.Status.Phase == corev1.PodPending):
		s.age = oldest
	case pod.CreationTimestamp.IsZero():
		pod.CreationTimestamp.Time = first
	}
}

// standingOtherNotes drops the warnings that a later event of the same object has followed, and the events that were kept only to show that.
func (j *joiner) standingOtherNotes() (standing []*note) {
	lastWell := map[ref]*note{}
	for _, n := range j.otherNotes {
		if n.reason == wentOn {
			lastWell[n.about] = n
		}
	}
	for _, n := range j.otherNotes {
		well := lastWell[n.about]
		if n.warning && n.count < repeatedOften && well != nil && !j.timeOfNote(well).Before(j.timeOfNote(n)) {
			n.warning = false
		}
		if n.reason != wentOn {
			standing = append(standing, n)
		}
	}
	return standing
}
