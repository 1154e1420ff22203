package scenario

import (
	"maps"
	"reflect"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/wedge/wedge/harness/internal/scenario/yamlfile"
	"github.com/wedge/wedge/harness/internal/util/suggest"
)

// These keys declare names, every use of which would be reported if the key were misspelt or misplaced.
var declaringKeys = []string{"params", "let", "remember", "detectors"}

// checkDeclaringKeys finds the unknown keys that may hide names, before any name is looked up.
func (d *decoder) checkDeclaringKeys(node *yaml.Node, t reflect.Type) {
	switch {
	case isLeaf(t) || t.Kind() == reflect.Map:
	case t.Kind() == reflect.Pointer:
		d.checkDeclaringKeys(node, t.Elem())
	case t.Kind() == reflect.Slice && node.Kind == yaml.SequenceNode:
		for _, item := range node.Content {
			d.checkDeclaringKeys(item, t.Elem())
		}
	case t.Kind() == reflect.Struct && node.Kind == yaml.MappingNode:
		what, types := keyTypes(t)
		isOutermost := t == reflect.TypeFor[Scenario]() || t == reflect.TypeFor[Spec]()
		for key, value := range yamlfile.Pairs(node) {
			if inner, known := types[key.Value]; known {
				d.checkDeclaringKeys(value, inner)
			} else if !strings.Contains(key.Value, "$(") && (isOutermost || suggest.Hint(key.Value, declaringKeys) != "") {
				d.fail(key, suggest.Unknown(what, key.Value, slices.Collect(maps.Keys(types))))
			}
		}
	}
}

// keyTypes returns what a struct's keys are called in messages, and the type of each.
func keyTypes(t reflect.Type) (what string, types map[string]reflect.Type) {
	types = map[string]reflect.Type{}
	for _, key := range Keys(t) {
		types[key.Name] = key.Type
	}
	if t != reflect.TypeFor[Step]() {
		return "key", types
	}
	for name, args := range registered {
		types[name] = reflect.TypeOf(args)
	}
	return "verb", types
}
