package fault

import (
	"context"

	"github.com/wedge/wedge/harness/internal/agent/nodeops"
	"github.com/wedge/wedge/harness/internal/lab"
	"github.com/wedge/wedge/harness/internal/scenario"
	"github.com/wedge/wedge/harness/internal/util/command"
)

func init() { register(&PartitionNode{}) }

// PartitionNode drops all of a node's traffic, its pods' too.
type PartitionNode struct{ scenario.Nodes }

func (*PartitionNode) Verb() scenario.Verb { return scenario.Verb{Name: "partitionNode", Held: true} }

func (p *PartitionNode) run(ctx context.Context, step *stepRun) error {
	return step.onNodes(ctx, p.Nodes, func(t target) error {
		t.node.Disturb()
		return step.holdShell(ctx, t, firewall(`
  chain in { type filter hook prerouting priority raw; iifname "eth0" drop; }
  chain out { type filter hook postrouting priority raw; oifname "eth0" drop; }`))
	})
}

// firewall puts chains in a table of their own, in the node's network namespace, so that faults compose.
func firewall(chains string) nodeops.Shell {
	table := "table inet " + lab.RandomName("fault-")
	return nodeops.Shell{
		Inject: "nft " + command.Quote([]string{table + " {" + chains + "\n}"}),
		Check:  "nft list " + table + " >/dev/null",
		Undo:   "nft 'add " + table + "; delete " + table + "'",
	}
}
