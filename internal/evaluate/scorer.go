// Package evaluate owns the measuring of models on labelled rows: one model in
// depth, or several structures side by side.
package evaluate

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/svmtree/svmtree/internal/kernel"
	"github.com/svmtree/svmtree/internal/model"
	"github.com/svmtree/svmtree/internal/problem"
	"github.com/svmtree/svmtree/internal/routing"
	"github.com/svmtree/svmtree/internal/table"
	modelv1 "github.com/svmtree/svmtree/proto/svmtree/model/v1"
)

// Scorer scores a model on a stream of labelled rows. It keeps only counts, so
// its memory does not grow with the rows. It is for one goroutine.
type Scorer struct {
	model      *model.Model
	classifier *routing.Classifier
	options    routing.Options

	labels    *labels
	confusion confusion
	coverage  coverage
	forecasts *forecasts // nil if the model gives no probabilities
	nodes     []routing.Visits
	causes    map[string]int // of rows out of range

	work                              routing.Work
	rows, outOfRange, rescued, caused int64
}

// New returns a scorer for m, whose classifier is c. It ignores the options
// that only add detail to an answer.
func New(m *model.Model, c *routing.Classifier, o routing.Options) *Scorer {
	s := &Scorer{
		model:      m,
		classifier: c,
		options:    routing.Options{Rule: o.Rule, Band: o.Band, Thresholds: o.Thresholds, Budget: o.Budget},
		labels:     newLabels(m.Classes),
		confusion:  confusion{classes: len(m.Classes)},
		nodes:      make([]routing.Visits, len(m.Tree)),
		causes:     map[string]int{},
	}
	if m.Calibration != nil {
		s.options.Probabilities, s.forecasts = true, newForecasts(len(m.Classes), m.Training.GetClassRows())
	}
	return s
}

// Add scores a batch. An error counts rows from the first batch, and ends the
// scorer's use.
func (s *Scorer) Add(ctx context.Context, t *table.Table) error {
	const probabilitiesAtOnce = 1 << 20
	most := max(1, probabilitiesAtOnce/len(s.model.Classes))
	if s.forecasts == nil || t.Rows <= most || len(t.Labels) != t.Rows {
		earlier := s.rows
		return problem.AfterRows(earlier, s.add(ctx, t))
	}
	for rows := range slices.Chunk(kernel.Sequence(t.Rows), most) {
		if err := s.Add(ctx, t.Select(rows)); err != nil {
			return err
		}
	}
	return nil
}

func (s *Scorer) add(ctx context.Context, t *table.Table) error {
	truth, err := s.labels.identify(t)
	if err != nil {
		return err
	}
	result, err := s.classifier.Classify(ctx, t, s.options)
	if err != nil {
		return err
	}
	if err := s.compareWithHard(ctx, t, truth, result); err != nil {
		return err
	}
	s.confusion.grow(len(s.labels.names))
	for row, answer := range result.Class {
		s.confusion.counts[truth[row]][answer]++
		if result.OutOfRange[row] {
			s.outOfRange++
		} else {
			s.coverage.add(result.Membership[row], answer == truth[row])
		}
		if classes := len(s.model.Classes); s.forecasts != nil {
			s.forecasts.add(result.Probabilities[row*classes:][:classes], int(truth[row]))
		}
	}
	for _, mark := range s.model.Schema.Marks(t, result.OutOfRange) {
		s.causes[strings.TrimPrefix(mark.Column+": "+mark.Reason, ": ")]++
	}
	s.addWork(result)
	s.rows += int64(t.Rows)
	return nil
}

// compareWithHard counts the errors that the band rescued and caused.
func (s *Scorer) compareWithHard(ctx context.Context, t *table.Table, truth []int32, banded *routing.Result) error {
	if s.model.Scheme != model.Tree || s.options.Rule == routing.Hard || banded.BandRows == 0 {
		return nil
	}
	hard, err := s.classifier.Classify(ctx, t, routing.Options{Rule: routing.Hard, Thresholds: s.options.Thresholds, Budget: s.options.Budget})
	if err != nil {
		return err
	}
	for row, class := range truth {
		switch right, rightWithout := banded.Class[row] == class, hard.Class[row] == class; {
		case right && !rightWithout:
			s.rescued++
		case rightWithout && !right:
			s.caused++
		}
	}
	return nil
}

func (s *Scorer) addWork(result *routing.Result) {
	s.work.BandRows += result.BandRows
	s.work.Machines += result.Machines
	s.work.KernelValues += result.KernelValues
	for _, visits := range result.Nodes {
		node := &s.nodes[visits.Node]
		node.Left += visits.Left
		node.Right += visits.Right
		node.Both += visits.Both
	}
}

// Result returns the scores of the rows added so far.
func (s *Scorer) Result() (*modelv1.Evaluation, error) {
	if s.rows == 0 {
		return nil, problem.Invalid.Errorf("there are no rows to evaluate")
	}
	if err := s.labels.checkAnyKnown(); err != nil {
		return nil, err
	}
	e := &modelv1.Evaluation{
		Rows:             s.rows,
		Accuracy:         ratio(s.confusion.right(), s.rows),
		Classes:          s.confusion.scores(s.labels.names),
		UnknownLabels:    s.labels.sortedUnknown(),
		BandShare:        ratio(s.work.BandRows, s.rows),
		MeanNodesVisited: ratio(s.work.Machines, s.rows),
		MeanKernelValues: ratio(s.work.KernelValues, s.rows),
		BandRescued:      s.rescued,
		BandCaused:       s.caused,
		Coverage:         s.coverage.curve(s.rows),
		OutOfRangeRows:   s.outOfRange,
	}
	for _, cause := range slices.Sorted(maps.Keys(s.causes)) {
		if s.causes[cause] > s.causes[e.OutOfRangeCause] {
			e.OutOfRangeCause = cause
		}
	}
	e.BalancedAccuracy = meanRecall(e.Classes)
	for _, class := range e.Classes {
		e.BaselineAccuracy = max(e.BaselineAccuracy, ratio(class.Rows, s.rows))
	}
	if s.forecasts != nil {
		s.forecasts.report(e, s.model.Classes)
	}
	for i, node := range s.nodes {
		e.Nodes = append(e.Nodes, &modelv1.NodeScore{
			Left: node.Left, Right: node.Right, Both: node.Both, Errors: s.confusion.across(s.model.Tree, i),
		})
	}
	return e, nil
}

// ratio returns part/whole, or 0 when there is no whole.
func ratio(part, whole int64) float64 {
	if whole == 0 {
		return 0
	}
	return float64(part) / float64(whole)
}
