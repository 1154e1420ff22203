// Package condition checks and evaluates a scenario's CEL expressions. They
// are typed, so that a misspelt field is refused before a lab starts.
package condition

import (
	"errors"
	"fmt"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/google/cel-go/cel"
	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"
	"github.com/google/cel-go/ext"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/version"
	"k8s.io/apiserver/pkg/cel/library"

	"github.com/wedge/wedge/harness/internal/util/suggest"
)

const (
	findingVariable = "finding"
	// costLimit stops an expression that would keep a run busy for minutes.
	costLimit = 5_000_000
)

func objectType(t reflect.Type) *cel.Type { return cel.ObjectType("condition." + t.Name()) }

var baseEnv = sync.OnceValues(func() (*cel.Env, error) {
	options := []cel.EnvOption{
		ext.NativeTypes(reflect.TypeFor[State](), reflect.TypeFor[Finding](), reflect.TypeFor[Lab](), reflect.TypeFor[Controller](), ext.ParseStructTags(true)),
		ext.Strings(), ext.Lists(), ext.Sets(), cel.OptionalTypes(), cel.EnableMacroCallTracking(), cel.ExtendedValidations(),
		library.Lists(), library.Quantity(), library.Regex(), ext.Bindings(),
		cel.Function("milli", cel.Overload("milli", []*cel.Type{cel.DynType}, cel.IntType, cel.UnaryBinding(milli))),
	}
	var overloads []cel.FunctionOpt
	for _, view := range []reflect.Type{reflect.TypeFor[Pod](), reflect.TypeFor[Job](), reflect.TypeFor[JobSet](), reflect.TypeFor[Workload](), reflect.TypeFor[Node]()} {
		overloads = append(overloads, cel.MemberOverload("object_"+view.Name(), []*cel.Type{objectType(view)}, cel.DynType, cel.UnaryBinding(wholeObject)))
	}
	return cel.NewEnv(append(options, cel.Function("object", overloads...), cel.Function("olderThan",
		cel.MemberOverload("olderThan", []*cel.Type{cel.StringType, cel.StringType}, cel.BoolType, cel.BinaryBinding(olderThan))))...)
})

// olderThan compares two releases.
func olderThan(ours, theirs ref.Val) ref.Val {
	a, aErr := version.ParseGeneric(string(ours.(types.String)))
	b, bErr := version.ParseGeneric(string(theirs.(types.String)))
	if err := errors.Join(aErr, bErr); err != nil {
		return types.WrapErr(err)
	}
	return types.Bool(a.LessThan(b))
}

// wholeObject is .object(): the API object behind a view, for the fields that it leaves out.
func wholeObject(view ref.Val) ref.Val {
	var object runtime.Object
	switch v := view.Value().(type) {
	case Pod:
		object = v.object
	case Job:
		object = v.object
	case JobSet:
		object = v.object
	case Workload:
		object = v.object
	case Node:
		object = v.object
	}
	if object == nil {
		return types.NewErr("only a kind lab has API objects")
	}
	fields, err := runtime.DefaultUnstructuredConverter.ToUnstructured(object)
	if err != nil {
		return types.WrapErr(err)
	}
	return types.DefaultTypeAdapter.NativeToValue(fields)
}

// A Value is the result of an expression.
type Value = ref.Val

// Text, Number and Flag make a parameter's value.
func Text(s string) Value  { return types.String(s) }
func Number(n int64) Value { return types.Int(n) }
func Flag(b bool) Value    { return types.Bool(b) }

// An Env is the names that an expression may use. It is never changed.
type Env struct {
	cel    *cel.Env
	params map[string]Value
	lets   map[string]*Expr
}

// NewEnv knows only parameters, each as params.NAME, and labVersion.
func NewEnv(params map[string]Value, labVersion string) (*Env, error) {
	base, err := baseEnv()
	if err != nil {
		return nil, err
	}
	env := &Env{cel: base, params: map[string]Value{"labVersion": Text(labVersion)}, lets: map[string]*Expr{}}
	variables := []cel.EnvOption{cel.Variable("labVersion", cel.StringType)}
	for name, value := range params {
		env.params["params."+name] = value
		variables = append(variables, cel.Variable("params."+name, value.Type().(*types.Type)))
	}
	return env.with(variables...)
}

func (e *Env) with(variables ...cel.EnvOption) (*Env, error) {
	extended, err := e.cel.Extend(variables...)
	return &Env{cel: extended, params: e.params, lets: maps.Clone(e.lets)}, err
}

