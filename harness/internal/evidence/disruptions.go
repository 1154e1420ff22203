package evidence

import (
	"slices"
	"time"
)

// DisruptionKind says what befell a node.
type DisruptionKind string

// Shutdown is an orderly one, and NotReady is a node that stopped reporting. Neither says why.
const (
	Preemption  DisruptionKind = "preemption"
	Maintenance DisruptionKind = "maintenance"
	HostError   DisruptionKind = "host error"
	Shutdown    DisruptionKind = "shutdown"
	NotReady    DisruptionKind = "not ready"
)

// A Disruption is a record of a node's or a node pool's interruption.
// A watch on the node, one look at it, an event, a metric and a provider's log all give this record.
type Disruption struct {
	Remark
	Kind DisruptionKind `json:"kind"`
	// Time is when it began, or zero if that is not known.
	Time time.Time `json:"time,omitzero"`
	Pool string    `json:"pool,omitempty"`
	Host string    `json:"host,omitempty"`
	Spot bool      `json:"spot,omitempty"`
	// Provider is set if the record is the cloud provider's own.
	Provider bool `json:"provider,omitempty"`
	// Watched is set if a watch on the node saw it begin. Only then is it known whether it has Ended, and when.
	Watched bool       `json:"watched,omitempty"`
	Ended   *time.Time `json:"ended,omitempty"`
}

// LastsUntil tells whether it still went on at a later time. One that nobody watched is presumed to last so long.
func (d Disruption) LastsUntil(later time.Time, presumed time.Duration) bool {
	if !d.Watched {
		return later.Sub(d.Time) < presumed
	}
	return d.Ended == nil || later.Before(*d.Ended)
}

// Disruptions lists those that a node's signs show, without their times.
func (s NodeSigns) Disruptions(node string) (all []Disruption) {
	add := func(kind DisruptionKind, text string) {
		remark := Remark{Node: node, Source: "node/" + node, Text: text}
		all = append(all, Disruption{Remark: remark, Kind: kind, Host: s.Host, Spot: s.Spot, Provider: kind != NotReady})
	}
	switch {
	case s.Maintenance:
		add(Maintenance, MaintenanceLabel+"=ONGOING")
	case s.Notice && s.Spot:
		add(Preemption, NoticeTaint+" on a spot node")
	case s.Notice:
		add(Maintenance, NoticeTaint+" on a node that is not spot")
	}
	if !s.Ready {
		add(NotReady, "condition Ready is not True")
	}
	return all
}

// AllDisruptions lists the recorded disruptions, and those that NodeStates show.
func (s *Set) AllDisruptions() []Disruption {
	all := slices.Clone(s.Disruptions)
	// open has, for each node, the places in all of the disruptions that have not ended.
	open := map[string][]int{}
	for _, state := range s.NodeStates {
		shown := state.Disruptions(state.Node)
		var stillOpen []int
		for _, i := range open[state.Node] {
			same := slices.IndexFunc(shown, func(d Disruption) bool { return d.Kind == all[i].Kind })
			if same < 0 {
				all[i].Ended = &state.Time
				continue
			}
			stillOpen = append(stillOpen, i)
			shown = slices.Delete(shown, same, same+1)
		}
		for _, d := range shown {
			d.Time = state.Time
			d.Text += " at " + state.Time.UTC().Format(time.RFC3339)
			d.Watched = true
			stillOpen = append(stillOpen, len(all))
			all = append(all, d)
		}
		open[state.Node] = stillOpen
	}
	return all
}
