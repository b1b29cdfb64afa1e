package train

import (
	"context"
	"sync"

	"github.com/svmtree/svmtree/internal/compute"
	"github.com/svmtree/svmtree/internal/kernel"
	"github.com/svmtree/svmtree/internal/relevance"
	modelv1 "github.com/svmtree/svmtree/proto/svmtree/model/v1"
)

// Scaled returns the examples with their Schema and X. It keeps the result for the
// next call, so goroutines must not call it together.
func (e *Examples) Scaled(ctx context.Context, budget *compute.Budget, scale modelv1.Scale) (*Examples, error) {
	if known, ok := e.scaled[scale]; ok {
		return known, nil
	}
	scaled := *e
	var err error
	if scaled.Schema, err = e.columns.Fit(scale); err != nil {
		return nil, e.Locate(err)
	}
	if scaled.X, err = scaled.Schema.TransformOn(ctx, budget, e.table); err != nil {
		return nil, e.Locate(err)
	}
	scaled.fitRoundingsLazily()
	e.scaled[scale] = &scaled
	return &scaled, nil
}

// Weighted returns scaled examples with the feature weights that the rows in use teach.
func (e *Examples) Weighted(ctx context.Context) (*Examples, error) {
	factors, err := relevance.Learn(ctx, e.X, e.rowsInUse(), e.Class, e.Schema.Sources())
	if err != nil {
		return nil, err
	}
	weighted := *e
	weighted.Schema = e.Schema.Weighted(factors)
	weighted.X = kernel.NewMatrix(e.X.Rows, weighted.Schema.Width())
	into := weighted.X.Data[:0]
	for row := range e.X.Rows {
		for f, value := range e.X.Row(row) {
			if factors[f] != 0 {
				into = append(into, value*factors[f])
			}
		}
	}
	weighted.fitRoundingsLazily()
	return &weighted, nil
}

func (e *Examples) fitRoundingsLazily() {
	e.grid = sync.OnceValue(func() *kernel.Grid { return kernel.FitGrid(e.X) })
	e.origin = sync.OnceValue(func() *kernel.Origin { return kernel.FitOrigin(e.X) })
	e.binary = sync.OnceValue(func() *kernel.Binary { return kernel.FindBinary(e.X) })
}

// KernelInSpace returns the kernel that the machines use, in whole numbers where the rows
// allow it. A grid rounds the most, so it is not for machines that are to be exact.
func (s Fitter) KernelInSpace() kernel.Params {
	k := s.Kernel
	switch {
	case k.Kind == kernel.Laplace && s.Budget != All:
		k.Grid = s.grid()
	case k.Kind == kernel.RBF && s.binary().Suits(k.Gamma):
		k.Binary = s.binary()
	case k.Kind == kernel.RBF && s.origin().Suits(k.Gamma):
		k.Origin = s.origin()
	}
	return k
}

// In returns the examples in their final space, and lets go of the others.
func (e *Examples) In(ctx context.Context, budget *compute.Budget, space Space) (*Examples, error) {
	scaled, err := e.Scaled(ctx, budget, space.Scale)
	clear(e.scaled)
	if err != nil || !space.FeatureWeights {
		return scaled, err
	}
	return scaled.Weighted(ctx)
}
