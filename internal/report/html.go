package report

import (
	"embed"
	"errors"
	"fmt"
	"html/template"
	"io"
	"slices"
	"strings"
	"sync"

	"github.com/dustin/go-humanize"

	"github.com/svmtree/svmtree/internal/problem"
	modelv1 "github.com/svmtree/svmtree/proto/svmtree/model/v1"
)

//go:embed templates
var templateFiles embed.FS

// templates are parsed on first use, since most commands draw nothing.
var templates = sync.OnceValue(func() *template.Template {
	return template.Must(template.ParseFS(templateFiles, "templates/*"))
})

// page is what the HTML shows. It leaves out a part that is empty.
type page struct {
	Title, Settings string
	Figures         []figure
	Warnings        []string
	Tree            picture
	Tuning          *tuning
	Classes         grid
	Importance      grid
	Scores          *pageScores
}

// pageScores is the part of a page that needs an evaluation.
type pageScores struct {
	Matrix          matrix
	WorstConfusions grid
	CoveragePlot    template.HTML
	CoverageSteps   grid

	Positive                     string // the label that the next two are about, if there are two classes
	Calibration, PrecisionRecall plotted
}

// HTML writes one page that needs no other file and runs no script. Without an
// evaluation it shows the model as trained.
func HTML(w io.Writer, title string, summary *modelv1.Summary, e *modelv1.Evaluation) error {
	return writePage(w, title, summary, e, false)
}

// TrainingRowsHTML is HTML for an evaluation on the rows that the model learned
// from, whose accuracy must not be taken for a forecast.
func TrainingRowsHTML(w io.Writer, title string, summary *modelv1.Summary, e *modelv1.Evaluation) error {
	return writePage(w, title, summary, e, true)
}

const ownRowsWarning = "These scores are for the rows that the model learned from, so they flatter it. " +
	"To see how it does on new rows, run svmtree evaluate on a file that was held out."

func writePage(w io.Writer, title string, summary *modelv1.Summary, e *modelv1.Evaluation, ownRows bool) error {
	if e != nil && !describes(e, summary) {
		return problem.Conflict.Errorf("the evaluation is of another model than the one to draw; name a version and run again")
	}
	p := page{
		Title:      Printable(title),
		Settings:   settings(summary),
		Warnings:   warnings(summary, e),
		Importance: importance(summary),
		Tree:       draw(summary, e),
		Tuning:     newTuning(summary.GetTraining()),
	}
	if e == nil {
		p.Figures, p.Classes = trainingFigures(summary), trainingClasses(summary)
	} else {
		p.Figures, p.Classes = headline(summary.GetTraining(), e, ownRows), classScores(e)
		var err error
		if p.Scores, err = newPageScores(e); err != nil {
			return fmt.Errorf("plotting: %w", err)
		}
	}
	if ownRows {
		p.Warnings = append(p.Warnings, ownRowsWarning)
	}
	return templates().ExecuteTemplate(w, "page.html", p)
}

func newPageScores(e *modelv1.Evaluation) (*pageScores, error) {
	s := &pageScores{Matrix: newMatrix(e), WorstConfusions: worstConfusions(e), CoverageSteps: coverageSteps(e), Positive: shortLabel(e.GetPositiveLabel())}
	var errs [3]error
	s.CoveragePlot, errs[0] = coveragePlot(distinctCoverage(e.GetCoverage()))
	s.Calibration, errs[1] = calibration(e)
	s.PrecisionRecall, errs[2] = precisionRecall(e)
	return s, errors.Join(errs[:]...)
}

// headline leads with the figure that best predicts accuracy on new rows.
func headline(training *modelv1.Training, e *modelv1.Evaluation, ownRows bool) []figure {
	all := figures(e)
	if !ownRows {
		return slices.Insert(all, 1, crossValidated(training)...)
	}
	for i := range all {
		if strings.HasSuffix(all[i].Name, "accuracy") || slices.Contains(probabilityFigures(e), all[i]) {
			all[i].Name += " on training rows"
		}
	}
	return append(crossValidated(training), all...)
}

func describes(e *modelv1.Evaluation, summary *modelv1.Summary) bool {
	sameLabel := func(class *modelv1.ClassScore, label string) bool { return class.GetLabel() == label }
	return len(e.GetNodes()) == len(summary.GetNodes()) && slices.EqualFunc(modelClasses(e), summary.GetClasses(), sameLabel)
}

// settings says in one line what kind of model this is.
func settings(summary *modelv1.Summary) string {
	options := summary.GetTraining().GetOptions()
	parts := []string{
		fmt.Sprintf("%d classes", len(summary.GetClasses())), counted(int64(len(summary.GetFeatures()))+int64(summary.GetWideFeatures()), "feature"),
		"structure " + shortLabel(structureName(options)), kernelName(options) + " kernel",
	}
	if cost := options.GetCost(); cost > 0 { // a LIBSVM file does not record it
		parts = append(parts, "C = "+parameter(cost))
	}
	if value := gamma(options); value != "" {
		parts = append(parts, "gamma = "+value)
	}
	return strings.Join(parts, " · ")
}

// crossValidated is nil for a model that was not tuned.
func crossValidated(training *modelv1.Training) []figure {
	if training.GetTuning() == nil {
		return nil
	}
	return []figure{{"cross-validated " + metricName(training.GetOptions()), percent(training.GetTuning().GetScore())}}
}

func trainingFigures(summary *modelv1.Summary) []figure {
	training := summary.GetTraining()
	return append(crossValidated(training),
		figure{"training rows", humanize.Comma(training.GetRows())},
		figure{"machines", humanize.Comma(int64(summary.GetMachines()))},
		figure{"total support vectors", humanize.Comma(summary.GetTotalSupportVectors())},
		figure{"unique support vectors", humanize.Comma(summary.GetUniqueSupportVectors())},
		figure{"seconds to train", fmt.Sprintf("%.3f", training.GetSeconds())})
}

func warnings(summary *modelv1.Summary, e *modelv1.Evaluation) []string {
	all := unknownWarning(e.GetUnknownLabels(), modelClasses(e))
	for _, finding := range summary.GetTraining().GetFindings() {
		all = append(all, Printable(finding.GetMessage()))
	}
	for _, warning := range summary.GetTraining().GetWarnings() {
		all = append(all, Printable(warning))
	}
	return all
}
