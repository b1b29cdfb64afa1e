package tune

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/svmtree/svmtree/internal/kernel"
	"github.com/svmtree/svmtree/internal/table"
	"github.com/svmtree/svmtree/internal/train"
	modelv1 "github.com/svmtree/svmtree/proto/svmtree/model/v1"
)

// NeverHeldOut is the fold of the only row of a class, which every fold trains on.
const NeverHeldOut = -1

// leastSampledRows of a class are in any sample, so that a rare class is not lost.
const leastSampledRows = 10

// Folds returns the fold that holds out each row when tuning with these
// options, which may be nil. It is in the form of scikit-learn's PredefinedSplit.
// It sees no features, and so holds for a table in which no row is a copy of another.
func Folds(labels []string, o *modelv1.TuneOptions) ([]int32, error) {
	if err := train.Validate(&modelv1.TrainOptions{Tune: o}); err != nil {
		return nil, err
	}
	classes, class, err := table.Classes(labels, table.Limits{})
	if err != nil {
		return nil, err
	}
	return deal(train.GroupByClass(class, len(classes)), kernel.Sequence(len(class)), o).fold, nil
}

// partition is the rows dealt into stratified folds.
type partition struct {
	shuffled [][]int32 // the rows of each class, with any copies last
	fold     []int32   // of each row
	folds    int       // fewer than were asked for if the rows ran out
}

// deal shuffles each class and hands its rows to the folds in turn. So a class
// of two or more rows is never held out whole. A copy goes where its original does.
func deal(byClass [][]int32, original []int32, o *modelv1.TuneOptions) partition {
	folds := int(cmp.Or(o.GetFolds(), train.DefaultFolds))
	random := rand.New(rand.NewPCG(o.GetSeed(), 0))
	d := partition{fold: slices.Repeat([]int32{NeverHeldOut}, countRows(byClass))}
	dealt := 0
	for _, members := range byClass {
		rows := slices.DeleteFunc(slices.Clone(members), func(row int32) bool { return original[row] != row })
		copies := slices.DeleteFunc(slices.Clone(members), func(row int32) bool { return original[row] == row })
		random.Shuffle(len(rows), func(i, j int) { rows[i], rows[j] = rows[j], rows[i] })
		d.shuffled = append(d.shuffled, append(rows, copies...))
		if len(rows) == 1 {
			continue
		}
		for _, row := range rows {
			d.fold[row] = int32(dealt % folds)
			dealt++
		}
		for _, row := range copies {
			d.fold[row] = d.fold[original[row]]
		}
	}
	d.folds = min(folds, dealt)
	return d
}

// heldOut returns a stratified share of a fold's rows.
func (d partition) heldOut(fold int, share float64) []int32 {
	var held []int32
	for _, rows := range d.shuffled {
		rows = slices.DeleteFunc(slices.Clone(rows), func(row int32) bool { return int(d.fold[row]) != fold })
		held = append(held, rows[:int(math.Ceil(share*float64(len(rows))))]...)
	}
	slices.Sort(held)
	return held
}

// training returns, class by class, what a fold trains on in a stratified
// sample of about this many rows. A larger sample holds every smaller one.
func (d partition) training(fold, sample int) [][]int32 {
	share := float64(sample) / float64(len(d.fold))
	byClass := make([][]int32, len(d.shuffled))
	for class, rows := range d.shuffled {
		quota := max(int(math.Ceil(share*float64(len(rows)))), leastSampledRows)
		byClass[class] = slices.DeleteFunc(slices.Clone(rows[:min(quota, len(rows))]),
			func(row int32) bool { return int(d.fold[row]) == fold })
		slices.Sort(byClass[class])
	}
	return byClass
}

func countRows(byClass [][]int32) (rows int) {
	for _, members := range byClass {
		rows += len(members)
	}
	return rows
}

// stratifiedSample returns, rising, about so many rows with the classes in their shares.
func stratifiedSample(byClass [][]int32, sample int, seed uint64) []int32 {
	all := deal(byClass, kernel.Sequence(countRows(byClass)), &modelv1.TuneOptions{Seed: seed})
	rows := slices.Concat(all.training(all.folds, sample)...) // a fold past the last holds nothing out
	slices.Sort(rows)
	return rows
}
