package tune

import (
	"math"
	"math/rand/v2"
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
	memberships := func(m *model.Model, rows *table.Table) []float64 {
		result, err := routing.New(m).Classify(t.Context(), rows, routing.Options{})
		if err != nil {
			t.Fatal(err)
		}
		return result.Membership
	}
	got := memberships(rounded, rows)
	for row, want := range memberships(&plain, rows) {
		if alone := memberships(rounded, rows.Select([]int32{int32(row)}))[0]; alone != got[row] || !(math.Abs(alone-want) < 1e-3) {
			t.Errorf("row %d: %v in a batch, %v alone, and %v without rounding", row, got[row], alone, want)
		}
	}
}
