package scenario

import (
	"iter"
	"maps"
	"reflect"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/wedge/wedge/harness/internal/scenario/yamlfile"
)

// An Editable is a scenario as it is written, for a program to change and write back.
//
// Its text is not filled in: placeholders stand as they are, expressions have only their Source, files only their
// path, and objects only their Tree. A number or flag that a placeholder gives has its value in the fault arm,
// and is written as the placeholder again unless it has been changed.
//
// One made as Editable{Scenario: s} is laid out afresh. One from Edit keeps the author's order, layout and comments.
type Editable struct {
	Scenario
	from *Document
}

// Edit returns a copy of the scenario, with what --set gave and the lab's releases written in.
func (doc *Document) Edit() *Editable {
	e := &Editable{from: doc}
	e.reader().read(doc.root, reflect.ValueOf(&e.Scenario).Elem())
	e.Spec.Params = maps.Clone(doc.params)
	if e.Spec.Lab.Kind != nil {
		e.Spec.Lab.Kind.Versions = maps.Clone(doc.Spec.Lab.Kind.Versions)
	}
	return e
}

func (e *Editable) reader() reader {
	if e.from == nil {
		return reader{}
	}
	return reader{params: e.from.params}
}

// Marshal returns the scenario's file.
func (e *Editable) Marshal() ([]byte, error) {
	var source *yaml.Node
	if e.from != nil {
		source = e.from.root
	}
	w := &writer{reader: e.reader()}
	root := w.write(reflect.ValueOf(&e.Scenario).Elem(), source)
	if w.err != nil {
		return nil, w.err
	}
	for node := range yamlfile.All(root) {
		if strings.Contains(node.HeadComment, "yaml-language-server") {
			node.HeadComment = "" // its path to the schema starts at the original's folder
		}
	}
	yamlfile.AliasRepeats(root)
	return yamlfile.Encode(root)
}

// Check reads the scenario as it now is. Paths start at the folder of file.
func (e *Editable) Check(file string) (*Document, error) {
	text, err := e.Marshal()
	if err != nil {
		return nil, err
	}
	return Parse(text, file)
}

// All ranges over the parts of a scenario that are a T, such as *Step or *Test, parents first.
// A part may be changed when it is reached. root points to a Scenario, or to any part of one.
func All[T, Root any](root *Root) iter.Seq[T] {
	return func(yield func(T) bool) {
		walk("", reflect.ValueOf(root).Elem(), func(_ string, value reflect.Value) bool {
			part, matches := value.Addr().Interface().(T)
			return !matches || yield(part)
		})
	}
}

// walk visits each value with the key that it stands under, until visit returns false.
func walk(key string, value reflect.Value, visit func(key string, value reflect.Value) bool) bool {
	if value.Kind() == reflect.Pointer {
		return value.IsNil() || walk(key, value.Elem(), visit)
	}
	if !visit(key, value) {
		return false
	}
	switch {
	case isLeaf(value.Type()):
	case value.Kind() == reflect.Slice:
		for i := range value.Len() {
			if !walk("", value.Index(i), visit) {
				return false
			}
		}
	default:
		for _, entry := range entriesOf(value) {
			goOn := walk(entry.key, entry.value, visit)
			if value.Kind() == reflect.Map {
				value.SetMapIndex(mapKey(value, entry.key), entry.value)
			}
			if !goOn {
				return false
			}
		}
	}
	return true
}
