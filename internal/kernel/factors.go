package kernel

import (
	"math"
	"slices"
)

// Factors takes the RBF or Laplace kernel apart. Each is a product with a factor for
// every group of columns, so leaving one out takes a subtraction, however wide the
// rows are.
type Factors struct {
	params Params // which does not round
	grid   *Grid
	limit  float32 // a value beyond it is so far from all centres that its factor is 0
	groups [][]int32
	whole  *Panels
	parts  []*Panels // by group
}

// FactorScratch is one goroutine's room for the work of any Factors. The zero value is ready.
type FactorScratch struct {
	batch                 Batch
	x, part               []float32
	total, factor, values []float32 // by centre
}

// NewFactors takes some rows of m as centres. It returns nil for another kernel, or
// where one factor's distances could drown the others' in float32.
func NewFactors(k Params, m Matrix, rows []int32, groups [][]int32) *Factors {
	const vanishing, drowning = 50, 1000 // exponents
	power, known := map[Kind]float64{RBF: 2, Laplace: 1}[k.Kind]
	if !known || len(rows) == 0 {
		return nil
	}
	centres := m.Select(rows)
	reach := float64(max(slices.Max(centres.Data), -slices.Min(centres.Data)))
	if k.Gamma*math.Pow(2*reach, power) > drowning {
		return nil
	}
	f := &Factors{params: Params{Kind: k.Kind, Gamma: k.Gamma}, grid: k.Grid, groups: groups}
	f.limit = float32(reach + math.Pow(vanishing/k.Gamma, 1/power))
	for i := range centres.Rows {
		f.see(centres.Row(i), m.Row(int(rows[i])))
	}
	f.whole = Pack(f.params, centres, nil)
	for _, group := range groups {
		part := NewMatrix(centres.Rows, len(group))
		for i := range centres.Rows {
			pick(part.Row(i), centres.Row(i), group)
		}
		f.parts = append(f.parts, Pack(f.params, part, nil))
	}
	return f
}

// see copies a row as the kernel sees it.
func (f *Factors) see(out, row []float32) {
	if f.grid != nil {
		f.grid.snap(out, row)
		row = out
	}
	for column, value := range row {
		out[column] = min(max(value, -f.limit), f.limit)
	}
}

func pick(into, row []float32, columns []int32) {
	for i, column := range columns {
		into[i] = row[column]
	}
}

func (f *Factors) load(s *FactorScratch, row []float32) {
	n := f.whole.Stride()
	s.x, s.total, s.factor, s.values = sized(s.x, f.whole.width), sized(s.total, n), sized(s.factor, n), sized(s.values, n)
	f.see(s.x, row)
}

func (f *Factors) distances(b *Batch, x []float32, p *Panels, out []float32) {
	b.x, b.outs = append(b.x[:0], x), append(b.outs[:0], out)
	f.params.compare(b, 0, p, 0, b.outs)
}

func (f *Factors) distancesIn(s *FactorScratch, group int) {
	s.part = sized(s.part, len(f.groups[group]))
	pick(s.part, s.x, f.groups[group])
	f.distances(&s.batch, s.part, f.parts[group], s.factor)
}

// Each passes on each group's factor of a row's kernel values, padded to Lanes.
func (f *Factors) Each(s *FactorScratch, row []float32, take func(group int, factors []float32)) {
	f.load(s, row)
	for group := range f.groups {
		f.distancesIn(s, group)
		f.params.apply(s.factor)
		take(group, s.factor)
	}
}

// Without passes on a row's kernel values without each group's factor, and returns
// them whole. They last until the scratch is used again.
func (f *Factors) Without(s *FactorScratch, row []float32, take func(group int, values []float32)) []float32 {
	f.load(s, row)
	f.distances(&s.batch, s.x, f.whole, s.total)
	once := []float32{1}
	for group := range f.groups {
		f.distancesIn(s, group)
		clear(s.values)
		use.addDifferences(s.values, s.total, s.factor, once)
		f.params.apply(s.values)
		take(group, s.values)
	}
	f.params.apply(s.total)
	return s.total
}
