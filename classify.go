package svmtree

import (
	"context"
	"runtime"
	"slices"

	"github.com/svmtree/svmtree/internal/compute"
	"github.com/svmtree/svmtree/internal/features"
	"github.com/svmtree/svmtree/internal/problem"
	"github.com/svmtree/svmtree/internal/routing"
)

// Answer is what a model says of one row.
type Answer struct {
	Label string
	Class int // the label's position in Model.Classes
	// Membership is the label's degree, from 0 to 1. It is not a probability.
	Membership float64
	// OutOfRange marks a row unlike any in training, whose answer is in doubt.
	OutOfRange bool
}

// Reason is a column that bore on a row's label.
type Reason struct {
	Column string
	Word   string // in a column of free text
	// Push is what the column added to the decision values on the way to the
	// label. Under 0 it spoke against the label.
	Push float64
}

func answerAt(result *routing.Result, classes []string, row int) Answer {
	class := int(result.Class[row])
	return Answer{Label: classes[class], Class: class, Membership: result.Membership[row], OutOfRange: result.OutOfRange[row]}
}

// ClassifyRow answers one row of numbers, in the order of Columns, without
// allocating. A model of wide LIBSVM rows takes a number for each index, zeros
// included. For text columns or any option, use Classify.
func (m *Model) ClassifyRow(row []float64) (answer Answer, err error) {
	if m.empty() {
		return answer, public(errNoModel)
	}
	classifier, ok := m.rows.Get().(*routing.RowClassifier)
	if !ok {
		if classifier, err = m.classifier.NewRowClassifier(len(m.columns) + m.model.Schema.WideFeatures()); err != nil {
			return answer, public(err)
		}
	}
	result, err := classifier.Classify(row)
	if err != nil {
		return answer, public(err)
	}
	answer = answerAt(result, m.model.Classes, 0)
	m.rows.Put(classifier)
	return answer, nil
}

// ClassifyOptions says how to classify. The zero value is the default.
type ClassifyOptions struct {
	// Cores is the most to use. Default: the calling goroutine alone.
	Cores int
	// Probabilities fills Answers.Probabilities. It and Thresholds need a model
	// that is Calibrated.
	Probabilities bool
	// Thresholds gives each of these labels exactly to the rows for which it is at
	// least this probable.
	Thresholds map[string]float64
	// Explain is the number of Answers.Reasons, up to 100. It costs up to one
	// answer for each column.
	Explain int
}

// Answers holds the answers to a table's rows.
type Answers struct {
	result  *routing.Result
	classes []string
}

// Len returns the number of rows.
func (a Answers) Len() int {
	if a.result == nil {
		return 0
	}
	return len(a.result.Class)
}

// At returns the answer to a row, from 0 to under Len, as indexing a slice does.
func (a Answers) At(row int) Answer { return answerAt(a.result, a.classes, row) }

// Probabilities returns a row's probabilities, in the order of Model.Classes, if
// they were asked for. They sum to 1.
func (a Answers) Probabilities(row int) []float64 {
	if a.result.Probabilities == nil {
		return nil
	}
	return slices.Clip(a.result.Probabilities[row*len(a.classes) : (row+1)*len(a.classes)])
}

// Reasons returns the columns that pushed a row hardest toward its label,
// strongest first, if they were asked for.
func (a Answers) Reasons(row int) (reasons []Reason) {
	if a.result.Reasons != nil {
		for _, reason := range a.result.Reasons[row] {
			reasons = append(reasons, Reason(reason))
		}
	}
	return reasons
}

// OutOfRangeCause says which column put a row out of range, and why.
func (a Answers) OutOfRangeCause(row int) (column, reason string) {
	at, marked := slices.BinarySearchFunc(a.result.Marks, row, func(m features.Mark, row int) int { return m.Row - row })
	if !marked {
		return "", ""
	}
	return a.result.Marks[at].Column, a.result.Marks[at].Reason
}

// Classify answers every row of a table. A row's answer does not depend on the
// other rows or on the number of cores.
func (m *Model) Classify(ctx context.Context, t Table, o ClassifyOptions) (Answers, error) {
	result, err := m.classify(ctx, t, o)
	if err != nil {
		return Answers{}, public(err)
	}
	return Answers{result, m.model.Classes}, nil
}

func (m *Model) classify(ctx context.Context, t Table, o ClassifyOptions) (*routing.Result, error) {
	if m.empty() {
		return nil, errNoModel
	}
	rows, err := t.convert(nil, nil)
	if err != nil {
		return nil, err
	}
	options := routing.Options{Probabilities: o.Probabilities, Explain: o.Explain, Marks: true}
	if options.Thresholds, err = routing.Thresholds(m.model.Classes, o.Thresholds); err != nil {
		return nil, err
	}
	if options.Budget, err = newBudget(ctx, o.Cores, 0); err != nil {
		return nil, err
	}
	return m.classifier.Classify(ctx, rows, options)
}

// newBudget checks what a call may use.
func newBudget(ctx context.Context, cores int, memoryBytes int64) (*compute.Budget, error) {
	switch {
	case ctx == nil:
		return nil, problem.Invalid.Errorf("the context is nil")
	case cores < 0 || memoryBytes < 0:
		return nil, problem.Invalid.Errorf("%v and %v cannot be negative", problem.Option("cores"), problem.Option("memory_bytes"))
	}
	return compute.New(max(1, min(cores, runtime.NumCPU())), memoryBytes), ctx.Err()
}
