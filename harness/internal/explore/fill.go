package explore

import (
	"fmt"
	"maps"
	"regexp"
	"slices"

	"go.yaml.in/yaml/v3"

	"github.com/wedge/wedge/harness/internal/scenario/yamlfile"
	"github.com/wedge/wedge/harness/internal/util/suggest"
)

// values are what each $(with.NAME) stands for.
type values map[string]*yaml.Node

var placeholder = regexp.MustCompile(`\$?\$\(with\.([\w-]+)\)`)

// whole returns the value of a node that is nothing but a placeholder.
func (v values) whole(node *yaml.Node) *yaml.Node {
	match := placeholder.FindStringSubmatch(node.Value)
	if match == nil || node.Value != "$(with."+match[1]+")" {
		return nil
	}
	return v[match[1]]
}

// fill copies a tree. A placeholder that has no value stays as it is.
func (v values) fill(node *yaml.Node) *yaml.Node {
	if value := v.whole(node); value != nil && node.Style == 0 {
		return yamlfile.Clone(value)
	}
	filled := &yaml.Node{Kind: node.Kind, Style: node.Style, Tag: node.Tag, Line: node.Line, Column: node.Column}
	filled.Value = placeholder.ReplaceAllStringFunc(node.Value, func(text string) string {
		if value := v.whole(yamlfile.Text(text)); value != nil && value.Kind == yaml.ScalarNode {
			return value.Value
		}
		return text
	})
	if node.Kind == yaml.MappingNode {
		filled.Content = v.fillPairs(node)
		return filled
	}
	for _, item := range node.Content {
		filled.Content = append(filled.Content, v.fill(item))
	}
	return filled
}

func (v values) fillPairs(mapping *yaml.Node) (pairs []*yaml.Node) {
	for key, value := range yamlfile.Pairs(mapping) {
		filledKey, filled := v.fill(key), v.fill(value)
		switch {
		case filledKey.Kind == yaml.MappingNode:
			pairs = append(pairs, filledKey.Content...)
		case yamlfile.IsNull(filled) && !yamlfile.IsNull(value):
			// A choice of null takes its key away.
		default:
			pairs = append(pairs, filledKey, filled)
		}
	}
	return pairs
}

// checkFilled reports a placeholder that is left in a move's steps.
func (s *Space) checkFilled(m move) error {
	for _, step := range m.steps {
		for node := range yamlfile.All(step) {
			for _, match := range placeholder.FindAllStringSubmatch(node.Value, -1) {
				if match[0][1] == '$' {
					continue // escaped
				}
				problem := suggest.Unknown("placeholder of "+string(m.operation.Name), match[1], slices.Sorted(maps.Keys(m.values)))
				if m.values[match[1]] != nil {
					problem = fmt.Errorf("%s is a list or a mapping, and so cannot be part of a text; write it alone, with no quotes", match[0])
				}
				return &yamlfile.Error{Place: yamlfile.Place{File: s.file, Line: node.Line}, Err: problem}
			}
		}
	}
	return nil
}
