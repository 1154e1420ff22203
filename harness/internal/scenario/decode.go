package scenario

import (
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/wedge/wedge/harness/internal/evidence"
	"github.com/wedge/wedge/harness/internal/scenario/condition"
	"github.com/wedge/wedge/harness/internal/scenario/yamlfile"
	"github.com/wedge/wedge/harness/internal/util/suggest"
)

const mostProblems = 20

// A decoder fills the types of this package from YAML. Unlike a library's, it
// gives every problem a line and a fix, and goes on to find the next.
type decoder struct {
	file     string
	files    *files
	params   Params
	bindings Bindings
	// batch is set for a Slurm or HTCondor lab.
	batch bool
	// kwok is set for a lab that has kwok.
	kwok bool
	// ownDetectors are the ids under spec.detectors.
	ownDetectors []string
	// What expressions may read.
	paramsOnly, state *condition.Env
	problems          []error
	// kinds are those that expressions have asked for.
	kinds []evidence.Kind
}

// A checker has rules that span its fields. It is asked once they have all been read.
type checker interface {
	check(d *decoder, node *yaml.Node)
}

// A scope has names that only its own expressions may use.
type scope interface {
	declare(d *decoder, node *yaml.Node)
}

// A Tree is any YAML, which is read later.
type Tree struct{ *yaml.Node }

// Decode reads a file of another kind into the types of another package, by the same rules. It can hold no CEL.
func Decode[T any](root *yaml.Node, file string, into *T) error {
	d := &decoder{file: file}
	d.decode(root, reflect.ValueOf(into).Elem())
	return errors.Join(d.problems...)
}

// A FixedMap is a map that takes only some keys, as a struct does.
type FixedMap interface{ FixedKeys() []string }

// A Shorthand can be written as a plain value, which stands for one key.
type Shorthand interface{ ShortKey() string }

func (Apply) ShortKey() string { return "file" }
func (Wait) ShortKey() string  { return "until" }

func (d *decoder) errorAt(node *yaml.Node, err error) error {
	line := node.Line
	if syntax, ok := errors.AsType[*condition.SyntaxError](err); ok && node.Style == yaml.LiteralStyle {
		line += syntax.Line
	}
	return &yamlfile.Error{Place: Place{File: d.file, Line: line}, Err: err}
}

func (d *decoder) fail(node *yaml.Node, err error) {
	if len(d.problems) < mostProblems {
		d.problems = append(d.problems, d.errorAt(node, err))
	}
}

// failAt blames the line of a key, if the mapping has it.
func (d *decoder) failAt(mapping *yaml.Node, key string, err error) {
	if at, _ := yamlfile.Entry(mapping, key); at != nil {
		mapping = at
	}
	d.fail(mapping, err)
}

func (d *decoder) expect(node *yaml.Node, kind yaml.Kind) bool {
	switch {
	case node.Kind == kind && !yamlfile.IsNull(node):
		return true
	case kind == yaml.MappingNode:
		d.fail(node, errNotMapping)
	case kind == yaml.SequenceNode:
		d.fail(node, errors.New("a list is needed here; start each item with `- `"))
	default:
		d.fail(node, errors.New("one plain value is needed here; quote it if it holds `: `, `[` or `{`"))
	}
	return false
}

func (d *decoder) readScalar(into scalar, node *yaml.Node) bool {
	if !d.expect(node, yaml.ScalarNode) {
		return false
	}
	err := into.read(d, node)
	if err != nil {
		d.fail(node, err)
	}
	return err == nil
}

func (d *decoder) decode(node *yaml.Node, into reflect.Value) {
	before := len(d.problems)
	if before >= mostProblems {
		return
	}
	if into.Kind() == reflect.Pointer {
		into.Set(reflect.New(into.Type().Elem()))
		into = into.Elem()
	}
	if target, ok := into.Addr().Interface().(scope); ok {
		outer := d.state
		defer func() { d.state = outer }()
		target.declare(d, node)
		if len(d.problems) > before {
			return
		}
	}
	switch target := into.Addr().Interface().(type) {
	case *Tree:
		target.Node = node
	case scalar:
		d.readScalar(target, node)
	case *Raw:
		*target = d.raw(node)
	case FixedMap:
		d.decodeFixedMap(node, into, target.FixedKeys())
	case Shorthand:
		node = longhand(node, into)
		d.decodeStruct(node, into)
	default:
		d.decodeByKind(node, into)
	}
	if target, ok := into.Addr().Interface().(checker); ok && len(d.problems) == before {
		target.check(d, node)
	}
	if target, ok := into.Addr().Interface().(Validator); ok && len(d.problems) == before {
		target.Validate(Source{d, node})
	}
}

