package evaluate

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"google.golang.org/protobuf/proto"

	"github.com/svmtree/svmtree/internal/features"
	"github.com/svmtree/svmtree/internal/model"
	"github.com/svmtree/svmtree/internal/problem"
	"github.com/svmtree/svmtree/internal/structure"
	"github.com/svmtree/svmtree/internal/table"
	"github.com/svmtree/svmtree/internal/train"
	"github.com/svmtree/svmtree/internal/tune"
	modelv1 "github.com/svmtree/svmtree/proto/svmtree/model/v1"
)

const maxStructures = 32

// entrant is a structure to compare.
type entrant struct {
	options *modelv1.TrainOptions
	// design is equal for entrants that have the same machines, and so can
	// share one search for a recipe.
	design string
}

// ValidateComparison reports the first fault in Compare's options and
// structures that can be found without the data.
func ValidateComparison(o *modelv1.TrainOptions, structures []string) error {
	_, err := newEntrants(o, structures)
	return err
}

// Compare trains each structure and tests it under each routing, one at a time
// so that they do not disturb each other's timing. With no structures it takes
// every rule and baseline, and the one that the options name.
func Compare(ctx context.Context, trainRows, testRows *table.Table, o *modelv1.TrainOptions, structures []string, env tune.Env) (*modelv1.Comparison, error) {
	entrants, err := newEntrants(o, structures)
	if err != nil {
		return nil, err
	}
	schema, err := features.Fit(ctx, trainRows, o, env.Limits)
	if err != nil {
		return nil, err
	}
	if schema.Sparse() && len(structures) == 0 {
		entrants = slices.DeleteFunc(entrants, func(e entrant) bool { return structure.NeedsDenseRows(e.options.Structure) })
	}
	test, err := prepare(ctx, schema, trainRows, testRows, entrants, env)
	if err != nil {
		return nil, err
	}
	comparison := &modelv1.Comparison{UnknownLabels: test.unknownLabels}
	f := fitter{rows: trainRows, settled: map[string]*modelv1.TrainOptions{}}
	for i, e := range entrants {
		m, err := f.fit(ctx, e, labelProgress(env, fmt.Sprintf("%.24s (%d of %d)", e.options.Structure, i+1, len(entrants))))
		if err != nil {
			return nil, err
		}
		contenders, err := test.contenders(ctx, env.Budget, m)
		if err != nil {
			return nil, fmt.Errorf("test rows: %w", problem.HeldOut(err))
		}
		comparison.Contenders = append(comparison.Contenders, contenders...)
	}
	return comparison, nil
}

func newEntrants(shared *modelv1.TrainOptions, structures []string) ([]entrant, error) {
	if len(structures) > maxStructures {
		return nil, problem.Limit.Errorf("there are %d structures to compare, over the limit of %d", len(structures), maxStructures)
	}
	if len(structures) == 0 {
		structures = slices.Concat(structure.Rules, train.Baselines, []string{shared.GetStructure()})
	}
	var entrants []entrant
	for _, name := range structures {
		o := cmp.Or(proto.CloneOf(shared), &modelv1.TrainOptions{})
		o.Structure = cmp.Or(name, structure.Default)
		if slices.Contains(train.Baselines, name) {
			o.Runoff, o.RunoffChoice = false, modelv1.Choice_CHOICE_OFF
		}
		if err := train.Validate(o); err != nil {
			return nil, err
		}
		if !slices.ContainsFunc(entrants, func(e entrant) bool { return e.options.Structure == o.Structure }) {
			entrants = append(entrants, entrant{options: o, design: o.Structure})
		}
	}
	return entrants, nil
}

// prepare fills in the entrants' designs. It also finds faults in the test rows
// and in a written-out tree, before any time goes into training.
func prepare(ctx context.Context, schema *features.Schema, trainRows, testRows *table.Table, entrants []entrant, env tune.Env) (*testSet, error) {
	classes, class, err := table.Classes(trainRows.Labels, env.Limits)
	if err != nil {
		return nil, err
	}
	test, err := newTestSet(testRows, schema, classes, env.Limits)
	if err != nil {
		return nil, fmt.Errorf("test rows: %w", problem.HeldOut(err))
	}
	x, err := schema.Transform(trainRows)
	if err != nil {
		return nil, err
	}
	for i, e := range entrants {
		if name := e.options.Structure; name == train.OneVsOneDAG {
			entrants[i].design = train.OneVsOne
		} else if name != train.Auto && !slices.Contains(train.Baselines, name) {
			shape, err := structure.Design(ctx, env.Budget, name, x, class, classes)
			if err != nil {
				return nil, err
			}
			entrants[i].design = fmt.Sprint(shape)
		}
	}
	return test, nil
}

// fitter trains entrants, and tunes each design once.
type fitter struct {
	rows    *table.Table
	settled map[string]*modelv1.TrainOptions // by design, with the whole recipe
}

func (f fitter) fit(ctx context.Context, e entrant, env tune.Env) (*model.Model, error) {
	if earlier, ok := f.settled[e.design]; ok {
		name := e.options.Structure
		e.options = proto.CloneOf(earlier)
		e.options.Structure = name
	}
	m, err := tune.Train(ctx, f.rows, e.options, env)
	if err != nil {
		return nil, err
	}
	f.settled[e.design] = m.Training.GetOptions()
	return m, nil
}

// labelProgress makes each phase say whose it is.
func labelProgress(env tune.Env, label string) tune.Env {
	if report := env.Progress; report != nil {
		env.Progress = func(p *modelv1.Progress) {
			p.Phase = label + ": " + p.Phase
			report(p)
		}
	}
	return env
}
