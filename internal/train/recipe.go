package train

import (
	"strconv"

	"github.com/svmtree/svmtree/internal/kernel"
	"github.com/svmtree/svmtree/internal/model"
	modelv1 "github.com/svmtree/svmtree/proto/svmtree/model/v1"
)

// Recipe is everything that tuning chooses.
type Recipe struct {
	Space
	Kernel    kernel.Params
	Loss      modelv1.Loss
	Cost      float64
	Budget    Budget
	Structure string
	Runoff    bool
}

// Space is how raw rows become the numbers that a kernel sees.
type Space struct {
	Scale          modelv1.Scale
	FeatureWeights bool
}

// Budget is the number of centres that each machine has, or one of the two below.
type Budget int

// The budgets of the exact solver.
const (
	All    Budget = 0  // every support vector
	Needed Budget = -1 // the support vectors that the decision needs
)

// Exact reports whether the budget is one of the exact solver's.
func (b Budget) Exact() bool { return b <= All }

func (b Budget) String() string {
	switch b {
	case All:
		return "all"
	case Needed:
		return "needed"
	}
	return strconv.Itoa(int(b))
}

// parseBudget returns All for text that is no budget.
func parseBudget(text string) (b Budget, ok bool) {
	if centres, err := strconv.Atoi(text); err == nil && centres >= 1 && centres <= MaxBudget {
		return Budget(centres), true
	}
	if text == Needed.String() {
		return Needed, true
	}
	return All, text == All.String()
}

// RecipeOf returns the recipe in options that have their defaults. Any part that
// they leave to tuning is not yet usable.
func RecipeOf(o *modelv1.TrainOptions) Recipe {
	budget, _ := parseBudget(o.Budget)
	return Recipe{
		Space:  Space{o.Scale, o.FeatureWeights == modelv1.Choice_CHOICE_ON},
		Kernel: model.KernelParams(o), Loss: o.Loss, Cost: o.GetCost(), Budget: budget, Structure: o.Structure, Runoff: o.Runoff,
	}
}

// Into writes the recipe into options, and returns them.
func (r Recipe) Into(o *modelv1.TrainOptions) *modelv1.TrainOptions {
	o.Scale, o.FeatureWeights = r.Scale, choice(r.FeatureWeights)
	o.Kernel, o.Loss, o.Cost, o.Budget = model.KernelName(r.Kernel.Kind), r.Loss, &r.Cost, r.Budget.String()
	o.Structure, o.Runoff, o.RunoffChoice = r.Structure, r.Runoff, choice(r.Runoff)
	if r.Kernel.Kind != kernel.Linear {
		o.Gamma = &r.Kernel.Gamma
	}
	return o
}

func choice(on bool) modelv1.Choice {
	if on {
		return modelv1.Choice_CHOICE_ON
	}
	return modelv1.Choice_CHOICE_OFF
}
