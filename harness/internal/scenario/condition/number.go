package condition

import (
	"fmt"
	"math"

	"github.com/google/cel-go/common/types"
)

// Number evaluates an expression that must give a finite number.
func (x *Expr) Number(in Input) (float64, error) {
	value, err := x.Value(in)
	if err != nil {
		return 0, err
	}
	switch number := value.(type) {
	case types.Int:
		return float64(number), nil
	case types.Uint:
		return float64(number), nil
	case types.Double:
		if !math.IsNaN(float64(number)) && !math.IsInf(float64(number), 0) {
			return float64(number), nil
		}
	}
	return 0, fmt.Errorf("it gave %s, where a number is needed", Show(value))
}

// MayBeNumber is false if the expression's type shows that it never gives one.
func (x *Expr) MayBeNumber() bool {
	switch x.ast.OutputType().Kind() {
	case types.IntKind, types.UintKind, types.DoubleKind, types.DynKind:
		return true
	default:
		return false
	}
}
