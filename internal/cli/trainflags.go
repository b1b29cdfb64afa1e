package cli

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/svmtree/svmtree/internal/structure"
	"github.com/svmtree/svmtree/internal/train"
	modelv1 "github.com/svmtree/svmtree/proto/svmtree/model/v1"
)

var structureNames = slices.Concat(structure.Rules, train.Baselines)

// addTrainFlags adds the flags that train and compare share.
func addTrainFlags(cmd *cobra.Command, o *modelv1.TrainOptions) {
	f := cmd.Flags()
	f.Var(optional(&o.Cost, positive), "cost", "the price `C` of a margin violation (default: tuned); with this or --gamma,\nwhat is left unsaid is the textbook SVM: rbf, minmax, hinge, no feature weights, all vectors")
	f.Var(optional(&o.Gamma, positive), "gamma", "the kernel's gamma `G`, on scaled features (default: tuned)")
	enumFlag(cmd, &o.Kernel, "kernel", "the `KERNEL`: auto (default), laplace, rbf, linear, poly or sigmoid")
	f.Var(optional(&o.Degree, atLeast[int32](1)), "degree", "the poly kernel's degree `D` (default 3)")
	f.Var(into(&o.Coef0, finite), "coef0", "the constant `R` of the poly and sigmoid kernels (default 0)")
	enumFlag(cmd, &o.Scale, "scale", "the `SCALING` of features: auto (default), rank, minmax, standard or none")
	enumFlag(cmd, &o.Loss, "loss", "the `LOSS`: auto (default), squared-hinge or hinge")
	enumFlag(cmd, &o.FeatureWeights, "feature-weights", "learn how much each column counts: `auto` (default), on or off")
	f.Var(into(&o.Budget, nonEmpty), "budget", "`N` centres a machine, all support vectors, those needed, or auto (default)")
	completeFlag(cmd, "budget", "auto", "all", "needed")
	enumFlag(cmd, &o.Impute, "impute", "`FILL` missing values with their column's mean or median, and do not flag them")
	switchFlag(cmd, &o.RunoffChoice, "runoff", "also train pairs of classes, to settle close contests (default: auto with an auto structure)")
	switchFlag(cmd, &o.Calibrate, "calibrate", "cross-validate, for a score and probabilities, although --cost and --gamma are given")
	f.Var(classWeights{o}, "class-weight", "`WEIGHTS` of classes: balanced, or LABEL=W,LABEL=W")
	f.Var(optional(&o.Tolerance, positive), "tolerance", "stop solving at KKT violation `T` (default 0.001)")
	f.Var(into(&o.MaxIterations, atLeast[int64](1)), "max-iterations", "at most `N` solver steps a machine (default: grows with its rows)")

	o.Tune = &modelv1.TuneOptions{}
	enumFlag(cmd, &o.Tune.Search, "tune", "the `SEARCH` for a recipe: quick (default) or full")
	f.Var(listed(&o.Tune.Costs, positive), "costs", "the `C,C,...` of a full search (default 2^-2 to 2^12)")
	f.Var(listed(&o.Tune.Gammas, positive), "gammas", "the `G,G,...` of a full search (default 2^-10 to 2^4)")
	f.Var(into(&o.Tune.Folds, atLeast[int32](2)), "folds", "cross-validate with `N` folds (default 5)")
	f.Var(into(&o.Tune.Seed, seed), "seed", "deal rows to folds from seed `N` (default 0)")
	enumFlag(cmd, &o.Tune.Metric, "metric", "the `METRIC` to tune for: accuracy (default) or balanced-accuracy")
}

// switchFlag adds a flag that is on when given alone, and also takes =true, =false or =auto.
func switchFlag(cmd *cobra.Command, field *modelv1.Choice, name, usage string) {
	cmd.Flags().VarPF(into(field, func(text string) (modelv1.Choice, error) {
		on, err := strconv.ParseBool(text)
		switch {
		case text == "auto":
			return modelv1.Choice_CHOICE_AUTO, nil
		case on || text == "on":
			return modelv1.Choice_CHOICE_ON, nil
		case err == nil || text == "off":
			return modelv1.Choice_CHOICE_OFF, nil
		}
		return 0, errors.New("want on, off or auto")
	}), name, "", usage).NoOptDefVal = "on"
}

func seed(text string) (uint64, error) {
	value, err := atLeast[int64](0)(text)
	return uint64(value), err
}

// classWeights is the --class-weight flag.
type classWeights struct{ options *modelv1.TrainOptions }

func (classWeights) String() string { return "" }
func (classWeights) Type() string   { return "weights" }

// Set reads "balanced" or LABEL=W pairs. A pair ends at the first comma that
// follows "=number", so a label may hold commas and equals signs.
func (c classWeights) Set(text string) error {
	if text == "balanced" {
		c.options.Balanced = true
		return nil
	}
	if c.options.ClassWeights == nil {
		c.options.ClassWeights = map[string]float64{}
	}
	var pending []string
	for part := range strings.SplitSeq(text, ",") {
		pending = append(pending, part)
		pair := strings.Join(pending, ",")
		equals := strings.LastIndex(pair, "=")
		weight, err := strconv.ParseFloat(strings.TrimSpace(pair[equals+1:]), 64)
		if equals < 0 || err != nil {
			continue
		}
		label := strings.TrimSpace(pair[:equals])
		if _, repeated := c.options.ClassWeights[label]; repeated {
			return fmt.Errorf("class %q has two weights", label)
		}
		c.options.ClassWeights[label], pending = weight, nil
	}
	if pending != nil {
		return errors.New("want balanced, or pairs such as bus=2,van=0.5")
	}
	return nil
}
