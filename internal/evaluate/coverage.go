package evaluate

import (
	"slices"

	modelv1 "github.com/svmtree/svmtree/proto/svmtree/model/v1"
)

// coverageSteps is the number of steps from the threshold 0 to the threshold 1.
const coverageSteps = 20

// coverage counts rows by the highest threshold that their membership reaches.
type coverage [coverageSteps + 1]struct{ rows, right int64 }

// stepReached returns the highest step whose threshold, step/steps, a share reaches.
func stepReached(share float64, steps int) int {
	// Comparing, as Classify does, avoids a product that rounds across a step.
	step := min(max(int(share*float64(steps))+1, 0), steps)
	for step > 0 && share < float64(step)/float64(steps) {
		step--
	}
	return step
}

func (c *coverage) add(membership float64, right bool) {
	step := stepReached(membership, coverageSteps)
	c[step].rows++
	if right {
		c[step].right++
	}
}

// curve gives each threshold's coverage as a share of allRows.
func (c *coverage) curve(allRows int64) []*modelv1.Coverage {
	points := make([]*modelv1.Coverage, len(c))
	var kept, right int64
	for step, counts := range slices.Backward(c[:]) {
		kept += counts.rows
		right += counts.right
		points[step] = &modelv1.Coverage{MinMembership: float64(step) / coverageSteps, Coverage: ratio(kept, allRows), Accuracy: ratio(right, kept)}
	}
	return points
}