// WithState adds the lab's state, and remembered.NAME for each name.
func (e *Env) WithState(remembered []string) (*Env, error) {
	variables := append(objectsOptions(), labOptions()...)
	for field := range reflect.TypeFor[State]().Fields() {
		variables = append(variables, cel.Variable(field.Tag.Get("cel"), cel.ListType(objectType(field.Type.Elem()))))
	}
	for _, name := range remembered {
		variables = append(variables, cel.Variable("remembered."+name, cel.DynType))
	}
	return e.with(variables...)
}

// WithFinding adds the finding under test.
func (e *Env) WithFinding() (*Env, error) {
	return e.with(cel.Variable(findingVariable, objectType(reflect.TypeFor[Finding]())))
}

// Let adds a name for an expression.
func (e *Env) Let(name string, expr *Expr) (*Env, error) {
	if name == findingVariable || slices.Contains(e.variables(), name) {
		return nil, fmt.Errorf("the name %q is taken; choose another", name)
	}
	env, err := e.with(cel.Variable(name, expr.ast.OutputType()))
	env.lets[name] = expr
	return env, err
}

func (e *Env) variables() (names []string) {
	for _, variable := range e.cel.Variables() {
		names = append(names, variable.Name())
	}
	return names
}

// A SyntaxError is placed within its expression. Lines count from 1.
type SyntaxError struct {
	Line    int
	Message string
}

func (e *SyntaxError) Error() string { return e.Message }

// Compile checks an expression of any type.
func (e *Env) Compile(source string) (*Expr, error) {
	ast, issues := e.cel.Compile(source)
	if issues.Err() != nil {
		first := issues.Errors()[0]
		line := max(1, first.Location.Line())
		text := strings.Split(source, "\n")[line-1]
		rest := string([]rune(text)[min(max(0, first.Location.Column()), len([]rune(text))):])
		return nil, &SyntaxError{Line: line, Message: fmt.Sprintf("in the expression at `%.40s`: %s", strings.TrimSpace(rest), e.suggestFix(first.Message, rest))}
	}
	program, err := e.cel.Program(ast, cel.CostLimit(costLimit))
	expr := &Expr{Source: strings.Join(strings.Fields(source), " "), env: e, ast: ast, program: program, kinds: kindsIn(ast)}
	expr.readsSubject = expr.Reads(subjectVariable)
	return expr, err
}

// CompileTest checks an expression that must be true or false.
func (e *Env) CompileTest(source string) (*Expr, error) {
	expr, err := e.Compile(source)
	if err == nil && expr.ast.OutputType() != cel.BoolType && expr.ast.OutputType() != cel.DynType {
		err = fmt.Errorf("the expression gives a %s, where true or false is needed; compare it with something", expr.ast.OutputType())
	}
	return expr, err
}

var (
	unknownField = regexp.MustCompile(`^undefined field '(.+)'`)
	unknownName  = regexp.MustCompile(`^undeclared reference to '([^']+)'`)
	dottedName   = regexp.MustCompile(`^(params|remembered)\.\w+`)
)

// suggestFix adds the nearest valid name to CEL's message. rest is the text from the error on.
func (e *Env) suggestFix(message, rest string) string {
	if match := unknownField.FindStringSubmatch(message); match != nil {
		fields := fieldNames(reflect.TypeFor[State](), reflect.TypeFor[Finding](), reflect.TypeFor[Lab](), reflect.TypeFor[Controller]())
		if slices.Contains(fields, match[1]) {
			return fmt.Sprintf("the field %q belongs to another kind of value; docs/reference.md lists the fields of each", match[1])
		}
		return fmt.Sprintf("unknown field %q%s; docs/reference.md lists the fields, and .object() reaches all of the API's", match[1], suggest.Hint(match[1], fields))
	}
	match := unknownName.FindStringSubmatch(message)
	switch {
	case match == nil:
		return message
	case strings.HasPrefix(rest, "("):
		functions := slices.Collect(maps.Keys(e.cel.Functions()))
		for _, macro := range e.cel.Macros() {
			functions = append(functions, macro.Function())
		}
		return fmt.Sprintf("unknown function %q, or the wrong arguments for it%s", match[1], suggest.Hint(match[1], functions))
	case dottedName.MatchString(rest):
		match[1] = dottedName.FindString(rest)
	}
	base, _ := baseEnv()
	builtIn := (&Env{cel: base}).variables()
	return suggest.Unknown("name", match[1], slices.DeleteFunc(e.variables(), func(n string) bool { return slices.Contains(builtIn, n) || strings.HasPrefix(n, "@") })).Error()
}

func fieldNames(views ...reflect.Type) (names []string) {
	for _, view := range views {
		for field := range view.Fields() {
			if name := field.Tag.Get("cel"); name != "" {
				names = append(names, name)
			}
			if field.Type.Kind() == reflect.Slice && field.Type.Elem().Kind() == reflect.Struct {
				names = append(names, fieldNames(field.Type.Elem())...)
			}
		}
	}
	return names
}
