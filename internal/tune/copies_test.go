package tune

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/svmtree/svmtree/internal/kernel"
	"github.com/svmtree/svmtree/internal/table"
)

func TestCopiesDoNotLeakIntoTheirOwnScore(t *testing.T) {
	rows, random := blobs(1, 1, 80), rand.New(rand.NewPCG(1, 1))
	for row := range rows.Labels {
		rows.Labels[row] = label(random.IntN(2))
	}
	tripled := rows.Select(slices.Repeat(kernel.Sequence(rows.Rows), 3))
	score := func(rows *table.Table, cost float64) float64 {
		return fit(t, rows, &options{Cost: &cost, Tune: &tuneOptions{Gammas: []float64{1000}}}).Training.Tuning.Score
	}
	if got, want := score(tripled, 100), score(rows, 300); got != want {
		t.Errorf("random labels score %.2f with copies and %.2f without", got, want)
	}
}

func TestAClassOfCopiesIsAlwaysTrainedOn(t *testing.T) {
	rows := blobs(1, 0.1, 30, 30)
	for range 12 {
		addRow(rows, "copied", 3, 3)
	}
	m := fit(t, rows, nil)
	if got, heldOut := accuracy(t, m, rows), m.Training.Tuning.HeldOutRows; got != 100 || heldOut != 60 {
		t.Errorf("accuracy %.1f with %d rows held out, want 100 with 60", got, heldOut)
	}
}

// No square of a chessboard can be told from the others, so each must be in every fold.
func TestEqualRowsOfACoarseTableAreSpreadOverFolds(t *testing.T) {
	rows := &table.Table{Columns: make([]table.Column, 2)}
	for i := range 160 {
		x, y := i%4, i/4%4
		addRow(rows, label((x+y)%2), float64(x), float64(y))
	}
	if score := fit(t, rows, nil).Training.Tuning.Score; score != 1 {
		t.Errorf("score %.2f, want 1", score)
	}
}
