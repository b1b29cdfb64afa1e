package routing

import (
	"slices"
	"testing"

	"github.com/svmtree/svmtree/internal/model"
)

func TestTheWinnerOfManyClassesIsThatOfTheFullVote(t *testing.T) {
	forEachSample(t, func(t *testing.T, s sample) {
		s.coarse = true
		m := &model.Model{Scheme: model.OneVsOne, Classes: make([]string, manyClasses+s.IntN(9)), Centres: s.matrix(0), TiesByDecision: s.IntN(2) == 0}
		for a := range int32(len(m.Classes)) {
			for b := a + 1; int(b) < len(m.Classes); b++ {
				m.Pairs = append(m.Pairs, model.Pair{Left: a, Right: b, Machine: s.machine(m)})
			}
		}
		c, x := New(m), s.matrix(10)
		got, want := classify(t, c, x, Options{}), classify(t, c, x, Options{TopK: 2})
		if !slices.Equal(got.Class, want.Class) || !slices.Equal(got.Membership, want.Membership) || got.Machines == want.Machines {
			t.Errorf("%d machines gave %v at %v, and all of them %v at %v", got.Machines, got.Class, got.Membership, want.Class, want.Membership)
		}
	})
}
