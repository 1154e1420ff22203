package condition

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/google/cel-go/cel"
	celast "github.com/google/cel-go/common/ast"
	"github.com/google/cel-go/common/operators"
	"github.com/google/cel-go/common/types"

	"github.com/wedge/wedge/harness/internal/evidence"
)

// An Expr is a checked expression.
type Expr struct {
	// Source is its text, on one line.
	Source  string
	env     *Env
	ast     *cel.Ast
	program cel.Program
	kinds   []evidence.Kind
	// readsSubject is set if its value depends on `it`.
	readsSubject bool
}

// Input is what an expression is evaluated on.
type Input struct {
	State      *State
	Objects    evidence.Objects
	Remembered map[string]Value
	Finding    *Finding
	// OnRead, if set, hears of the kinds that an expression reads with objects().
	OnRead func(evidence.Kind)
	// Lab and Controllers are set only in an arm that is under way.
	Lab         *Lab
	Controllers func() []Controller

	subject     Value
	shared, own memo
}

type activation struct {
	env *Env
	Input
}

func (a activation) Parent() cel.Activation { return nil }

func (a activation) ResolveName(name string) (any, bool) {
	if value, ok := a.env.params[name]; ok {
		return value, true
	}
	if expr, ok := a.env.lets[name]; ok {
		return a.valueOf(expr), true
	}
	if key, ok := strings.CutPrefix(name, "remembered."); ok {
		if value, ok := a.Remembered[key]; ok {
			return value, true
		}
		return types.NewErr("no remember step has set %q yet", key), true
	}
	switch {
	case name == objectsVariable:
		return objectsValue(a.Objects), true
	case name == findingVariable && a.Finding != nil:
		return *a.Finding, true
	case name == subjectVariable && a.subject != nil:
		return a.subject, true
	case name == labVariable && a.Lab != nil:
		return *a.Lab, true
	case name == controllersVariable && a.Controllers != nil:
		return a.Controllers(), true
	case name == labVariable || name == controllersVariable:
		return types.NewErr("%s() can be read only while an arm of a kind lab runs", name[1:]), true
	}
	if a.State != nil {
		for field, value := range reflect.ValueOf(*a.State).Fields() {
			if field.Tag.Get("cel") == name {
				return value.Interface(), true
			}
		}
	}
	return nil, false
}

// Value evaluates the expression.
func (x *Expr) Value(in Input) (Value, error) {
	if in.OnRead != nil {
		for _, kind := range x.kinds {
			in.OnRead(kind)
		}
	}
	value, _, err := x.program.Eval(activation{x.env, in})
	return value, err
}

// Holds evaluates an expression from CompileTest.
func (x *Expr) Holds(in Input) (bool, error) {
	value, err := x.Value(in)
	if err != nil {
		return false, err
	}
	result, ok := value.(types.Bool)
	if !ok {
		return false, fmt.Errorf("it gave %s, where true or false is needed", Show(value))
	}
	return bool(result), nil
}

// Explain says why the expression has the value that it has: it shows the
// values in each part of it that decides the result.
func (x *Expr) Explain(in Input) string {
	result, err := x.Holds(in)
	if err != nil {
		return "it could not be evaluated: " + err.Error()
	}
	var seen []string
	for _, part := range conjuncts(x.ast.NativeRep().Expr()) {
		if _, value := x.part(part, in); result || value != types.True {
			seen = append(seen, x.operands(part, in)...)
		}
	}
	if len(seen) == 0 {
		return fmt.Sprintf("it was %t", result)
	}
	return strings.Join(slices.Compact(seen), "; ")
}

func conjuncts(e celast.Expr) []celast.Expr {
	if e.Kind() == celast.CallKind && e.AsCall().FunctionName() == operators.LogicalAnd {
		return slices.Concat(conjuncts(e.AsCall().Args()[0]), conjuncts(e.AsCall().Args()[1]))
	}
	return []celast.Expr{e}
}

// operands shows the sides of a comparison, and the lists that were counted or searched.
func (x *Expr) operands(e celast.Expr, in Input) (seen []string) {
	switch e.Kind() {
	case celast.LiteralKind:
		return nil
	case celast.ComprehensionKind:
		if culprits, found := x.culprits(e, in); found {
			return []string{culprits}
		}
		return x.operands(e.AsComprehension().IterRange(), in)
	case celast.CallKind:
		call := e.AsCall()
		if _, isOperator := operators.FindReverse(call.FunctionName()); isOperator && call.FunctionName() != operators.Index {
			for _, arg := range call.Args() {
				seen = append(seen, x.operands(arg, in)...)
			}
			return seen
		}
	default:
	}
	text, value := x.part(e, in)
	if let := x.env.lets[text]; let != nil && value.Type() == types.BoolType {
		return []string{let.Explain(in)}
	}
	if text == Show(value) {
		return nil // a literal such as [] explains nothing
	}
	return []string{text + " was " + Show(value)}
}

func (x *Expr) part(e celast.Expr, in Input) (text string, value Value) {
	text = x.unparse(e)
	return text, x.evaluate(text, in)
}
