package fault

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"time"

	"github.com/wedge/wedge/harness/internal/agent/nodeops"
	"github.com/wedge/wedge/harness/internal/lab"
	"github.com/wedge/wedge/harness/internal/util/command"
	"github.com/wedge/wedge/harness/internal/verdict/history"
)

// A packetFilter chooses among the packets that one node sends, forwards or receives.
type packetFilter struct {
	target target
	// matches are nftables expressions, such as `tcp dport 6443`, of which a packet must meet one.
	// They see the address and port of a service's pod, never those of the service.
	matches []string
}

// A treatment is what becomes of the packets chosen.
type treatment struct {
	// only, if set, is an nftables expression that spares the packets that do not meet it.
	only string
	// verdict is an nftables statement, such as drop. With none, the agent holds the packets back.
	verdict       string
	delay         time.Duration
	bitsPerSecond int64
}

var dropped = treatment{verdict: "drop"}

// treatPackets holds a fault on each filter's node. Its release fails if it has touched no packet on any of them.
func (s *stepRun) treatPackets(ctx context.Context, how treatment, filters ...packetFilter) error {
	table := lab.RandomName("fault-")
	var targets []string
	for _, filter := range filters {
		if err := s.hold(ctx, filter.target, how.fault(table, filter.matches)); err != nil {
			return err
		}
		targets = append(targets, filter.target.name)
	}
	// The newest is released first, so this runs while the counters are still there.
	s.addHeld(history.Fault{Verb: s.Verb, Target: strings.Join(targets, "; ")}, func() error {
		ctx, cancel := lab.CleanUpContext(ctx)
		defer cancel()
		return checkTouched(ctx, table, filters)
	})
	return nil
}

// Each packet passes one of the three hooks. At this priority a request's destination has been translated, and a reply's source has yet to be.
// With goto, a packet that meets several matches is treated once.
const packetChains = `
  counter touched {}
  chain %s { %s counter name touched %s; }
  chain choose { %s }
  chain received { type filter hook input priority filter; jump choose; }
  chain forwarded { type filter hook forward priority filter; jump choose; }
  chain sent { type filter hook output priority filter; oifname != "lo" jump choose; }`

func (t treatment) fault(table string, matches []string) nodeops.Fault {
	var choices strings.Builder
	for _, match := range matches {
		fmt.Fprintf(&choices, "%s goto %s; ", match, nodeops.ChosenChain)
	}
	rules := firewallTable("ip "+table, fmt.Sprintf(packetChains, nodeops.ChosenChain, t.only, t.verdict, &choices))
	if t.verdict != "" {
		return nodeops.Fault{Shell: &rules}
	}
	return nodeops.Fault{Delay: &nodeops.Delay{Rules: rules, Table: table, By: t.delay, BitsPerSecond: t.bitsPerSecond}}
}

var (
	somePackets  = regexp.MustCompile(`packets [1-9]`)
	errUntouched = errors.New("it touched no packet, and so proves nothing; check whose traffic it names, and that some flows while it is held")
)

func checkTouched(ctx context.Context, table string, filters []packetFilter) error {
	var unread error
	for _, filter := range filters {
		counter, err := filter.target.node.Exec("nft", "list", "counter", "ip", table, "touched").Run(ctx)
		if somePackets.MatchString(counter) {
			return nil
		}
		if err != nil {
			unread = fmt.Errorf("its packets on %s could not be counted; release it before that node goes down: %w", filter.target.node.Name(), err)
		}
	}
	if unread != nil {
		return unread
	}
	return errUntouched
}

// firewall puts chains in a table of their own, in the node's network namespace, so that faults compose.
func firewall(chains string) nodeops.Shell {
	return firewallTable("inet "+lab.RandomName("fault-"), chains)
}

func firewallTable(familyAndName, chains string) nodeops.Shell {
	table := "table " + familyAndName
	return nodeops.Shell{
		Inject: "nft " + command.Quote([]string{table + " {" + chains + "\n}"}),
		Check:  "nft list " + table + " >/dev/null",
		Undo:   "nft 'add " + table + "; delete " + table + "'",
	}
}
