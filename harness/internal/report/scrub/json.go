package scrub

import (
	"bytes"
	"encoding/json"

	"go.yaml.in/yaml/v3"

	"github.com/wedge/wedge/harness/internal/scenario/yamlfile"
)

// A jsonTree shows JSON as a YAML tree, so that one set of rules serves both. Only its strings can be edited.
type jsonTree struct {
	text    []byte
	root    *yaml.Node
	strings []jsonString
}

type jsonString struct {
	at   span
	was  string
	node *yaml.Node
}

// parseJSON takes text that is valid. Numbers, true and false are shown as null.
func parseJSON(text []byte) jsonTree {
	tree := jsonTree{text: text}
	top := &yaml.Node{}
	open := []*yaml.Node{top}
	for i := 0; i < len(text); i++ {
		parent := open[len(open)-1]
		node := &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!null"}
		switch start := i; text[i] {
		case ' ', '\t', '\r', '\n', ',', ':':
			continue
		case '}', ']':
			open = open[:len(open)-1]
			continue
		case '{':
			*node = yaml.Node{Kind: yaml.MappingNode}
			open = append(open, node)
		case '[':
			*node = yaml.Node{Kind: yaml.SequenceNode}
			open = append(open, node)
		case '"':
			for i++; text[i] != '"'; i++ {
				if text[i] == '\\' {
					i++
				}
			}
			node = yamlfile.Text("")
			_ = json.Unmarshal(text[start:i+1], &node.Value) // it is valid
			tree.strings = append(tree.strings, jsonString{span{start: start, end: i + 1}, node.Value, node})
		default:
			for i+1 < len(text) && !bytes.ContainsAny(text[i+1:i+2], ",]}") {
				i++
			}
		}
		parent.Content = append(parent.Content, node)
	}
	tree.root = top.Content[0]
	return tree
}

// edited is the text with the strings that were changed, and all else as it was.
func (t jsonTree) edited() (text []byte) {
	done := 0
	for _, s := range t.strings {
		if s.node.Value != s.was {
			quoted, _ := json.Marshal(s.node.Value) // a string
			text = append(append(text, t.text[done:s.at.start]...), quoted...)
			done = s.at.end
		}
	}
	return append(text, t.text[done:]...)
}
