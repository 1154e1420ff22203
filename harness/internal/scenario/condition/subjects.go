package condition

import (
	"fmt"
	"reflect"

	"github.com/google/cel-go/cel"
	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/traits"
)

// subjectVariable is each item in turn, in an invariant that has `each`.
const subjectVariable = "it"

// WithSubject adds `it`, for the items of a list.
func (e *Env) WithSubject(list *Expr) (*Env, error) {
	switch output := list.ast.OutputType(); output.Kind() {
	case types.ListKind:
		return e.with(cel.Variable(subjectVariable, output.Parameters()[0]))
	case types.DynKind:
		return e.with(cel.Variable(subjectVariable, cel.DynType))
	default:
		return nil, fmt.Errorf("the expression gives a %s, where a list is needed, such as `workloads`", output)
	}
}

// A memo keeps the values of lets, for one input.
type memo map[*Expr]Value

// Subjects returns an input for each item of the list. They share the values of the lets that do not read `it`.
func (x *Expr) Subjects(in Input) (subjects []Input, err error) {
	in.shared = memo{}
	value, err := x.Value(in)
	if err != nil {
		return nil, err
	}
	list, isList := value.(traits.Lister)
	if !isList {
		return nil, fmt.Errorf("it gave %s, where a list is needed", Show(value))
	}
	for items := list.Iterator(); items.HasNext() == types.True; {
		in.subject = items.Next()
		in.own = memo{}
		subjects = append(subjects, in)
	}
	return subjects, nil
}

// Subject shows `it`, or is empty if there is none.
func (in Input) Subject() string {
	if in.subject == nil {
		return ""
	}
	return Show(in.subject)
}

// SubjectName stays the same for as long as `it` exists.
func (in Input) SubjectName() string {
	if in.subject == nil {
		return ""
	}
	view := reflect.ValueOf(in.subject.Value())
	if view.Kind() == reflect.Struct && view.FieldByName("Name").IsValid() {
		return view.FieldByName("Name").String()
	}
	return in.Subject()
}

func (in Input) valueOf(let *Expr) Value {
	known := in.shared
	if let.readsSubject {
		known = in.own
	}
	if value, isKnown := known[let]; isKnown {
		return value
	}
	value, err := let.Value(in)
	if err != nil {
		return types.WrapErr(err)
	}
	if known != nil {
		known[let] = value
	}
	return value
}
