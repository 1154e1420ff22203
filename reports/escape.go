package reports

import (
	"strings"
	"unicode"
)

// plain blanks what could drive a terminal or reorder the text around it.
func plain(text string) string {
	return strings.Map(func(r rune) rune {
		if r != '\n' && (unicode.IsControl(r) || unicode.In(r, unicode.Bidi_Control, unicode.Zl, unicode.Zp)) {
			return ' '
		}
		return r
	}, text)
}

func oneLine(text string) string { return strings.Join(strings.Fields(plain(text)), " ") }

func firstLine(texts []string) string {
	first, _, _ := strings.Cut(strings.TrimSpace(strings.Join(texts, "\n")), "\n")
	return first
}

// MarkdownText makes any text one line of literal Markdown, fit for a heading, a list item or a table's cell.
func MarkdownText(s string) string {
	s = oneLine(s)
	var escaped strings.Builder
	for i, r := range s {
		before, after := s[:i], s[i+1:]
		opensList := i == 0 && strings.ContainsRune("-+=", r) ||
			strings.ContainsRune(".)", r) && i > 0 && strings.Trim(before, "0123456789") == ""
		opensLink := r == ':' && strings.HasPrefix(after, "//") || r == '.' && strings.EqualFold(before[max(0, i-3):], "www")
		if opensList || opensLink || strings.ContainsRune("\\`*_[]<>&|~#$@", r) {
			escaped.WriteByte('\\')
		}
		escaped.WriteRune(r)
		// GitHub finds mentions and references after it has undone escapes. A word joiner, which has no width, parts them.
		if r == '@' || r == '#' {
			escaped.WriteString("&#8288;")
		}
	}
	return escaped.String()
}

// MarkdownBlock puts any text in a fence that it cannot close. The block ends with a newline.
func MarkdownBlock(s string) string {
	columns := strings.Split(strings.ReplaceAll(s, "\r\n", "\n"), "\t")
	for i, column := range columns {
		columns[i] = plain(column)
	}
	s = strings.Join(columns, "\t")
	longest, run := 2, 0
	for _, r := range s {
		run++
		if r != '`' {
			run = 0
		}
		longest = max(longest, run)
	}
	fence := strings.Repeat("`", longest+1)
	return fence + "text\n" + strings.TrimRight(s, "\n") + "\n" + fence + "\n"
}
