package slurm

import (
	"regexp"
	"slices"
	"strings"

	"github.com/wedge/wedge/harness/internal/evidence"
)

// Messages of slurmctld, slurmd and slurmstepd that go with a drain. The group is the nodes; slurmd's own messages have none.
var drainMessages = []struct {
	reason  string
	pattern *regexp.Regexp
}{
	{"Kill task failed", regexp.MustCompile(`STEPD TERMINATED ON (\S+) AT .*DUE TO JOB NOT ENDING WITH SIGNALS`)},
	{"Kill task failed", regexp.MustCompile(`^error: slurmd error running JobId=\S+ on [Nn]ode\(s\)=(\S+): Kill task failed`)},
	{"Low RealMemory", regexp.MustCompile(`^(?:error|debug\d?): +Node (\S+) has low real_memory size`)},
	{"Low TmpDisk", regexp.MustCompile(`^(?:error|debug\d?): +Node (\S+) has low tmp_disk size`)},
	{"Low socket*core*thread count", regexp.MustCompile(`^(?:error|debug\d?): +Node (\S+) has low (?:socket\*core|cpu count)`)},
	{"gres/gpu count reported lower than configured", regexp.MustCompile(`^(?:error: )?(?:\w+: )?gres/\w+(?::| on node (\S+?):?)? count (?:too low|reported lower)(?: on node (\S+))?`)},
	{"gres/gpu count changed", regexp.MustCompile(`^error: (?:\w+: )?gres/\w+: count changed (?:for|on) node (\S+)`)},
	{"Not responding", regexp.MustCompile(`^error: Nodes (\S+) not responding, setting DOWN`)},
	{"ResumeTimeout reached", regexp.MustCompile(`^(?:\w+: )?[Nn]ode (\S+) not resumed by ResumeTimeout`)},
	{"Node unexpectedly rebooted", regexp.MustCompile(`^(?:\w+: )?Node (\S+) unexpectedly rebooted`)},
	{"Prolog error", regexp.MustCompile(`^error: (?:\w+: )?Prolog (?:or job env setup |launch )?failure on node (\S+?),? |^error: (?:\[job \d+\] )?prolog failed`)},
	{"Epilog error", regexp.MustCompile(`^error: .{0,60}[Ee]pilog error on (?:node )?(\S+?),? |^error: (?:\[job \d+\] )?epilog failed`)},
	{"Duplicate jobid", regexp.MustCompile(`^error: Duplicate jobid on nodes? (\S+?),? `)},
	{"batch job complete failure", regexp.MustCompile(`^error: slurmd error running JobId=\S+ on [Nn]ode\(s\)=(\S+): `)},
}

var setWithReason = regexp.MustCompile(`^error: Setting node (\S+) state to \w+ with reason: ?(.*)`)

// ReadMessage reads a line of any of Slurm's logs, without its time. It knows more than ReadHistory,
// since a paste may have no scontrol beside it. Nodes is empty if the message is about its writer's own node.
func ReadMessage(message string) (event evidence.SlurmEvent, nodes string, ok bool) {
	event, nodes = eventOf(message)
	if nodes != "" {
		return event, nodes, true
	}
	if match := setWithReason.FindStringSubmatch(message); match != nil {
		return evidence.SlurmEvent{Reason: match[2]}, match[1], true
	}
	for _, known := range drainMessages {
		if match := known.pattern.FindStringSubmatch(message); match != nil {
			return evidence.SlurmEvent{Reason: known.reason}, strings.Join(match[1:], ""), true
		}
	}
	return event, "", false
}

var (
	recordReason = regexp.MustCompile(`(?:^|\s)Reason=(.*?)(?: ?\[[^\s\]]+@([^\]]+)\]|\s(?:Comment|Extra|InstanceId|ReservationName)=|$)`)
	recordEnd    = regexp.MustCompile(`\s(?:Reason|Comment|Extra)=`)
)

// ParseRecord reads one node of `scontrol show node`, with its lines joined as -o does. Since is when the reason was set.
func ParseRecord(record string) (node evidence.SlurmNode, since string) {
	fields := recordEnd.Split(" "+record, 2)[0]
	node = ParseNodes("NodeName=" + evidence.SomeNode + " " + fields)[0]
	if match := recordReason.FindStringSubmatch(record); match != nil {
		node.Reason = strings.TrimSpace(match[1])
		since = match[2]
	}
	if node.Reason != "" && (len(node.State) == 0 || slices.Contains(node.State, "INVALID_REG") && !node.OutOfService()) {
		node.State = append(node.State, "DRAIN")
	}
	node.State = States(strings.Join(node.State, "+"))
	return node, since
}

var shortStates = map[string]string{"DRAINED": "DRAIN", "DRAINING": "DRAIN", "DRNG": "DRAIN", "INVAL": "DRAIN", "FAILG": "FAIL", "FAILING": "FAIL"}

// States reads a state as sinfo or scontrol writes it.
func States(text string) (states []string) {
	for state := range strings.SplitSeq(strings.ToUpper(text), "+") {
		state = strings.TrimRight(state, "*~#!%$@^-")
		if long, ok := shortStates[state]; ok {
			state = long
		}
		if state != "" {
			states = append(states, state)
		}
	}
	return states
}
