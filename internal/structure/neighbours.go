package structure

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/svmtree/svmtree/internal/compute"
	"github.com/svmtree/svmtree/internal/kernel"
)

const (
	neighbourCount = 5
	// rowsPerClass are sampled, or fewer where the classes are so many that the
	// sample would pass mostSampled, but never under leastRowsPerClass.
	rowsPerClass      = 100
	leastRowsPerClass = 4
	mostSampled       = 4000
	// queryBlock rows are measured against the sample at once, which keeps
	// their distances in the cache.
	queryBlock = 8
	// leastParallelWork is the number of feature differences that repays a second core.
	leastParallelWork = 1 << 23
)

// Links lists, for each class, the other classes that it is near, in order.
type Links [][]Link

// Link is how near two classes are. Both directions count, so it is symmetric.
type Link struct {
	Class int32
	// Neighbours counts the times that a row of one class was among the
	// nearest neighbours of a row of the other.
	Neighbours int32
	// Facing counts the rows with only their own class around them whose
	// nearest row of any other class was of this one.
	Facing int32
}

// between returns a's link to b, which it adds if need be.
func (l Links) between(a, b int32) *Link {
	i, ok := slices.BinarySearchFunc(l[a], b, func(link Link, class int32) int { return cmp.Compare(link.Class, class) })
	if !ok {
		l[a] = slices.Insert(l[a], i, Link{Class: b})
	}
	return &l[a][i]
}

// Neighbours counts, on a bounded sample, the rows of other classes that lie
// closest to each class's rows. Row i of x is of class[i], below classes.
func Neighbours(ctx context.Context, budget *compute.Budget, x kernel.Matrix, class []int32, classes int) (Links, error) {
	if x.Sparse != nil {
		return labelled{x, class, classes}.sparseNeighbours(ctx)
	}
	quota := max(min(rowsPerClass, mostSampled/classes), leastRowsPerClass)
	byClass, err := labelled{x, class, classes}.sample(ctx, quota)
	if err != nil {
		return nil, err
	}
	s := newSearch(x, byClass)
	found, err := s.run(ctx, budget)
	if err != nil {
		return nil, err
	}
	links := make(Links, classes)
	for row, near := range found {
		own := s.class[row]
		for _, other := range near.rows[:near.count] {
			if theirs := s.class[other]; theirs != own {
				links.between(own, theirs).Neighbours++
				links.between(theirs, own).Neighbours++
			}
		}
		if near.facing >= 0 {
			links.between(own, s.class[near.facing]).Facing++
			links.between(s.class[near.facing], own).Facing++
		}
	}
	return links, nil
}

// search finds the nearest neighbours within a sample, which lies class by class.
type search struct {
	rows   kernel.Matrix
	panels *kernel.Panels
	class  []int32
	starts []int // of each class, and then the end
}

func newSearch(x kernel.Matrix, byClass [][]int32) *search {
	s := &search{rows: x.Select(slices.Concat(byClass...)), starts: []int{0}}
	s.panels = kernel.Pack(kernel.Params{Kind: kernel.RBF}, s.rows, nil)
	for class, rows := range byClass {
		s.class = append(s.class, slices.Repeat([]int32{int32(class)}, len(rows))...)
		s.starts = append(s.starts, len(s.class))
	}
	return s
}

// surroundings is what lies near one row of the sample.
type surroundings struct {
	nearest
	facing int32 // the nearest row of another class if none is among nearest, else -1
}

func (s *search) run(ctx context.Context, budget *compute.Budget) ([]surroundings, error) {
	found := make([]surroundings, s.rows.Rows)
	workers := min(budget.Cores(), 1+len(found)*len(s.rows.Data)/leastParallelWork)
	stride := s.panels.Stride()
	scratch, batches := kernel.NewMatrix(workers, queryBlock*stride), make([]kernel.Batch, workers)
	return found, budget.For(ctx, workers, (len(found)+queryBlock-1)/queryBlock, func(worker, block int) error {
		from, to := block*queryBlock, min((block+1)*queryBlock, len(found))
		distances := scratch.Row(worker)
		s.panels.SquaredDistances(&batches[worker], s.rows.Slice(from, to), distances)
		for row := from; row < to; row++ {
			found[row] = s.around(row, distances[(row-from)*stride:][:s.rows.Rows])
		}
		return nil
	})
}

func (s *search) around(row int, distances []float32) surroundings {
	start, end := s.starts[s.class[row]], s.starts[s.class[row]+1]
	distances[row] = float32(math.Inf(1))
	// The row's own class goes first, as it usually sets a bar that few others pass.
	near := nearest{want: neighbourCount}
	near.scan(distances, start, end)
	near.scan(distances, 0, start)
	near.scan(distances, end, len(distances))
	for _, other := range near.rows[:near.count] {
		if s.class[other] != s.class[row] {
			return surroundings{near, -1}
		}
	}
	foreign := nearest{want: 1, rows: [neighbourCount]int32{-1}}
	foreign.scan(distances, 0, start)
	foreign.scan(distances, end, len(distances))
	return surroundings{near, foreign.rows[0]}
}

// nearest holds the rows at the least distances so far, nearest first.
type nearest struct {
	want, count int
	rows        [neighbourCount]int32
}

// scan considers the rows from up to to.
func (n *nearest) scan(distances []float32, from, to int) {
	for row := from; row < to; row++ {
		bar := float32(math.Inf(1))
		if n.count == n.want {
			bar = distances[n.rows[n.count-1]]
		}
		if row += kernel.FirstBelow(distances[row:to], bar); row == to {
			return
		}
		n.count = min(n.count+1, n.want)
		i := n.count - 1
		for ; i > 0 && distances[n.rows[i-1]] > distances[row]; i-- {
			n.rows[i] = n.rows[i-1]
		}
		n.rows[i] = int32(row)
	}
}
