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
		for host, failures := range failuresByHost(in.disruptions) {
			nodes := NodesOnHost(in.Set, host)
			// Files need not list the nodes.
			if len(failures) >= in.HostFailures && (len(nodes) > 0 || in.Excerpt != nil) {
				findings = append(findings, repeatOffender(host, failures, nodes))
			}
		}
		return findings
	},
}

func repeatOffender(host string, failures []evidence.Disruption, nodes []string) Finding {
	f := Finding{
		Cause:      "host-failure",
		Confidence: reports.Confirmed,
		Subject:    "host/" + host,
		Remedy:     "quarantine-host",
		Summary:    fmt.Sprintf("host %s has failed %d times", host, len(failures)),
		Details:    map[string]string{"host": host, "failures": strconv.Itoa(len(failures))},
		Next:       "kubectl get nodes -l " + evidence.HostLabel + "=" + host,
	}
	if len(nodes) > 0 {
		f.Summary += ", and still carries " + strings.Join(nodes, ", ")
	}
	for _, failure := range failures {
		f.Evidence = append(f.Evidence, quote(failure.Source, failure.Text))
		// Without a watch, a notice may have come and gone unrecorded.
		if failure.Kind != evidence.HostError && !failure.Watched {
			f.Confidence = reports.Likely
		}
	}
	return f
}

// Records this close together are of one outage, unless a watch saw the first one end.
const oneOutage = 10 * time.Minute

// FailuresByHost lists each host's unannounced outages, oldest first. Nodes that are down together make one outage.
func FailuresByHost(ev *evidence.Set) map[string][]evidence.Disruption {
	return failuresByHost(ev.AllDisruptions())
}

func failuresByHost(disruptions []evidence.Disruption) map[string][]evidence.Disruption {
	failures := map[string][]evidence.Disruption{}
	announcements := map[string]evidence.Disruption{}
	byTime := func(a, b evidence.Disruption) int { return a.Time.Compare(b.Time) }
	for _, d := range slices.SortedStableFunc(slices.Values(disruptions), byTime) {
		if d.Kind != evidence.HostError && d.Kind != evidence.NotReady {
			announcements[d.Node] = d
			continue
		}
		announcement, announced := announcements[d.Node]
		expected := d.Kind == evidence.NotReady && (d.Spot || announced && announcement.LastsUntil(d.Time, lookBack))
		alreadyDown := slices.ContainsFunc(failures[d.Host], func(earlier evidence.Disruption) bool { return earlier.LastsUntil(d.Time, oneOutage) })
		if d.Host != "" && !expected && !alreadyDown {
			failures[d.Host] = append(failures[d.Host], d)
		}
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
