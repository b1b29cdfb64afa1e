package primal_test

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/svmtree/svmtree/internal/kernel"
	"github.com/svmtree/svmtree/internal/primal"
	"github.com/svmtree/svmtree/internal/testenv"
)

// linearCase is sparse rows with noisy labels, the same rows held densely, and a problem on them.
type linearCase struct {
	sparse, dense kernel.Matrix
	primal.LinearProblem
}

func newLinearCase(cost float64, squared bool) linearCase {
	const rows, width, stored = 600, 400, 20
	random := rand.New(rand.NewPCG(1, 2))
	c := linearCase{sparse: kernel.Matrix{Rows: rows, Width: width}, dense: kernel.NewMatrix(rows, width)}
	c.LinearProblem = primal.LinearProblem{Rows: kernel.Sequence(rows), Bound: slices.Repeat([]float64{cost}, rows), SquaredHinge: squared, Tolerance: 0.0001}
	for i := range rows {
		var row kernel.Vector
		score := 0.3 + 0.3*random.NormFloat64()
		for _, column := range slices.Sorted(slices.Values(random.Perm(width)[:stored])) {
			value := random.Float32() / 2
			row.Append(int32(column), value)
			score += float64(value) * float64(column%3-1)
		}
		row.AddTo(c.dense.Row(i), 1)
		c.sparse.Sparse, c.Positive = append(c.sparse.Sparse, row), append(c.Positive, score > 0)
	}
	return c
}

func (c linearCase) solve(t *testing.T, x kernel.Matrix) primal.LinearSolution {
	s, err := primal.NewLinear(x, 1).Solve(t.Context(), nil, c.LinearProblem)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func (c linearCase) objective(weights kernel.Vector, bias float64) float64 {
	w := make([]float32, c.sparse.Width)
	weights.AddTo(w, 1)
	sum := (weights.SquaredNorm() + bias*bias) / 2
	for i, row := range c.sparse.Sparse {
		f := float64(row.Dot(w)) + bias
		if !c.Positive[i] {
			f = -f
		}
		loss := max(0, 1-f)
		if c.SquaredHinge {
			loss *= loss
		}
		sum += c.Bound[i] * loss
	}
	return sum
}

// byLIBLINEAR returns the objective that LIBLINEAR reaches.
func (c linearCase) byLIBLINEAR(t *testing.T, flags string) float64 {
	var file []byte
	for i, row := range c.sparse.Sparse {
		file = append(file, map[bool]string{true: "1", false: "-1"}[c.Positive[i]]...)
		for k, column := range row.Columns {
			file = fmt.Appendf(file, " %d:%g", column+1, row.Values[k])
		}
		file = append(file, '\n')
	}
	rows, model := filepath.Join(t.TempDir(), "rows"), filepath.Join(t.TempDir(), "model")
	err := os.WriteFile(rows, file, 0o600)
	err = errors.Join(err, exec.CommandContext(t.Context(), testenv.Program(t, "liblinear-train"), append(strings.Fields("-B 1 -e 0.0001 "+flags), rows, model)...).Run())
	saved, readErr := os.ReadFile(model)
	if err != nil || readErr != nil {
		t.Fatal(err, readErr)
	}
	_, numbers, _ := strings.Cut(string(saved), "\nw\n")
	var weights kernel.Vector
	var last float64 // in the end, the bias
	for i, word := range strings.Fields(numbers) {
		weights.Append(int32(i-1), float32(last))
		last, _ = strconv.ParseFloat(word, 64)
	}
	return c.objective(weights, last)
}

func TestLinearObjectiveAgreesWithLIBLINEAR(t *testing.T) {
	for squared, solver := range map[bool]int{true: 1, false: 3} {
		for _, cost := range []float64{0.05, 1, 8} {
			c := newLinearCase(cost, squared)
			for i, positive := range c.Positive {
				if positive {
					c.Bound[i] *= 3
				}
			}
			want := c.byLIBLINEAR(t, fmt.Sprintf("-s %d -c %g -w1 3", solver, cost))
			for _, x := range []kernel.Matrix{c.sparse, c.dense} {
				s := c.solve(t, x)
				if got := c.objective(s.Weights, s.Bias); !s.Converged || math.Abs(got/want-1) > 0.001 {
					t.Errorf("-s %d -c %g: the objective is %g, and LIBLINEAR's %g; converged: %t", solver, cost, got, want, s.Converged)
				}
			}
		}
	}
}

func TestLinearWarmStartReachesTheSameMachineSooner(t *testing.T) {
	for _, squared := range []bool{false, true} {
		c, passes := newLinearCase(1, squared), 0
		c.Progress = func(float64) { passes++ }
		cold := c.solve(t, c.sparse)
		coldPasses := passes
		c.Start, passes = cold.Alpha, 0
		if c.solve(t, c.sparse); 3*passes > coldPasses {
			t.Errorf("%d passes from its own solution, %d from zero", passes, coldPasses)
		}
		c.Start = newLinearCase(4, squared).solve(t, c.sparse).Alpha
		warm := c.solve(t, c.sparse)
		if got, want := c.objective(warm.Weights, warm.Bias), c.objective(cold.Weights, cold.Bias); math.Abs(got/want-1) > 0.001 {
			t.Errorf("the objective is %g from another cost, and %g from zero", got, want)
		}
	}
}

func TestLinearProblemsLeaveNothingBehind(t *testing.T) {
	for _, width := range []int{400, 1 << 20} { // the weights are collected in two ways
		c := newLinearCase(1, true)
		want := c.solve(t, c.sparse)
		c.sparse.Width = width
		l := primal.NewLinear(c.sparse, 1)
		for range 2 {
			got, err := l.Solve(t.Context(), nil, c.LinearProblem)
			if err != nil || !slices.Equal(got.Weights.Columns, want.Weights.Columns) || !slices.Equal(got.Weights.Values, want.Weights.Values) {
				t.Errorf("with %d columns: other weights, or the error %v", width, err)
			}
		}
	}
}

func TestLinearStopsWhenToldTo(t *testing.T) {
	c := newLinearCase(1, false)
	ctx, cancel := context.WithCancel(t.Context())
	c.Progress = func(float64) { cancel() }
	if _, err := primal.NewLinear(c.sparse, 1).Solve(ctx, nil, c.LinearProblem); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
	c.MaxIterations = len(c.Rows)
	if s := c.solve(t, c.sparse); s.Converged || s.Gap <= c.Tolerance {
		t.Errorf("one pass converged, with a gap of %g", s.Gap)
	}
}

func TestPruningDropsOnlyWeightsThatDoNotMatter(t *testing.T) {
	l, rows := primal.NewLinear(kernel.Matrix{Rows: 2, Width: 1, Data: []float32{1, 1000}}, 1), []int32{0}
	weights := kernel.Vector{Columns: []int32{0, 1, 2, 3}, Values: []float32{2, -0.002, -0.02, 0.004}}
	if got := l.Prune(weights, rows); !slices.Equal(got.Columns, []int32{0, 2}) {
		t.Errorf("kept %v", got)
	}
	if got := l.Prune(weights, []int32{0, 1}); len(got.Columns) != 4 {
		t.Errorf("beside a long row, kept only %v", got)
	}
	if got := l.Prune(kernel.Vector{Columns: []int32{0, 1}, Values: []float32{0.001, 0.002}}, rows); len(got.Columns) != 2 {
		t.Errorf("of weights that are all small, kept only %v", got)
	}
}
