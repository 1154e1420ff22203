package scenario

import (
	"cmp"
	"path/filepath"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/wedge/wedge/harness/internal/scenario/yamlfile"
)

// Inlined returns the pinned tree with each applied file's objects in its step, so that they can be edited.
// Its other paths are absolute.
func (doc *Document) Inlined() (*yaml.Node, error) {
	root := doc.Pinned()
	for step := range yamlfile.All(root) {
		_, apply := yamlfile.Entry(step, "apply")
		if apply == nil {
			continue
		}
		reference := cmp.Or(apply.Value, valueAt(apply, "file"))
		documents, known := doc.files.parsed[reference]
		if !known {
			continue
		}
		_, with := yamlfile.Entry(apply, "with")
		objects := &yaml.Node{Kind: yaml.SequenceNode}
		for _, document := range documents {
			object, _ := yamlfile.Clone(document)
			fillWith(object, with)
			objects.Content = append(objects.Content, itemsOf(object)...)
		}
		*apply, step.Style = yaml.Node{Kind: yaml.MappingNode}, 0
		yamlfile.Set(apply, "objects", objects)
	}
	dir, err := filepath.Abs(doc.files.dir)
	doc.files.movePaths(root, func(path string) string {
		switch {
		case strings.HasPrefix(path, builtinPrefix) || filepath.IsAbs(path):
			return path
		case namesAFile(path):
			return absoluteFile + strings.TrimPrefix(filepath.Join(dir, path), "/")
		}
		return filepath.Join(dir, path)
	})
	return root, err
}

// fillWith does as a filler would, but only for the placeholders of `with`, whose values may hold others.
func fillWith(object, with *yaml.Node) {
	for node := range yamlfile.All(object) {
		node.HeadComment = ""
		var emptied []string
		for key, value := range yamlfile.Pairs(node) {
			if parts := placeholder.FindStringSubmatch(value.Value); node.Kind == yaml.MappingNode && isTyped(value) &&
				parts[1] == "with" && parts[3] == "|" && valueAt(with, parts[2]) == "" {
				emptied = append(emptied, key.Value)
			}
		}
		if emptied != nil {
			yamlfile.Remove(node, emptied...)
		}
		typed := isTyped(node)
		node.Value = placeholder.ReplaceAllStringFunc(node.Value, func(match string) string {
			parts := placeholder.FindStringSubmatch(match)
			if parts[1] != "with" || strings.HasPrefix(match, "$$") {
				return match
			}
			_, given := yamlfile.Entry(with, parts[2])
			if given == nil {
				given = &yaml.Node{Kind: yaml.ScalarNode, Value: strings.TrimPrefix(parts[3], "|")}
			}
			value := paramIn(given)
			if typed {
				node.Tag, node.Style = value.tag, given.Style
			}
			if typed && parts[3] == "|" && isTyped(given) && !strings.Contains(value.Text, "|") {
				return strings.TrimSuffix(value.Text, ")") + "|)" // an empty parameter still takes the key away
			}
			return value.Text
		})
	}
}

// isTyped tells whether a node is one placeholder with no quotes, which takes its value's type.
func isTyped(node *yaml.Node) bool {
	return node.Style == 0 && strings.HasPrefix(node.Value, "$(") && placeholder.FindString(node.Value) == node.Value
}
