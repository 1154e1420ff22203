package reports

import (
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
)

const linesPerList = 3

// WriteText writes the result for a terminal. A repeat that passed is left to the table of rates.
func (r Result) WriteText(out io.Writer, colour bool) {
	p := printer{out, colour}
	for _, s := range r.Scenarios {
		if s.Verdict != Pass || s.Repeat <= 1 && r.Merged.runs() <= 1 {
			p.scenario(s)
		}
	}
	if r.Merged.runs() > 1 {
		p.table(r.overview())
	}
	for _, table := range r.Tables() {
		p.table(table)
	}
	fmt.Fprintln(out)
	for _, problem := range r.problems() {
		p.line(0, p.paint(Inconclusive, "? "), problem)
	}
	fmt.Fprintf(out, "%s in %.0fs. %s\n", p.paint(r.Verdict, string(r.Verdict)), r.Seconds, r.armTally())
}

type printer struct {
	out    io.Writer
	colour bool
}

func (p printer) paint(v Verdict, text string) string {
	text = plain(text)
	if !p.colour || v == "" {
		return text
	}
	return map[Verdict]string{Pass: "\x1b[32m", Fail: "\x1b[1;31m", Inconclusive: "\x1b[1;33m"}[v] + text + "\x1b[0m"
}

// line indents text that may come from a pod's log, and so must not be able to drive the terminal.
func (p printer) line(indent int, label, text string) {
	text = plain(strings.TrimSpace(text))
	margin := strings.Repeat(" ", indent)
	fmt.Fprintf(p.out, "%s%s%s\n", margin, label, strings.ReplaceAll(text, "\n", "\n"+margin+"    "))
}

func pairs(values map[string]string) string {
	var words []string
	for _, name := range slices.Sorted(maps.Keys(values)) {
		words = append(words, name+" "+values[name])
	}
	return strings.Join(words, ", ")
}

func (p printer) scenario(s Scenario) {
	fmt.Fprintf(p.out, "\n%s: %s\n", oneLine(s.Title()), p.paint(s.Verdict, string(s.Verdict)))
	p.line(2, "", s.Summary)
	for _, problem := range s.Problems {
		p.line(2, p.paint(Inconclusive, "? "), problem)
	}
	for _, arm := range s.Arms {
		if (len(s.Problems) == 0 || arm.Seconds > 0) && (s.Repeat <= 1 || arm.Verdict != Pass) {
			fmt.Fprintln(p.out)
			p.arm(arm)
		}
	}
	if s.Repeat > 1 {
		return
	}
	fmt.Fprintln(p.out)
	if s.Unaffected {
		p.line(2, "", "These versions are not affected, so no arm may show the symptom.")
	}
	if s.TimeScale > 1 {
		p.line(2, "time scale: ", fmt.Sprint(s.TimeScale))
	}
	if len(s.Without) > 0 {
		p.line(2, "switched off: ", strings.Join(s.Without, ", "))
	}
	p.line(2, "versions:   ", pairs(s.Versions))
	if len(s.Thresholds) > 0 {
		p.line(2, "thresholds: ", pairs(s.Thresholds))
	}
	for _, standIn := range s.StandIns {
		p.line(2, "stand-in:   ", standIn)
	}
}

func (p printer) arm(a Arm) {
	times := fmt.Sprintf("%.0fs", a.Seconds)
	if a.SecondsToRecover != nil {
		times += fmt.Sprintf(", recovered %.0fs after the %s", *a.SecondsToRecover, a.Kind)
	}
	fmt.Fprintf(p.out, "  %s  %s (%s)\n", p.paint(a.Verdict, strings.ToUpper(string(a.Verdict))), oneLine(a.Title()), times)
	if a.Summary != "" && a.Name != "fault" {
		p.line(8, "", a.Summary)
	}
	for _, c := range a.Checks {
		if c.Passed {
			p.line(8, p.paint(Pass, "✓ "), c.What)
			continue
		}
		p.line(8, p.paint(Fail, "✗ "), strings.TrimSuffix(c.What+" ("+c.At+")", " ()"))
		p.line(10, "expected: ", c.Expected)
		p.line(10, "seen:     ", c.Seen)
	}
	for _, comparison := range a.Comparisons {
		p.line(8, "⇄ ", comparison)
	}
	for _, figure := range a.Figures {
		p.line(8, "measured ", figure.String())
	}
	for _, d := range a.Detectors {
		p.line(8, "detector ", d.ID+": "+d.String())
	}
	p.list("did: ", a.Actions)
	p.list("refused ", a.Refusals)
	for _, problem := range a.Problems {
		p.line(8, p.paint(Inconclusive, "? "), problem)
	}
	if a.Kind == "fault" {
		p.firstOfEach(a.Findings)
	}
}

func (p printer) list(label string, items []string) {
	shown := items
	if len(items) > 2*linesPerList-1 {
		shown = items[:linesPerList-1]
	}
	for _, item := range shown {
		p.line(8, label, item)
	}
	if len(shown) < len(items) {
		p.line(8, label, fmt.Sprintf("%d more", len(items)-len(shown)))
	}
}

func (p printer) firstOfEach(findings []Finding) {
	shown := map[string]bool{}
	for _, f := range findings {
		if !shown[f.ID+f.Cause] {
			shown[f.ID+f.Cause] = true
			p.line(8, "» ", f.Summary)
		}
	}
}
