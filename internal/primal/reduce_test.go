package primal_test

import (
	"context"
	"errors"
	"math"
	"slices"
	"testing"

	"github.com/svmtree/svmtree/internal/compute"
	"github.com/svmtree/svmtree/internal/kernel"
	"github.com/svmtree/svmtree/internal/primal"
	"github.com/svmtree/svmtree/internal/smo"
)

func (b ball) supportVectors(t *testing.T) (centres []int32, coefficients []float64) {
	t.Helper()
	p := smo.Problem{Kernel: b.kernel, Data: b.x, Rows: b.Rows, Positive: b.Positive, Bound: b.Bound, SquaredHinge: true, Tolerance: 0.01}
	for i, alpha := range must(smo.Solve(t.Context(), compute.New(1, 0), p)).Alpha {
		if alpha > 0 {
			centres, coefficients = append(centres, b.Rows[i]), append(coefficients, alpha*b.sign(i))
		}
	}
	return centres, coefficients
}

func (b ball) at(row int32, centres []int32, coefficients []float64) (f float64) {
	for j, centre := range centres {
		f += coefficients[j] * b.kernel.Exact(b.x.Row(int(row)), b.x.Row(int(centre)))
	}
	return f
}

func TestReducingKeepsToItsTolerance(t *testing.T) {
	const tolerance = 0.05
	twice := newBall(600, 0, kernel.Params{Kind: kernel.Laplace, Gamma: 5}, 10, 0.3)
	copy(twice.x.Slice(300, 600).Data, twice.x.Data)
	copy(twice.Positive[300:], twice.Positive)
	for name, test := range map[string]struct {
		ball
		share float64 // of the centres, at most
	}{
		"rbf":             {newBall(900, 0, rbf(1), 10, 0.3), 0.4},
		"smooth rbf":      {newBall(900, 0, rbf(0.02), 1000, 0.3), 0.1},
		"laplace":         {newBall(1500, 0, kernel.Params{Kind: kernel.Laplace, Gamma: 0.2}, 1, 0.3), 0.5},
		"every row twice": {twice, 0.5},
	} {
		centres, coefficients := test.supportVectors(t)
		kept, weights, err := primal.Reduce(t.Context(), compute.New(4, 0), test.kernel, test.x, centres, coefficients, tolerance)
		if err != nil || float64(len(kept)) > test.share*float64(len(centres)) || !slices.IsSorted(kept) {
			t.Fatalf("%s: kept %d of %d: %v", name, len(kept), len(centres), err)
		}
		var squares float64
		for _, row := range centres {
			squares += math.Pow(test.at(row, centres, coefficients)-test.at(row, kept, weights), 2)
		}
		if got := math.Sqrt(squares / float64(len(centres))); !(got < 1.02*tolerance) {
			t.Errorf("%s: f changed by %v", name, got)
		}
		if _, again, _ := primal.Reduce(t.Context(), compute.New(1, 0), test.kernel, test.x, centres, coefficients, tolerance); !slices.Equal(again, weights) {
			t.Errorf("%s: the coefficients differ on one core", name)
		}
	}
}

func TestAMachineThatNeedsEveryCentreIsLeftAlone(t *testing.T) {
	b := newBall(200, 0, rbf(1000), 10, 0.1)
	centres, coefficients := b.supportVectors(t)
	kept, weights, err := primal.Reduce(t.Context(), compute.New(1, 0), b.kernel, b.x, centres, coefficients, 0.05)
	if err != nil || !slices.Equal(kept, centres) || !slices.Equal(weights, coefficients) {
		t.Errorf("kept %d of %d: %v", len(kept), len(centres), err)
	}
}

func TestCancellingStopsReducing(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	b := newBall(200, 0, rbf(1), 10, 0.1)
	centres, coefficients := b.supportVectors(t)
	if _, _, err := primal.Reduce(ctx, compute.New(1, 0), b.kernel, b.x, centres, coefficients, 0.05); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}
