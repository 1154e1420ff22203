package ingest

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/wedge/wedge/harness/internal/collect/ingest/paste"
	"github.com/wedge/wedge/harness/internal/evidence"
)

// A table is the one whose header came last. The rows of pods, nodes and events need none, since grep often drops it.
type table struct {
	columns []column
	// wraps counts the further lines that its header ran over, as its rows then do.
	wraps int
	// read takes a row, or says that it is none.
	read func(f *file, line paste.Line) bool
}

type column struct {
	name  string
	start int
}

var (
	// Labels follow with --show-labels.
	nodeRow     = regexp.MustCompile(`^(?:node/)?(\S+)\s+(Ready|NotReady|Unknown)(?:,\w+)?\s+(?:\S+\s+)?(` + agePattern + `)\s+(v\d\S+)`)
	labelsCell  = regexp.MustCompile(`\s([\w./-]+=[\w.-]*(?:,[\w./-]+=[\w.-]*)*)$`)
	header      = regexp.MustCompile(`^[A-Z][A-Z_:/()-]+(?:[\s|,]+[A-Z][A-Z_:/()-]*)+$|^(?:Type\s+Reason\s+Age|FirstSeen\s+LastSeen)\s`)
	columnTitle = regexp.MustCompile(`(?:RESERVED +IN|ADMITTED +BY|\w+ +WORKLOADS|(?:LAST|FIRST) +SEEN|NOMINATED +NODE|NODE +SELECTOR|ACCESS +MODES|READINESS +GATES)\b|[^\s|,]+`)
)

func isRow(text string) bool {
	text = unbarred(text)
	head := text[:min(len(text), 300)]
	return isEventRow(head) || podRow.MatchString(head) || nodeRow.MatchString(head) || header.MatchString(head) || isReasonRow(text) || partitionRow.MatchString(head)
}

// unbarred takes the bars out of a Markdown table's row.
func unbarred(text string) string {
	if strings.HasPrefix(text, "|") {
		return strings.TrimSpace(strings.ReplaceAll(text, "|", " "))
	}
	return text
}

func (f *file) readRow(line paste.Line) bool {
	if text := unbarred(line.Trimmed()); isEventRow(text[:min(len(text), 300)]) {
		f.readEventRow()
		return true
	}
	line, wraps := f.unwrapRow(line)
	text := unbarred(line.Trimmed())
	switch head := text[:min(len(text), 300)]; {
	case header.MatchString(head):
		f.readHeader(line)
		f.table.wraps = wraps
	case podRow.MatchString(head):
		f.readPodRow(text, line)
	case nodeRow.MatchString(head):
		m := nodeRow.FindStringSubmatch(text)
		f.readNodeRow(nodeCells{name: m[1], status: m[2], age: m[3], version: m[4]}, line)
	case strings.Trim(text, "-:= \t") == "":
	case f.table.read != nil && f.table.read(f, line), f.readReasonRow(line), f.readPartitionRow(line):
		f.recognised = true
	default:
		return false
	}
	for range 1 + wraps {
		f.lines.Next()
	}
	return true
}

var titles = regexp.MustCompile(`^[A-Z][A-Z_:/()\s-]+$`)

// unwrapRow joins the lines that a mail client made of a header or a row, and counts those after the first.
func (f *file) unwrapRow(line paste.Line) (_ paste.Line, wraps int) {
	isHeader := len(line.Text) < 300 && titles.MatchString(line.Trimmed())
	for last := line; isHeader && wraps < 4 || wraps < f.table.wraps; wraps++ {
		next, _ := f.lines.Peek(wraps + 1)
		joined := line.Text + "   " + next.Trimmed()
		// A restart count may have "(3d ago)" after it.
		cells := len(strings.Fields(joined)) - 2*strings.Count(joined, " ago)")
		if isHeader && (!titles.MatchString(next.Trimmed()) || len(last.Text) < 40) || !isHeader && (f.startsSomething(next) || cells > len(f.table.columns)) {
			break
		}
		line.Text, last = joined, next
	}
	return line, wraps
}

