package routing

import (
	"math"
	"slices"

	"github.com/svmtree/svmtree/internal/features"
	"github.com/svmtree/svmtree/internal/kernel"
	"github.com/svmtree/svmtree/internal/model"
	"github.com/svmtree/svmtree/internal/problem"
)

// answerer answers the rows of a chunk. It holds one goroutine's scratch space.
type answerer interface {
	answer(c *chunk) error
}

// chunk is the rows that one goroutine is working on, and its tally for the call.
type chunk struct {
	Options
	answerer
	model  *model.Model
	result *Result
	first  int // of the call's rows
	x      kernel.Matrix
	// When the call's rows are raw, their encoder and the memory behind x.
	raw     bool
	encoder features.Encoder
	scratch features.Scratch

	Work
	visits  []Visits // by node
	visited []int32
}

// record stores a row's answer from its best classes, highest first.
func (c *chunk) record(row int, best []Candidate) {
	row += c.first
	c.result.Class[row], c.result.Membership[row] = best[0].Class, best[0].Membership
	if c.TopK > 1 {
		others := best[1:min(c.TopK, len(best))]
		for len(others) > 0 && others[len(others)-1].Membership == 0 {
			others = others[:len(others)-1]
		}
		c.result.RunnersUp[row] = slices.Clone(others)
	}
}

func (c *chunk) trace(row int, step Step) {
	c.result.Trace[c.first+row] = append(c.result.Trace[c.first+row], step)
}

func finite(decision float64) bool { return math.Abs(decision) <= math.MaxFloat64 }

func (c *chunk) overflow(row int) error {
	return problem.Invalid.Errorf("%v: the kernel overflows, as its features lie far outside the training range; check their units", problem.Row(c.first+row))
}

func (c *chunk) visitsAt(node int32) *Visits {
	v := &c.visits[node]
	if v.Left+v.Right+v.Both == 0 {
		v.Node = node
		c.visited = append(c.visited, node)
	}
	return v
}

// absorb moves another chunk's tally into c's.
func (c *chunk) absorb(other *chunk) {
	c.Work = c.plus(other.Work)
	for _, node := range other.visited {
		v := c.visitsAt(node)
		*v = v.plus(other.visits[node])
	}
}

// report copies the tally to the result.
func (c *chunk) report() {
	slices.Sort(c.visited)
	c.result.Work, c.result.Nodes = c.Work, make([]Visits, len(c.visited))
	for i, node := range c.visited {
		c.result.Nodes[i] = c.visits[node]
	}
}

// reset clears the tally and lets go of the call's memory.
func (c *chunk) reset() {
	for _, node := range c.visited {
		c.visits[node] = Visits{}
	}
	c.visited, c.Work, c.result, c.x = c.visited[:0], Work{}, nil, kernel.Matrix{}
	c.encoder = features.Encoder{}
}
