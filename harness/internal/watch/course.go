package watch

import (
	"fmt"
	"maps"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/wedge/wedge/harness/internal/evidence"
	"github.com/wedge/wedge/harness/internal/lab"
	"github.com/wedge/wedge/harness/internal/scenario/condition"
	"github.com/wedge/wedge/harness/internal/util/timescale"
)

// A course is what has happened in an arm so far, which no object shows.
type course struct {
	// specs and edited are by kind. Observations share edited, so it is replaced and never changed.
	specs  map[string]string
	edited map[string]time.Time

	lastStep                 time.Time
	disturbing, disturbances int
}

// NoteStep is called as a step begins, and as it ends.
func (w *Watcher) NoteStep() {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.course.lastStep = time.Now()
}

// Disturb says that a step is disturbing the control plane, until ended is called.
func (w *Watcher) Disturb() (ended func()) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.course.disturbing++
	w.course.disturbances++
	return func() {
		w.mu.Lock()
		defer w.mu.Unlock()
		w.course.disturbing--
	}
}

func (c *course) noteEdits(reading lab.Reading, now time.Time) {
	specs := map[string]string{}
	for kind, objects := range reading.Objects {
		var text strings.Builder
		for _, object := range objects {
			fmt.Fprint(&text, object.GetUID(), object.GetGeneration(), object.GetLabels())
		}
		specs[kind.Kind] = text.String()
	}
	specs["Node"] = specsOf(reading.Evidence.Nodes)
	edited := maps.Clone(c.edited)
	if edited == nil {
		edited = map[string]time.Time{}
	}
	for kind, text := range specs {
		specs[kind] = fmt.Sprintln(text, reading.Deletions[kind])
		if before, known := c.specs[kind]; !known || before != specs[kind] {
			edited[kind] = now
		}
	}
	c.specs = specs
	c.edited = edited
}

// specsOf stands in for a generation, which nodes do not have.
func specsOf(nodes []*corev1.Node) string {
	var text strings.Builder
	for _, node := range nodes {
		fmt.Fprint(&text, node.UID, node.Labels, node.Spec.Taints, evidence.NodeReady(node), evidence.GPUsIn(node.Status.Allocatable))
	}
	return text.String()
}

func (c *course) view(now, changedAt time.Time) *condition.Lab {
	return &condition.Lab{
		Edited:       c.edited,
		SinceStep:    timescale.Undo(now.Sub(c.lastStep)),
		SinceChange:  timescale.Undo(now.Sub(changedAt)),
		Disturbed:    c.disturbing > 0,
		Disturbances: c.disturbances,
	}
}
