package yamlfile

import (
	"bytes"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"go.yaml.in/yaml/v3"
)

// longestLine leaves room for the indentation and the key.
const longestLine = 110

// Width is about how many characters a tree takes on one line.
func Width(node *yaml.Node) int {
	width := len(node.Value)
	for _, child := range node.Content {
		width += Width(child) + len(", ")
	}
	return width
}

// FitsOneLine tells whether a tree reads well in braces or brackets.
func FitsOneLine(root *yaml.Node) bool { return fits(root, longestLine) }

func fits(root *yaml.Node, room int) bool {
	for node := range All(root) {
		hasComment := node.HeadComment+node.LineComment+node.FootComment != ""
		if hasComment || strings.ContainsAny(node.Value, "\n,[]{}") {
			return false
		}
	}
	return Width(root) <= room
}

// Compact puts on one line each part of an object that fits.
func Compact(object *yaml.Node) {
	const roomWithNoKey = 140
	compact(object, roomWithNoKey)
}

func compact(node *yaml.Node, room int) {
	if node.Kind != yaml.ScalarNode && fits(node, room) {
		node.Style = yaml.FlowStyle
		return
	}
	for _, child := range node.Content {
		compact(child, min(room-len("  "), longestLine))
	}
}

// AliasRepeats undoes the expansion of aliases: a long part that comes from the same place as an
// earlier one, and still equals it, becomes an alias again.
func AliasRepeats(root *yaml.Node) {
	const shortest = 40
	type place struct{ line, column int }
	earlier := map[place][]*yaml.Node{}
	names := map[*yaml.Node]string{}
	anchors := map[string]int{}
	for node := range All(root) {
		for i, child := range node.Content {
			names[child] = names[node]
			if node.Kind == yaml.MappingNode && i%2 == 1 && plainWord.MatchString(node.Content[i-1].Value) {
				names[child] = node.Content[i-1].Value
			}
		}
		if node.Kind == yaml.ScalarNode || node.Line == 0 || Width(node) < shortest {
			continue
		}
		from := place{node.Line, node.Column}
		index := slices.IndexFunc(earlier[from], func(other *yaml.Node) bool { return Equal(other, node) })
		if index < 0 {
			earlier[from] = append(earlier[from], node)
			continue
		}
		first := earlier[from][index]
		if first.Anchor == "" {
			anchors[names[first]]++
			first.Anchor = fmt.Sprintf("%s-%d", names[first], anchors[names[first]])
		}
		*node = yaml.Node{Kind: yaml.AliasNode, Alias: first, Value: first.Anchor}
	}
}

var plainWord = regexp.MustCompile(`^[A-Za-z]+$`)

// Equal compares two trees, whatever their layout.
func Equal(a, b *yaml.Node) bool {
	if a.Kind == yaml.AliasNode {
		return Equal(a.Alias, b)
	}
	if a.Kind == yaml.ScalarNode {
		return b.Kind == a.Kind && a.Value == b.Value && a.Style == b.Style && a.ShortTag() == b.ShortTag()
	}
	return a.Kind == b.Kind && slices.EqualFunc(a.Content, b.Content, Equal)
}

// Encode writes documents as people indent them.
func Encode(documents ...*yaml.Node) ([]byte, error) {
	var text bytes.Buffer
	encoder := yaml.NewEncoder(&text)
	encoder.SetIndent(2)
	for _, document := range documents {
		for node := range All(document) {
			avoidLossyStyle(node)
		}
		if err := encoder.Encode(document); err != nil {
			return nil, err
		}
	}
	err := encoder.Close()
	return text.Bytes(), err
}

// avoidLossyStyle keeps text out of the block styles in which the library does not write it as it is.
func avoidLossyStyle(node *yaml.Node) {
	if node.Kind != yaml.ScalarNode {
		return
	}
	startsWithSpace := strings.TrimLeftFunc(node.Value, unicode.IsSpace) != node.Value
	hasOddCharacter := strings.ContainsFunc(node.Value, func(r rune) bool { return r != '\n' && r != '\t' && !unicode.IsPrint(r) })
	switch {
	case startsWithSpace || hasOddCharacter:
		node.Style = yaml.DoubleQuotedStyle
	case node.Style == yaml.FoldedStyle && strings.Contains(node.Value, "\n"):
		node.Style = yaml.LiteralStyle
	}
}
