package slurm

import (
	"bufio"
	"io"
	"regexp"
	"strings"
	"time"

	"github.com/wedge/wedge/harness/internal/evidence"
	"github.com/wedge/wedge/harness/internal/util/hostlist"
)

const longestLine = 16 << 20

// Each is anchored at the start of the message, where nothing that a user chose can stand.
var (
	logLine    = regexp.MustCompile(`^\[?(\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d)[^\s\]]*\]? +(.*)$`)
	reasonSet  = regexp.MustCompile(`^(?:_?update_node): node (\S+) reason set to: (.*)$`)
	resumed    = regexp.MustCompile(`^(?:(?:_?update_node): node (\S+) state set to (?:IDLE|ALLOCATED|MIXED|COMPLETING)\b|[Nn]ode (\S+) returned to service)`)
	jobStarted = regexp.MustCompile(`^(?:sched: (?:Allocate|_slurm_rpc_allocate_resources) JobId=\S+ NodeList=(\S+)|(?:sched/)?backfill: (?:_start_job: )?Started JobId=\S+ in \S+ on (\S+))`)
)

// slurmctld's own drains log no "reason set to", and on a node that is already drained they leave no trace but the error.
var ownDrains = []struct {
	reason  string
	pattern *regexp.Regexp
}{
	{"a drain by slurmctld", regexp.MustCompile(`^drain_nodes: node (\S+) state set to DRAIN`)},
	{"Epilog error", regexp.MustCompile(`^error: \w+: .{0,80} epilog error on (\S+), draining the node`)},
	{"Prolog error", regexp.MustCompile(`^error: (?:\w+: )?Prolog (?:or job env setup )?failure on node (\S+), draining the node`)},
	{"Prolog/Epilog failure", regexp.MustCompile(`^error: Prolog/Epilog failure on nodes ([^\s,]+)`)},
	{"Duplicate jobid", regexp.MustCompile(`^error: Duplicate jobid on nodes ([^\s,]+)`)},
	{"an invalid registration", regexp.MustCompile(`^error: Setting node (\S+) state to (?:INVAL|DRAIN)\b`)},
}

// ReadHistory adds what a slurmctld log tells of these nodes. Times are in the zone given.
func ReadHistory(log io.Reader, zone *time.Location, history map[string][]evidence.SlurmEvent) error {
	lines := bufio.NewScanner(log)
	lines.Buffer(nil, longestLine)
	for lines.Scan() {
		if !strings.Contains(lines.Text(), "ode") && !strings.Contains(lines.Text(), "Started") {
			continue // spares most lines of a large log the patterns
		}
		line := logLine.FindStringSubmatch(lines.Text())
		if line == nil {
			continue
		}
		event, nodes := eventOf(line[2])
		if nodes == "" {
			event, nodes = ownDrainOf(line[2])
		}
		event.Line = line[0]
		event.Time, _ = time.ParseInLocation("2006-01-02T15:04:05", line[1], zone)
		names, _ := hostlist.Expand(nodes) // (null), for a job that got no node
		for _, name := range names {
			if events, wanted := history[name]; wanted {
				history[name] = Add(events, event)
			}
		}
	}
	return lines.Err()
}

// eventOf returns no nodes for a message that tells of none.
func eventOf(message string) (event evidence.SlurmEvent, nodes string) {
	if match := reasonSet.FindStringSubmatch(message); match != nil {
		return evidence.SlurmEvent{Reason: match[2]}, match[1]
	}
	if match := resumed.FindStringSubmatch(message); match != nil {
		return evidence.SlurmEvent{Resumed: true}, match[1] + match[2]
	}
	if match := jobStarted.FindStringSubmatch(message); match != nil {
		return evidence.SlurmEvent{}, match[1] + match[2]
	}
	return evidence.SlurmEvent{}, ""
}

func ownDrainOf(message string) (event evidence.SlurmEvent, nodes string) {
	for _, drain := range ownDrains {
		if match := drain.pattern.FindStringSubmatch(message); match != nil {
			return evidence.SlurmEvent{Reason: drain.reason, BySlurm: true}, match[1]
		}
	}
	return evidence.SlurmEvent{}, ""
}

// Add keeps only the last of a run of job starts.
func Add(events []evidence.SlurmEvent, event evidence.SlurmEvent) []evidence.SlurmEvent {
	isStart := func(e evidence.SlurmEvent) bool { return e.Reason == "" && !e.Resumed }
	if last := len(events) - 1; last >= 0 && isStart(events[last]) && isStart(event) {
		events = events[:last]
	}
	return append(events, event)
}
