package lab

import (
	"context"

	"github.com/wedge/wedge/harness/internal/agent/nodeops"
	"github.com/wedge/wedge/harness/internal/util/command"
)

// A Node is one of a lab's hosts. It can be reached even when its network is cut.
type Node interface {
	Name() string
	// Down tells whether the node was switched off on purpose.
	Down() bool
	// Disturb notes that the arm has done something that may take the node out.
	Disturb()
	// Shell runs a script. A status other than 0 is no error.
	Shell(ctx context.Context, script string) (output string, status int, err error)
	// Exec returns a command that runs on the node.
	Exec(args ...string) command.Command
	// Copy puts a file of this host on the node.
	Copy(ctx context.Context, from, to string) error
	// Do has the node's agent carry out an action.
	Do(ctx context.Context, action nodeops.Action) error
	// Hold puts a fault in place, until release is called or this process ends. If the fault ends sooner, lapsed hears why.
	Hold(ctx context.Context, fault nodeops.Fault, lapsed func(error)) (release func() error, err error)
}

// Nodes lists containers as the nodes that they are.
func Nodes(containers []*Container) []Node {
	nodes := make([]Node, len(containers))
	for i, container := range containers {
		nodes[i] = container
	}
	return nodes
}
