package svmtree

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"
	"strings"
	"unicode/utf8"

	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/svmtree/svmtree/internal/compute"
	"github.com/svmtree/svmtree/internal/model"
	"github.com/svmtree/svmtree/internal/problem"
	"github.com/svmtree/svmtree/internal/table"
	"github.com/svmtree/svmtree/internal/tune"
	modelv1 "github.com/svmtree/svmtree/proto/svmtree/model/v1"
)

// TrainOptions says how to train. Whatever is left at zero is chosen by
// cross-validation, or has the default of the client's flag of that name. The
// strings take that flag's words.
type TrainOptions struct {
	// Cores is the most to use; the model does not depend on it. Default: one.
	Cores int
	// MemoryBytes bounds the solver's caches. Less is slower. Default: 1 GiB.
	MemoryBytes int64

	Weights      []float64          // one for each row
	ClassWeights map[string]float64 // by label; the others weigh 1
	Balanced     bool               // give every class the same total weight
	Group        string             // a column whose equal values share a fold; it is not a feature
	Folds        int
	Seed         uint64 // deals the rows to folds

	// The recipe. Giving Cost or Gamma makes the rest default to the textbook SVM.
	Kernel, Scale, Structure, Loss, Budget string
	Cost, Gamma, Coef0                     float64
	Degree                                 int
	// These take "on", "off" or "auto".
	FeatureWeights, Runoff, Calibrate string
}

// Train fits a model to a table with one label for each row. The same rows and
// options give the same model.
func Train(ctx context.Context, t Table, labels []string, o TrainOptions) (*Model, error) {
	return newModel(fit(ctx, t, labels, o))
}

func fit(ctx context.Context, t Table, labels []string, o TrainOptions) (*model.Model, error) {
	rows, err := t.convert(labels, o.Weights)
	if err != nil {
		return nil, err
	}
	if err := checkUTF8(rows); err != nil {
		return nil, err
	}
	options, err := o.convert()
	if err != nil {
		return nil, err
	}
	budget, err := newBudget(ctx, o.Cores, cmp.Or(o.MemoryBytes, compute.DefaultMemory))
	if err != nil {
		return nil, err
	}
	return tune.Train(ctx, rows, options, tune.Env{Budget: budget, Limits: table.DefaultLimits()})
}

// checkUTF8 refuses, before the work of training, text that a model file cannot hold.
func checkUTF8(t *table.Table) error {
	invalid := func(text string) bool { return !utf8.ValidString(text) }
	if row := slices.IndexFunc(t.Labels, invalid); row >= 0 {
		return problem.Invalid.Errorf("%v: the label is not UTF-8", problem.Row(row))
	}
	for j, column := range t.Columns {
		if invalid(column.Name) || slices.ContainsFunc(column.Categories, invalid) {
			return problem.Invalid.Errorf("%v has text that is not UTF-8", problem.Column{Index: j, Name: column.Name})
		}
	}
	return nil
}

func (o TrainOptions) convert() (*modelv1.TrainOptions, error) {
	options := &modelv1.TrainOptions{
		ClassWeights: o.ClassWeights, Balanced: o.Balanced, GroupColumn: o.Group,
		Tune:      &modelv1.TuneOptions{Folds: clamp(o.Folds), Seed: o.Seed},
		Structure: o.Structure, Budget: o.Budget,
		Cost: given(o.Cost), Gamma: given(o.Gamma), Coef0: o.Coef0, Degree: given(clamp(o.Degree)),
	}
	return options, errors.Join(
		choose(&options.Kernel, "kernel", o.Kernel),
		choose(&options.Scale, "scale", o.Scale),
		choose(&options.Loss, "loss", o.Loss),
		choose(&options.FeatureWeights, "feature_weights", o.FeatureWeights),
		choose(&options.RunoffChoice, "runoff", o.Runoff),
		choose(&options.Calibrate, "calibrate", o.Calibrate),
	)
}

// given returns nil for zero.
func given[T int32 | float64](value T) *T {
	if value == 0 {
		return nil
	}
	return &value
}

// clamp keeps a number that is out of range so, for validation to refuse.
func clamp(n int) int32 { return int32(max(math.MinInt32, min(n, math.MaxInt32))) }

// choose sets an enum from its word, as "squared-hinge" for LOSS_SQUARED_HINGE.
func choose[Enum interface {
	~int32
	protoreflect.Enum
}](enum *Enum, option problem.Option, word string) error {
	if word == "" {
		return nil
	}
	kind := (*enum).Descriptor()
	value := kind.Values().ByName(protoreflect.Name(strings.ToUpper(string(kind.Name()) + "_" + strings.ReplaceAll(word, "-", "_"))))
	if value == nil {
		return problem.Invalid.Errorf("%v has no choice %.80q", option, word)
	}
	*enum = Enum(value.Number())
	return nil
}
