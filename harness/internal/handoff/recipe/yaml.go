package recipe

import (
	"encoding/json"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
	kyaml "sigs.k8s.io/yaml"

	"github.com/wedge/wedge/harness/internal/scenario/yamlfile"
)

// ShortYAML writes an object as people do, without the fields of these names.
func ShortYAML(object json.RawMessage, without ...string) string {
	return editedYAML(object, func(mapping *yaml.Node) {
		pairs := slices.Collect(slices.Chunk(mapping.Content, 2))
		pairs = slices.DeleteFunc(pairs, func(pair []*yaml.Node) bool { return slices.Contains(without, pair[0].Value) })
		mapping.Content = slices.Concat(pairs...)
	})
}

func editedYAML(object json.RawMessage, edit func(mapping *yaml.Node)) string {
	text, _ := kyaml.JSONToYAML(object) // it was read as JSON
	var root yaml.Node
	_ = yaml.Unmarshal(text, &root) // it was just written
	for node := range yamlfile.All(&root) {
		if node.Kind == yaml.MappingNode {
			edit(node)
		}
	}
	tidy(root.Content[0])
	edited, _ := yamlfile.Encode(root.Content[0]) // to memory
	return string(edited)
}

// A collection that is no longer than this is written on one line.
const longestInline = 70

// leadingKeys come first in a mapping, as people write them. JSON has them in alphabetical order.
var leadingKeys = []string{"apiVersion", "kind", "metadata", "name", "type", "image", "command"}

// tidy returns about how long the node would be on one line.
func tidy(node *yaml.Node) (length int) {
	if node.Kind == yaml.ScalarNode {
		if strings.Contains(node.Value, "\n") {
			node.Style = yaml.LiteralStyle
			return longestInline + 1
		}
		return len(node.Value) + 2
	}
	if node.Kind == yaml.MappingNode {
		rank := func(pair []*yaml.Node) int { return slices.Index(append(leadingKeys, pair[0].Value), pair[0].Value) }
		pairs := slices.SortedStableFunc(slices.Chunk(node.Content, 2), func(a, b []*yaml.Node) int { return rank(a) - rank(b) })
		node.Content = slices.Concat(pairs...)
	}
	for _, child := range node.Content {
		length += tidy(child)
	}
	if length <= longestInline && valueAt(node, "kind") == "" {
		node.Style = yaml.FlowStyle
	}
	return length + 2
}
