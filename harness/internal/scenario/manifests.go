package scenario

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/wedge/wedge/harness/internal/scenario/yamlfile"
	"github.com/wedge/wedge/harness/internal/util/suggest"
)

func (a *Apply) check(d *decoder, node *yaml.Node) {
	switch d.exactlyOne(node, "apply", "file", "objects") {
	case "file":
		a.Objects = d.manifest(node, a.File, a.With)
	case "objects":
		_, objects := yamlfile.Entry(node, "objects")
		for _, object := range objects.Content {
			d.checkObject(object)
		}
		if len(a.With) > 0 {
			d.failAt(node, "with", errors.New("`with` fills in a file; write the values into the objects"))
		}
	}
}

// manifest returns the objects of a file that the step at node applies.
func (d *decoder) manifest(node *yaml.Node, reference string, with Params) (objects []Raw) {
	name, documents, err := d.files.read(reference)
	if _, placed := errors.AsType[*yamlfile.Error](err); placed {
		d.problems = append(d.problems, err)
		return nil
	}
	if err == nil && len(documents) == 0 {
		err = fmt.Errorf("%s holds no object", name)
	}
	if err != nil {
		d.failAt(node, "file", err)
		return nil
	}
	inner := decoder{file: name, bindings: d.bindings}
	filler := filler{d: &inner, values: d.placeholders(with), used: map[string]bool{}}
	var items []*yaml.Node
	for _, document := range documents {
		items = append(items, itemsOf(filler.fill(document))...)
	}
	if !d.checkWith(node, reference, with, filler.used) {
		return nil // a misspelt value would be reported as missing too
	}
	for _, item := range items {
		inner.checkObject(item)
		objects = append(objects, inner.raw(item))
	}
	d.problems = append(d.problems, inner.problems...)
	return objects
}

// checkWith tells whether the file has a placeholder for each value that the step gives it.
func (d *decoder) checkWith(node *yaml.Node, reference string, with Params, used map[string]bool) bool {
	var takes []string
	for placeholder := range used {
		if name, ok := strings.CutPrefix(placeholder, "with."); ok {
			takes = append(takes, name)
		}
	}
	before := len(d.problems)
	_, given := yamlfile.Entry(node, "with")
	for _, key := range with.names() {
		if !slices.Contains(takes, key) {
			d.failAt(given, key, suggest.Unknown("value for "+reference, key, takes))
		}
	}
	return len(d.problems) == before
}

// itemsOf returns a List's objects, or else the one object.
func itemsOf(document *yaml.Node) []*yaml.Node {
	if _, list := yamlfile.Entry(document, "items"); list != nil && list.Kind == yaml.SequenceNode {
		return list.Content
	}
	return []*yaml.Node{document}
}

func (d *decoder) raw(node *yaml.Node) Raw {
	raw := Raw{Tree: node, At: Place{File: d.file, Line: node.Line}}
	if !d.expect(node, yaml.MappingNode) {
		return raw
	}
	var err error
	raw.JSON, err = toJSON(node)
	if err != nil {
		d.fail(node, err)
	}
	return raw
}

func toJSON(node *yaml.Node) (json.RawMessage, error) {
	var err error
	convert := func(child *yaml.Node) json.RawMessage {
		value, childErr := toJSON(child)
		err = errors.Join(err, childErr)
		return value
	}
	marshal := func(text []byte, marshalErr error) (json.RawMessage, error) {
		return text, errors.Join(err, marshalErr)
	}
	switch tag := node.ShortTag(); {
	case node.Kind == yaml.MappingNode:
		fields := map[string]json.RawMessage{}
		for key, value := range yamlfile.Pairs(node) {
			fields[key.Value] = convert(value)
		}
		return marshal(json.Marshal(fields))
	case node.Kind == yaml.SequenceNode:
		items := make([]json.RawMessage, len(node.Content))
		for i, item := range node.Content {
			items[i] = convert(item)
		}
		return marshal(json.Marshal(items))
	case tag == nullTag:
		return json.RawMessage("null"), nil
	case tag == flagTag:
		return json.RawMessage(strings.ToLower(node.Value)), nil
	case tag == numberTag:
		var number int64
		err = node.Decode(&number)
		return marshal(json.Marshal(number))
	case tag == "!!float":
		var number float64
		err = node.Decode(&number)
		return marshal(json.Marshal(number))
	}
	return json.Marshal(node.Value)
}
