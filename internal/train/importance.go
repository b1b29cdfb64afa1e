package train

import (
	"cmp"
	"context"
	"math/rand/v2"
	"slices"

	"github.com/svmtree/svmtree/internal/compute"
	"github.com/svmtree/svmtree/internal/kernel"
	"github.com/svmtree/svmtree/internal/model"
	"github.com/svmtree/svmtree/internal/routing"
	modelv1 "github.com/svmtree/svmtree/proto/svmtree/model/v1"
)

// mostImportant bounds the columns that a model lists.
const mostImportant = 1000

// RecordImportance notes in a finished model, which has its Training, how much
// each column matters. x holds its training rows and class their classes.
//
// A column's importance is the mean squared change in a row's decision values
// when the column takes another row's value. This is the total effect of Jansen,
// "Analysis of variance designs for model output" (1999). Every class counts alike.
func RecordImportance(ctx context.Context, budget *compute.Budget, m *model.Model, x kernel.Matrix, class []int32) error {
	shares := make([]float64, m.Schema.SourceCount())
	tries := len(shares)
	if x.Sparse != nil {
		tries = 64 // all its features are tried at once, in about that time
	}
	pairs := samplePairs(class, len(m.Classes), importanceSample(m.Training, x.Rows, tries))
	pushes, explainers := make([][]routing.Push, len(pairs)), make([]*routing.Explainer, budget.Cores())
	err := budget.For(ctx, len(explainers), len(pairs), func(worker, i int) error {
		if explainers[worker] == nil {
			explainers[worker] = routing.NewExplainer(m)
		}
		row, other := pairs[i][0], pairs[i][1]
		pushes[i] = explainers[worker].Pushes(x.Slice(row, row+1), class[row], x.Slice(other, other+1), 0)
		return nil
	})
	var total float64
	for _, push := range slices.Concat(pushes...) {
		shares[push.Feature] += push.Size * push.Size
		total += push.Size * push.Size
	}
	if err != nil || total == 0 {
		return err
	}
	var listed []*modelv1.Importance
	for feature := range shares {
		if shares[feature] /= total; shares[feature] > 0 {
			listed = append(listed, &modelv1.Importance{Column: m.Schema.Name(feature), Share: shares[feature]})
		}
	}
	slices.SortStableFunc(listed, func(a, b *modelv1.Importance) int { return cmp.Compare(b.Share, a.Share) })
	m.Schema, m.Training.Importance = m.Schema.WithImportance(shares), listed[:min(len(listed), mostImportant)]
	return nil
}

// importanceSample is the number of rows to try. Each costs about as much as
// classifying one row for each feature. A fit costs more than classifying all the
// rows, and a search several fits.
func importanceSample(training *modelv1.Training, rows, features int) int {
	const most = 1024
	if training.GetTuning() != nil {
		return min(max(rows/4/features, 128), most)
	}
	return min(max(rows/64/features, 12), most)
}

// samplePairs draws pairs of rows, each taking the classes in turn.
func samplePairs(class []int32, classes, count int) [][2]int {
	byClass, random := GroupByClass(class, classes), rand.New(rand.NewPCG(0, 0))
	draw := func(class int) int { return int(byClass[class][random.IntN(len(byClass[class]))]) }
	pairs, order := make([][2]int, count), random.Perm(classes)
	for i := range pairs {
		pairs[i] = [2]int{draw(order[i%classes]), draw(order[(i/classes+i+1)%classes])}
	}
	// An explainer readies the path to one class at a time.
	slices.SortStableFunc(pairs, func(a, b [2]int) int { return cmp.Compare(class[a[0]], class[b[0]]) })
	return pairs
}
