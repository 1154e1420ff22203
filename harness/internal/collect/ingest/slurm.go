package ingest

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/wedge/wedge/harness/internal/collect/ingest/paste"
	"github.com/wedge/wedge/harness/internal/collect/slurm"
	"github.com/wedge/wedge/harness/internal/evidence"
	"github.com/wedge/wedge/harness/internal/util/hostlist"
)

// A slurmState is what commands and logs have said of each node.
type slurmState struct {
	shown   map[string]shownNode
	history map[string][]evidence.SlurmEvent
}

type shownNode struct {
	evidence.SlurmNode
	since time.Time
	from  *origin
}

func newSlurmState() slurmState {
	return slurmState{map[string]shownNode{}, map[string][]evidence.SlurmEvent{}}
}

const mostSlurmNodes = 1 << 18

// hostsIn takes a list that was cut short or redacted as one name.
func (f *file) hostsIn(list string, line int) []string {
	hosts, err := hostlist.Expand(list)
	if err != nil || len(hosts) == 0 {
		return []string{cmp.Or(list, evidence.SomeNode)}
	}
	if len(f.slurm.shown)+len(f.slurm.history) > mostSlurmNodes {
		f.refuse(line, "it names over 262,144 Slurm nodes")
	}
	return hosts
}

// showNodes lets the later output win, but not with less of the same reason.
func (f *file) showNodes(list string, node evidence.SlurmNode, since string, from *origin) {
	f.recognised = true
	for _, name := range f.hostsIn(list, from.line) {
		node.Name, node.HostName = name, name
		if old, seen := f.slurm.shown[name]; !seen || !node.OutOfService() || !old.OutOfService() || !strings.HasPrefix(old.Reason, node.Reason) {
			f.slurm.shown[name] = shownNode{node, f.timeOf(since), from}
		}
	}
}

var (
	startsSlurmNode = regexp.MustCompile(`^(?:NodeName=\S|State=[A-Z+_*~]+ ThreadsPerCore|State=\S*(?:DRAIN|DOWN)|Reason=.*\[\S+@\S+\])`)
	slurmField      = regexp.MustCompile(`^[A-Z][\w/:]*=`)
	slurmVersion    = regexp.MustCompile(`\sVersion=(\d[\d.]*)`)
)

func (f *file) readSlurmNode() {
	first, _ := f.lines.Next()
	lines := []paste.Line{first}
	record := first.Trimmed()
	for len(lines) < 200 {
		line, ok := f.lines.Peek(0)
		after, _ := f.lines.Peek(1)
		// Some releases print an empty line inside a record.
		if after.Blank() && !after.Bulk {
			after, _ = f.lines.Peek(2)
		}
		gap := line.Blank() && !line.Bulk && slurmField.MatchString(after.Trimmed()) && !strings.HasPrefix(after.Trimmed(), "NodeName=")
		continues := slurmField.MatchString(line.Trimmed()) || line.Indent() > first.Indent() || line.MayContinue(lines[len(lines)-1]) || line.Elision()
		if !ok || !gap && (!continues || f.startsSomething(line) && !isReasonRow(line.Text)) {
			break
		}
		f.lines.Next()
		lines = append(lines, line)
		record = record + " " + line.Trimmed()
	}
	node, since := slurm.ParseRecord(record)
	if version := group(slurmVersion, record); version != "" {
		f.versions["slurm"] = version
	}
	// A line of slurm.conf or gres.conf says nothing of a node's state.
	f.recognised = true
	if node.Reason != "" || node.OutOfService() || strings.Contains(record, "CPUAlloc=") {
		f.showNodes(node.Name, node, since, &origin{place: place{file: f.name, line: first.Number}, lines: lines})
	}
}

var reasonRow = regexp.MustCompile(`^(\S.*?)\s+(?:[\w.-]+(?:\(\d+\))?)\s+(\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d)\s+(?:([a-z]+[*~#!%$@^-]?)\s+)?([\w.\[\],-]+)$`)

func isReasonRow(text string) bool {
	return len(text) < 4096 && strings.Contains(text, ":") && !stamped(text) && !strings.Contains(text, " AT ") && !strings.Contains(text, "Time=") && reasonRow.MatchString(text)
}

