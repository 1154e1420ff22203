package condition

import (
	"errors"
	"fmt"
	"regexp"
	"slices"

	"github.com/google/cel-go/cel"
	celast "github.com/google/cel-go/common/ast"
	"github.com/google/cel-go/common/operators"
	"github.com/google/cel-go/common/types"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/wedge/wedge/harness/internal/evidence"
)

// objects("Kind") is a macro for an index into a variable that no user can spell.
// Its arguments must be literals, so that the kinds to watch are known before an arm starts.
const (
	objectsMacro    = "objects"
	objectsVariable = "@objects"
)

var (
	kindName       = regexp.MustCompile(`^[A-Z][A-Za-z0-9]*$`)
	apiVersionName = regexp.MustCompile(`^([a-z0-9.-]+/)?v\d\w*$`)
)

func objectsOptions() []cel.EnvOption {
	return []cel.EnvOption{
		cel.Variable(objectsVariable, cel.MapType(cel.StringType, cel.ListType(cel.DynType))),
		cel.Macros(cel.GlobalVarArgMacro(objectsMacro, expandObjects)),
	}
}

func expandObjects(factory cel.MacroExprFactory, _ celast.Expr, args []celast.Expr) (celast.Expr, *cel.Error) {
	kind, err := kindOf(args)
	if err != nil {
		return nil, &cel.Error{Message: err.Error()}
	}
	return factory.NewCall(operators.Index, factory.NewIdent(objectsVariable), factory.NewLiteral(types.String(kind.String()))), nil
}

func kindOf(args []celast.Expr) (evidence.Kind, error) {
	var words []string
	for _, arg := range args {
		if word, isText := arg.AsLiteral().(types.String); isText {
			words = append(words, string(word))
		}
	}
	if len(words) != len(args) || len(words) == 0 || len(words) > 2 {
		return evidence.Kind{}, errors.New(`write objects("Kind") or objects("group/version", "Kind"), with the names in quotes`)
	}
	kind := evidence.Kind{Kind: words[len(words)-1]}
	if !kindName.MatchString(kind.Kind) {
		return kind, fmt.Errorf("%q is not a kind; write it as a manifest does, such as ClusterQueue", kind.Kind)
	}
	if len(words) == 2 {
		kind.APIVersion = words[0]
		if !apiVersionName.MatchString(kind.APIVersion) {
			return kind, fmt.Errorf("%q is not an API version; write it as a manifest does, such as apps/v1", kind.APIVersion)
		}
	}
	return kind, nil
}

// Kinds lists those that the expression's own text asks for with objects().
func (x *Expr) Kinds() []evidence.Kind { return x.kinds }

// AllKinds adds those that it asks for by way of a `let`.
func (x *Expr) AllKinds() []evidence.Kind {
	kinds := slices.Clone(x.kinds)
	for _, reference := range x.ast.NativeRep().ReferenceMap() {
		if let := x.env.lets[reference.Name]; let != nil {
			kinds = append(kinds, let.AllKinds()...)
		}
	}
	return evidence.SortedKinds(kinds)
}

func kindsIn(ast *cel.Ast) (kinds []evidence.Kind) {
	for _, written := range ast.NativeRep().SourceInfo().MacroCalls() {
		if written.AsCall().FunctionName() == objectsMacro {
			kind, _ := kindOf(written.AsCall().Args()) // it has compiled
			kinds = append(kinds, kind)
		}
	}
	return evidence.SortedKinds(kinds)
}

func objectsValue(byKind evidence.Objects) Value {
	if len(byKind) == 0 {
		return types.NewErr("objects() reads only the kinds that a scenario's file names")
	}
	lists := map[string][]map[string]any{}
	for kind, objects := range byKind {
		lists[kind.String()] = each(objects, (*unstructured.Unstructured).UnstructuredContent)
	}
	return types.DefaultTypeAdapter.NativeToValue(lists)
}

// objectName is KIND/NAME, if the value is an API object.
func objectName(value Value) (name string, isObject bool) {
	content, _ := value.Value().(map[string]any)
	object := unstructured.Unstructured{Object: content}
	return object.GetKind() + "/" + object.GetName(), object.GetKind() != "" && object.GetName() != ""
}
