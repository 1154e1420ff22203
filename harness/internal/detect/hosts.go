package detect

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/wedge/wedge/harness/internal/evidence"
	"github.com/wedge/wedge/reports"
)

var repeatOffenderHost = Detector{
	ID:      "repeat-offender-host",
	Summary: "Nodes on one physical host have failed `hostFailures` times, and the host still carries a node.",
	Causes:  []Cause{{"host-failure", "They stopped reporting with no notice, outside maintenance, and were not spot nodes."}},
	detect: func(in Input) (findings []Finding) {
		for host, failures := range FailuresByHost(in.Set) {
			nodes := NodesOnHost(in.Set, host)
			if len(failures) < in.HostFailures || len(nodes) == 0 {
				continue
			}
			f := Finding{Cause: "host-failure", Confidence: reports.Confirmed, Subject: "host/" + host, Remedy: "quarantine-host",
				Summary: fmt.Sprintf("host %s has failed %d times, and still carries %s", host, len(failures), strings.Join(nodes, ", ")),
				Details: map[string]string{"host": host, "failures": strconv.Itoa(len(failures))},
				Next:    "kubectl get nodes -l " + evidence.HostLabel + "=" + host}
			for _, failure := range failures {
				f.Evidence = append(f.Evidence, quote("node/"+failure.Node, "stopped reporting at "+clock(failure.Time)))
			}
			findings = append(findings, f)
		}
		return append(findings, in.recordedOffenders()...)
	},
}

// Records this close together are of one outage.
const oneOutage = 10 * time.Minute

// recordedOffenders is for evidence with no NodeStates.
func (in Input) recordedOffenders() (findings []Finding) {
	outages, announced := map[string][]evidence.Disruption{}, map[string]time.Time{}
	for _, d := range slices.SortedStableFunc(slices.Values(in.Disruptions), func(a, b evidence.Disruption) int { return a.Time.Compare(b.Time) }) {
		node, past := in.nodes[d.Node], outages[d.Host]
		switch {
		case d.Kind == evidence.Preemption || d.Kind == evidence.Maintenance:
			announced[d.Node] = d.Time
		case d.Host == "" || len(past) > 0 && d.Time.Sub(past[len(past)-1].Time) < oneOutage:
		case d.Kind == evidence.NotReady && (d.Time.Sub(announced[d.Node]) < lookBack || node != nil && evidence.SignsOf(node).Spot):
		default:
			outages[d.Host] = append(past, d)
		}
	}
	for host, failures := range outages {
		if len(failures) < in.HostFailures {
			continue
		}
		f := Finding{Cause: "host-failure", Confidence: reports.Confirmed, Subject: "host/" + host,
			Summary: fmt.Sprintf("host %s has failed %d times", host, len(failures)), Details: map[string]string{"host": host, "failures": strconv.Itoa(len(failures))},
			Next: "kubectl get nodes -l " + evidence.HostLabel + "=" + host}
		for _, failure := range failures {
			f.Evidence = append(f.Evidence, quote(failure.Source, failure.Text))
			if failure.Kind != evidence.HostError {
				f.Confidence = reports.Likely
			}
		}
		findings = append(findings, f)
	}
	return findings
}

// FailuresByHost lists each host's unannounced outages. Nodes that are down together make one outage.
func FailuresByHost(ev *evidence.Set) map[string][]evidence.NodeState {
	failures, previous := map[string][]evidence.NodeState{}, map[string]evidence.NodeState{}
	for _, state := range ev.NodeStates {
		alreadyOut := false
		for _, other := range previous {
			alreadyOut = alreadyOut || other.Host == state.Host && !other.Ready
		}
		announced := state.Spot || state.Notice || state.Maintenance
		if state.Host != "" && previous[state.Node].Ready && !state.Ready && !announced && !alreadyOut {
			failures[state.Host] = append(failures[state.Host], state)
		}
		previous[state.Node] = state
	}
	return failures
}

// NodesOnHost lists the nodes that a host carries now.
func NodesOnHost(ev *evidence.Set, host string) (nodes []string) {
	for _, node := range ev.Nodes {
		if node.Labels[evidence.HostLabel] == host {
			nodes = append(nodes, node.Name)
		}
	}
	slices.Sort(nodes)
	return nodes
}
