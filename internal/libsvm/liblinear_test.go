package libsvm_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/svmtree/svmtree/examples/data"
	"github.com/svmtree/svmtree/internal/problem"
	"github.com/svmtree/svmtree/internal/table"
)

const linearModel = `solver_type L2R_L2LOSS_SVC_DUAL
nr_class 3
label 2 10 -1
nr_feature 3
bias 2
w
1 -1 0
0 0 0
0 0 1
0 0 -0.5
`

func TestLIBLINEARModel(t *testing.T) {
	got, _ := classify(t, must(importText(linearModel, "")), rowsOf(3, 1, 9, 0, -1, 9, 0, 0, 0, 0.9, 0, 0, 1.1))
	if want := []string{"2", "10", "2", "-1"}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestLIBLINEARErrors(t *testing.T) {
	for _, c := range []struct{ old, new, want string }{
		{"SVC_DUAL", "SVR", `LIBLINEAR model, line 1: solver_type "L2R_L2LOSS_SVR" cannot be imported`},
		{"label 2 10 -1\n", "", "line 3: expected the line label"},
		{"nr_feature 3", "nr_feature 2000000000", "line 4: nr_feature must be from 1 to"},
		{"1 -1 0", "1 -1", "line 7: the line ends where a weight should be"},
		{"bias 2", "bias -1", "line 10: there are more weights"},
		{"0 0 -0.5\n", "", "the file is truncated"},
	} {
		_, err := importText(strings.Replace(linearModel, c.old, c.new, 1), "")
		wantError(t, err, problem.Invalid, c.want)
	}
}

// widened spreads the columns of a table a hundred apart.
func widened(t *table.Table) *table.Table {
	const apart = 100
	wide := rowsOf(apart*len(t.Columns), make([]float64, apart*len(t.Values))...)
	for i, value := range t.Values {
		wide.Values[apart*i+apart-1] = value / 100
	}
	wide.Labels = t.Labels
	return wide
}

func TestImportAgreesWithLIBLINEAR(t *testing.T) {
	for _, c := range []struct {
		scale, train string
		two, wide    bool
	}{
		{scale: "-l -1", train: "-s 1 -B 1"},
		{train: "-s 0"},
		{train: "-s 2 -B 10", two: true},
		{scale: "-l 0", train: "-s 4", two: true},
		{train: "-s 5 -B 1", wide: true},
		{train: "-s 2", wide: true, two: true},
	} {
		t.Run(c.train, func(t *testing.T) {
			train, test := data.Vehicle.Train(), data.Vehicle.Test()
			for i, label := range train.Labels {
				if c.two && label != "van" {
					train.Labels[i] = "other"
				}
			}
			if c.wide {
				train, test = widened(train), widened(test)
			}
			w := newWorkbench(t, train, test)
			var ranges []byte
			if c.scale != "" {
				ranges = w.scale(c.scale)
			}
			w.agreeWith("liblinear", c.train, ranges, test)
		})
	}
}
