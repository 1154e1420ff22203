package scenario

import (
	"maps"
	"reflect"
	"slices"
	"strconv"

	"go.yaml.in/yaml/v3"
)

// Args are a verb's arguments: a pointer to a type that has been registered.
// The type's comment and fields become the verb's part of the schema and the reference.
type Args interface {
	Verb() Verb
}

// A Verb is what the format has to know of one. Package fault carries it out.
type Verb struct {
	Name string
	// Text, if set, stands for the step in reports, in place of its arguments.
	Text string
	// AnyLab is set if it needs no Kubernetes, and so works with Slurm and HTCondor too.
	AnyLab bool
	// Kwok is set if it needs a lab with kwok.
	Kwok bool
	// Held is set if its effect lasts until it is released.
	Held bool
	// Timed is set if nothing can be observed while it is held, so that only `for` can end it.
	Timed bool
	// Checks is set if it is an expectation when it stands under `then`.
	Checks bool
	// Exclusive is set if it changes what all arms share, so that its arm needs the whole lab.
	Exclusive bool
}

// A Block is a verb that has steps inside it.
type Block interface {
	Args
	Inner() []Step
	// WithInner returns a copy with other steps.
	WithInner(steps []Step) Block
}

var registered = map[string]Args{}

// Register adds a verb to the format. Call it from init.
func Register(args Args) {
	name := args.Verb().Name
	if registered[name] != nil {
		panic("two verbs are named " + name)
	}
	registered[name] = args
}

// Verbs lists each verb's empty arguments, by name.
func Verbs() (all []Args) {
	for _, name := range slices.Sorted(maps.Keys(registered)) {
		all = append(all, registered[name])
	}
	return all
}

func verbNames(chosen func(Verb) bool) (names []string) {
	for _, args := range Verbs() {
		if chosen(args.Verb()) {
			names = append(names, args.Verb().Name)
		}
	}
	return names
}

// decodeVerb reads the arguments of a registered verb into the step.
func (d *decoder) decodeVerb(name string, node *yaml.Node, step *Step) {
	args := reflect.New(reflect.TypeOf(registered[name]).Elem())
	d.decode(node, args.Elem())
	step.Args, _ = reflect.TypeAssert[Args](args) // Register took this very type
}

// A Validator is a type of another package with rules that span its fields. It is asked once they have all been read.
type Validator interface {
	Validate(source Source)
}

// A Source is where in a file a Validator was read from.
type Source struct {
	d    *decoder
	node *yaml.Node
}

// Fail blames the line of a key, or else the whole mapping.
func (s Source) Fail(key string, err error) { s.d.failAt(s.node, key, err) }

// ExactlyOne fails unless just one of the keys is given, and returns that one.
func (s Source) ExactlyOne(what string, keys ...string) string {
	return s.d.exactlyOne(s.node, what, keys...)
}

// PodsOrNode fails unless just one of these two keys is given, and the lab has such a thing.
func (s Source) PodsOrNode(what string) { s.d.podsOrNode(s.node, what) }

// Builtin returns the objects of a file in fixtures/, filled in with these values.
func (s Source) Builtin(path string, with Params) []Raw {
	return s.d.manifest(s.node, builtinPrefix+path, with)
}

// TextParam is a value for Builtin.
func TextParam(value string) Param { return text(value) }

// NumberParam is a value for Builtin.
func NumberParam(value int) Param { return Param{strconv.Itoa(value), numberTag} }
