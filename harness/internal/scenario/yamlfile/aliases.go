package yamlfile

import (
	"fmt"

	"go.yaml.in/yaml/v3"
)

// Limits on a file once its aliases are expanded: far above any real one, and small enough to refuse a bomb at once.
const (
	maxValues = 200_000
	maxDepth  = 100
)

// An expander copies a tree, with each alias and merge key replaced by what it stands for.
type expander struct {
	file          string
	values, bytes int
}

func (x *expander) expand(node *yaml.Node, depth int) (*yaml.Node, error) {
	x.values++
	x.bytes += len(node.Value)
	switch {
	case x.values > maxValues || x.bytes > 2*MaxBytes:
		return nil, errorAt(x.file, node.Line, fmt.Sprintf("with its aliases expanded, the file has over %d values or 8 MiB; use fewer nested aliases, or split it", maxValues))
	case depth > maxDepth:
		return nil, errorAt(x.file, node.Line, fmt.Sprintf("values nest over %d deep; does an alias hold itself?", maxDepth))
	case node.Kind == yaml.AliasNode:
		return x.expand(node.Alias, depth+1)
	}
	expanded := *node
	expanded.Anchor = ""
	expanded.Content = make([]*yaml.Node, len(node.Content))
	for i, child := range node.Content {
		var err error
		expanded.Content[i], err = x.expand(child, depth+1)
		if err != nil {
			return nil, err
		}
	}
	if node.Kind == yaml.MappingNode {
		return &expanded, x.merge(&expanded)
	}
	return &expanded, nil
}

func (x *expander) merge(mapping *yaml.Node) error {
	var own, merged []*yaml.Node
	seen := map[string]int{}
	for key, value := range Pairs(mapping) {
		if key.Kind != yaml.ScalarNode {
			return errorAt(x.file, key.Line, "a key must be a plain word; quote a value that holds braces")
		}
		if first, twice := seen[key.Value]; twice {
			return errorAt(x.file, key.Line, fmt.Sprintf("the key %q is already on line %d; keep one of them", key.Value, first))
		}
		seen[key.Value] = key.Line
		switch {
		case key.ShortTag() != "!!merge":
			own = append(own, key, value)
		case value.Kind == yaml.SequenceNode:
			merged = value.Content
		default:
			merged = []*yaml.Node{value}
		}
	}
	for _, source := range merged {
		if source.Kind != yaml.MappingNode {
			return errorAt(x.file, source.Line, "only a mapping can be merged with <<")
		}
		for key, value := range Pairs(source) {
			if _, has := seen[key.Value]; !has {
				own = append(own, key, value)
				seen[key.Value] = key.Line
			}
		}
	}
	mapping.Content = own
	return nil
}
