package yamlfile

import (
	"bytes"
	"iter"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// All ranges over a tree, parents first. A node may be changed when it is reached.
func All(root *yaml.Node) iter.Seq[*yaml.Node] {
	return func(yield func(*yaml.Node) bool) { walk(root, yield) }
}

func walk(node *yaml.Node, yield func(*yaml.Node) bool) bool {
	return yield(node) && !slices.ContainsFunc(node.Content, func(child *yaml.Node) bool { return !walk(child, yield) })
}

// Clone copies a tree. twins maps each of its nodes to the copy's.
func Clone(root *yaml.Node) (clone *yaml.Node, twins map[*yaml.Node]*yaml.Node) {
	twins = map[*yaml.Node]*yaml.Node{}
	var copyOf func(*yaml.Node) *yaml.Node
	copyOf = func(node *yaml.Node) *yaml.Node {
		twin := *node
		twin.Content, twins[node] = nil, &twin
		for _, child := range node.Content {
			twin.Content = append(twin.Content, copyOf(child))
		}
		return &twin
	}
	return copyOf(root), twins
}

// Text returns a node that is a string, whatever it looks like.
func Text(value string) *yaml.Node {
	return &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: value}
}

// Set gives a mapping's key a value.
func Set(mapping *yaml.Node, key string, value *yaml.Node) {
	if _, old := Entry(mapping, key); old != nil {
		*old = *value
	} else {
		mapping.Content = append(mapping.Content, Text(key), value)
	}
}

// Remove takes keys out of a mapping.
func Remove(mapping *yaml.Node, keys ...string) {
	var kept []*yaml.Node
	for key, value := range Pairs(mapping) {
		if !slices.Contains(keys, key.Value) {
			kept = append(kept, key, value)
		}
	}
	mapping.Content = kept
}

// Encode writes documents as people indent them.
func Encode(documents ...*yaml.Node) ([]byte, error) {
	var text bytes.Buffer
	encoder := yaml.NewEncoder(&text)
	encoder.SetIndent(2)
	for _, document := range documents {
		if err := encoder.Encode(document); err != nil {
			return nil, err
		}
	}
	err := encoder.Close()
	return text.Bytes(), err
}

// Comment makes each line of a text one.
func Comment(text string) (comment []byte) {
	for line := range strings.Lines(text) {
		comment = append(append(comment, strings.TrimSpace("# "+line)...), '\n')
	}
	return comment
}
