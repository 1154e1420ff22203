package fault

import (
	"context"
	"fmt"

	"github.com/wedge/wedge/harness/internal/scenario"
)

func init() {
	register(&PartitionNode{}, &Partition{}, &PacketLoss{}, &DelayPackets{}, &LimitRate{}, &ResetConnections{}, &FailDNS{})
}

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

// Partition drops every packet chosen.
type Partition struct{ Traffic }

func (*Partition) Verb() scenario.Verb { return scenario.Verb{Name: "partition", Held: true} }

func (p *Partition) run(ctx context.Context, step *stepRun) error { return p.treat(ctx, step, dropped) }

// PacketLoss drops some of the packets chosen, at random.
type PacketLoss struct {
	Traffic
	// How many in a hundred.
	Percent int `json:"percent"`
}

func (*PacketLoss) Verb() scenario.Verb { return scenario.Verb{Name: "packetLoss", Held: true} }

func (p *PacketLoss) Validate(source scenario.Source) {
	p.Traffic.Validate(source)
	checkRange(source, "percent", p.Percent, 100)
}

// checkRange fails unless the key's value is from 1 to most.
func checkRange(source scenario.Source, key string, value, most int) {
	if value < 1 || value > most {
		source.Fail(key, fmt.Errorf("%s is %d; give a number from 1 to %d", key, value, most))
	}
}

func (p *PacketLoss) run(ctx context.Context, step *stepRun) error {
	return p.treat(ctx, step, treatment{only: fmt.Sprintf("numgen random mod 100 <= %d", p.Percent-1), verdict: "drop"})
}

// DelayPackets holds back each packet chosen.
type DelayPackets struct {
	Traffic
	By scenario.Duration `json:"by"`
}

func (*DelayPackets) Verb() scenario.Verb { return scenario.Verb{Name: "delayPackets", Held: true} }

func (d *DelayPackets) run(ctx context.Context, step *stepRun) error {
	return d.treat(ctx, step, treatment{delay: d.By.Scaled()})
}

// LimitRate sends the packets chosen through a slow link, which drops those that would wait over half a second. Each node has one such link.
type LimitRate struct {
	Traffic
	// The link's speed in kilobits a second, up to 100000.
	Kbps int `json:"kbps"`
}

// Every packet passes through the agent, which a faster link would outrun.
const fastestKbps = 100_000

func (*LimitRate) Verb() scenario.Verb { return scenario.Verb{Name: "limitRate", Held: true} }

func (l *LimitRate) Validate(source scenario.Source) {
	l.Traffic.Validate(source)
	checkRange(source, "kbps", l.Kbps, fastestKbps)
}

func (l *LimitRate) run(ctx context.Context, step *stepRun) error {
	return l.treat(ctx, step, treatment{bitsPerSecond: int64(l.Kbps) * 1000})
}

// ResetConnections answers each TCP packet chosen with a reset. An open connection breaks when it is next used, and a new one is refused.
type ResetConnections struct{ Traffic }

func (*ResetConnections) Verb() scenario.Verb {
	return scenario.Verb{Name: "resetConnections", Held: true}
}

func (r *ResetConnections) run(ctx context.Context, step *stepRun) error {
	// Resets are spared, or the rule would catch its own.
	return r.treat(ctx, step, treatment{only: "tcp flags & rst == 0", verdict: "reject with tcp reset"})
}

// FailDNS leaves the DNS queries of pods unanswered.
type FailDNS struct {
	// A label selector, such as `app=train`. Give this or node.
	Pods scenario.Selector `json:"pods,omitempty"`
	// A worker, for all its pods, those that start later too.
	Node scenario.Worker `json:"node,omitempty"`
	// Queries are refused, as when no server runs. Unless set, they time out.
	Refuse bool `json:"refuse,omitempty"`
}

const dnsPort = 53

func (*FailDNS) Verb() scenario.Verb { return scenario.Verb{Name: "failDNS", Held: true} }

func (*FailDNS) Validate(source scenario.Source) { source.PodsOrNode("failDNS") }

func (f *FailDNS) run(ctx context.Context, step *stepRun) error {
	how := dropped
	if f.Refuse {
		how = treatment{verdict: "reject"}
	}
	return Traffic{From: &Peer{Pods: f.Pods, Node: f.Node}, Port: dnsPort}.treat(ctx, step, how)
}