func (d *decoder) decodeByKind(node *yaml.Node, into reflect.Value) {
	switch into.Kind() {
	case reflect.Struct:
		d.decodeStruct(node, into)
	case reflect.Slice:
		if d.expect(node, yaml.SequenceNode) {
			into.Set(reflect.MakeSlice(into.Type(), len(node.Content), len(node.Content)))
			for i, item := range node.Content {
				d.decode(item, into.Index(i))
			}
		}
	case reflect.Map:
		if d.expect(node, yaml.MappingNode) {
			into.Set(reflect.MakeMap(into.Type()))
			for key, value := range yamlfile.Pairs(node) {
				item := reflect.New(into.Type().Elem()).Elem()
				d.decode(value, item)
				into.SetMapIndex(reflect.ValueOf(key.Value), item)
			}
		}
	default:
		if d.expect(node, yaml.ScalarNode) {
			if err := setPlain(into, node.Value); err != nil {
				d.fail(node, err)
			}
		}
	}
}

func (d *decoder) decodeFixedMap(node *yaml.Node, into reflect.Value, valid []string) {
	if !d.expect(node, yaml.MappingNode) {
		return
	}
	given := &yaml.Node{Kind: yaml.MappingNode}
	for key, value := range yamlfile.Pairs(node) {
		if !slices.Contains(valid, key.Value) {
			d.fail(key, suggest.Unknown("key", key.Value, valid))
		} else if !yamlfile.IsNull(value) {
			given.Content = append(given.Content, key, value)
		}
	}
	d.decodeByKind(given, into)
}

func setPlain(into reflect.Value, value string) error {
	switch into.Kind() {
	case reflect.Bool:
		flag, err := Param{tag: flagTag}.like(value)
		into.SetBool(flag.Text == "true")
		return err
	case reflect.Int:
		n, err := strconv.ParseUint(value, 10, 31)
		if err != nil {
			return fmt.Errorf("%q is not a whole number from 0 up", value)
		}
		into.SetInt(int64(n))
	default:
		if choice, ok := into.Interface().(Choice); ok {
			if what, valid := choice.Choices(); !slices.Contains(valid, value) {
				return suggest.Unknown(what, value, valid)
			}
		}
		into.SetString(value)
	}
	return nil
}

// A Key is a field of a struct, as a file spells it.
type Key struct {
	reflect.StructField
	Name     string
	Required bool
}

// Keys lists a struct's keys in order, with those of the structs that it embeds.
func Keys(t reflect.Type) []Key {
	var keys []Key
	for field := range t.Fields() {
		name, options, _ := strings.Cut(field.Tag.Get("json"), ",")
		if field.Anonymous {
			for _, inner := range Keys(field.Type) {
				inner.Index = slices.Concat(field.Index, inner.Index)
				keys = append(keys, inner)
			}
		} else if name != "-" && name != "" {
			keys = append(keys, Key{StructField: field, Name: name, Required: options == ""})
		}
	}
	return keys
}

func (d *decoder) decodeStruct(node *yaml.Node, into reflect.Value) {
	if !d.expect(node, yaml.MappingNode) {
		return
	}
	unseen := map[string]Key{}
	for _, key := range Keys(into.Type()) {
		unseen[key.Name] = key
	}
	what := "key"
	valid := slices.Collect(maps.Keys(unseen))
	step, isStep := reflect.TypeAssert[*Step](into.Addr())
	if isStep {
		what = "verb"
		valid = slices.AppendSeq(valid, maps.Keys(registered))
	}
	misspelt := false
	for name, value := range yamlfile.Pairs(node) {
		key, known := unseen[name.Value]
		switch {
		case isStep && registered[name.Value] != nil:
			if !yamlfile.IsNull(value) {
				d.decodeVerb(name.Value, value, step)
			}
		case !known:
			misspelt = true
			d.fail(name, suggest.Unknown(what, name.Value, valid))
		case key.Required && (yamlfile.IsNull(value) || value.Kind != yaml.MappingNode && value.Value == "" && len(value.Content) == 0):
			d.fail(name, fmt.Errorf("%q is empty; give it a value", name.Value))
		case !yamlfile.IsNull(value):
			d.decode(value, into.FieldByIndex(key.Index))
		}
		delete(unseen, name.Value)
	}
	for _, name := range slices.Sorted(maps.Keys(unseen)) {
		if unseen[name].Required && !misspelt {
			d.fail(node, fmt.Errorf("the key %q is missing from this %s; add it", name, strings.ToLower(into.Type().Name())))
		}
	}
}
