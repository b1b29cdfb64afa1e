package tune

import (
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"google.golang.org/protobuf/proto"

	"github.com/svmtree/svmtree/examples/data"
	"github.com/svmtree/svmtree/internal/model"
	"github.com/svmtree/svmtree/internal/routing"
	"github.com/svmtree/svmtree/internal/table"
	modelv1 "github.com/svmtree/svmtree/proto/svmtree/model/v1"
)

func TestATextbookModelOfCleanNumbersKeepsTheFirstFormat(t *testing.T) {
	for scale, want := range map[modelv1.Scale]uint32{modelv1.Scale_SCALE_MINMAX: 1, modelv1.Scale_SCALE_RANK: 2} {
		m := fit(t, data.Vehicle.Train(), &options{Cost: new(1.0), Gamma: new(1.0), Scale: scale})
		var file modelv1.File
		encoded, err := m.Marshal()
		if err == nil {
			err = proto.Unmarshal(encoded, &file)
		}
		if err != nil || file.GetFormatVersion() != want {
			t.Errorf("%v: format %d, %v", scale, file.GetFormatVersion(), err)
		}
	}
}

func TestWideRowsGetWholeStepsAndTheTextbookAnswers(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	rows := blobs(1, 0.5, 60, 60, 60)
	for range 120 {
		rows = withColumn(rows, func(int) float64 { return max(random.NormFloat64(), 0) })
	}
	clear(rows.Columns)
	encoded, err := fit(t, rows, &options{Cost: new(4.0), Gamma: new(0.02)}).Marshal()
	if err != nil {
		t.Fatal(err)
	}
	rounded, err := model.Unmarshal(encoded)
	if err != nil || rounded.Kernel.Origin == nil {
		t.Fatalf("the model has no origin: %v", err)
	}
	plain := *rounded
	plain.Kernel.Origin = nil
	rows.Row(0)[0], rows.Row(1)[5] = 40, -1e9
	got := memberships(t, rounded, rows)
	for row, want := range memberships(t, &plain, rows) {
		if alone := memberships(t, rounded, rows.Select([]int32{int32(row)}))[0]; alone != got[row] || !(math.Abs(alone-want) < 1e-3) {
			t.Errorf("row %d: %v in a batch, %v alone, and %v without rounding", row, got[row], alone, want)
		}
	}
}

func TestTwoValuedRowsAreCountedInTheFirstFormat(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	rows := &table.Table{Columns: make([]table.Column, 130)}
	for row := range 300 {
		values := make([]float64, len(rows.Columns))
		for f := range values {
			values[f] = float64(min(random.IntN(2+(row+f)%3), 1))
		}
		addRow(rows, label(row%3), values...)
	}
	trained := fit(t, rows, &options{Cost: new(4.0), Gamma: new(0.002)})
	var file modelv1.File
	encoded, err := trained.Marshal()
	if err = errors.Join(err, proto.Unmarshal(encoded, &file)); err != nil || file.GetFormatVersion() != 1 {
		t.Errorf("format %d, %v", file.GetFormatVersion(), err)
	}
	loaded, err := model.Unmarshal(encoded)
	if err != nil || loaded.Kernel.Binary == nil {
		t.Fatalf("the model does not count: %v", err)
	}
	plain := *loaded
	plain.Kernel.Binary = nil
	rows.Row(0)[0], rows.Row(1)[5], rows.Row(1)[6], rows.Row(2)[129] = 0.4, 0.7, 2, -1e9
	got := memberships(t, loaded, rows)
	near := func(a, b float64) bool { return math.Abs(a-b) < 1e-5 }
	if want := memberships(t, &plain, rows); !slices.Equal(got, memberships(t, trained, rows)) || !slices.EqualFunc(got, want, near) {
		t.Errorf("got %v, want %v, and the same before it was saved", got, want)
	}
}

func memberships(t *testing.T, m *model.Model, rows *table.Table) []float64 {
	t.Helper()
	result, err := routing.New(m).Classify(t.Context(), rows, routing.Options{})
	if err != nil {
		t.Fatal(err)
	}
	return result.Membership
}
