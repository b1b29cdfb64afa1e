package kernel

import (
	"math"

	"github.com/svmtree/svmtree/internal/problem"
)

// largest bounds kernel values and the sums behind them, leaving float32 room
// for the solver's arithmetic.
const largest = 1e24

// ErrOverflow is for a solver whose sums overflow although its rows passed Check.
var ErrOverflow = problem.Invalid.Errorf("the kernel overflows in the solver: scale the features, or lower %v, %v or %v",
	problem.Option("cost"), problem.Option("gamma"), problem.Option("degree"))

// Check refuses rows on which the kernel's values would overflow.
func (p Params) Check(m Matrix) error {
	var magnitude float32
	for _, v := range m.Data {
		if v > magnitude || -v > magnitude {
			magnitude = max(v, -v)
		}
	}
	if p.fits(float64(magnitude) * float64(magnitude) * float64(m.Width)) {
		return nil
	}
	// No dot product exceeds the larger of the two rows' squared lengths.
	for i := range m.Rows {
		if !p.fits(Params{Kind: Linear}.Exact(m.Row(i), m.Row(i))) {
			return problem.Invalid.Errorf("the kernel overflows on %v: scale the features (%v minmax), or lower %v, %v or %v",
				problem.Row(i), problem.Option("scale"), problem.Option("gamma"), problem.Option("coef0"), problem.Option("degree"))
		}
	}
	return nil
}

func (p Params) fits(squaredLength float64) bool {
	if p.Kind == Poly && math.Pow(p.Gamma*squaredLength+math.Abs(p.Coef0), float64(p.Degree)) > largest {
		return false
	}
	return squaredLength <= largest
}
