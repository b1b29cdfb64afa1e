package routing_test

import (
	"runtime"
	"strconv"
	"testing"

	"github.com/svmtree/svmtree/internal/compute"
	"github.com/svmtree/svmtree/internal/routing"
	"github.com/svmtree/svmtree/internal/table"
	"github.com/svmtree/svmtree/internal/tune"
	modelv1 "github.com/svmtree/svmtree/proto/svmtree/model/v1"
)

func TestScaledBytesCoversEveryCore(t *testing.T) {
	const width = 1000
	wide := func(rows int) *table.Table {
		made := &table.Table{Rows: rows, Columns: make([]table.Column, width), Values: make([]float64, rows*width)}
		for i := range made.Values {
			made.Values[i] = float64(i%13) + 0.5
		}
		for i := range rows {
			made.Labels = append(made.Labels, strconv.Itoa(i%2))
		}
		return made
	}
	budget := compute.New(8, 16<<20)
	m, err := tune.Train(t.Context(), wide(26), &modelv1.TrainOptions{Cost: new(1.0), Gamma: new(0.01)}, tune.Env{Budget: budget})
	if err != nil {
		t.Fatal(err)
	}
	c, rows := routing.New(m), wide(2048)
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	if _, err := c.Classify(t.Context(), rows, routing.Options{Budget: budget}); err != nil {
		t.Fatal(err)
	}
	runtime.ReadMemStats(&after)
	// Results and queues are counted elsewhere, and are small beside rows this wide.
	if took, reserved := int64(after.TotalAlloc-before.TotalAlloc), c.ScaledBytes(rows.Rows, budget); took > reserved*5/4 {
		t.Errorf("Classify took %d bytes, and %d are reserved", took, reserved)
	} else {
		t.Logf("took %d of %d bytes", took, reserved)
	}
}
