package cli

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	modelv1 "github.com/svmtree/svmtree/proto/svmtree/model/v1"
	svmtreev1 "github.com/svmtree/svmtree/proto/svmtree/v1"
)

// jobObject is a job for --json, with the figures that scripts ask for most
// lifted to the top level.
func jobObject(job *svmtreev1.Job) object {
	result := objectOf(job)
	training := job.GetTraining()
	if training == nil {
		return result
	}
	options := objectOf(training.GetOptions())
	result["cost"], result["gamma"] = options["cost"], options["gamma"]
	result["flags"] = recipeFlags(training.GetOptions())
	result["rows"] = training.GetRows()
	result["train_seconds"] = training.GetSeconds()
	result["tune_seconds"] = training.GetTuning().GetSeconds()
	result["warnings"] = append([]string{}, training.GetWarnings()...)
	result["findings"] = objectsOf(training.GetFindings())
	result["cv_accuracy"], result["baseline_accuracy"] = nil, nil
	if tuning := training.GetTuning(); tuning != nil {
		result["cv_accuracy"], result["baseline_accuracy"] = tuning.GetScore(), tuning.GetBaselineScore()
	}
	return result
}

// printTrained prints the result of a Train job that succeeded.
func (a *app) printTrained(job *svmtreev1.Job, lines *lineIndex) error {
	for _, finding := range job.GetTraining().GetFindings() {
		a.say("Finding: %s", describeFinding(finding, lines))
	}
	for _, warning := range job.GetTraining().GetWarnings() {
		a.say("Warning: %s", warning)
	}
	if job.GetSuperseded() {
		a.say("Warning: %s did not take the alias, which a later request has changed.", reference(job.GetModel(), job.GetVersion()))
	}
	if a.json {
		return a.printJSON(jobObject(job))
	}
	a.print("Trained %s", reference(job.GetModel(), job.GetVersion()))
	a.printTraining(job.GetTraining())
	a.printGate(job)
	return nil
}

// printFailedJob gives a script the job, whose gate_accuracy or error it may
// want, and returns the failure.
func (a *app) printFailedJob(job *svmtreev1.Job, failure error) error {
	if a.json {
		_ = a.printJSON(jobObject(job)) // run reports a failed write
	}
	return failure
}

func (a *app) printField(name, format string, args ...any) {
	a.print("  %-9s %s", name, fmt.Sprintf(format, args...))
}

// printTraining prints what is known of how a model was trained, which for a
// LIBSVM model is only its settings.
func (a *app) printTraining(t *modelv1.Training) {
	if t.GetRows() > 0 {
		a.printField("Data", "%s, %s", count(t.GetRows(), "row"), count(len(t.GetClassRows()), "class"))
	}
	a.printField("Recipe", "%s", describeRecipe(t.GetOptions()))
	seconds := fmt.Sprintf("%.3f s", t.GetSeconds())
	if tuning := t.GetTuning(); tuning != nil {
		metric := "accuracy"
		if t.GetOptions().GetTune().GetMetric() == modelv1.TuneMetric_TUNE_METRIC_BALANCED_ACCURACY {
			metric = "balanced accuracy"
		}
		a.printField("Tuning", "cross-validated %s %.2f%%, after %s", metric, 100*tuning.GetScore(), count(len(tuning.GetTrials()), "trial"))
		if len(tuning.GetRecalls()) > 0 {
			a.printField("Baseline", "%.2f%% by always answering the largest class", 100*tuning.GetBaselineScore())
			a.printField("Log loss", "%.4f", tuning.GetLogLoss())
			a.printField("Recall", "%s", describeRecalls(tuning.GetRecalls()))
		}
		seconds += fmt.Sprintf(", of which %.3f s tuning", tuning.GetSeconds())
	}
	if t.GetSeconds() > 0 {
		a.printField("Time", "%s", seconds)
	}
}

// mostRecalls are printed: of many classes, those that are found least.
const mostRecalls = 30

func describeRecalls(recalls map[string]float64) string {
	labels, rest := slices.Sorted(maps.Keys(recalls)), ""
	if len(labels) > mostRecalls {
		slices.SortStableFunc(labels, func(a, b string) int { return cmp.Compare(recalls[a], recalls[b]) })
		rest = fmt.Sprintf(", and %d more at %.1f%% or above", len(labels)-mostRecalls, 100*recalls[labels[mostRecalls]])
		labels = labels[:mostRecalls]
	}
	for i, label := range labels {
		labels[i] = fmt.Sprintf("%s %.1f%%", label, 100*recalls[label])
	}
	return strings.Join(labels, ", ") + rest
}
