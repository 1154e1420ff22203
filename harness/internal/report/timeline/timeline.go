// Package timeline boils an arm's history down to lanes of states, and the moments that mark them.
package timeline

import (
	"cmp"
	"slices"
	"time"

	"github.com/wedge/wedge/harness/internal/verdict/history"
)

// A timeline is bounded, however long or busy its arm was.
const (
	spansPerLane = 200
	mostLanes    = 200
	mostMarks    = 300
)

// Group is a kind of lane.
type Group string

// The groups of lanes.
const (
	Workloads Group = "workloads"
	Jobs      Group = "jobs"
	Pods      Group = "pods"
	Nodes     Group = "nodes"
	GPUs      Group = "GPUs"
)

// Groups lists them from top to bottom.
var Groups = []Group{Workloads, Jobs, Pods, Nodes, GPUs}

// Tone is how a state looks at a glance. It is no verdict.
type Tone string

// The tones.
const (
	Idle    Tone = "idle"
	Working Tone = "working"
	Waiting Tone = "waiting"
	Broken  Tone = "broken"
)

// A State is what something was for a while. The zero value is that it was not there.
type State struct {
	Text string
	Tone Tone
}

// A Span is timed from the arm's start, as is all else.
type Span struct {
	State
	From, To time.Duration
}

// A Lane follows one thing.
type Lane struct {
	Group Group
	Name  string
	// id tells apart things that had the same name in turn.
	id      string
	changes []change
}

type change struct {
	at time.Duration
	State
}

// A Timeline is one arm's.
type Timeline struct {
	// Began is nil if the arm never got a place in a lab.
	Began  *history.Began
	Length time.Duration
	Steps  []Step
	// Outcome and Symptom are what was observed, if anything.
	Outcome *history.Outcome
	Symptom *history.Symptom
	// Clipped is set if there was more than a timeline holds.
	Clipped bool

	lanes    []*Lane
	marks    []Mark
	start    time.Time
	ended    bool
	reported map[history.Match]bool
}

// Add takes the arm's next entry.
func (t *Timeline) Add(e history.Entry) {
	if e.Began != nil {
		*t = Timeline{Began: e.Began, start: e.Time, reported: map[history.Match]bool{}}
	}
	if t.Began == nil || t.ended {
		return
	}
	t.Length = max(t.Length, t.since(e.Time))
	t.ended = e.Ended
	switch {
	case e.Object != nil:
		t.addObject(e.Object)
	case e.Facts != nil:
		t.addFacts(e.Facts)
	default:
		t.addMark(e)
	}
}

func (t *Timeline) since(moment time.Time) time.Duration { return max(0, moment.Sub(t.start)) }

// set notes a state as of the latest entry, and returns the lane, or nil if there is no room for it.
func (t *Timeline) set(group Group, name, id string, state State) *Lane {
	i := slices.IndexFunc(t.lanes, func(l *Lane) bool { return l.Group == group && l.Name == name && l.id == id })
	if i < 0 && len(t.lanes) < mostLanes {
		i = len(t.lanes)
		t.lanes = append(t.lanes, &Lane{Group: group, Name: name, id: id})
	}
	if i < 0 {
		t.Clipped = true
		return nil
	}
	lane := t.lanes[i]
	// What was foreseen for later gives way to what has now been seen.
	lane.changes = slices.DeleteFunc(lane.changes, func(c change) bool { return c.at >= t.Length })
	if len(lane.changes) >= spansPerLane {
		t.Clipped = true
		lane.changes = append(lane.changes[:spansPerLane-2], change{lane.changes[spansPerLane-2].at, State{"changed too often to draw", Waiting}})
	}
	if n := len(lane.changes); n == 0 || lane.changes[n-1].State != state {
		lane.changes = append(lane.changes, change{t.Length, state})
	}
	return lane
}

// Spans gives a lane's states in order.
func (t *Timeline) Spans(lane *Lane) (spans []Span) {
	for i, c := range lane.changes {
		to := t.Length
		if i+1 < len(lane.changes) {
			to = min(to, lane.changes[i+1].at)
		}
		if c.State != (State{}) && c.at <= t.Length {
			spans = append(spans, Span{c.State, c.at, to})
		}
	}
	return spans
}

// In gives up to limit of a group's lanes, machines by name and all else by first appearance, and how many it left out.
// Those that were broken for longest are the last to be left out.
func (t *Timeline) In(group Group, limit int) (lanes []*Lane, omitted int) {
	broken := map[*Lane]time.Duration{}
	for _, lane := range t.lanes {
		spans := t.Spans(lane)
		if lane.Group != group || len(spans) == 0 {
			continue
		}
		lanes = append(lanes, lane)
		for _, span := range spans {
			if span.Tone == Broken {
				broken[lane] += span.To - span.From
			}
		}
	}
	kept := slices.SortedStableFunc(slices.Values(lanes), func(a, b *Lane) int { return cmp.Compare(broken[b], broken[a]) })
	kept = kept[:min(limit, len(kept))]
	omitted = len(lanes) - len(kept)
	if group == Nodes || group == GPUs {
		slices.SortFunc(lanes, func(a, b *Lane) int { return cmp.Compare(a.Name, b.Name) })
	}
	return slices.DeleteFunc(lanes, func(l *Lane) bool { return !slices.Contains(kept, l) }), omitted
}
