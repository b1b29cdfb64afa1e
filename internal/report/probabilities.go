package report

import (
	"fmt"
	"html/template"
	"math"
	"slices"

	"github.com/dustin/go-humanize"

	modelv1 "github.com/svmtree/svmtree/proto/svmtree/model/v1"
)

// probabilityFigures is empty for a model that gives no probabilities.
func probabilityFigures(e *modelv1.Evaluation) (all []figure) {
	if e.Auc != nil {
		all = append(all, figure{"AUC", fmt.Sprintf("%.4f", e.GetAuc())})
	}
	if e.LogLoss != nil {
		all = append(all, figure{"log loss", fmt.Sprintf("%.4f", e.GetLogLoss())}, figure{"calibration error", percent(e.GetCalibrationError())})
	}
	return all
}

// plotted is a plot with the table of its points.
type plotted struct {
	Plot   template.HTML
	Points grid
}

func calibration(e *modelv1.Evaluation) (p plotted, err error) {
	p.Points.Columns = numberColumns("probability", "observed", "rows")
	var c curve
	for _, bin := range e.GetCalibration() {
		c.add(bin.GetProbability(), bin.GetObserved())
		p.Points.add(percent(bin.GetProbability()), percent(bin.GetObserved()), humanize.Comma(bin.GetRows()))
	}
	p.Plot, err = plot("probability", c, curve{x: []float64{0, 100}, y: []float64{0, 100}})
	return p, err
}

func precisionRecall(e *modelv1.Evaluation) (p plotted, err error) {
	var c curve
	for _, point := range e.GetPrecisionRecall() {
		if point.GetRecall() > 0 {
			c.add(point.GetRecall(), point.GetPrecision())
		}
	}
	if p.Points = thresholdSteps(e); len(c.x) > 0 {
		chance := slices.Repeat(c.y[:1], 2) // the precision of answering it for every row
		p.Plot, err = plot("recall", c, curve{x: []float64{0, 100}, y: chance})
	}
	return p, err
}

// thresholdSteps lists round thresholds, with more of the low ones that find a rare class.
func thresholdSteps(e *modelv1.Evaluation) grid {
	g := grid{Columns: numberColumns("threshold for "+shortLabel(e.GetPositiveLabel()), "precision", "recall")}
	for _, point := range e.GetPrecisionRecall() {
		if step := int(math.Round(100 * point.GetThreshold())); step == 2 || step == 5 || step > 0 && step < 100 && step%10 == 0 {
			g.add(fmt.Sprintf("%.2f", point.GetThreshold()), percent(point.GetPrecision()), percent(point.GetRecall()))
		}
	}
	return g
}
