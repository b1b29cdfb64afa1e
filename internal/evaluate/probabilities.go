package evaluate

import (
	"math"
	"slices"

	modelv1 "github.com/svmtree/svmtree/proto/svmtree/model/v1"
)

const (
	// leastProbability keeps one confident mistake from outweighing all other rows.
	leastProbability = 1e-4
	// probabilitySteps divides the range of probabilities for thresholds, and
	// calibrationBins for calibration.
	probabilitySteps, calibrationBins = 100, 10
)

// forecasts scores probabilities, in memory that does not grow with the rows.
type forecasts struct {
	rows     int64
	loss     float64
	rankings []ranking // by class
	// positive is the class whose probability is tallied in steps: the rarer of two
	// in training. With more classes it is -1, and a row's likeliest class stands in.
	positive int
	steps    [probabilitySteps + 1]tally
}

// tally is the rows whose probability of some class fell in a range.
type tally struct {
	rows, right int64
	expected    float64 // the sum of the probabilities
}

func (t tally) plus(more tally) tally {
	return tally{t.rows + more.rows, t.right + more.right, t.expected + more.expected}
}

func newForecasts(classes int, trainingRows []int64) *forecasts {
	f := &forecasts{rankings: make([]ranking, classes), positive: -1}
	for class := range f.rankings {
		f.rankings[class] = newRanking(classes)
	}
	if classes == 2 {
		if f.positive = 1; len(trainingRows) == 2 && trainingRows[0] < trainingRows[1] {
			f.positive = 0
		}
	}
	return f
}

// add takes a row's probabilities. A truth beyond them is an unknown label.
func (f *forecasts) add(probabilities []float64, truth int) {
	var ofTruth float64
	for class, p := range probabilities {
		f.rankings[class].add(p, class == truth)
		if class == truth {
			ofTruth = p
		}
	}
	f.rows++
	f.loss -= math.Log(max(ofTruth, leastProbability))

	class := f.positive
	if class < 0 {
		class = slices.Index(probabilities, slices.Max(probabilities))
	}
	step := &f.steps[stepReached(probabilities[class], probabilitySteps)]
	step.rows++
	step.expected += probabilities[class]
	if class == truth {
		step.right++
	}
}

func (f *forecasts) report(e *modelv1.Evaluation, classes []string) {
	e.LogLoss = new(f.loss / float64(f.rows))
	var areas, ranked float64
	for _, r := range f.rankings {
		if area, defined := r.auc(); defined {
			areas, ranked = areas+area, ranked+1
		}
	}
	if ranked > 0 {
		e.Auc = new(areas / ranked)
	}
	f.reportCalibration(e)
	if f.positive >= 0 {
		e.PositiveLabel, e.PrecisionRecall = classes[f.positive], f.precisionRecall()
	}
}

// reportCalibration gives the expected calibration error of Naeini, Cooper and
// Hauskrecht, "Obtaining well calibrated probabilities using Bayesian binning" (2015).
func (f *forecasts) reportCalibration(e *modelv1.Evaluation) {
	var bins [calibrationBins]tally
	for i, step := range f.steps {
		bin := &bins[min(i*calibrationBins/probabilitySteps, calibrationBins-1)]
		*bin = bin.plus(step)
	}
	var missed float64
	for _, bin := range bins {
		if bin.rows > 0 {
			missed += math.Abs(bin.expected - float64(bin.right))
			e.Calibration = append(e.Calibration, &modelv1.CalibrationBin{
				Rows: bin.rows, Probability: bin.expected / float64(bin.rows), Observed: ratio(bin.right, bin.rows),
			})
		}
	}
	e.CalibrationError = new(missed / float64(f.rows))
}

// precisionRecall leaves out the thresholds that no row reaches.
func (f *forecasts) precisionRecall() (points []*modelv1.PrecisionRecall) {
	var reached [probabilitySteps + 2]tally
	for i, step := range slices.Backward(f.steps[:]) {
		reached[i] = reached[i+1].plus(step)
	}
	for i := 0; reached[0].right > 0 && reached[i].rows > 0; i++ {
		points = append(points, &modelv1.PrecisionRecall{
			Threshold: float64(i) / probabilitySteps,
			Precision: ratio(reached[i].right, reached[i].rows), Recall: ratio(reached[i].right, reached[0].right),
		})
	}
	return points
}

// ranking is a histogram of one class's probability, among its own rows and the
// others. The bins narrow toward 0 and 1, where most rows lie.
type ranking []struct{ own, others int64 }

func newRanking(classes int) ranking {
	const allBins, leastBins = 1 << 16, 512
	return make(ranking, max(allBins/classes, leastBins)&^1)
}

func (r ranking) add(p float64, own bool) {
	// The bits of a float rise almost as its logarithm does.
	const octaves, octaveBits = 40, 20
	half := uint64(len(r) / 2)
	depth := (math.Float64bits(0.5) - math.Float64bits(max(0, min(p, 1-p)))) >> (52 - octaveBits)
	fromMiddle := min(depth*half/(octaves<<octaveBits), half-1)
	bin := &r[half+fromMiddle]
	if p < 0.5 {
		bin = &r[half-1-fromMiddle]
	}
	if own {
		bin.own++
	} else {
		bin.others++
	}
}

// auc is the chance that a row of the class ranks above another, with ties as half.
func (r ranking) auc() (area float64, defined bool) {
	var own, others float64
	for _, bin := range r {
		area += float64(bin.own) * (others + float64(bin.others)/2)
		own, others = own+float64(bin.own), others+float64(bin.others)
	}
	return area / (own * others), own > 0 && others > 0
}