// readReasonRow reads a row of `sinfo -R` or `-Rl`, with or without its header.
func (f *file) readReasonRow(line paste.Line) bool {
	text := unbarred(line.Trimmed())
	if !isReasonRow(text) {
		return false
	}
	m := reasonRow.FindStringSubmatch(text)
	f.showNodes(m[4], evidence.SlurmNode{Reason: m[1], State: slurm.States(cmp.Or(m[3], "drain"))}, m[2], f.rowOrigin(line))
	return true
}

// An administrator's own mail, or `sinfo -h -o "%n %E"`, has a node and its reason with no header.
var bareReason = regexp.MustCompile(`^([\w.-]*\d[\w.\[\],-]*|[\w.-]+\[[\d,-]+\]):?\s+(?:(?i:dr[an]\w+|down)\*?:?\s+)?(Kill task failed(?: \(Jo.*)?)$`)

func (f *file) readBareReason(r record) bool {
	m := bareReason.FindStringSubmatch(r.text)
	if m != nil {
		f.showNodes(m[1], evidence.SlurmNode{Reason: m[2], State: slurm.States("drain")}, "", &origin{place: r.at})
	}
	return m != nil
}

var nodeState = regexp.MustCompile(`^(?i:idle|alloc|mix|dr[an]|down|comp|fail|inval|maint|res|unk|plan|plnd|boot|reboot|pow|futr|future|n/a)`)

// readSinfoRow reads any format of sinfo. Only the reason can have spaces, so it is what the other columns leave.
func (f *file) readSinfoRow(line paste.Line) bool {
	columns := f.table.columns
	words := word.FindAllString(line.Text, 512)
	spare := len(words) - len(columns)
	cells := map[string]string{}
	if spare < 0 || spare > 0 && !f.table.has("REASON") {
		return false
	}
	for _, c := range columns {
		width := 1
		if c.name == "REASON" {
			width, spare = width+spare, 0
		}
		cells[c.name] = strings.Join(words[:width], " ")
		words = words[width:]
	}
	state := cmp.Or(cells["STATE"], "drain")
	stamp := cells["TIMESTAMP"]
	if !nodeState.MatchString(state) || stamp != "" && stamp != "Unknown" && !strings.ContainsAny(stamp, ":-") {
		return false
	}
	node := evidence.SlurmNode{Reason: strings.Trim(cells["REASON"], `"`), State: sinfoStates(state)}
	if node.Reason == "none" {
		node.Reason = ""
		node.State = sinfoStates(cells["STATE"])
	}
	f.showNodes(cmp.Or(cells["NODELIST"], cells["HOSTNAMES"]), node, stamp, f.rowOrigin(line))
	return true
}

// readSlurmJSON reads `scontrol show nodes --json`.
func (f *file) readSlurmJSON(it item) bool {
	var answer struct {
		Nodes []evidence.SlurmNode `json:"nodes"`
	}
	_ = decode(it.text, &answer) // another shape has no nodes
	nodes := slices.DeleteFunc(answer.Nodes, func(n evidence.SlurmNode) bool { return n.Name == "" || len(n.State) == 0 })
	for _, node := range nodes {
		f.showNodes(node.Name, evidence.SlurmNode{Reason: node.Reason, State: slurm.States(strings.Join(node.State, "+"))}, "", &origin{place: place{file: f.name, line: it.line}})
	}
	return len(nodes) > 0
}

// A row of plain sinfo whose header grep has dropped.
var partitionRow = regexp.MustCompile(`^\S+ +(?:up|down|drain|inact) +(?:infinite|[\d:-]+) +\d+ +([a-z]+[*~#!%$@^-]?) +(\S+)$`)

func (f *file) readPartitionRow(line paste.Line) bool {
	m := partitionRow.FindStringSubmatch(line.Trimmed())
	if m == nil || !nodeState.MatchString(m[1]) {
		return false
	}
	f.showNodes(m[2], evidence.SlurmNode{State: sinfoStates(m[1])}, "", f.rowOrigin(line))
	return true
}

func sinfoStates(cell string) []string {
	if strings.HasSuffix(cell, "*") {
		return append(slurm.States(cell), "NOT_RESPONDING")
	}
	return slurm.States(cell)
}
