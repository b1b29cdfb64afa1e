package tune

import (
	"cmp"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/svmtree/svmtree/internal/kernel"
	"github.com/svmtree/svmtree/internal/problem"
	"github.com/svmtree/svmtree/internal/train"
	modelv1 "github.com/svmtree/svmtree/proto/svmtree/model/v1"
)

// dealGroups keeps each group in one fold. The largest go first, each to the fold
// that has least of its classes, so that the folds come out near stratified.
func dealGroups(e *train.Examples, o *modelv1.TuneOptions) (partition, error) {
	groups := slices.DeleteFunc(train.GroupByClass(e.Group, int(slices.Max(e.Group))+1), func(rows []int32) bool { return len(rows) == 0 })
	rand.New(rand.NewPCG(o.Seed, 1)).Shuffle(len(groups), func(i, j int) { groups[i], groups[j] = groups[j], groups[i] })
	slices.SortStableFunc(groups, func(a, b []int32) int { return len(b) - len(a) })

	d := deal(e.ByClass, kernel.Sequence(len(e.Class)), o)
	d.folds = min(int(o.Folds), len(groups))
	shares, sizes := make([]float64, d.folds*len(e.Classes)), make([]int, d.folds) // shares by class, then fold
	for _, rows := range groups {
		crowding := make([]float64, d.folds)
		for _, row := range rows {
			floats.Add(crowding, shares[int(e.Class[row])*d.folds:][:d.folds])
		}
		fold := slices.MinFunc(kernel.Sequence(d.folds), func(a, b int32) int {
			return cmp.Or(cmp.Compare(crowding[a], crowding[b]), sizes[a]-sizes[b])
		})
		sizes[fold] += len(rows)
		for _, row := range rows {
			class := e.Class[row]
			d.fold[row] = fold
			shares[int(class)*d.folds+int(fold)] += 1 / float64(len(e.ByClass[class]))
		}
	}
	for _, rows := range d.shuffled {
		other := slices.IndexFunc(rows, func(row int32) bool { return d.fold[row] != d.fold[rows[0]] })
		if other > 0 {
			// A sample starts with these two, so every fold has a row of the class to train on.
			rows[1], rows[other] = rows[other], rows[1]
			continue
		}
		// A class that lies in one fold is trained on by all, as the only row of a class is.
		for _, row := range rows {
			d.fold[row] = NeverHeldOut
		}
	}
	if d.dropEmptyFolds(); d.folds == 0 {
		return partition{}, problem.Invalid.Errorf("%v leaves nothing to cross-validate: no class has rows in two groups", problem.Option("group"))
	}
	return d, nil
}

// dropEmptyFolds renumbers the folds that hold out a row.
func (d *partition) dropEmptyFolds() {
	used := slices.DeleteFunc(kernel.Sequence(d.folds), func(fold int32) bool { return !slices.Contains(d.fold, fold) })
	for row, fold := range d.fold {
		if fold != NeverHeldOut {
			d.fold[row] = int32(slices.Index(used, fold))
		}
	}
	d.folds = len(used)
}
