package report

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	modelv1 "github.com/svmtree/svmtree/proto/svmtree/model/v1"
)

// tuning is a search for C and gamma. It has a heat map for each sample of rows,
// the smallest first, because scores from different samples do not compare.
type tuning struct {
	Metric   string
	HasGamma bool
	CutShort bool // some point was
	Maps     []heatMap
}

// heatMap has a column for each C and a row for each gamma.
type heatMap struct {
	Sample string
	Costs  []string
	Rows   []shadedRow
}

// newTuning returns nil for a model that was not tuned.
func newTuning(training *modelv1.Training) *tuning {
	trials, options := training.GetTuning().GetTrials(), training.GetOptions()
	if len(trials) == 0 {
		return nil
	}
	t := &tuning{
		Metric: metricName(options), HasGamma: gamma(options) != "",
		CutShort: slices.ContainsFunc(trials, (*modelv1.Trial).GetCutShort),
	}
	bySample := map[int64][]*modelv1.Trial{}
	for _, trial := range trials {
		// C and gamma compare only within one kernel, space, loss and budget.
		if r := trial.GetRecipe(); r == nil || r.Kernel == options.GetKernel() && r.Scale == options.GetScale() && r.Loss == options.GetLoss() &&
			r.FeatureWeights == options.GetFeatureWeights() && r.Budget == options.GetBudget() {
			bySample[trial.GetRows()] = append(bySample[trial.GetRows()], trial)
		}
	}
	for _, rows := range slices.Sorted(maps.Keys(bySample)) {
		t.Maps = append(t.Maps, newHeatMap(bySample[rows], options))
	}
	return t
}

func newHeatMap(trials []*modelv1.Trial, chosen *modelv1.TrainOptions) heatMap {
	costs, gammas := axis(trials, (*modelv1.Trial).GetCost), axis(trials, (*modelv1.Trial).GetGamma)
	h := heatMap{Sample: counted(trials[0].GetRows(), "row"), Costs: axisLabels(costs)}
	for _, label := range axisLabels(gammas) {
		h.Rows = append(h.Rows, shadedRow{label, make([]shadedCell, len(costs))})
	}
	scores := axis(trials, (*modelv1.Trial).GetScore)
	for _, trial := range trials {
		cell := trialCell(trial, scores[0], scores[len(scores)-1])
		if trial.GetCost() == chosen.GetCost() && (gamma(chosen) == "" || trial.GetGamma() == chosen.GetGamma()) {
			cell.Class += " chosen"
		}
		h.Rows[slices.Index(gammas, trial.GetGamma())].Cells[slices.Index(costs, trial.GetCost())] = cell
	}
	slices.Reverse(h.Rows)
	return h
}

// trialCell shades by the logarithm of the error, which spends the colours on
// the points near the best.
func trialCell(trial *modelv1.Trial, worst, best float64) shadedCell {
	cell := shadedCell{Text: fmt.Sprintf("%.1f", 100*trial.GetScore()), Class: "right", Shade: 1}
	if best >= 0.995 {
		cell.Text = fmt.Sprintf("%.2f", 100*trial.GetScore())
	}
	if trial.GetCutShort() {
		cell.Text += "*"
	}
	cell.Hint = fmt.Sprintf("%s, with %.0f support vectors", percent(trial.GetScore()), trial.GetSupportVectors())
	if best > worst {
		logError := func(score float64) float64 { return math.Log(1.0001 - score) }
		shade := (logError(worst) - logError(trial.GetScore())) / (logError(worst) - logError(best))
		cell.Shade = shade * shade
	}
	return cell
}

// axis returns the distinct values that the trials have, in rising order.
func axis(trials []*modelv1.Trial, value func(*modelv1.Trial) float64) []float64 {
	values := make([]float64, len(trials))
	for i, trial := range trials {
		values[i] = value(trial)
	}
	slices.Sort(values)
	return slices.Compact(values)
}

// axisLabels writes powers of two as such, if all the values are.
func axisLabels(values []float64) []string {
	raise := strings.NewReplacer("-", "⁻", "0", "⁰", "1", "¹", "2", "²", "3", "³", "4", "⁴", "5", "⁵", "6", "⁶", "7", "⁷", "8", "⁸", "9", "⁹")
	plain, powers := make([]string, len(values)), []string{}
	for i, value := range values {
		plain[i] = strconv.FormatFloat(value, 'g', 4, 64)
		if fraction, exponent := math.Frexp(value); fraction == 0.5 {
			powers = append(powers, "2"+raise.Replace(strconv.Itoa(exponent-1)))
		}
	}
	if len(powers) == len(values) {
		return powers
	}
	return plain
}

func metricName(options *modelv1.TrainOptions) string {
	if options.GetTune().GetMetric() == modelv1.TuneMetric_TUNE_METRIC_BALANCED_ACCURACY {
		return "balanced accuracy"
	}
	return "accuracy"
}
