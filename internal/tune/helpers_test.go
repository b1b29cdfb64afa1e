package tune

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"google.golang.org/protobuf/proto"

	"github.com/svmtree/svmtree/examples/data"
	"github.com/svmtree/svmtree/internal/compute"
	"github.com/svmtree/svmtree/internal/kernel"
	"github.com/svmtree/svmtree/internal/model"
	"github.com/svmtree/svmtree/internal/problem"
	"github.com/svmtree/svmtree/internal/routing"
	"github.com/svmtree/svmtree/internal/table"
	modelv1 "github.com/svmtree/svmtree/proto/svmtree/model/v1"
)

type (
	options     = modelv1.TrainOptions
	tuneOptions = modelv1.TuneOptions
)

var testEnv = Env{Budget: compute.New(0, 64<<20)}

// fit trains a model and passes it through its file, which checks all of it.
func fit(t *testing.T, rows *table.Table, o *options) *model.Model {
	t.Helper()
	m, err := Train(t.Context(), rows, o, testEnv)
	if err != nil {
		t.Fatal(err)
	}
	file, err := m.Marshal()
	if err == nil {
		m, err = model.Unmarshal(file)
	}
	if err != nil {
		t.Fatal(err)
	}
	return m
}

func skipIfShort(t *testing.T) {
	t.Helper()
	if testing.Short() {
		t.Skip("fits thousands of machines, or large ones")
	}
}

func wantRefusal(t *testing.T, err error, message string) {
	t.Helper()
	if problem.KindOf(err) != problem.Invalid || !strings.Contains(err.Error(), message) {
		t.Errorf("got error %v, want a refusal that says %q", err, message)
	}
}

func predict(t *testing.T, m *model.Model, rows *table.Table, rule routing.Rule) []string {
	t.Helper()
	result, err := routing.New(m).Classify(t.Context(), rows, routing.Options{Rule: rule})
	if err != nil {
		t.Fatal(err)
	}
	labels := make([]string, rows.Rows)
	for row, class := range result.Class {
		labels[row] = m.Classes[class]
	}
	return labels
}

// agreement is the percentage of equal labels.
func agreement(a, b []string) float64 {
	same := 0
	for i := range a {
		if a[i] == b[i] {
			same++
		}
	}
	return 100 * float64(same) / float64(len(a))
}

func accuracy(t *testing.T, m *model.Model, rows *table.Table) float64 {
	t.Helper()
	return agreement(predict(t, m, rows, routing.Membership), rows.Labels)
}

// timeless returns a model's file without the times that it took.
func timeless(t *testing.T, m *model.Model) string {
	t.Helper()
	plain := *m
	plain.Training = proto.CloneOf(m.Training)
	plain.Training.Seconds = 0
	if tuning := plain.Training.Tuning; tuning != nil {
		tuning.Seconds = 0
	}
	file, err := plain.Marshal()
	if err != nil {
		t.Fatal(err)
	}
	return string(file)
}

func reference(set data.Set, structure string) *options {
	return &options{Cost: &set.Cost, Gamma: &set.Gamma, Structure: structure}
}

// eachSet runs a test on the reference sets, or on the smallest if tests are short.
func eachSet(t *testing.T, test func(t *testing.T, set data.Set, trainRows, testRows *table.Table)) {
	t.Helper()
	for _, set := range data.Sets {
		if set == data.Vehicle || !testing.Short() {
			t.Run(set.Name, func(t *testing.T) { test(t, set, set.Train(), set.Test()) })
		}
	}
}

// blobs returns rows of two features. Each class is a Gaussian around its own
// point of a square grid, whose points are 1 apart.
func blobs(seed uint64, noise float64, classRows ...int) *table.Table {
	random := rand.New(rand.NewPCG(seed, 0))
	t := &table.Table{Columns: []table.Column{{Name: "x"}, {Name: "y"}}}
	side := 1
	for side*side < len(classRows) {
		side++
	}
	for class, rows := range classRows {
		for range rows {
			addRow(t, label(class), float64(class%side)+noise*random.NormFloat64(), float64(class/side)+noise*random.NormFloat64())
		}
	}
	return t
}

func label(class int) string { return fmt.Sprintf("c%03d", class) }

func addRow(t *table.Table, label string, values ...float64) {
	t.Rows, t.Labels, t.Values = t.Rows+1, append(t.Labels, label), append(t.Values, values...)
}

func withColumn(t *table.Table, value func(row int) float64) *table.Table {
	wider := &table.Table{Columns: append(slices.Clone(t.Columns), table.Column{Name: "extra"})}
	for row := range t.Rows {
		addRow(wider, t.Labels[row], append(slices.Clone(t.Row(row)), value(row))...)
	}
	return wider
}

func firstRows(t *table.Table, rows int) *table.Table { return t.Select(kernel.Sequence(rows)) }

func sortedByLabel(t *table.Table) *table.Table {
	order := kernel.Sequence(t.Rows)
	slices.SortStableFunc(order, func(a, b int32) int { return strings.Compare(t.Labels[a], t.Labels[b]) })
	return t.Select(order)
}
