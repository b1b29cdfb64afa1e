package structure

import (
	"cmp"
	"context"
	"iter"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/svmtree/svmtree/internal/kernel"
)

// byHypersphere chains the classes by how far each one's outermost row is
// from its centroid.
func byHypersphere(ctx context.Context, d labelled) (*tree, error) {
	centres, err := d.centroids(ctx)
	if err != nil {
		return nil, err
	}
	squaredRadius := make([]float64, d.classes)
	err = d.eachRow(ctx, func(_ int, class int32, row []float32) {
		squaredRadius[class] = max(squaredRadius[class], squaredDistance(row, centres[class]))
	})
	return d.largestFirst(squaredRadius), err
}

// byHypercuboid chains the classes by the volume of the box that holds each.
func byHypercuboid(ctx context.Context, d labelled) (*tree, error) {
	// Without a floor, one constant feature would make a whole volume zero.
	const leastRange = 1e-9
	low, high := make([][]float32, d.classes), make([][]float32, d.classes)
	err := d.eachRow(ctx, func(_ int, class int32, row []float32) {
		if low[class] == nil {
			low[class], high[class] = slices.Clone(row), slices.Clone(row)
		}
		lows, highs := low[class], high[class]
		for f, value := range row {
			if value < lows[f] {
				lows[f] = value
			} else if value > highs[f] {
				highs[f] = value
			}
		}
	})
	logVolume := make([]float64, d.classes)
	for class := range logVolume {
		for f := range low[class] {
			logVolume[class] += math.Log(max(float64(high[class][f])-float64(low[class][f]), leastRange))
		}
	}
	return d.largestFirst(logVolume), err
}

func (d labelled) largestFirst(size []float64) *tree {
	order := kernel.Sequence(d.classes)
	slices.SortStableFunc(order, func(a, b int32) int { return cmp.Compare(size[b], size[a]) })
	return chain(order)
}

// byDistance chains the classes by taking, each time, the most isolated of
// those left, measured from its centroid to the next closest.
func byDistance(ctx context.Context, d labelled) (*tree, error) {
	centres, err := d.geometry(ctx)
	if err != nil {
		return nil, err
	}
	remaining, order := kernel.Sequence(d.classes), make([]int32, 0, d.classes)
	nearest, gap := kernel.Sequence(d.classes), make([]float64, d.classes)
	gone := make([]bool, d.classes)
	for len(remaining) > 1 {
		loneliest := 0
		for i, class := range remaining {
			// Among equals, remembering the one that leaves last saves searching again.
			if nearest[class] == class || gone[nearest[class]] {
				if err := ctx.Err(); err != nil {
					return nil, err
				}
				nearest[class], gap[class] = closest(class, slices.Backward(remaining), func(other int32) float64 {
					return centres.distance(class, other)
				})
			}
			if gap[class] > gap[remaining[loneliest]] {
				loneliest = i
			}
		}
		gone[remaining[loneliest]] = true
		order = append(order, remaining[loneliest])
		remaining = slices.Delete(remaining, loneliest, loneliest+1)
	}
	return chain(append(order, remaining[0])), nil
}

// byCluster merges the class centroids by Ward's rule. It follows a chain of
// nearest neighbours until two clusters are each other's nearest, which gives
// the same tree as always merging the closest pair, in quadratic time.
// A balance above 0 is the power of its size by which a larger cluster costs more.
func byCluster(ctx context.Context, d labelled, balance float64) (*tree, error) {
	centres, err := d.geometry(ctx)
	if err != nil {
		return nil, err
	}
	// A cluster goes by the first of its classes.
	open := kernel.Sequence(d.classes)
	trees, size := make([]*tree, d.classes), make([]float64, d.classes)
	for _, class := range open {
		trees[class], size[class] = leaf(class), 1
	}
	ward := func(a, b int32) float64 {
		return size[a] * size[b] / (size[a] + size[b]) * centres.distance(a, b) * math.Pow(size[a]+size[b], balance)
	}
	var path []int32
	for len(open) > 1 {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		if len(path) == 0 {
			path = append(path, open[0])
		}
		last := path[len(path)-1]
		next, cost := closest(last, slices.All(open), func(other int32) float64 { return ward(last, other) })
		// Ties and rounding can point farther back along the path.
		if len(path) == 1 || cost < ward(last, path[len(path)-2]) && !slices.Contains(path, next) {
			path = append(path, next)
			continue
		}
		a, b := min(last, path[len(path)-2]), max(last, path[len(path)-2])
		centres.merge(a, b, size[a]/(size[a]+size[b]), size[b]/(size[a]+size[b]))
		trees[a], size[a] = join(trees[a], trees[b]), size[a]+size[b]
		open = slices.DeleteFunc(open, func(c int32) bool { return c == b })
		path = path[:len(path)-2]
	}
	return trees[0], nil
}

// closest returns the first of the candidates, other than self, at the least distance.
func closest(self int32, candidates iter.Seq2[int, int32], distance func(int32) float64) (best int32, least float64) {
	best = self
	for _, other := range candidates {
		if other == self {
			continue
		}
		if d := distance(other); best == self || d < least {
			best, least = other, d
		}
	}
	return best, least
}

// geometry is the centroids of the classes.
type geometry interface {
	// distance is squared.
	distance(a, b int32) float64
	// merge moves a to a weighted mean of a and b.
	merge(a, b int32, shareA, shareB float64)
}

func (d labelled) geometry(ctx context.Context) (geometry, error) {
	if d.x.Sparse != nil {
		distances, err := d.sparseDistances(ctx)
		return tabulated(distances), err
	}
	centres, err := d.centroids(ctx)
	return points(centres), err
}

// points is centroids with their coordinates.
type points [][]float64

func (p points) distance(a, b int32) float64 { return squaredDistance(p[a], p[b]) }

func (p points) merge(a, b int32, shareA, shareB float64) {
	floats.Scale(shareA, p[a])
	floats.AddScaled(p[a], shareB, p[b])
}

func (d labelled) centroids(ctx context.Context) ([][]float64, error) {
	centres, rows := make([][]float64, d.classes), make([]float64, d.classes)
	for class := range centres {
		centres[class] = make([]float64, d.x.Width)
	}
	err := d.eachRow(ctx, func(_ int, class int32, row []float32) {
		rows[class]++
		centre := centres[class]
		for f, value := range row {
			centre[f] += float64(value)
		}
	})
	for class, centre := range centres {
		for f := range centre {
			centre[f] /= max(rows[class], 1)
		}
	}
	return centres, err
}

func squaredDistance[T float32 | float64](a []T, b []float64) (sum float64) {
	for f, value := range a {
		difference := float64(value) - b[f]
		sum += difference * difference
	}
	return sum
}
