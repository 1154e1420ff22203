package ingest

import (
	"cmp"
	"regexp"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/wedge/wedge/harness/internal/collect/ingest/paste"
	"github.com/wedge/wedge/harness/internal/evidence"
)

var (
	listedKind = regexp.MustCompile(`\sget\s+([a-z][\w.]*)(?:\s|$)`)
	rowsKind   = regexp.MustCompile(`(?:^|\s)([a-z]+)(?:\.[\w.]+)?/[a-z0-9]`)
	objectName = regexp.MustCompile(`^[a-z0-9][\w.:-]*$`)
	stateCell  = regexp.MustCompile(`^(?:[A-Z][A-Za-z,]+|\d+(?:/\d+)?)$`)
	noneReady  = regexp.MustCompile(`^(?:False|0/[1-9]\d*)$`)
)

// readOtherRow reads a table of any kind that has a column STATUS or READY, and one of nodes that lacks some columns.
func (f *file) readOtherRow(line paste.Line) bool {
	cells := f.table.leadingCells(line)
	status, _, _ := strings.Cut(cells["STATUS"], ",")
	// A signature knows a pod's status, in a table of pods with other columns than the usual.
	if !objectName.MatchString(cells["NAME"]) || !stateCell.MatchString(cmp.Or(status, cells["READY"])) || isSigned(line.Text) {
		return false
	}
	kind := cmp.Or(group(rowsKind, line.Text[:strings.Index(line.Text, cells["NAME"])+1]), f.table.kind(), group(listedKind, valuedFlag.ReplaceAllString(f.command, "")))
	if (status == "Ready" || status == "NotReady") && (kind == "" || strings.HasPrefix(kind, "no")) {
		f.readNodeRow(nodeCells{name: cells["NAME"], status: status, age: cells["AGE"]}, line)
		return true
	}
	other := &evidence.OtherObject{Kind: cmp.Or(kind, "object")}
	other.Name = cells["NAME"]
	other.Namespace = cmp.Or(cells["NAMESPACE"], f.namespace)
	other.Status.Phase = status
	ready := metav1.Condition{Type: "Ready", Status: metav1.ConditionTrue, Message: line.Trimmed()}
	if noneReady.MatchString(cells["READY"]) && status == "" || cells["READY"] == "0" && number(cells["DESIRED"]) > 0 {
		ready.Status = metav1.ConditionFalse
	}
	other.Status.Conditions = []metav1.Condition{ready}
	f.addOther(other, func() *origin { return f.rowOrigin(line) })
	if age := ageOf(cells["AGE"]); age != nil {
		f.otherAges[other] = *age
	}
	return true
}

// leadingCells is right up to the first cell that is empty or has a space, which is enough for a name and a status. The age is the last that looks like one.
func (t table) leadingCells(line paste.Line) map[string]string {
	cells := map[string]string{}
	age := ""
	for i, cell := range word.FindAllString(line.Text, 64) {
		if i < len(t.columns) {
			cells[t.columns[i].name] = cell
		}
		if ageOf(cell) != nil {
			age = cell
		}
	}
	cells["AGE"] = age
	if _, name, qualified := strings.Cut(cells["NAME"], "/"); qualified {
		cells["NAME"] = name
	}
	return cells
}

// kind is empty unless the columns show it.
func (t table) kind() string {
	switch {
	case t.has("VOLUME"):
		return "persistentvolumeclaim"
	case t.has("NODE SELECTOR"):
		return "daemonset"
	case t.has("UP-TO-DATE"):
		return "deployment"
	case t.has("RESTARTS"):
		return "pod"
	}
	return ""
}
