package ingest

import (
	"regexp"
	"strings"

	"github.com/wedge/wedge/harness/internal/collect/ingest/paste"
	"github.com/wedge/wedge/harness/internal/collect/ingest/repair"
)

var (
	startsYAML = regexp.MustCompile(`^(?:- )?(?:(?:apiVersion|kind|insertId|deletionTimestamp): +\S+$|(?:metadata|items|spec|status):(?: \[\])?$)`)
	// The members that an object, an event or a log entry can have at its top.
	topMember = regexp.MustCompile(`^(apiVersion|kind|metadata|spec|status|items|data|type|count|reason|message|note|action|source|series|regarding|related|involvedObject|` +
		`(?:reporting|deprecated|deletion)\w+|\w+Timestamp|eventTime|insertId|\w+Payload|labels|logName|resource|severity|timestamp|operation):(?: |$)`)
)

// A yamlBlock is the document, or the item of a list, that is being collected.
type yamlBlock struct {
	*file
	collected []paste.Line
	size      int
	listKind  string
}

// readYAML takes a list item by item, so that a long one is never held whole.
func (f *file) readYAML() {
	first, _ := f.lines.Peek(0)
	b, seen, last := yamlBlock{file: f}, map[string]bool{}, paste.Line{}
	// dash is the column of the list's dashes, once one has come.
	inList := strings.HasPrefix(first.Trimmed(), "- ")
	dash := -1
	kind := "List"
	for f.refusal == nil {
		line, ok := f.lines.Peek(0)
		text := line.Trimmed()
		outer := line.Indent() <= first.Indent() && !line.Blank()
		key := ""
		if outer {
			key = group(topMember, text)
		}
		if !ok || line.Bulk || startsBlock(last, line) || seen[key] || outer && key == "" && !b.continues(first, last, line) {
			break
		}
		f.lines.Next()
		switch item := strings.HasPrefix(text, "- "); {
		case key == "items":
			seen[key], inList, b.collected, f.recognised = true, true, nil, f.recognised || text == "items: []"
		case key != "":
			seen[key] = true
			if key == "kind" {
				kind = strings.TrimSpace(text[len("kind:"):])
			}
			if inList || seen["items"] {
				b.flush()
				inList = false
			} else {
				b.add(line)
			}
		case inList && item && (dash < 0 || line.Indent() == dash):
			b.flush()
			dash = line.Indent()
			b.listKind = kind
			line.Text = strings.Replace(line.Text, "-", " ", 1)
			b.add(line)
		case outer && len(b.collected) > 0 && b.wrapped(last, line):
			b.collected[len(b.collected)-1].Text += " " + text
		case inList || !seen["items"]:
			b.add(line)
		}
		last = line
	}
	b.flush()
}

// continues tells whether a line at the margin, which starts no known member, still belongs to the document.
func (b *yamlBlock) continues(first, last, line paste.Line) bool {
	text := line.Trimmed()
	switch {
	case line.Number == first.Number, line.Elision():
		return true
	case isFence(text) || isPrompt(text) || isRow(text) || startsDescription.MatchString(text):
		return false
	case strings.HasPrefix(text, "- "):
		return !last.Blank() || repair.IsEntry(paste.Line{Text: text[2:]})
	case strings.HasPrefix(text, "#"):
		return !last.Blank()
	}
	return !last.Blank() && (repair.IsEntry(line) || b.wrapped(last, line))
}

func (b *yamlBlock) wrapped(last, line paste.Line) bool {
	return line.MayContinue(last) && !line.Elision() && !strings.HasPrefix(line.Trimmed(), "- ") && !stamped(line.Trimmed())
}

func (b *yamlBlock) add(line paste.Line) {
	b.size += len(line.Text) + 1
	if b.size > mostObjectBytes/8 {
		b.refuse(line.Number, "one object's YAML is larger than 16 MiB")
	}
	b.collected = append(b.collected, line)
}

func (b *yamlBlock) flush() {
	lines := b.collected
	b.collected, b.size = nil, 0
	if len(lines) == 0 || b.refusal != nil {
		return
	}
	text, unread, err := repair.YAML(lines)
	if err != nil {
		b.refuseDepth(lines[0].Number)
		return
	}
	var ranges lineRanges
	for _, number := range unread {
		ranges.add(number, number)
	}
	if len(ranges) > 0 {
		b.warn("%s: the YAML on %s could not be read; the rest of its object was", b.name, ranges)
	}
	b.readItem(item{text: text, line: lines[0].Number, lines: lines, listKind: b.listKind})
}
