package routing

import (
	"context"
	"errors"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/svmtree/svmtree/internal/kernel"
	"github.com/svmtree/svmtree/internal/model"
	"github.com/svmtree/svmtree/internal/problem"
)

// reads returns a machine whose decision value is one of a row's three features.
func reads(feature int) model.Machine {
	weights := make([]float64, 3)
	weights[feature] = 1
	return model.Machine{Weights: weights}
}

func threeClasses(scheme model.Scheme) *model.Model {
	m := &model.Model{Scheme: scheme, Classes: []string{"a", "b", "c"}, Centres: kernel.Matrix{Width: 3}}
	switch scheme {
	case model.Tree: // ((a,b),c)
		m.Tree = model.Shape{{Left: 1, Right: model.Leaf(2)}, {Left: model.Leaf(0), Right: model.Leaf(1)}}
		m.Machines = []model.Machine{reads(0), reads(1)}
	case model.OneVsRest:
		m.Machines = []model.Machine{reads(0), reads(1), reads(2)}
	default:
		m.Pairs = []model.Pair{{Left: 0, Right: 1, Machine: reads(0)}, {Left: 0, Right: 2, Machine: reads(1)}, {Left: 1, Right: 2, Machine: reads(2)}}
	}
	return m
}

func rows(values ...float32) kernel.Matrix {
	return kernel.Matrix{Rows: len(values) / 3, Width: 3, Data: values}
}

func TestRules(t *testing.T) {
	decisions := []float64{-2, -1, -0.25, 0, 0.25, 1, 2}
	for rule, want := range map[Rule][]float64{
		Membership: {0, 0, 0.375, 0.5, 0.625, 1, 1},
		Hard:       {0, 0, 0, 1, 1, 1, 1},
		Piecewise:  {0, 0, 0.75, 0, 0.25, 1, 1},
	} {
		for i, f := range decisions {
			if got := rule.left(f); got != want[i] {
				t.Errorf("rule %d at f = %v: got %v, want %v", rule, f, got, want[i])
			}
		}
	}
}

func TestARowRecoversFromATurnInsideTheBand(t *testing.T) {
	c, x := New(threeClasses(model.Tree)), rows(0.25, 0, 0)
	want := &Result{
		Class: []int32{2}, Membership: []float64{0.375}, OutOfRange: []bool{false},
		RunnersUp: [][]Candidate{{{0, 0.3125}}},
		Trace:     [][]Step{{{0, -1, -1, 0.25, 0.625, 0.375}, {1, -1, -1, 0, 0.5, 0.5}}},
		Nodes:     []Visits{{Node: 0, Both: 1}, {Node: 1, Both: 1}},
		Work:      Work{BandRows: 1, Machines: 2},
	}
	if diff := cmp.Diff(want, classify(t, c, x, Options{TopK: 2, Trace: true})); diff != "" {
		t.Error(diff)
	}
	for _, o := range []Options{{Rule: Hard}, {Band: 0.25}} {
		if got := classify(t, c, x, o); got.Class[0] != 0 || got.Nodes[0] != (Visits{Left: 1}) {
			t.Errorf("%+v: got %+v", o, got)
		}
	}
}

func TestBestFirstSkipsABranchThatCannotWin(t *testing.T) {
	got := classify(t, New(threeClasses(model.Tree)), rows(-0.5, 0, 0), Options{Timed: true})
	if got.Class[0] != 2 || got.Machines != 1 || len(got.Nodes) != 1 {
		t.Errorf("got %+v", got)
	}
}

func TestRunoffNeedsACloseRunnerUp(t *testing.T) {
	m := threeClasses(model.Tree)
	m.Pairs = []model.Pair{{Left: 0, Right: 2, Machine: reads(2)}}
	got := classify(t, New(m), rows(0.5, 1, -0.5, 0.875, 1, -0.5), Options{})
	if !slices.Equal(got.Class, []int32{2, 0}) || !slices.Equal(got.Membership, []float64{0.75, 0.9375}) {
		t.Errorf("got %+v", got)
	}
}

func TestBaselines(t *testing.T) {
	cycle := rows(1, -1, 1) // a beats b, c beats a, b beats c
	reordered := threeClasses(model.OneVsOne)
	reordered.TieOrder = []int32{2, 0, 1}
	for name, test := range map[string]struct {
		model    *model.Model
		x        kernel.Matrix
		want     Candidate
		machines int
	}{
		"votes":       {threeClasses(model.OneVsOne), rows(-1, 1, 1), Candidate{1, 2.0 / 3}, 3},
		"tied votes":  {threeClasses(model.OneVsOne), cycle, Candidate{0, 1.0 / 3}, 3},
		"tie order":   {reordered, cycle, Candidate{2, 1.0 / 3}, 3},
		"dag":         {threeClasses(model.OneVsOneDAG), cycle, Candidate{1, 1}, 2},
		"one-vs-rest": {threeClasses(model.OneVsRest), rows(1000, 1001, 1000), Candidate{1, math.E / (2 + math.E)}, 3},
	} {
		got := classify(t, New(test.model), test.x, Options{Trace: true})
		if got.Class[0] != test.want.Class || math.Abs(got.Membership[0]-test.want.Membership) > 1e-12 || len(got.Trace[0]) != test.machines {
			t.Errorf("%s: got %+v", name, got)
		}
	}
}

func TestOverflowNamesTheRowAndSpoilsNoLaterCall(t *testing.T) {
	for _, scheme := range []model.Scheme{model.Tree, model.OneVsRest} {
		m := threeClasses(scheme)
		m.Kernel, m.Centres = kernel.Params{Kind: kernel.Poly, Gamma: 1, Degree: 5}, rows(1, 1, 1)
		m.Machines[0] = model.Machine{Centres: []int32{0}, Coefficients: []float64{1}}
		c := New(m)
		_, err := c.ClassifyScaled(t.Context(), rows(1, 1, 1, 1e12, 0, 0), Options{})
		if problem.KindOf(err) != problem.Invalid || !strings.HasPrefix(err.Error(), "row 2:") {
			t.Errorf("scheme %d: got %v", scheme, err)
		}
		if got := classify(t, c, rows(1, 1, 1), Options{}); got.Class[0] != 0 {
			t.Errorf("scheme %d: then got %+v", scheme, got)
		}
	}
}

func TestNoScaledRowsGetNoAnswers(t *testing.T) {
	result, err := New(threeClasses(model.Tree)).ClassifyScaled(t.Context(), kernel.NewMatrix(0, 3), Options{})
	if err != nil || len(result.Class) != 0 {
		t.Errorf("got %v, %v", result, err)
	}
}

func TestABigBatchStopsWhenCancelled(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := New(threeClasses(model.Tree)).ClassifyScaled(ctx, kernel.NewMatrix(10*chunkRows, 3), Options{}); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}
