package scenario

import (
	"reflect"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/wedge/wedge/harness/internal/scenario/condition"
	"github.com/wedge/wedge/harness/internal/scenario/yamlfile"
)

// A Verbatim is a struct that is written as one plain value. Without this method, an Editable
// still keeps such a value as its author wrote it, but a program can neither see nor set it.
type Verbatim interface {
	// Written returns the field that holds the value's text in an Editable.
	Written() *string
}

func (v *Test) Written() *string         { return sourceOf(&v.Expr) }
func (v *FindingTest) Written() *string  { return sourceOf(&v.Expr) }
func (v *Expression) Written() *string   { return sourceOf(&v.Expr) }
func (v *ParamTest) Written() *string    { return &v.Source }
func (v *Range) Written() *string        { return &v.Source }
func (v *Word) Written() *string         { return &v.Text }
func (v *TextFile) Written() *string     { return &v.Path }
func (v *KindConfig) Written() *string   { return &v.Path }
func (v *ManifestFile) Written() *string { return &v.Path }

func sourceOf(expr **condition.Expr) *string {
	if *expr == nil {
		*expr = &condition.Expr{}
	}
	return &(*expr).Source
}

// CEL returns an expression for an Editable. It is compiled when the scenario is checked.
func CEL(source string) *condition.Expr { return &condition.Expr{Source: source} }

// isLeaf tells whether a type has no parts of its own in a file.
func isLeaf(t reflect.Type) bool {
	if t.Kind() == reflect.Pointer {
		return isLeaf(t.Elem())
	}
	hasParts := slices.Contains([]reflect.Kind{reflect.Struct, reflect.Map, reflect.Slice}, t.Kind())
	return !hasParts || t == reflect.TypeFor[Raw]() || reflect.PointerTo(t).Implements(reflect.TypeFor[scalar]())
}

// An entry is one key of a struct or a map. Its value can be set.
type entry struct {
	key      string
	value    reflect.Value
	optional bool
}

// entriesOf returns a struct's fields, or copies of a map's values.
func entriesOf(value reflect.Value) (entries []entry) {
	if value.Kind() == reflect.Map {
		for key, item := range value.Seq2() {
			copied := reflect.New(item.Type()).Elem()
			copied.Set(item)
			entries = append(entries, entry{key: key.String(), value: copied})
		}
		slices.SortFunc(entries, func(a, b entry) int { return strings.Compare(a.key, b.key) })
		return entries
	}
	for _, key := range Keys(value.Type()) {
		entries = append(entries, entry{key: key.Name, value: value.FieldByIndex(key.Index), optional: !key.Required})
	}
	if step, isStep := value.Addr().Interface().(*Step); isStep && step.Args != nil {
		entries = append(entries, entry{key: step.Args.Verb().Name, value: reflect.ValueOf(step.Args).Elem()})
	}
	return entries
}

func mapKey(of reflect.Value, key string) reflect.Value {
	return reflect.ValueOf(key).Convert(of.Type().Key())
}

// A reader fills an Editable from a file that the decoder has accepted, and so checks nothing.
type reader struct{ params Params }

func (r reader) read(node *yaml.Node, into reflect.Value) {
	if yamlfile.IsNull(node) {
		return
	}
	if into.Kind() == reflect.Pointer {
		into.Set(reflect.New(into.Type().Elem()))
		into = into.Elem()
	}
	switch {
	case isLeaf(into.Type()):
		r.readLeaf(node, into)
	case into.Kind() == reflect.Struct:
		r.readStruct(longhand(node, into), into)
	case node.Kind == yaml.SequenceNode:
		into.Set(reflect.MakeSlice(into.Type(), len(node.Content), len(node.Content)))
		for i, item := range node.Content {
			r.read(item, into.Index(i))
		}
	case node.Kind == yaml.MappingNode:
		into.Set(reflect.MakeMap(into.Type()))
		for key, value := range yamlfile.Pairs(node) {
			item := reflect.New(into.Type().Elem()).Elem()
			r.read(value, item)
			into.SetMapIndex(mapKey(into, key.Value), item)
		}
	}
}

func (r reader) readLeaf(node *yaml.Node, into reflect.Value) {
	switch target := into.Addr().Interface().(type) {
	case *Raw:
		target.Tree = yamlfile.Clone(node)
	case *Param:
		*target = paramIn(node)
		if isTyped(node) {
			target.tag = "" // that of the placeholder's value
		}
	case Verbatim:
		*target.Written() = node.Value
	default:
		if into.Kind() == reflect.String {
			into.SetString(node.Value)
		} else if into.Kind() != reflect.Struct {
			(&decoder{}).decode(r.fill(node), into)
		}
	}
}

func (r reader) readStruct(node *yaml.Node, into reflect.Value) {
	values := map[string]*yaml.Node{}
	for key, value := range yamlfile.Pairs(node) {
		values[r.fill(key).Value] = value
	}
	if step, isStep := into.Addr().Interface().(*Step); isStep {
		step.Origin = node
		r.chooseVerb(node, step)
	}
	for _, entry := range entriesOf(into) {
		if value := values[entry.key]; value != nil {
			r.read(value, entry.value)
		}
	}
}

// chooseVerb gives the step empty arguments. Of several verbs, placeholders leave just one a value.
func (r reader) chooseVerb(node *yaml.Node, step *Step) {
	for key, value := range yamlfile.Pairs(node) {
		name := r.fill(key).Value
		if registered[name] == nil {
			continue
		}
		filled := r.fill(value)
		if step.Args == nil || !yamlfile.IsNull(filled) {
			step.Verb = name
			step.Args = newArgs(name)
			step.Text = name + " " + oneLine(filled)
		}
	}
}

func newArgs(verb string) Args {
	args, _ := reflect.TypeAssert[Args](reflect.New(reflect.TypeOf(registered[verb]).Elem())) // Register took this very type
	return args
}

// fill puts in the parameters, and leaves other placeholders as they are.
func (r reader) fill(node *yaml.Node) *yaml.Node {
	values := Params{}
	for name, value := range r.params {
		values["params."+name] = value
	}
	return filler{d: &decoder{}, values: values, used: map[string]bool{}}.fill(node)
}

// longhand returns the mapping that a Shorthand's plain value stands for, and any other node as it is.
func longhand(node *yaml.Node, of reflect.Value) *yaml.Node {
	short, isShorthand := of.Addr().Interface().(Shorthand)
	if !isShorthand || node == nil || node.Kind != yaml.ScalarNode {
		return node
	}
	key := &yaml.Node{Kind: yaml.ScalarNode, Value: short.ShortKey(), Line: node.Line}
	return &yaml.Node{Kind: yaml.MappingNode, Line: node.Line, Content: []*yaml.Node{key, node}}
}

// isTyped tells whether a node is one placeholder with no quotes, which takes its value's type.
func isTyped(node *yaml.Node) bool {
	return node.Style == 0 && strings.HasPrefix(node.Value, "$(") && placeholder.FindString(node.Value) == node.Value
}
