package cli

import (
	"fmt"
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
	result["rows"] = training.GetRows()
	result["train_seconds"] = training.GetSeconds()
	result["tune_seconds"] = training.GetTuning().GetSeconds()
	result["warnings"] = append([]string{}, training.GetWarnings()...)
	result["findings"] = objectsOf(training.GetFindings())
	result["cv_accuracy"] = nil
	if tuning := training.GetTuning(); tuning != nil {
		result["cv_accuracy"] = tuning.GetScore()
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
	a.printField("Settings", "%s", describeOptions(t.GetOptions()))
	seconds := fmt.Sprintf("%.3f s", t.GetSeconds())
	if tuning := t.GetTuning(); tuning != nil {
		metric := "accuracy"
		if t.GetOptions().GetTune().GetMetric() == modelv1.TuneMetric_TUNE_METRIC_BALANCED_ACCURACY {
			metric = "balanced accuracy"
		}
		a.printField("Tuning", "cross-validated %s %.2f%%, after %s", metric, 100*tuning.GetScore(), count(len(tuning.GetTrials()), "trial"))
		seconds += fmt.Sprintf(", of which %.3f s tuning", tuning.GetSeconds())
	}
	if t.GetSeconds() > 0 {
		a.printField("Time", "%s", seconds)
	}
}

// describeOptions prints cost and gamma in full, so that passing them back as
// flags gives the same model.
func describeOptions(o *modelv1.TrainOptions) string {
	parts := []string{o.GetStructure()}
	add := func(applies bool, format string, args ...any) {
		if applies {
			parts = append(parts, fmt.Sprintf(format, args...))
		}
	}
	add(o.GetRunoff(), "runoff")
	add(true, "%s kernel", word(o.GetKernel()))
	add(o.GetCost() > 0, "cost %g", o.GetCost())
	add(o.GetKernel() != modelv1.Kernel_KERNEL_LINEAR, "gamma %g", o.GetGamma())
	add(o.GetKernel() == modelv1.Kernel_KERNEL_POLY, "degree %d", o.GetDegree())
	add(o.GetCoef0() != 0, "coef0 %g", o.GetCoef0())
	add(o.GetScale() != modelv1.Scale_SCALE_UNSPECIFIED, "scale %s", word(o.GetScale()))
	add(o.GetImpute() != modelv1.Impute_IMPUTE_UNSPECIFIED, "impute %s", word(o.GetImpute()))
	add(o.GetBalanced() || len(o.GetClassWeights()) > 0, "weighted classes")
	return strings.Join(parts, ", ")
}
