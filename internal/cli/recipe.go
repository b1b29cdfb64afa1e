package cli

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/svmtree/svmtree/internal/train"
	modelv1 "github.com/svmtree/svmtree/proto/svmtree/model/v1"
)

// recipeFlags returns the flags with which train rebuilds a model from its rows, without a search.
func recipeFlags(o *modelv1.TrainOptions) (flags []string) {
	add := func(applies bool, format string, args ...any) {
		if applies {
			flags = append(flags, fmt.Sprintf(format, args...))
		}
	}
	textbook := train.WithDefaults(&modelv1.TrainOptions{Cost: o.Cost, Balanced: o.Balanced})
	o = train.WithDefaults(o) // a model from before an option existed has its textbook value
	add(true, "--kernel=%s", word(o.Kernel))
	add(true, "--cost=%g", o.GetCost())
	add(o.Kernel != modelv1.Kernel_KERNEL_LINEAR, "--gamma=%g", o.GetGamma())
	add(o.Kernel == modelv1.Kernel_KERNEL_POLY, "--degree=%d", o.GetDegree())
	add(o.Coef0 != 0, "--coef0=%g", o.Coef0)
	add(true, "--scale=%s", word(o.Scale))
	add(true, "--structure=%s", o.Structure)
	add(o.Runoff, "--runoff")
	add(o.Loss != textbook.Loss, "--loss=%s", word(o.Loss))
	add(o.FeatureWeights != textbook.FeatureWeights, "--feature-weights=%s", word(o.FeatureWeights))
	add(o.Budget != textbook.Budget, "--budget=%s", o.Budget)
	add(o.Calibrate == modelv1.Choice_CHOICE_ON, "--calibrate")
	add(o.Calibrate == modelv1.Choice_CHOICE_AUTO, "--calibrate=auto")
	add(o.Impute != textbook.Impute, "--impute=%s", word(o.Impute))
	add(o.GroupColumn != "", "--group=%s", o.GroupColumn)
	add(o.Balanced, "--class-weight=balanced")
	for _, label := range slices.Sorted(maps.Keys(o.ClassWeights)) {
		add(true, "--class-weight=%s=%g", label, o.ClassWeights[label])
	}
	// A linear machine's default depends on whether its rows are sparse.
	add(o.GetTolerance() != textbook.GetTolerance() || o.Kernel == modelv1.Kernel_KERNEL_LINEAR, "--tolerance=%g", o.GetTolerance())
	add(o.MaxIterations != 0, "--max-iterations=%d", o.MaxIterations)
	if o.Calibrate != textbook.Calibrate {
		add(o.Tune.Search != textbook.Tune.Search, "--tune=%s", word(o.Tune.Search)) // it calibrates on all rows
		add(o.Tune.Folds != textbook.Tune.Folds, "--folds=%d", o.Tune.Folds)
		add(o.Tune.Seed != 0, "--seed=%d", o.Tune.Seed)
		add(o.Tune.Metric != textbook.Tune.Metric, "--metric=%s", word(o.Tune.Metric))
	}
	return flags
}

// describeRecipe gives a trained model's recipe as flags. An imported one has no cost to give.
func describeRecipe(o *modelv1.TrainOptions) string {
	if o.GetCost() == 0 {
		description := fmt.Sprintf("%s, %s kernel", o.GetStructure(), word(o.GetKernel()))
		if o.GetGamma() != 0 {
			description += fmt.Sprintf(", gamma %g", o.GetGamma())
		}
		if o.GetKernel() == modelv1.Kernel_KERNEL_POLY {
			description += fmt.Sprintf(", degree %d", o.GetDegree())
		}
		if o.GetCoef0() != 0 {
			description += fmt.Sprintf(", coef0 %g", o.GetCoef0())
		}
		return description + ", scale " + word(o.GetScale())
	}
	flags := recipeFlags(o)
	for i, flag := range flags {
		flags[i] = shellQuote(flag)
	}
	return strings.Join(flags, " ")
}
