package reports

import (
	"fmt"
	"io"
	"strings"
)

// GitHub drops a job summary of more than 1 MiB.
const (
	troublesInMarkdown = 25
	bytesPerTrouble    = 8 << 10
)

// WriteMarkdown writes the result for a job summary: the tables, and the details of what did not pass.
func (r Result) WriteMarkdown(out io.Writer) {
	fmt.Fprintf(out, "## Wedge: %s\n\n%s %s\n", MarkdownText(string(r.Verdict)), MarkdownText(r.Sentence()), r.armTally())
	for _, table := range append(r.Tables(), r.overview()) {
		table.writeMarkdown(out)
	}
	troubles := 0
	for _, s := range r.Scenarios {
		if s.Verdict == Pass {
			continue
		}
		troubles++
		if troubles <= troublesInMarkdown {
			s.writeTrouble(out)
		}
	}
	if troubles > troublesInMarkdown {
		fmt.Fprintf(out, "\n%d more did not pass; result.json has them all.\n", troubles-troublesInMarkdown)
	}
}

func (s Scenario) writeTrouble(out io.Writer) {
	var story strings.Builder
	p := printer{out: &story}
	for _, problem := range s.Problems {
		p.line(2, "? ", problem)
	}
	for _, arm := range s.arms(func(a Arm) bool { return a.Verdict != Pass && (len(s.Problems) == 0 || a.Seconds > 0) }) {
		p.arm(arm)
	}
	text := story.String()
	if len(text) > bytesPerTrouble {
		text = text[:bytesPerTrouble] + "…"
	}
	fmt.Fprintf(out, "\n### %s: %s\n\n%s\n\n%s", MarkdownText(s.Title()), MarkdownText(string(s.Verdict)), MarkdownText(s.Sentence()), MarkdownBlock(text))
}

func (t Table) writeMarkdown(out io.Writer) {
	fmt.Fprintf(out, "\n### %s\n", t.Title)
	if len(t.Rows) > 0 {
		fmt.Fprintf(out, "\n| %s |\n|%s\n", strings.Join(t.Head, " | "), strings.Repeat(" --- |", len(t.Head)))
	}
	for _, row := range t.Rows {
		var cells []string
		for _, cell := range row.Cells {
			cells = append(cells, MarkdownText(cell))
		}
		if last := len(cells) - 1; row.Verdict != Pass {
			cells[last] = "**" + cells[last] + "**"
		}
		fmt.Fprintf(out, "| %s |\n", strings.Join(cells, " | "))
	}
	if t.Note != "" {
		fmt.Fprintf(out, "\n%s\n", t.Note)
	}
}
