package model

import (
	"slices"

	"github.com/svmtree/svmtree/internal/kernel"
	modelv1 "github.com/svmtree/svmtree/proto/svmtree/model/v1"
)

func gridMessage(g *kernel.Grid) *modelv1.Grid {
	if g == nil {
		return nil
	}
	message := &modelv1.Grid{Step: g.Step}
	for _, e := range g.Extensions {
		message.ExtendedColumns, message.Offsets = append(message.ExtendedColumns, e.Column), append(message.Offsets, e.Offset)
	}
	return message
}

func gridFrom(message *modelv1.Grid, centres kernel.Matrix) *kernel.Grid {
	if message == nil {
		return nil
	}
	g := new(kernel.Grid)
	if len(message.Offsets) != len(message.ExtendedColumns) {
		return g // which has no step, and so does not fit
	}
	g.Step = message.Step
	for i, column := range message.ExtendedColumns {
		g.Extensions = append(g.Extensions, kernel.Extension{Column: column, Offset: message.Offsets[i]})
	}
	g.FindFlags(centres)
	return g
}

func (m *Model) gridFits() bool {
	g := m.Kernel.Grid
	outside := func(e kernel.Extension) bool { return e.Column < 0 || int(e.Column) >= m.Centres.Width }
	return m.Kernel.Kind == kernel.Laplace && m.Float64 == nil && g.Step > 0 && inRange(g.Step) && inRange(1/g.Step) &&
		len(g.Extensions) <= kernel.MaxExtensions && !slices.ContainsFunc(g.Extensions, outside)
}

func originFrom(point []float32) *kernel.Origin {
	if len(point) == 0 {
		return nil
	}
	return kernel.NewOrigin(point)
}

func (m *Model) originFits() bool {
	point := m.Kernel.Origin.Point()
	return m.Kernel.Kind == kernel.RBF && m.Float64 == nil && len(point) == m.Centres.Width &&
		!slices.ContainsFunc(point, func(value float32) bool { return !inRange(value) })
}