func (f *file) readHeader(line paste.Line) {
	f.table = table{}
	for _, span := range columnTitle.FindAllStringIndex(line.Text, 64) {
		f.table.columns = append(f.table.columns, column{strings.Join(strings.Fields(line.Text[span[0]:span[1]]), " "), span[0]})
	}
	switch t := &f.table; {
	case t.has("NODELIST", "HOSTNAMES") && t.has("REASON", "STATE") && !t.has("JOBID"):
		// With no node out of service, `sinfo -R` prints its header alone.
		t.read, f.recognised = (*file).readSinfoRow, true
	case t.has("RESERVED IN", "ADMITTED BY"):
		t.read = (*file).readWorkloadRow
	case t.has("PENDING WORKLOADS"):
		t.read = (*file).readQueueRow
	case t.has("TERMINALSTATE") || t.has("RESTARTS") && t.has("COMPLETED"):
		t.read = (*file).readJobSetRow
	case t.has("COMPLETIONS"):
		t.read = (*file).readJobRow
	case t.has("JOBID", "HELD_SINCE", "BATCH_NAME", "RUN_TIME"):
		f.recognised = true // their rows are read as lines
	case t.has("NAME") && t.has("STATUS", "READY"):
		t.read = (*file).readOtherRow
	case t.has("LAST SEEN", "Reason", "FirstSeen"):
	default:
		f.unread.add(line.Number, line.Number)
	}
}

func (t table) has(names ...string) bool {
	return slices.ContainsFunc(t.columns, func(c column) bool { return slices.Contains(names, c.name) })
}

var word = regexp.MustCompile(`[^\s|]+`)

// cells goes by position where some are empty. It returns nil for a line that is no row of this table.
func (t table) cells(line paste.Line) map[string]string {
	spans := word.FindAllStringIndex(line.Text, len(t.columns)+1)
	cells := map[string]string{}
	if len(spans) > len(t.columns) || len(spans) < 2 {
		return nil
	}
	columnAt := func(span []int) int {
		return slices.IndexFunc(t.columns, func(c column) bool { return c.start == span[0] })
	}
	aligned := !slices.ContainsFunc(spans[:len(spans)-1], func(span []int) bool { return columnAt(span) < 0 })
	for i, span := range spans {
		at := i
		if aligned && columnAt(span) >= 0 && (t.wraps == 0 || i < len(spans)-1) && strings.Contains(line.Trimmed(), "  ") {
			at = columnAt(span)
		} else if i == len(spans)-1 {
			at = len(t.columns) - 1
		}
		cells[t.columns[at].name] = line.Text[span[0]:span[1]]
	}
	if _, name, qualified := strings.Cut(cells["NAME"], "/"); qualified {
		cells["NAME"] = name
	}
	if cells["NAME"] == "" || t.has("AGE") && !ages.MatchString(cells["AGE"]) {
		return nil
	}
	return cells
}

func (f *file) rowOrigin(line paste.Line) *origin { return &origin{place: f.at(line)} }

func labelsIn(row string) map[string]string {
	labels := map[string]string{}
	if !strings.Contains(row, "=") {
		return labels
	}
	for pair := range strings.SplitSeq(group(labelsCell, row), ",") {
		if key, value, ok := strings.Cut(pair, "="); ok {
			labels[key] = value
		}
	}
	return labels
}

// A nodeCells is a row of `kubectl get nodes`.
type nodeCells struct{ name, status, age, version string }

func (f *file) readNodeRow(row nodeCells, line paste.Line) {
	node := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: row.name, Labels: labelsIn(line.Text)}}
	ready := corev1.NodeCondition{Type: corev1.NodeReady, Status: corev1.ConditionUnknown}
	if row.status == "Ready" {
		ready.Status = corev1.ConditionTrue
	}
	// With -L, a label's last part is the title of its column.
	cells := f.table.cells(line)
	for _, label := range []string{evidence.SpotLabel, evidence.PreemptibleLabel, evidence.HostLabel, evidence.PoolLabel, evidence.MaintenanceLabel} {
		if value := cells[strings.ToUpper(label[strings.Index(label, "/")+1:])]; value != "" {
			node.Labels[label] = value
		}
	}
	node.Status.Conditions = []corev1.NodeCondition{ready}
	node.Status.NodeInfo.KubeletVersion = row.version
	s := sight(node, listed, f.rowOrigin(line))
	s.age = ageOf(row.age)
	f.nodes = append(f.nodes, s)
	f.recognised = true
}

// number is 0 for what is none.
func number(text string) int {
	n, _ := strconv.ParseInt(text, 10, 32)
	return int(n)
}
