package scenario

import (
	"errors"

	"go.yaml.in/yaml/v3"
)

// Pods chooses the processes of running pods, or of a node. It is an error if there is none.
type Pods struct {
	// A label selector, such as `app=train`. Give this or node.
	Pods Selector `json:"pods,omitempty"`
	// For a FUSE daemon that runs on a worker itself.
	Node Worker `json:"node,omitempty"`
	// One container of each; all unless set.
	Container string `json:"container,omitempty"`
}

// Nodes chooses among the arm's nodes. Give one of node, labels and hosting.
type Nodes struct {
	// A worker, such as worker-1.
	Node Worker `json:"node,omitempty"`
	// The nodes that match this label selector.
	Labels Selector `json:"labels,omitempty"`
	// The nodes of the running pods that match this label selector.
	Hosting Selector `json:"hosting,omitempty"`
	// It is no error if there is none.
	Optional bool `json:"optional,omitempty"`
}

func (*Pods) check(d *decoder, node *yaml.Node) { d.podsOrNode(node, "this step") }

func (*Nodes) check(d *decoder, node *yaml.Node) {
	d.exactlyOne(node, "this step", "node", "labels", "hosting")
}

func (d *decoder) podsOrNode(node *yaml.Node, what string) {
	if d.exactlyOne(node, what, "pods", "node") == "pods" && d.batch {
		d.failAt(node, "pods", errors.New("this lab has no pods; name a node"))
	}
}
