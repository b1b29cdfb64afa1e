package cli

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	svmtreev1 "github.com/svmtree/svmtree/proto/svmtree/v1"
)

// tally counts the rows that classify has answered.
type tally struct {
	rows, uncertain, outOfRange int
	causes                      map[string]*causeTally
}

// causeTally is the rows that are out of range for one cause.
type causeTally struct {
	cause           string
	rows, firstLine int
}

func (t *tally) add(answers *svmtreev1.PackedPredictions, lines []int) {
	const mostCauses = 1000
	t.rows += len(lines)
	causes := causeReader{answers: answers}
	for row, uncertain := range answers.GetUncertain() {
		if uncertain {
			t.uncertain++
		}
		if !answers.OutOfRange[row] {
			continue
		}
		t.outOfRange++
		if cause := describeCause(causes.next()); t.causes[cause] != nil {
			t.causes[cause].rows++
		} else if len(t.causes) < mostCauses {
			t.causes[cause] = &causeTally{cause, 1, lines[row]}
		}
	}
}

func (t *tally) stoppedBy(err error) error {
	if t.rows == 0 {
		return err
	}
	return fmt.Errorf("%w (the output stops after %s)", err, count(t.rows, "row"))
}

func (c *classification) sayTotals(t tally, place func(line int) string) {
	const causesShown = 5
	if t.outOfRange > 0 {
		c.say("Warning: far outside the training range: %d of %s. '--min-membership 0' marks them.", t.outOfRange, count(t.rows, "row"))
	}
	commonest := slices.SortedFunc(maps.Values(t.causes), func(a, b *causeTally) int { return cmp.Or(b.rows-a.rows, a.firstLine-b.firstLine) })
	for _, cause := range commonest[:min(len(commonest), causesShown)] {
		c.say("  %s (%s, the first at %s)", cmp.Or(cause.cause, "out of range"), count(cause.rows, "row"), place(cause.firstLine))
	}
	if c.minMembership != nil {
		c.say("Uncertain: %d of %s.", t.uncertain, count(t.rows, "row"))
	}
}
