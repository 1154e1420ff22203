package repair

import (
	"errors"
	"regexp"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"go.yaml.in/yaml/v3"

	"github.com/wedge/wedge/harness/internal/collect/ingest/paste"
)

// ErrTooDeep is the answer to values that nest past MostDepth.
var ErrTooDeep = errors.New("values nest too deep")

// YAML returns a document as JSON, and the numbers of the lines that it could not read.
// What does not parse is split by its indentation, until the parts do.
func YAML(lines []paste.Line) (text []byte, unread []int, err error) {
	var s salvage
	lines = slices.DeleteFunc(slices.Clone(lines), func(l paste.Line) bool {
		if l.Elision() {
			s.unread = append(s.unread, l.Number)
		}
		return l.Elision()
	})
	text, err = appendJSON(nil, s.value(lines, 0), 0)
	slices.Sort(s.unread)
	return text, s.unread, err
}

type salvage struct{ unread []int }

func parse(lines []paste.Line) *yaml.Node {
	var text []byte
	for _, line := range lines {
		text = append(append(text, line.Text...), '\n')
	}
	var document yaml.Node
	// The parser stops without a word at a line to the left of the first.
	ragged := slices.ContainsFunc(lines, func(l paste.Line) bool { return !l.Blank() && l.Indent() < lines[0].Indent() })
	if ragged || yaml.Unmarshal(text, &document) != nil || len(document.Content) == 0 {
		return nil
	}
	return document.Content[0]
}

var member = regexp.MustCompile(`^"?([\w./-]+)"?:(?: +(.*))?$`)

// IsEntry tells whether a line starts a member of a mapping or an item of a list.
func IsEntry(line paste.Line) bool { return isItem(line) || member.MatchString(line.Trimmed()) }

func isItem(line paste.Line) bool { return strings.HasPrefix(line.Trimmed()+" ", "- ") }

func scalar(text string) *yaml.Node {
	return &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: text}
}

func (s *salvage) value(lines []paste.Line, depth int) *yaml.Node {
	if node := parse(lines); node != nil {
		return node
	}
	lines = slices.DeleteFunc(slices.Clone(lines), func(l paste.Line) bool { return l.Blank() || strings.HasPrefix(l.Trimmed(), "#") })
	if len(lines) == 0 {
		return &yaml.Node{}
	}
	if depth > MostDepth/4 || !slices.ContainsFunc(lines, IsEntry) {
		s.unread = append(s.unread, lines[0].Number)
		return scalar(lines[0].Trimmed())
	}
	list := isItem(lines[0])
	node := &yaml.Node{Kind: yaml.MappingNode}
	for _, entry := range split(lines, list) {
		switch {
		case list && isItem(entry[0]):
			entry[0].Text = strings.Replace(entry[0].Text, "-", " ", 1)
			node.Kind = yaml.SequenceNode
			node.Content = append(node.Content, s.value(entry, depth+1))
		case list:
			s.unread = append(s.unread, entry[0].Number)
		default:
			node.Content = append(node.Content, s.member(entry, depth)...)
		}
	}
	return node
}

func split(lines []paste.Line, list bool) (entries [][]paste.Line) {
	start := 0
	for i, line := range lines {
		if i > 0 && line.Indent() <= lines[0].Indent() && (list || !isItem(line)) {
			entries = append(entries, lines[start:i])
			start = i
		}
	}
	return append(entries, lines[start:])
}

// member returns a key and its value, or nothing.
func (s *salvage) member(entry []paste.Line, depth int) []*yaml.Node {
	if node := parse(entry); node != nil && node.Kind == yaml.MappingNode {
		return node.Content
	}
	match := member.FindStringSubmatch(entry[0].Trimmed())
	switch {
	case match == nil:
		s.unread = append(s.unread, entry[0].Number)
		return nil
	case match[2] == "":
		return []*yaml.Node{scalar(match[1]), s.value(entry[1:], depth+1)}
	}
	s.unread = append(s.unread, entry[0].Number)
	words := []string{match[2]}
	for _, line := range entry[1:] {
		words = append(words, line.Trimmed())
	}
	return []*yaml.Node{scalar(match[1]), scalar(strings.Trim(strings.Join(words, " "), `"'“”`))}
}

// appendJSON leaves out aliases, which kubectl never writes, and so cannot be made to expand a bomb.
func appendJSON(out []byte, node *yaml.Node, depth int) (_ []byte, err error) {
	switch {
	case depth > MostDepth:
		return nil, ErrTooDeep
	case node.Kind == yaml.ScalarNode && (node.Tag == "!!int" || node.Tag == "!!bool" || node.Tag == "!!float") && jsontext.Value(node.Value).IsValid():
		return append(out, node.Value...), nil
	case node.Kind == yaml.ScalarNode && node.Tag != "!!null":
		out, _ = jsontext.AppendQuote(out, strings.Trim(node.Value, "“”")) // it replaces what is not UTF-8
		return out, nil
	case node.Kind != yaml.MappingNode && node.Kind != yaml.SequenceNode:
		return append(out, "null"...), nil
	}
	brackets, separators := "[]", ",,"
	if node.Kind == yaml.MappingNode {
		brackets, separators = "{}", ",:"
	}
	out = append(out, brackets[0])
	for i, child := range node.Content {
		if i > 0 {
			out = append(out, separators[i%2])
		}
		if node.Kind == yaml.MappingNode && i%2 == 0 {
			child = scalar(child.Value)
		}
		out, err = appendJSON(out, child, depth+1)
		if err != nil {
			return nil, err
		}
	}
	return append(out, brackets[1]), nil
}
