package reports

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"
)

// A Table is the same in a terminal, in Markdown and in HTML. Its cells are text, and need escaping.
type Table struct {
	Title string
	Head  []string
	Rows  []Row
	Note  string
}

// A Row has a cell for each heading. Its verdict, if it has one, colours the last.
type Row struct {
	Cells   []string
	Verdict Verdict
}

// Tables gives those that the result calls for: the comparison, the version matrix, and the rates of repeats.
func (r Result) Tables() []Table {
	tables := slices.DeleteFunc([]Table{r.matrixTable(), r.rateTable()}, func(t Table) bool { return len(t.Rows) == 0 })
	if r.Merged != nil && r.Merged.Comparison != nil {
		tables = slices.Insert(tables, 0, r.Merged.Comparison.table())
	}
	return tables
}

func (r Result) overview() Table {
	table := Table{Title: "Scenarios", Head: []string{"scenario", "runs", "time", "verdict"}}
	names, entries := variants(r.Scenarios)
	for _, name := range slices.Sorted(slices.Values(names)) {
		seconds := 0.0
		verdict := rateOf(entries[name]).verdict()
		for _, s := range entries[name] {
			seconds += s.Seconds
		}
		table.Rows = append(table.Rows, Row{[]string{name, strconv.Itoa(len(entries[name])), fmt.Sprintf("%.0fs", seconds), string(verdict)}, verdict})
	}
	return table
}

func (r Result) matrixTable() Table {
	table := Table{Title: "Version matrix", Head: []string{"scenario", "versions", "symptom", "findings", "verdict"}}
	names, entries := variants(r.Scenarios)
	for _, name := range names {
		first := entries[name][0]
		rate := rateOf(entries[name])
		if len(first.Matrix) == 0 {
			continue
		}
		var faults []Arm
		for _, s := range entries[name] {
			faults = append(faults, s.arms(judgedFault)...)
		}
		findings := cmp.Or(strings.Join(findingNames(faults), ", "), "none")
		symptom := fmt.Sprintf("in %d of %d", rate.Reproduced, rate.FaultArms)
		switch {
		case rate.FaultArms == 0:
			symptom, findings = "unknown", "unknown"
		case rate.Reproduced == 0:
			symptom = "no"
		case rate.Reproduced == rate.FaultArms:
			symptom = "yes"
		}
		if first.Unaffected {
			symptom += " (none expected)"
		}
		table.Rows = append(table.Rows, Row{[]string{first.Name, pairs(first.Matrix), symptom, findings, string(rate.verdict())}, rate.verdict()})
	}
	return table
}

func (r Result) rateTable() Table {
	table := Table{Title: "Repeats", Head: []string{"scenario", "reproduced", "passed", "failed", "inconclusive", "standing"},
		Note: "Reproduced is the share of judged fault arms that showed the symptom."}
	for _, rate := range r.rates() {
		reproduced := "unknown"
		if rate.ReproductionRate != nil {
			reproduced = fmt.Sprintf("%d%% (%d of %d)", 100*rate.Reproduced/rate.FaultArms, rate.Reproduced, rate.FaultArms)
		}
		table.Rows = append(table.Rows, Row{[]string{variantName(rate.Name, rate.Matrix), reproduced,
			strconv.Itoa(rate.Passed), strconv.Itoa(rate.Failed), strconv.Itoa(rate.Inconclusive), string(rate.Standing)},
			map[Standing]Verdict{Passing: Pass, Flaky: Fail, Failing: Fail, Unjudged: Inconclusive}[rate.Standing]})
	}
	return table
}

func (c Comparison) table() Table {
	table := Table{Title: "Against the earlier run", Head: []string{"scenario", "arm", "before", "now", "change"},
		Note: fmt.Sprintf("A median time is slower if it grew by more than %gs and more than %g%%.", c.NoiseSeconds, c.NoisePercent)}
	for _, change := range c.Changes {
		table.Rows = append(table.Rows, Row{
			[]string{variantName(change.Name, change.Matrix), change.Arm, change.Before, change.Now, strings.ReplaceAll(string(change.Kind), "-", " ")},
			cmp.Or(map[ChangeKind]Verdict{NewlyFails: Fail, Fixed: Pass}[change.Kind], Inconclusive)})
	}
	if len(c.Changes) == 0 {
		table.Note = "Nothing newly fails, is fixed, or got slower. " + table.Note
	}
	return table
}

func (p printer) table(t Table) {
	fmt.Fprintf(p.out, "\n%s\n", t.Title)
	if len(t.Rows) > 0 {
		rows := append([]Row{{Cells: t.Head}}, t.Rows...)
		widths := make([]int, len(t.Head))
		for _, row := range rows {
			for i, cell := range row.Cells {
				widths[i] = max(widths[i], utf8.RuneCountInString(oneLine(cell)))
			}
		}
		for _, row := range rows {
			last := len(row.Cells) - 1
			for i, cell := range row.Cells[:last] {
				fmt.Fprintf(p.out, "  %-*s", widths[i], oneLine(cell))
			}
			fmt.Fprintf(p.out, "  %s\n", p.paint(row.Verdict, oneLine(row.Cells[last])))
		}
	}
	if t.Note != "" {
		p.line(2, "", t.Note)
	}
}
