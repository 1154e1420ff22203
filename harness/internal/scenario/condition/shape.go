package condition

import (
	"fmt"
	"slices"

	celast "github.com/google/cel-go/common/ast"
	"github.com/google/cel-go/common/operators"
	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/traits"
	"github.com/google/cel-go/parser"
)

// Constant tells whether the expression has its value without a look at the lab.
func (x *Expr) Constant() bool {
	_, err := x.Value(Input{})
	return err == nil
}

// Reads tells whether the expression uses a name, itself or through a `let`.
func (x *Expr) Reads(name string) bool {
	for _, reference := range x.ast.NativeRep().ReferenceMap() {
		if let := x.env.lets[reference.Name]; reference.Name == name || let != nil && let.Reads(name) {
			return true
		}
	}
	return false
}

// Sources lists its text, and that of each `let` that it uses.
func (x *Expr) Sources() []string {
	var lets []string
	for _, reference := range x.ast.NativeRep().ReferenceMap() {
		if let := x.env.lets[reference.Name]; let != nil {
			lets = append(lets, let.Sources()...)
		}
	}
	return append([]string{x.Source}, slices.Compact(slices.Sorted(slices.Values(lets)))...)
}

// OnlyAll tells whether every part of the expression is an `all` over something other than nodes, and so holds if there is nothing.
func (x *Expr) OnlyAll() bool {
	return !slices.ContainsFunc(conjuncts(x.ast.NativeRep().Expr()), func(part celast.Expr) bool {
		if let := x.env.lets[part.AsIdent()]; let != nil {
			return !let.OnlyAll()
		}
		call, isAll := x.macro(part, operators.All)
		return !isAll || slices.Contains([]string{"nodes", "slurmNodes"}, call.Target().AsIdent())
	})
}

// macro returns the call as it was written, if e is that macro's expansion.
func (x *Expr) macro(e celast.Expr, name string) (celast.CallExpr, bool) {
	written, isMacro := x.ast.NativeRep().SourceInfo().GetMacroCall(e.ID())
	if !isMacro || written.AsCall().FunctionName() != name {
		return nil, false
	}
	return written.AsCall(), true
}

// culprits shows the items that make an `all` false, or an `exists` true.
func (x *Expr) culprits(e celast.Expr, in Input) (seen string, found bool) {
	for name, form := range map[string]string{operators.All: "%s.filter(%s, !(%s))", operators.Exists: "%s.filter(%s, %s)"} {
		call, is := x.macro(e, name)
		if !is {
			continue
		}
		list := x.unparse(call.Target())
		if call.Target().Kind() == celast.CallKind && call.Target().AsCall().FunctionName() == operators.Add {
			list = "(" + list + ")"
		}
		filter := fmt.Sprintf(form, list, call.Args()[0].AsIdent(), x.unparse(call.Args()[1]))
		value := x.evaluate(filter, in)
		if list, isList := value.(traits.Lister); isList && list.Size() != types.IntZero {
			return filter + " was " + Show(value), true
		}
	}
	return "", false
}

func (x *Expr) unparse(e celast.Expr) string {
	text, err := parser.Unparse(e, x.ast.NativeRep().SourceInfo(), parser.WrapOnColumn(1<<20))
	if err != nil {
		return "a part"
	}
	return text
}

// evaluate gives an error as its value, if the text cannot be evaluated.
func (x *Expr) evaluate(text string, in Input) Value {
	expr, err := x.env.Compile(text)
	if err != nil {
		return types.WrapErr(err)
	}
	value, err := expr.Value(in)
	if err != nil {
		return types.WrapErr(err)
	}
	return value
}
