package scenario

import (
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/wedge/wedge/harness/internal/scenario/yamlfile"
)

// movePaths gives each path in a scenario's tree another start. Text that only looks like one, as a key of a ConfigMap, stays.
func (f *files) movePaths(node *yaml.Node, move func(path string) string) {
	references := f.references()
	for i, value := range node.Content {
		key := ""
		if node.Kind == yaml.MappingNode && i%2 == 1 {
			key = node.Content[i-1].Value
		}
		switch {
		case key == "objects" || key == "merge" || key == "with":
		case key == "params":
			for _, param := range yamlfile.Pairs(value) {
				if slices.Contains(references, param.Value) {
					param.Value = move(param.Value)
				} else if param.Value != "" && slices.ContainsFunc(references, func(r string) bool { return strings.HasPrefix(r, param.Value+"/") }) {
					param.Value = strings.TrimSuffix(move(param.Value+"/file"), "/file") // a folder goes where its files do
				}
			}
		case key == "command" || key == "install":
			for _, item := range value.Content {
				if key == "install" && !givenByParam(item.Value) || namesAFile(item.Value) {
					item.Value = move(item.Value)
				}
			}
		case value.Kind != yaml.ScalarNode:
			f.movePaths(value, move)
		case key == "config" && slices.Contains(references, value.Value), // a batch lab's is text
			slices.Contains([]string{"apply", "file", "script", "configFile"}, key) && value.Value != "" && !yamlfile.IsNull(value) && !givenByParam(value.Value):
			value.Value = move(value.Value)
		}
	}
}

// givenByParam tells whether a parameter has the path, or its folder.
func givenByParam(path string) bool {
	first, _, _ := strings.Cut(path, "/")
	return first != "" && placeholder.FindString(first) == first
}
