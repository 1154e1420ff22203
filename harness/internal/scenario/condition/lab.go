package condition

import (
	"reflect"
	"time"

	"github.com/google/cel-go/cel"
	celast "github.com/google/cel-go/common/ast"
)

// Lab is what lab() gives: the course of the arm so far, which the exceptions of invariants need.
type Lab struct {
	// For Node and each kind that objects() reads: when one last came, went, or had its spec or labels changed.
	Edited map[string]time.Time `cel:"edited"`
	// How long ago a step last began or ended.
	SinceStep time.Duration `cel:"sinceStep"`
	// How long ago the work or the queues last changed.
	SinceChange time.Duration `cel:"sinceChange"`
	// A step is disturbing the control plane now.
	Disturbed bool `cel:"disturbed"`
	// How many steps have done so.
	Disturbances int `cel:"disturbances"`
}

// A Controller is one that the lab has installed, as controllers() gives it. It has only what has happened since the arm began.
type Controller struct {
	Name string `cel:"name"`
	// Those with which its containers have ended.
	ExitCodes []int `cel:"exitCodes"`
	// Each panic in its log, a recovered one too, with the function in which it began.
	Panics []string `cel:"panics"`
}

func (c Controller) String() string { return c.Name }

// These are macros for variables that no user can spell, so that they take no name away from a `let`.
const (
	labVariable         = "@lab"
	controllersVariable = "@controllers"
)

func labOptions() []cel.EnvOption {
	standsFor := func(variable string) cel.Macro {
		return cel.GlobalMacro(variable[1:], 0, func(factory cel.MacroExprFactory, _ celast.Expr, _ []celast.Expr) (celast.Expr, *cel.Error) {
			return factory.NewIdent(variable), nil
		})
	}
	return []cel.EnvOption{
		cel.Variable(labVariable, objectType(reflect.TypeFor[Lab]())),
		cel.Variable(controllersVariable, cel.ListType(objectType(reflect.TypeFor[Controller]()))),
		cel.Macros(standsFor(labVariable), standsFor(controllersVariable)),
	}
}

// ReadsControllers tells whether the expression calls controllers().
func (x *Expr) ReadsControllers() bool { return x.Reads(controllersVariable) }
