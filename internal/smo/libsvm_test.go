package smo

import (
	"fmt"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/svmtree/svmtree/examples/data"
	"github.com/svmtree/svmtree/internal/compute"
	"github.com/svmtree/svmtree/internal/features"
	"github.com/svmtree/svmtree/internal/kernel"
	"github.com/svmtree/svmtree/internal/table"
	"github.com/svmtree/svmtree/internal/testenv"
)

// oneAgainstRest returns the problem of telling one class of a set from the others.
func oneAgainstRest(t *testing.T, set data.Set, class string, k kernel.Params, cost, positiveWeight float64) Problem {
	t.Helper()
	rows := set.Train()
	schema, err := features.Fit(t.Context(), rows, nil, table.Limits{})
	if err != nil {
		t.Fatal(err)
	}
	p := Problem{Kernel: k, Rows: kernel.Sequence(rows.Rows), Tolerance: tolerance}
	if p.Data, err = schema.Transform(rows); err != nil {
		t.Fatal(err)
	}
	for _, label := range rows.Labels {
		bound := cost
		if label == class {
			bound *= positiveWeight
		}
		p.Positive, p.Bound = append(p.Positive, label == class), append(p.Bound, bound)
	}
	return p
}

func libsvmObjective(t *testing.T, program string, p Problem, cost, positiveWeight float64) float64 {
	t.Helper()
	var text []byte
	for i, positive := range p.Positive {
		text = fmt.Append(text, 2*bit(positive)-1)
		for f, value := range p.Data.Row(i) {
			text = fmt.Appendf(text, " %d:%v", f+1, float64(value))
		}
		text = append(text, '\n')
	}
	file := filepath.Join(t.TempDir(), "rows")
	if err := os.WriteFile(file, text, 0o600); err != nil {
		t.Fatal(err)
	}
	kind := map[kernel.Kind]int{kernel.Linear: 0, kernel.Poly: 1, kernel.RBF: 2}[p.Kernel.Kind]
	flags := fmt.Sprintf("-t %d -g %v -r %v -d %d -c %v -w1 %v", kind, p.Kernel.Gamma, p.Kernel.Coef0, p.Kernel.Degree, cost, positiveWeight)
	output, err := exec.CommandContext(t.Context(), program, append(strings.Fields(flags), file, file+".model")...).CombinedOutput()
	found := regexp.MustCompile(`obj = ([^,]+),`).FindSubmatch(output)
	if err != nil || found == nil {
		t.Fatalf("svm-train: %v\n%s", err, output)
	}
	objective, err := strconv.ParseFloat(string(found[1]), 64)
	if err != nil {
		t.Fatal(err)
	}
	return objective
}

func TestTheObjectiveAgreesWithLIBSVM(t *testing.T) {
	program := testenv.Program(t, "svm-train")
	for name, test := range map[string]struct {
		kernel       kernel.Params
		cost, weight float64
	}{
		"rbf":             {rbf(0.5), 16, 1},
		"rbf weighted":    {rbf(0.5), 16, 3},
		"rbf at C=1e5":    {rbf(0.125), 1e5, 1},
		"linear weighted": {kernel.Params{Kind: kernel.Linear}, 2, 3},
		"poly weighted":   {kernel.Params{Kind: kernel.Poly, Gamma: 0.25, Coef0: 1, Degree: 3}, 2, 3},
	} {
		for set, class := range map[data.Set]string{data.Vehicle: "opel", data.Satimage: "damp grey soil"} {
			if testing.Short() && set != data.Vehicle {
				continue
			}
			t.Run(name+"/"+set.Name, func(t *testing.T) {
				p := oneAgainstRest(t, set, class, test.kernel, test.cost, test.weight)
				got, want := solve(t, compute.New(0, 1<<28), p), libsvmObjective(t, program, p, test.cost, test.weight)
				t.Logf("objective %v, LIBSVM %v", got.Objective, want)
				if got.Stop != Converged || math.Abs(got.Objective/want-1) > 0.001 {
					t.Errorf("stop: %v", got.Stop)
				}
			})
		}
	}
}
