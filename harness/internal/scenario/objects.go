package scenario

import (
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/wedge/wedge/harness/internal/collect/kube"
	"github.com/wedge/wedge/harness/internal/scenario/yamlfile"
	"github.com/wedge/wedge/harness/internal/util/suggest"
)

func valueAt(node *yaml.Node, path ...string) string {
	if _, value := yamlfile.Entry(node, path...); value != nil {
		return value.Value
	}
	return ""
}

// checkObject finds a manifest's slips before a lab has to. It knows the keys
// of Kubernetes', Kueue's and JobSet's objects; others are left to the API.
func (d *decoder) checkObject(node *yaml.Node) {
	if node.Kind != yaml.MappingNode {
		return // raw reports it
	}
	kind := schema.FromAPIVersionAndKind(valueAt(node, "apiVersion"), valueAt(node, "kind"))
	known := kube.Scheme.KnownTypes(kind.GroupVersion())
	before := len(d.problems)
	if t, ok := known[kind.Kind]; ok {
		d.checkKeys(node, t)
	} else if len(known) > 0 && kind.Kind != "" {
		var kinds []string
		for name := range known {
			kinds = append(kinds, name)
		}
		d.failAt(node, "kind", suggest.Unknown("kind of "+kind.GroupVersion().String(), kind.Kind, kinds))
	}
	if len(d.problems) == before && (kind.Version == "" || kind.Kind == "" || valueAt(node, "metadata", "name") == "") {
		d.fail(node, errors.New("an object needs apiVersion, kind and metadata.name"))
	}
	if key, namespace := yamlfile.Entry(node, "metadata", "namespace"); key != nil && namespace.Value != d.bindings.ID {
		d.fail(key, fmt.Errorf("each arm has its own namespace, so %q cannot be used here; remove this line, or move it to the step's `apply`", namespace.Value))
	}
}

func (d *decoder) checkKeys(node *yaml.Node, t reflect.Type) {
	switch {
	case t.Kind() == reflect.Pointer:
		d.checkKeys(node, t.Elem())
	case t.Kind() == reflect.Slice && node.Kind == yaml.SequenceNode:
		for _, item := range node.Content {
			d.checkKeys(item, t.Elem())
		}
	case t.Kind() == reflect.Struct && node.Kind == yaml.MappingNode && !readsItself(t):
		fields := jsonFields(t)
		var names []string
		for name := range fields {
			names = append(names, name)
		}
		for key, value := range yamlfile.Pairs(node) {
			if slices.Contains(names, key.Value) {
				d.checkKeys(value, fields[key.Value])
			} else if _, isSlip := suggest.Nearest(key.Value, names); isSlip {
				// A key like no other may be of a newer release than we were built with.
				d.fail(key, suggest.Unknown("key of "+t.Name(), key.Value, names))
			}
		}
	}
}

// readsItself is true of a Quantity or a Time, whose fields say nothing of its JSON.
func readsItself(t reflect.Type) bool {
	return reflect.PointerTo(t).Implements(reflect.TypeFor[json.Unmarshaler]())
}

func jsonFields(t reflect.Type) map[string]reflect.Type {
	fields := map[string]reflect.Type{}
	for field := range t.Fields() {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		if name == "" && field.Anonymous && field.Type.Kind() == reflect.Struct {
			for inner, innerType := range jsonFields(field.Type) {
				fields[inner] = innerType
			}
		} else if name != "" && name != "-" {
			fields[name] = field.Type
		}
	}
	return fields
}
