package libsvm_test

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/svmtree/svmtree/internal/libsvm"
	"github.com/svmtree/svmtree/internal/model"
	"github.com/svmtree/svmtree/internal/table"
)

const formatVersionAt = 10

// The first feature is a date such as 20240105, which float32 cannot hold.
func TestUnscaledModelGivesSVMPredictsLabels(t *testing.T) {
	read := func(name string) []byte { return must(os.ReadFile("testdata/dates." + name)) }
	var values []float64
	for line := range strings.Lines(string(read("svm"))) {
		var label, date, x, y float64
		must(fmt.Sscanf(line, "%g 1:%g 2:%g 3:%g", &label, &date, &x, &y))
		values = append(values, date, x, y)
	}
	dense, sparse := rowsOf(3, values...), &table.Table{Rows: len(values) / 3, Sparse: new(table.Sparse)}
	for i := range dense.Rows {
		sparse.Sparse.AppendRow([]uint32{1, 2, 3}, dense.Row(i))
	}
	file := must(must(libsvm.Import(read("model"), nil, table.Limits{})).Marshal())
	for _, rows := range []*table.Table{dense, sparse} {
		if got, _ := classify(t, must(model.Unmarshal(file)), rows); !slices.Equal(got, strings.Fields(string(read("libsvm-answers")))) {
			t.Error("the labels differ from svm-predict's")
		}
	}
	if file[formatVersionAt] != 2 {
		t.Errorf("the format is %d, whose readers would use float32", file[formatVersionAt])
	}
}

func TestOrdinaryModelStaysInFloat32(t *testing.T) {
	if m := must(importText(threeClasses, threeRanges)); m.Float64 != nil || must(m.Marshal())[formatVersionAt] != 1 {
		t.Error("it needs float64, or the new format")
	}
}
