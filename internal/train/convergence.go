package train

import (
	"cmp"
	"fmt"
	"slices"
)

// CutShort reports whether the solver stopped early.
func (m Machine) CutShort() bool { return !m.Converged }

// ConvergenceWarnings makes one warning of all the machines that stopped early.
func (s Fitter) ConvergenceWarnings(machines []Machine) []string {
	missed := slices.DeleteFunc(slices.Clone(machines), func(m Machine) bool { return !m.CutShort() })
	if len(missed) == 0 {
		return nil
	}
	worst := slices.MaxFunc(missed, func(a, b Machine) int { return cmp.Compare(a.gap, b.gap) })
	remedy := "or raise the iteration limit or the tolerance"
	if worst.drowned {
		remedy = "since more steps cannot overcome the rounding of such large values"
	}
	return []string{fmt.Sprintf(
		"%d of %d machines did not converge, so the model may be less accurate than it could be. "+
			"The worst, %s against %s, stopped at a KKT violation of %.3g where the tolerance is %g. "+
			"Lower the cost, and scale the features if they are not, %s",
		len(missed), len(machines), s.describe(worst.Left), s.describe(worst.Right), worst.gap, s.Tolerance, remedy)}
}

func (e *Examples) describe(side []int32) string {
	if len(side) == 1 {
		return fmt.Sprintf("%q", e.Classes[side[0]])
	}
	return fmt.Sprintf("%q and %d more", e.Classes[side[0]], len(side)-1)
}
