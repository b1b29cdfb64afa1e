package train

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/svmtree/svmtree/internal/kernel"
	"github.com/svmtree/svmtree/internal/model"
	"github.com/svmtree/svmtree/internal/routing"
)

// narrowed returns a finished model's kernel on a narrow grid, if that is quicker and is
// measured to leave every machine's decisions as good as unchanged. No rule about the rows
// could tell that: a large C can draw on a direction in which they hardly vary.
func (s Fitter) narrowed(m *model.Model) kernel.Params {
	narrow := m.Kernel
	if narrow.Origin == nil || s.Budget == All || s.Trial {
		return m.Kernel
	}
	if narrow.Grid, narrow.Origin = narrow.Origin.FitNarrow(s.X), nil; narrow.Grid == nil {
		return m.Kernel
	}
	const leastTried, mostTried, triedInAll = 32, 512, 8192
	tried := min(max(triedInAll/(len(m.Machines)+len(m.Pairs)), leastTried), mostTried)
	for _, machine := range m.AllMachines() {
		rows := make([]int32, min(tried, len(machine.Centres)))
		for i := range rows {
			rows[i] = machine.Centres[i*len(machine.Centres)/len(rows)]
		}
		got, want := routing.Decisions(narrow, m.Centres, machine, rows), routing.Decisions(m.Kernel, m.Centres, machine, rows)
		if !(floats.Distance(got, want, 2) <= needless*math.Sqrt(float64(len(rows))) && floats.Distance(got, want, math.Inf(1)) <= 4*needless) {
			return m.Kernel
		}
	}
	return narrow
}
