package shrink

import (
	"slices"
	"strconv"
	"strings"

	"github.com/google/cel-go/common/ast"
	"github.com/google/cel-go/common/operators"
	"github.com/google/cel-go/common/types"

	"github.com/wedge/wedge/harness/internal/scenario"
)

// recount changes the conditions that count all the pods of this workload, and of no other.
// One that it cannot be sure of stays, and the trial then shows that the replicas cannot go.
func (c *candidate) recount(w *workload, from, to int) {
	for written := range scenario.All[scenario.Verbatim](&c.Scenario) {
		switch written.(type) {
		case *scenario.Test, *scenario.Expression, *scenario.FindingTest:
		default:
			continue
		}
		source := written.Written()
		syntax, err := scenario.ParseExpression(*source)
		if err != nil {
			continue // a placeholder gives part of its syntax
		}
		var literals []ast.Expr
		for _, call := range ast.MatchDescendants(syntax.Root, ast.KindMatcher(ast.CallKind)) {
			count, literal := comparison(call)
			if literal != nil && literal.AsLiteral() == types.Int(from) && c.counted(count) == w {
				literals = append(literals, literal)
			}
		}
		*source = syntax.Replace(literals, strconv.Itoa(to))
	}
}

// comparison takes apart `COUNT == 2` and `COUNT >= 2`, written either way round.
func comparison(call ast.NavigableExpr) (count, literal ast.NavigableExpr) {
	function := call.AsCall().FunctionName()
	sides := call.Children()
	switch {
	case (function == operators.Equals || function == operators.GreaterEquals) && sides[1].Kind() == ast.LiteralKind:
		return sides[0], sides[1]
	case (function == operators.Equals || function == operators.LessEquals) && sides[0].Kind() == ast.LiteralKind:
		return sides[1], sides[0]
	}
	return nil, nil
}

// counted returns the one workload whose pods the expression counts, or nil.
func (c *candidate) counted(count ast.NavigableExpr) *workload {
	var tests []ast.Expr
	switch {
	case count.Kind() == ast.CallKind && count.AsCall().FunctionName() == "size" && len(count.Children()) == 1:
		var list string
		list, tests = c.filtered(count.Children()[0])
		if list != "pods" && list != "gonePods" {
			return nil
		}
	case count.Kind() == ast.SelectKind && slices.Contains([]string{"active", "succeeded", "failed"}, count.AsSelect().FieldName()):
		loop := loopOver(count.AsSelect().Operand().AsIdent(), count)
		if loop == nil {
			return nil
		}
		var list string
		list, tests = c.filtered(loop.Target())
		if list != "jobs" {
			return nil
		}
		tests = append(tests, conjuncts(loop.Args()[1])...)
	default:
		return nil
	}
	chosen := slices.DeleteFunc(slices.Clone(c.workloads), func(w *workload) bool { return slices.ContainsFunc(tests, w.fails) })
	if len(chosen) != 1 {
		return nil
	}
	return chosen[0]
}

// loopOver finds the macro around an expression, such as jobs.exists(j, ...), that declares the variable.
func loopOver(variable string, inner ast.NavigableExpr) ast.CallExpr {
	outer, exists := inner.Parent()
	if !exists || variable == "" {
		return nil
	}
	if call := outer.AsCall(); call.IsMemberFunction() && len(call.Args()) == 2 && call.Args()[0].AsIdent() == variable {
		return call
	}
	return loopOver(variable, outer)
}

// filtered follows a list back through its filters and `let` to the lab's own, and returns that name and the filters' tests.
func (c *candidate) filtered(list ast.Expr) (name string, tests []ast.Expr) {
	if call := list.AsCall(); call.FunctionName() == "filter" && len(call.Args()) == 2 {
		name, tests = c.filtered(call.Target())
		return name, append(tests, conjuncts(call.Args()[1])...)
	}
	let, isLet := c.Spec.Let[list.AsIdent()]
	if !isLet {
		return list.AsIdent(), nil
	}
	syntax, err := scenario.ParseExpression(let.Source)
	if err != nil {
		return "", nil
	}
	return c.filtered(syntax.Root)
}

func conjuncts(test ast.Expr) []ast.Expr {
	if call := test.AsCall(); call.FunctionName() == operators.LogicalAnd {
		return slices.Concat(conjuncts(call.Args()[0]), conjuncts(call.Args()[1]))
	}
	return []ast.Expr{test}
}

// fails tells whether a test of a name or a label rules out all the workload's pods. Any other test may let them through.
func (w *workload) fails(test ast.Expr) bool {
	call := test.AsCall()
	switch call.FunctionName() {
	case "startsWith":
		prefix, isText := textOf(call.Args()[0])
		field := call.Target().AsSelect().FieldName()
		own := w.owner.name + "-"
		return isText && (field == "name" || field == "job") && !strings.HasPrefix(own, prefix) && !strings.HasPrefix(prefix, own)
	case operators.Equals, operators.NotEquals:
		field := call.Args()[0]
		literal := call.Args()[1]
		if field.Kind() == ast.LiteralKind {
			field, literal = literal, field
		}
		value, isText := textOf(literal)
		has, known := w.has(field, value)
		return isText && known && has == (call.FunctionName() == operators.NotEquals)
	}
	return false
}

// has compares a Job's name, or a label, with the workload's. It knows no other field.
func (w *workload) has(field ast.Expr, value string) (has, known bool) {
	operand := field.AsSelect().Operand()
	key := field.AsSelect().FieldName()
	if call := field.AsCall(); call.FunctionName() == operators.Index {
		operand = call.Args()[0]
		key, _ = textOf(call.Args()[1])
	}
	switch {
	case operand == nil:
		return false, false
	case operand.AsSelect().FieldName() == "labels":
		// Controllers add labels of their own, which have a prefix or name the Job.
		own := entry(w.pod, "metadata", "labels", key)
		return own.Value == value, own.Kind != 0 || !strings.Contains(key, "/") && key != "job-name"
	case operand.Kind() != ast.IdentKind || key != "job" && key != "name":
		return false, false
	case w.owner.kind == "JobSet":
		return strings.HasPrefix(value, w.owner.name+"-"), true
	}
	return value == w.owner.name, true
}

func textOf(literal ast.Expr) (text string, isText bool) {
	value, isText := literal.AsLiteral().(types.String)
	return string(value), isText
}
