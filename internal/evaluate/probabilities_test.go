package evaluate

import (
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/svmtree/svmtree/internal/routing"
	modelv1 "github.com/svmtree/svmtree/proto/svmtree/model/v1"
)

func TestForecastsOfFourRows(t *testing.T) {
	f, e := newForecasts(2, []int64{1, 9}), &modelv1.Evaluation{}
	f.add([]float64{0.8, 0.2}, 0)
	f.add([]float64{0.3, 0.7}, 0)
	f.add([]float64{0.3, 0.7}, 1)
	f.add([]float64{1, 0}, 1)
	f.report(e, []string{"rare", "common"})
	at := e.GetPrecisionRecall()
	for name, got := range map[string][2]float64{
		"log loss":          {e.GetLogLoss(), -math.Log(0.8*0.3*0.7*1e-4) / 4},
		"AUC":               {e.GetAuc(), 1.5 / 4},
		"calibration error": {e.GetCalibrationError(), (0.2 + 0.4 + 1) / 4},
		"recall at 0.30":    {at[30].GetRecall(), 1},
		"recall at 0.31":    {at[31].GetRecall(), 0.5},
		"precision at 0.81": {at[81].GetPrecision(), 0},
	} {
		if math.Abs(got[0]-got[1]) > 1e-12 {
			t.Errorf("%s is %v, want %v", name, got[0], got[1])
		}
	}
	if e.GetPositiveLabel() != "rare" {
		t.Errorf("the curves are for %q", e.GetPositiveLabel())
	}
}

func TestTheBinnedAUCIsCloseToTheExactOne(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, c := range []struct {
		classes        int
		middle, spread float64
	}{{2, 0, 0.1}, {2, -4, 0.5}, {2, 0, 6}, {26, -8, 2}, {1000, -8, 2}} {
		r, scores := newRanking(c.classes), [2][]float64{}
		for i := range 2000 {
			p := 1 / (1 + math.Exp(-c.middle-c.spread*(random.NormFloat64()+float64(i%2))))
			r.add(p, i%2 == 1)
			scores[i%2] = append(scores[i%2], p)
		}
		var exact float64
		for _, own := range scores[1] {
			for _, other := range scores[0] {
				if own > other {
					exact += 1e-6
				}
			}
		}
		if got, _ := r.auc(); math.Abs(got-exact) > 5e-4 {
			t.Errorf("%+v: got %v, want %v", c, got, exact)
		}
	}
}

func TestOnlyACalibratedModelHasProbabilityFigures(t *testing.T) {
	m, rows := toyTree(t, "a", "b", "c"), tableOf(row{"a", 2, 0}, row{"b", -2, 2}, row{"b", -2, 1}, row{"new", -2, -2})
	plain, err := tryScore(t, m, routing.Options{}, rows)
	if err != nil || plain.LogLoss != nil || plain.Auc != nil || plain.GetBaselineAccuracy() != 0.5 {
		t.Errorf("got %v, %v", plain, err)
	}
	m.Calibration = &modelv1.Calibration{Slopes: []float64{3, 3}, Offsets: []float64{0, 0}}
	e, err := tryScore(t, m, routing.Options{}, rows)
	if err != nil || e.GetAuc() != 1 || e.GetLogLoss() < -math.Log(1e-4)/4 || e.GetMeanNodesVisited() != plain.GetMeanNodesVisited() {
		t.Errorf("got %v, %v", e, err)
	}
	e, err = tryScore(t, m, routing.Options{Thresholds: []routing.Threshold{{Class: 0, Probability: 0}}}, rows)
	if err != nil || e.GetAccuracy() != 0.25 {
		t.Errorf("with every answer a: %v, %v", e, err)
	}
}

func TestRowsWithNoKnownLabelAreRefused(t *testing.T) {
	m := toyTree(t, "high", "low", "mid")
	for label, want := range map[string]string{"high.": `"high." is close to "high"`, "7": "another column"} {
		if _, err := tryScore(t, m, routing.Options{}, tableOf(row{label, 1, 1})); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %s", label, err, want)
		}
	}
}
