package routing

import (
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/svmtree/svmtree/internal/model"
	"github.com/svmtree/svmtree/internal/problem"
	modelv1 "github.com/svmtree/svmtree/proto/svmtree/model/v1"
)

func calibrated(m *model.Model, slope float64) *model.Model {
	machines := len(m.Machines) + len(m.Pairs)
	m.Calibration = &modelv1.Calibration{Slopes: slices.Repeat([]float64{slope}, machines), Offsets: make([]float64, machines)}
	return m
}

func TestProbabilitiesSumToOneAndAgreeWithTheLabel(t *testing.T) {
	forEachSample(t, func(t *testing.T, s sample) {
		for _, scheme := range []model.Scheme{model.Tree, model.OneVsOne, model.OneVsOneDAG, model.OneVsRest} {
			m, x := calibrated(s.model(scheme, map[bool]float64{true: 0.5, false: 1}[scheme == model.Tree]), 4), s.matrix(20)
			c, classes := New(m), len(m.Classes)
			plain, batch := classify(t, c, x, Options{}), classify(t, c, x, Options{Probabilities: true})
			if !slices.Equal(plain.Class, batch.Class) || plain.Probabilities != nil {
				t.Fatalf("scheme %d: labels %v became %v", scheme, plain.Class, batch.Class)
			}
			for row, label := range batch.Class {
				p := batch.Probabilities[row*classes:][:classes]
				alone := classify(t, c, x.Slice(row, row+1), Options{Probabilities: true, TopK: classes}).Probabilities
				if math.Abs(floats.Sum(p)-1) > 1e-12 || floats.MaxIdx(p) != int(label) || !slices.Equal(p, alone) {
					t.Fatalf("scheme %d: label %d has %v, and alone %v", scheme, label, p, alone)
				}
			}
		}
	})
}

func TestProbabilityIsTheProductAlongThePathEvenBeyondTheBand(t *testing.T) {
	m := threeClasses(model.Tree)
	got := classify(t, New(calibrated(m, math.Ln2)), rows(-2, 1, 0), Options{Probabilities: true}).Probabilities
	if want := []float64{0.2 * 2 / 3, 0.2 / 3, 0.8}; !floats.EqualApprox(got, want, 1e-12) {
		t.Errorf("probabilities %v, want %v", got, want)
	}
}

func TestThresholdsMoveTheDecisionBothWays(t *testing.T) {
	p := []float64{0.5, 0.3, 0.2}
	for _, c := range []struct {
		thresholds []Threshold
		want       int32
	}{
		{nil, 0}, {[]Threshold{{2, 0.2}}, 2}, {[]Threshold{{2, 0.21}}, 0}, {[]Threshold{{0, 0.9}}, 1},
		{[]Threshold{{2, 0.1}, {1, 0.1}}, 1}, {[]Threshold{{0, 1}, {1, 1}, {2, 1}}, 0},
	} {
		if got := thresholded(p, 0, c.thresholds); got != c.want {
			t.Errorf("%v: class %d, want %d", c.thresholds, got, c.want)
		}
	}
}

func TestAModelWithoutCalibrationSaysHowToGetIt(t *testing.T) {
	_, err := New(threeClasses(model.Tree)).ClassifyScaled(t.Context(), rows(0, 0, 0), Options{Probabilities: true})
	if problem.PartsOf(err).Named().Option != "calibrate" {
		t.Errorf("got error %v", err)
	}
}

func TestDecisionValuesSettleATiedVote(t *testing.T) {
	m := threeClasses(model.OneVsOne)
	for byDecision, want := range map[bool]int32{false: 0, true: 2} {
		m.TiesByDecision = byDecision
		if got := classify(t, New(m), rows(0.1, -3, 0.1), Options{}).Class[0]; got != want {
			t.Errorf("by decision %v: class %d, want %d", byDecision, got, want)
		}
	}
}
