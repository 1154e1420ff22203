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
		nodes, event.Reason = match[1], match[2]
	} else if match := resumed.FindStringSubmatch(message); match != nil {
		nodes, event.Resumed = match[1]+match[2], true
	} else if match := jobStarted.FindStringSubmatch(message); match != nil {
		nodes = match[1] + match[2]
	}
	return event, nodes
}

// Add keeps only the last of a run of job starts.
func Add(events []evidence.SlurmEvent, event evidence.SlurmEvent) []evidence.SlurmEvent {
	isStart := func(e evidence.SlurmEvent) bool { return e.Reason == "" && !e.Resumed }
	if last := len(events) - 1; last >= 0 && isStart(events[last]) && isStart(event) {
		events = events[:last]
	}
	return append(events, event)
}
