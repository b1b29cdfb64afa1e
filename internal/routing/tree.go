package routing

import (
	"cmp"
	"slices"

	"github.com/svmtree/svmtree/internal/kernel"
	"github.com/svmtree/svmtree/internal/model"
)

// tree is a model's tree, laid out for classifying. Where the nodes on a path share
// most of their centres, a row's kernel values are computed once for all. Otherwise
// each machine has its own copy of its centres, which keeps its product dense, less
// those that it inherits.
type tree struct {
	nodes     []node
	pairs     []model.Pair
	machines  []machine      // the nodes', then the pairs'
	room      int            // bytes left for copies of support vectors
	shared    *kernel.Panels // all centres, or nil
	mostHeirs int            // of any node

	place   []int32    // of each class among the leaves, from left to right
	runoffs [][]runoff // of each class, by the rival's place; empty without pairs
}

type node struct {
	left, right branch
	from, to    int32 // the places of the leaves under it
}

type runoff struct{ rivalPlace, machine int32 }

// machine computes decision values from weights or from an expansion.
type machine struct {
	*model.Machine
	expansion *kernel.Expansion
	centres   int // of the expansion
	heirs     []heir
	sparse    *kernel.Weights
	terms     kernel.Combination // of the shared kernel values
}

// addMachine appends a machine, with a copy of its vectors if the model has room. Only a node has an estate.
func (t *tree) addMachine(m *model.Model, source *model.Machine, e *estate) {
	added := machine{Machine: source, sparse: sparseWeights(m, source), centres: len(source.Centres)}
	if t.shared != nil {
		added.terms = kernel.NewCombination(source.Centres, source.Coefficients)
	} else if source.Weights == nil && added.sparse == nil {
		if node := int32(len(t.machines)); e != nil {
			added.expansion, added.heirs = e.expansion(node, &t.room)
			added.centres, t.mostHeirs = len(e.terms[node]), max(t.mostHeirs, len(added.heirs))
		} else {
			added.expansion = kernel.NewExpansion(m.Kernel, m.Centres, source.Centres, source.Coefficients)
		}
		if size := 4 * kernel.Padded(added.centres) * m.Kernel.PackedWidth(m.Centres.Width); size <= t.room {
			added.expansion.Pack(new(kernel.Panels))
			t.room -= size
		}
	}
	t.machines = append(t.machines, added)
}

// sparseWeights lays out a machine's sparse weights, if it has any.
func sparseWeights(m *model.Model, source *model.Machine) *kernel.Weights {
	if source.SparseWeights == nil {
		return nil
	}
	return kernel.NewWeights(*source.SparseWeights, m.Centres.Width, m.DenseRoom(source))
}

// decide sets decisions[i] to f(row i of rows), less what it inherits. Its heirs' sums follow.
func (m machine) decide(batch *kernel.Batch, x kernel.Matrix, rows []int32, decisions []float64) {
	for i, row := range rows {
		decisions[i] = m.Bias
		if m.sparse != nil {
			decisions[i] += m.sparse.Dot(x.Sparse[row])
		} else if m.expansion == nil {
			decisions[i] += kernel.Dot(x.Row(int(row)), m.Weights)
		}
	}
	if m.expansion != nil {
		clear(decisions[len(rows):][:len(m.heirs)*len(rows)])
		m.expansion.AddTo(batch, x, rows, decisions)
	}
}

func newTree(m *model.Model) *tree {
	t := &tree{nodes: make([]node, len(m.Tree)), pairs: m.Pairs, place: make([]int32, len(m.Classes))}
	t.room = m.CopyBudget()
	var e *estate
	if m.SharesCentres() {
		t.shared = kernel.Pack(m.Kernel, m.Centres, nil)
	} else {
		e = newEstate(m)
	}
	for place, class := range m.Tree.Classes(0) {
		t.place[class] = int32(place)
	}
	for i, split := range slices.Backward(m.Tree) {
		n := &t.nodes[i]
		n.left, n.right = t.branchTo(split.Left), t.branchTo(split.Right)
		n.from, _ = t.places(split.Left)
		_, n.to = t.places(split.Right)
	}
	for i := range m.Machines {
		t.addMachine(m, &m.Machines[i], e)
	}
	if len(m.Pairs) > 0 {
		t.addRunoffs(m)
	}
	return t
}

func (t *tree) addRunoffs(m *model.Model) {
	t.runoffs = make([][]runoff, len(m.Classes))
	for i, pair := range m.Pairs {
		index := int32(len(t.machines))
		t.addMachine(m, &m.Pairs[i].Machine, nil)
		t.runoffs[pair.Left] = append(t.runoffs[pair.Left], runoff{t.place[pair.Right], index})
		t.runoffs[pair.Right] = append(t.runoffs[pair.Right], runoff{t.place[pair.Left], index})
	}
	for _, rivals := range t.runoffs {
		slices.SortFunc(rivals, func(a, b runoff) int { return cmp.Compare(a.rivalPlace, b.rivalPlace) })
	}
}

func (t *tree) branchTo(c model.Child) branch {
	if c.IsLeaf() {
		return branch{child: c, firstClass: c.Class()}
	}
	return branch{child: c, firstClass: min(t.nodes[c].left.firstClass, t.nodes[c].right.firstClass)}
}

func (t *tree) places(c model.Child) (from, to int32) {
	if c.IsLeaf() {
		return t.place[c.Class()], t.place[c.Class()] + 1
	}
	return t.nodes[c].from, t.nodes[c].to
}

// runoffUnder returns a machine that pairs class with a leaf under c, or finished.
func (t *tree) runoffUnder(class int32, c model.Child) int32 {
	from, to := t.places(c)
	rivals := t.runoffs[class]
	i, _ := slices.BinarySearchFunc(rivals, from, func(r runoff, place int32) int { return cmp.Compare(r.rivalPlace, place) })
	if i == len(rivals) || rivals[i].rivalPlace >= to {
		return finished
	}
	return rivals[i].machine
}
