package deploy

import (
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/svmtree/svmtree/examples/data"
	"github.com/svmtree/svmtree/internal/testenv"
)

// TestBandShareIsPredictedUntilRowsShift checks the premise of the drift alert,
// and prints the table in docs/operations.md.
func TestBandShareIsPredictedUntilRowsShift(t *testing.T) {
	t.Parallel()
	server := testenv.StartServer(t)
	env := []string{"SVMTREE_SERVER=" + server.GRPCAddr}
	for _, c := range []struct {
		data.Set
		shift float64
	}{{data.Vehicle, 0}, {data.Letter, 0}, {data.Shuttle, 0}, {data.Satimage, 0}, {data.Satimage, 10}, {data.Satimage, 60}} {
		name := fmt.Sprint(c.Name, "-", c.shift)
		run(t, client(t, env, "train", name, c.Name+".train.csv.gz", fmt.Sprint("--cost=", c.Cost), fmt.Sprint("--gamma=", c.Gamma)))
		classify := client(t, env, "classify", name, "-")
		classify.Stdin = strings.NewReader(shiftedTestRows(c.Set, c.shift))
		run(t, classify)

		model := fmt.Sprintf(`model=%q,version="1"}`, name)
		rows := metric(t, server, "svmtree_rows_total{"+model)
		expected := metric(t, server, "svmtree_expected_band_ratio{"+model)
		live := metric(t, server, `svmtree_root_rows_total{band="inside",`+model) / rows
		outOfRange := metric(t, server, "svmtree_out_of_range_rows_total{"+model) / rows
		t.Logf("%-12s expected %.3f, in band %.3f, out of range %.3f", name, expected, live, outOfRange)
		if near := math.Abs(live-expected) < 0.05; near != (c.shift == 0) {
			t.Errorf("%s: %.3f of rows are inside the band, and %.3f were expected", name, live, expected)
		}
	}
}

func shiftedTestRows(set data.Set, shift float64) string {
	table := set.Test()
	var text strings.Builder
	for i, value := range table.Values {
		separator := ","
		if (i+1)%len(table.Columns) == 0 {
			separator = "\n"
		}
		fmt.Fprint(&text, value+shift, separator)
	}
	return text.String()
}
