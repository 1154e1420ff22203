package remedy

import (
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/wedge/wedge/harness/internal/detect"
	"github.com/wedge/wedge/harness/internal/evidence"
)

// However low a threshold is set, one failure may be chance.
const fewestFailures = 2

const quarantineHostID = "quarantine-host"

var quarantineHost = Remedy{
	ID: quarantineHostID, Risk: "high", Finding: "repeat-offender-host",
	Summary: "Cordons and drains the nodes of a host, has the provider recreate them elsewhere, and drafts a ticket. " +
		"Refuses below `hostFailures` failures, and always after only one.",
	plan: planQuarantine,
}

func hostOf(in detect.Input, subject string) string {
	if node := nodeOf(in, subject); node != nil {
		return node.Labels[evidence.HostLabel]
	}
	if host, isHost := strings.CutPrefix(subject, "host/"); isHost {
		return host
	}
	return ""
}

func planQuarantine(in detect.Input, subject string) (Plan, error) {
	host := hostOf(in, subject)
	if host == "" {
		return refuse("the physical host of " + subject + " is not known")
	}
	mark := evidence.CordonMark{Remedy: quarantineHostID, Subject: "host/" + host}
	failures := detect.FailuresByHost(in.Set)[host]
	needed := max(fewestFailures, in.HostFailures)
	proven := len(failures) >= needed

	// The records of failures expire, so a quarantine that has begun goes on without them.
	var toMove, moved []*corev1.Node
	for _, node := range in.Nodes {
		earlier, _ := evidence.CordonMarkOf(node)
		begun := earlier == mark
		onHost := node.Labels[evidence.HostLabel] == host
		switch {
		case onHost && (proven || begun):
			toMove = append(toMove, node)
		case begun:
			moved = append(moved, node)
		}
	}
	nodes := slices.Concat(toMove, moved)
	if !proven && len(nodes) == 0 {
		return refuse(fmt.Sprintf("host %s has %d of the %d failures that a quarantine needs", host, len(failures), needed))
	}

	plan := Plan{
		Check: "the nodes are ready, and on other hosts",
		Done: func(in detect.Input) bool {
			return !slices.ContainsFunc(nodes, func(node *corev1.Node) bool { return !readyElsewhere(in.Node(node.Name), host) })
		},
	}
	if proven {
		plan.Preconditions = []string{fmt.Sprintf("host %s has failed %d times", host, len(failures))}
		plan.Ticket = ticket(host, failures)
	}
	var recreations []Action
	for _, node := range toMove {
		recreations = append(recreations, Action{Description: "have the provider recreate " + node.Name, Verb: RunHook, Node: node.Name, Hook: RecreateHook})
	}
	plan.outOfService(mark, toMove, recreations)
	for _, node := range moved {
		plan.backInService(node)
	}
	for i := plan.BeforeCheck(); i < len(plan.Actions); i++ {
		plan.Actions[i].Moved = true
	}
	return plan, nil
}

func readyElsewhere(node *corev1.Node, host string) bool {
	if node == nil || !evidence.NodeReady(node) {
		return false
	}
	now := node.Labels[evidence.HostLabel]
	return now != "" && now != host
}

func ticket(host string, failures []evidence.Disruption) string {
	var text strings.Builder
	fmt.Fprintf(&text, "Physical host %s has failed %d times\n\nIts nodes stopped reporting, with no notice and outside maintenance:\n", host, len(failures))
	for _, failure := range failures {
		fmt.Fprintf(&text, "- %s at %s\n", failure.Node, failure.Time.UTC().Format(time.RFC3339))
	}
	text.WriteString("\nWe are moving our nodes off it. Please check the host, and keep it out of service until it is repaired.\n")
	return text.String()
}
