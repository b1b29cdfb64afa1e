package structure

import (
	"context"
	"math"
	"slices"

	"github.com/svmtree/svmtree/internal/kernel"

	"github.com/svmtree/svmtree/internal/compute"
)

const (
	// facingWeight is what a Facing row counts against a neighbour: enough to
	// keep together, by position, classes that are never confused.
	facingWeight = 1.0 / 4
	// leastShare: the smaller side has at least one in this many of a node's
	// classes, rounded down, which keeps the depth logarithmic.
	leastShare = 3
	// growthBudget bounds the steps spent on trying more seeds for one cut.
	growthBudget = 1 << 18
)

// byConfusion halves the classes again and again, each time cutting as few
// links as it can, so that the hard decisions come last and among few rows.
func byConfusion(ctx context.Context, budget *compute.Budget, d labelled) (*tree, error) {
	if d.classes == 2 {
		return chain(kernel.Sequence(d.classes)), nil
	}
	links, err := Neighbours(ctx, budget, d.x, d.class, d.classes)
	if err != nil {
		return nil, err
	}
	whole := graph{classes: kernel.Sequence(d.classes), edges: make([][]edge, d.classes)}
	for class, own := range links {
		for _, link := range own {
			weight := float64(link.Neighbours) + facingWeight*float64(link.Facing)
			whole.edges[class] = append(whole.edges[class], edge{int(link.Class), weight})
		}
	}
	return whole.divide(ctx)
}

// graph is some classes, in order, with the links among them.
type graph struct {
	classes []int32
	edges   [][]edge
}

type edge struct {
	to     int // a position in classes
	weight float64
}

func (g graph) divide(ctx context.Context) (*tree, error) {
	if len(g.classes) <= 2 {
		return chain(g.classes), nil
	}
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	inside := g.bestCut().inside
	left, err := g.part(inside, inside[0]).divide(ctx)
	if err != nil {
		return nil, err
	}
	right, err := g.part(inside, !inside[0]).divide(ctx)
	return join(left, right), err
}

// part returns the graph on one side of a cut.
func (g graph) part(inside []bool, side bool) graph {
	var part graph
	position := make([]int, len(g.classes))
	for v, class := range g.classes {
		if inside[v] == side {
			position[v], part.classes = len(part.classes), append(part.classes, class)
		}
	}
	for v, edges := range g.edges {
		if inside[v] != side {
			continue
		}
		var kept []edge
		for _, e := range edges {
			if inside[e.to] == side {
				kept = append(kept, edge{position[e.to], e.weight})
			}
		}
		part.edges = append(part.edges, kept)
	}
	return part
}

// bestCut grows a side from each of several seeds and keeps the cheapest.
func (g graph) bestCut() *cut {
	n := len(g.classes)
	seeds := max(min(n, growthBudget/(n*n)), 2)
	var best *cut
	for i := range seeds {
		c := g.grow(i * n / seeds)
		c.refine()
		if best == nil || c.cost() < best.cost() {
			best = c
		}
	}
	return best
}

// grow starts a side with seed, keeps adding the class that is most attached to
// it, and returns the cheapest cut that it passed through.
func (g graph) grow(seed int) *cut {
	c := newCut(g)
	degree := slices.Clone(c.change)
	order := make([]int, 0, len(g.classes))
	bestSize, least := 0, math.Inf(1)
	for next := seed; next >= 0; {
		c.move(next)
		order = append(order, next)
		if cost := c.cost(); cost < least {
			bestSize, least = c.size, cost
		}
		next = -1
		loosest := math.Inf(1)
		for v, inside := range c.inside {
			if looseness := (c.change[v] + 1) / (degree[v] + 1); !inside && looseness < loosest {
				next, loosest = v, looseness
			}
		}
	}
	for _, v := range order[bestSize:] {
		c.move(v)
	}
	return c
}

// cut is a division of a graph into two sides. Its weights are sums of small
// binary fractions, so moves and their undoing are exact.
type cut struct {
	graph
	inside []bool
	size   int       // of the inside
	weight float64   // of the edges that cross
	change []float64 // in weight, were each class to change sides
}

func newCut(g graph) *cut {
	c := &cut{graph: g, inside: make([]bool, len(g.classes)), change: make([]float64, len(g.classes))}
	for v, edges := range g.edges {
		for _, e := range edges {
			c.change[v] += e.weight
		}
	}
	return c
}

func (c *cut) move(v int) {
	c.size, c.weight = c.sizeAfter(v), c.weight+c.change[v]
	c.inside[v], c.change[v] = !c.inside[v], -c.change[v]
	for _, e := range c.edges[v] {
		if c.inside[e.to] == c.inside[v] {
			c.change[e.to] += 2 * e.weight
		} else {
			c.change[e.to] -= 2 * e.weight
		}
	}
}

func (c *cut) sizeAfter(v int) int {
	if c.inside[v] {
		return c.size - 1
	}
	return c.size + 1
}

// refine moves single classes across for as long as that helps.
func (c *cut) refine() {
	for improved := true; improved; {
		improved = false
		for v := range c.inside {
			if c.costOf(c.weight+c.change[v], c.sizeAfter(v)) < c.cost() {
				c.move(v)
				improved = true
			}
		}
	}
}

func (c *cut) cost() float64 { return c.costOf(c.weight, c.size) }

// costOf is the weight cut for each pair of classes that it separates. One
// more link than there is makes even halves win where nothing is cut.
func (c *cut) costOf(weight float64, size int) float64 {
	n := len(c.classes)
	if min(size, n-size) < max(n/leastShare, 1) {
		return math.Inf(1)
	}
	return (weight + 1) / float64(size*(n-size))
}
