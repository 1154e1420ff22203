package scenario

import (
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/wedge/wedge/harness/internal/scenario/yamlfile"
)

// ObjectsOf returns what a step applies. Those of a file are copies, with the values of `with` written in,
// which can take the file's place. It returns none for a file that a parameter chooses.
func (e *Editable) ObjectsOf(apply *Apply) []Raw {
	if apply.File == "" {
		return apply.Objects
	}
	var objects []Raw
	for _, document := range e.from.files.parsed[apply.File] {
		tree := yamlfile.Clone(document)
		fillWith(tree, apply.With)
		for _, item := range itemsOf(tree) {
			objects = append(objects, Raw{Tree: item})
		}
	}
	return objects
}

// fillWith does as a filler would, but only for the placeholders of `with`, whose values may hold others.
func fillWith(tree *yaml.Node, with Params) {
	for node := range yamlfile.All(tree) {
		node.HeadComment = "" // it explains the file and its values
		if node.Kind == yaml.MappingNode {
			yamlfile.Remove(node, keysLeftEmpty(node, with)...)
		}
		typed := isTyped(node)
		node.Value = placeholder.ReplaceAllStringFunc(node.Value, func(match string) string {
			parts := placeholder.FindStringSubmatch(match)
			name := parts[2]
			fallback := parts[3]
			if parts[1] != "with" || strings.HasPrefix(match, "$$") {
				return match
			}
			value, given := with[name]
			if !given {
				value = paramIn(&yaml.Node{Kind: yaml.ScalarNode, Value: strings.TrimPrefix(fallback, "|")})
			}
			if !typed {
				return value.Text
			}
			node.Tag = value.tag
			node.Style = value.node().Style
			if fallback == "|" && isTyped(value.node()) && !strings.Contains(value.Text, "|") {
				return strings.TrimSuffix(value.Text, ")") + "|)" // an empty parameter still takes the key away
			}
			return value.Text
		})
	}
}

// keysLeftEmpty lists the keys whose value is a `$(with.NAME|)` that nothing is given for.
func keysLeftEmpty(mapping *yaml.Node, with Params) (keys []string) {
	for key, value := range yamlfile.Pairs(mapping) {
		parts := placeholder.FindStringSubmatch(value.Value)
		if isTyped(value) && parts[1] == "with" && parts[3] == "|" && with[parts[2]].Text == "" {
			keys = append(keys, key.Value)
		}
	}
	return keys
}
