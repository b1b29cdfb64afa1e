package tune

import (
	"github.com/svmtree/svmtree/internal/kernel"
	"github.com/svmtree/svmtree/internal/model"
	"github.com/svmtree/svmtree/internal/structure"
	"github.com/svmtree/svmtree/internal/train"
	modelv1 "github.com/svmtree/svmtree/proto/svmtree/model/v1"
)

// choices lists what the options allow for each part of a recipe. The first of
// each list is where a search starts, and what it keeps unless another does better.
type choices struct {
	kernels        []kernel.Kind
	featureWeights []bool
	scales         []modelv1.Scale
	losses         []modelv1.Loss
	structures     []string
	runoffs        []bool
	anyBudget      bool
	cost, gamma    *float64 // nil where left to tuning

	first train.Recipe // of the first of each list
}

func choicesOf(o *modelv1.TrainOptions, sparse bool) choices {
	r := train.RecipeOf(o)
	c := choices{
		kernels:        allowed(r.Kernel.Kind, o.Kernel == modelv1.Kernel_KERNEL_AUTO, kernel.Laplace, kernel.RBF),
		featureWeights: allowed(r.FeatureWeights, o.FeatureWeights == modelv1.Choice_CHOICE_AUTO, true, false),
		scales:         allowed(r.Scale, o.Scale == modelv1.Scale_SCALE_AUTO, modelv1.Scale_SCALE_RANK, modelv1.Scale_SCALE_MINMAX),
		losses:         allowed(r.Loss, o.Loss == modelv1.Loss_LOSS_AUTO, modelv1.Loss_LOSS_SQUARED_HINGE, modelv1.Loss_LOSS_HINGE),
		structures:     allowed(r.Structure, o.Structure == train.Auto, structure.Default, train.OneVsOne),
		runoffs:        allowed(r.Runoff, o.RunoffChoice == modelv1.Choice_CHOICE_AUTO, false, true),
		anyBudget:      o.Budget == train.Auto,
		cost:           o.Cost, gamma: o.Gamma,
	}
	if sparse && len(c.scales) > 1 {
		c.scales[0] = modelv1.Scale_SCALE_NONE
	}
	if o.Runoff {
		c.structures = c.structures[:1]
	}
	if train.Schemes[c.structures[0]] != model.Tree {
		c.runoffs = c.runoffs[:1]
	}
	r.Kernel.Kind, r.FeatureWeights, r.Scale, r.Loss = c.kernels[0], c.featureWeights[0], c.scales[0], c.losses[0]
	r.Structure, r.Runoff = c.structures[0], c.runoffs[0]
	if c.anyBudget {
		r.Budget = train.Needed
	}
	c.first = r
	return c
}

func allowed[T comparable](given T, auto bool, all ...T) []T {
	if auto {
		return all
	}
	return []T{given}
}

// manyFamilies reports whether more is open than the cost and gamma.
func (c choices) manyFamilies() bool {
	return c.anyBudget || max(len(c.kernels), len(c.featureWeights), len(c.scales), len(c.losses), len(c.structures), len(c.runoffs)) > 1
}

// none reports whether the options give the whole recipe.
func (c choices) none() bool {
	return !c.manyFamilies() && c.cost != nil && (c.gamma != nil || c.first.Kernel.Kind == kernel.Linear)
}
