package issue

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/wedge/wedge/reports"
)

// Whatever came from a scenario, a name or a log goes through text or block.

const longestText = 600

func text(s string) string { return clippedText(s, longestText) }

// clippedText keeps the author's code spans, whose content Markdown takes literally.
func clippedText(s string, most int) string {
	parts := strings.Split(clip(s, most), "`")
	if len(parts)%2 == 0 || slices.ContainsFunc(parts[1:max(1, len(parts)-1)], isBlank) || !plainCode.MatchString(s) {
		return reports.MarkdownText(clip(s, most))
	}
	var out strings.Builder
	for i, part := range parts {
		if i%2 == 1 {
			out.WriteString("`" + strings.Join(strings.Fields(part), " ") + "`")
			continue
		}
		// MarkdownText trims the spaces that part a span from its neighbours.
		if i > 0 && strings.TrimLeft(part, " \n") != part {
			out.WriteString(" ")
		}
		out.WriteString(reports.MarkdownText(part))
		if i+1 < len(parts) && strings.TrimRight(part, " \n") != part {
			out.WriteString(" ")
		}
	}
	return out.String()
}

// plainCode matches a text with no control character, and no bar, which would end a table's cell even in a span.
var plainCode = regexp.MustCompile(`^[\n -{}~]*$`)

func isBlank(s string) bool { return strings.TrimSpace(s) == "" }

// clipMiddle is for a line of a log, which ends with the reason.
func clipMiddle(line string, most int) string {
	runes := []rune(line)
	if len(runes) <= most {
		return line
	}
	return string(runes[:most/2]) + " ... " + string(runes[len(runes)-most/2:])
}

func clip(s string, most int) string {
	if clipped := fmt.Sprintf("%.*s", most, s); clipped != s {
		return clipped + " ..."
	}
	return s
}

func block(language, content string) string {
	return strings.Replace(reports.MarkdownBlock(content), "text", language, 1) + "\n"
}

func bullets(items []string) (list string) {
	for _, item := range items {
		list += "- " + text(item) + "\n"
	}
	return list + "\n"
}

// folded takes a title that is not the user's.
func folded(title, content string) string {
	return "<details><summary>" + title + "</summary>\n\n" + content + "</details>\n\n"
}

func tableOf(rows [][]string) (table string) {
	for i, row := range rows {
		for _, cell := range row {
			table += "| " + text(cell) + " "
		}
		table += "|\n"
		if i == 0 {
			table += strings.Repeat("| --- ", len(row)) + "|\n"
		}
	}
	return table + "\n"
}

// sentence ends a text with a full stop.
func sentence(s string) string { return strings.TrimRight(strings.TrimSpace(s), ".") + "." }
