package routing

import (
	"cmp"
	"slices"

	"github.com/svmtree/svmtree/internal/kernel"
	"github.com/svmtree/svmtree/internal/model"
)

// A row meets a node only after the nodes above it. So where an ancestor has some of a node's
// centres, it can add up their terms for that heir while their kernel values are at hand.

// heir is a node for which an expansion has a further sum.
type heir struct {
	node  int32
	first bool // no higher node adds up anything for it
}

// mostHeirs is how many of a node's nearest descendants may be its heirs: one for each bit of a word.
const mostHeirs = 64

type term struct {
	centre      int32
	coefficient float64
}

// estate divides the terms of a tree's nodes among their expansions.
type estate struct {
	*model.Model
	terms    [][]term // by node: those that no ancestor has taken over
	users    []uint64 // by centre: the descendants that have it
	position []int32  // by centre: among the terms of the node at hand, counted from 1
}

func newEstate(m *model.Model) *estate {
	e := &estate{m, make([][]term, len(m.Tree)), make([]uint64, m.Centres.Rows), make([]int32, m.Centres.Rows)}
	for node, machine := range m.Machines {
		for i, centre := range machine.Centres {
			e.terms[node] = append(e.terms[node], term{centre, machine.Coefficients[i]})
		}
	}
	return e
}

func (e *estate) descendants(node int32) []int32 {
	family := []int32{node}
	for i := 0; i < len(family) && len(family) <= mostHeirs; i++ {
		for _, child := range []model.Child{e.Tree[family[i]].Left, e.Tree[family[i]].Right} {
			if !child.IsLeaf() {
				family = append(family, int32(child))
			}
		}
	}
	return family[1:min(len(family), 1+mostHeirs)]
}

// expansion must be called for the nodes in order. The heirs' coefficients come out of room.
func (e *estate) expansion(node int32, room *int) (expansion *kernel.Expansion, heirs []heir) {
	own, descendants := e.terms[node], e.descendants(node)
	e.bringTogether(own, descendants)
	centres, coefficients := make([]int32, len(own)), make([]float64, len(own))
	for i, t := range own {
		centres[i], coefficients[i], e.position[t.centre] = t.centre, t.coefficient, int32(i+1)
	}
	expansion = kernel.NewExpansion(e.Kernel, e.Centres, centres, coefficients)
	for _, d := range descendants {
		first, visits := len(e.terms[d]) == len(e.Machines[d].Centres), float64(e.Machines[d].Rows)/float64(e.Machines[node].Rows)
		if e.takeOver(expansion, d, min(visits, 1), room) {
			heirs = append(heirs, heir{d, first})
		}
	}
	for _, t := range own {
		e.position[t.centre] = 0
	}
	return expansion, heirs
}

// bringTogether sorts terms so that those of the same descendants are adjacent.
func (e *estate) bringTogether(own []term, descendants []int32) {
	for _, t := range own {
		e.users[t.centre] = 0
	}
	for i, d := range descendants {
		for _, t := range e.terms[d] {
			e.users[t.centre] |= 1 << (mostHeirs - 1 - i)
		}
	}
	slices.SortStableFunc(own, func(a, b term) int { return cmp.Compare(e.users[a.centre], e.users[b.centre]) })
}

// takeOver gives an expansion a further sum for a node that a share of its rows will visit.
// It takes the tiles that hold enough of the node's centres to repay that, if there are any.
func (e *estate) takeOver(expansion *kernel.Expansion, node int32, visits float64, room *int) bool {
	const weighing = 6 // the cost of a further sum for one kernel value, in multiply-adds
	size, saved := expansion.Tile(), visits*float64(e.Kernel.Cost(e.Centres.Width))
	counts, tiles := map[int]float64{}, map[int][]float64{}
	for _, t := range e.terms[node] {
		if at := int(e.position[t.centre]) - 1; at >= 0 {
			counts[at/size]++
		}
	}
	e.terms[node] = slices.DeleteFunc(e.terms[node], func(t term) bool {
		at := int(e.position[t.centre]) - 1
		if at >= 0 && tiles[at/size] == nil && counts[at/size]*saved > float64(weighing*size) && *room >= 8*size {
			tiles[at/size], *room = make([]float64, size), *room-8*size
		}
		if at < 0 || tiles[at/size] == nil {
			return false
		}
		tiles[at/size][at%size] += t.coefficient
		return true
	})
	if len(tiles) > 0 {
		expansion.AddSum(tiles)
	}
	return len(tiles) > 0
}

// inherit completes the decision values that a node's machine just gave some rows, and keeps its heirs' sums.
func (w *walker) inherit(c *chunk, node int32, rows []int32) {
	m, sumsOf := &w.machines[node], func(node int32) []float64 { return w.inherited[int(node)*c.x.Rows:][:c.x.Rows] }
	if m.centres < len(m.Centres) {
		for i, row := range rows {
			w.decisions[i] += sumsOf(node)[row]
		}
	}
	for h, heir := range m.heirs {
		sums := sumsOf(heir.node)
		for i, sum := range w.decisions[(1+h)*len(rows):][:len(rows)] {
			if !heir.first {
				sum += sums[rows[i]]
			}
			sums[rows[i]] = sum
		}
	}
}
