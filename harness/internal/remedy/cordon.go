package remedy

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/wedge/wedge/harness/internal/evidence"
)

// cordonedBy tells whether an earlier run of a remedy left the node cordoned.
func cordonedBy(remedy string, node *corev1.Node) bool {
	mark, marked := evidence.CordonMarkOf(node)
	return marked && mark.Remedy == remedy
}

// outOfService sets the plan's actions: it cordons and drains the nodes, does the work, and uncordons them.
// All are cordoned first, so that no pod moves from one to the next. A node that someone else cordoned stays so.
func (p *Plan) outOfService(mark evidence.CordonMark, nodes []*corev1.Node, work []Action) {
	var cordons, drains, uncordons []Action
	for _, node := range nodes {
		drains = append(drains, Action{Description: "drain " + node.Name, Verb: Drain, Node: node.Name})
		switch {
		case !node.Spec.Unschedulable:
			cordons = append(cordons, Action{Description: "cordon " + node.Name, Verb: Cordon, Node: node.Name, Mark: mark})
			uncordons = append(uncordons, uncordon(node))
		case cordonedBy(mark.Remedy, node):
			p.Preconditions = append(p.Preconditions, leftCordoned(node))
			uncordons = append(uncordons, uncordon(node))
		default:
			p.Preconditions = append(p.Preconditions, node.Name+" has a cordon that is not this remedy's, and keeps it")
		}
	}
	p.Actions = slices.Concat(cordons, drains, work, uncordons)
}

// backInService ends the plan with the uncordon that an earlier run did not reach.
func (p *Plan) backInService(node *corev1.Node) {
	p.Preconditions = append(p.Preconditions, leftCordoned(node))
	p.Actions = append(p.Actions, uncordon(node))
}

func leftCordoned(node *corev1.Node) string { return "an earlier run left " + node.Name + " cordoned" }

func uncordon(node *corev1.Node) Action {
	return Action{Description: "uncordon " + node.Name, Verb: Uncordon, Node: node.Name}
}
