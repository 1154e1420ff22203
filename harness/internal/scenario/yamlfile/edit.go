package yamlfile

import (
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

// Clone copies a tree.
func Clone(node *yaml.Node) *yaml.Node {
	clone := *node
	clone.Content = nil
	for _, child := range node.Content {
		clone.Content = append(clone.Content, Clone(child))
	}
	return &clone
}

// Text returns a node that is a string, whatever it looks like.
func Text(value string) *yaml.Node {
	return &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: value}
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

// RemoveEmpty takes out those of the keys whose value is an empty list or mapping.
func RemoveEmpty(mapping *yaml.Node, keys ...string) {
	for _, key := range keys {
		_, value := Entry(mapping, key)
		if value != nil && value.Kind != yaml.ScalarNode && len(value.Content) == 0 {
			Remove(mapping, key)
		}
	}
}

// Comment makes each line of a text one.
func Comment(text string) (comment []byte) {
	for line := range strings.Lines(text) {
		comment = append(comment, strings.TrimSpace("# "+line)+"\n"...)
	}
	return comment
}
