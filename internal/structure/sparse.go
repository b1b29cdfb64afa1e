package structure

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/svmtree/svmtree/internal/kernel"
)

// SparseDefault is the rule that an empty name stands for when the rows are sparse.
const SparseDefault = "cluster"

// NeedsDenseRows reports whether a name is that of a rule which looks at more than centroids.
func NeedsDenseRows(name string) bool {
	return slices.Contains(Rules, name) && name != SparseDefault && name != "distance"
}

// sparseDistances returns the squared distance between each two centroids of
// sparse rows. They are brought to length 1, because a centroid's length says
// only how varied its class is.
func (d labelled) sparseDistances(ctx context.Context) ([][]float64, error) {
	entries, err := d.sparseCentroids(ctx)
	if err != nil {
		return nil, err
	}
	distances := make([][]float64, d.classes)
	for class := range distances {
		distances[class] = slices.Repeat([]float64{2}, d.classes)
		distances[class][class] = 0
	}
	// Each column adds to the products of the classes that have it.
	for from, to := 0, 0; from < len(entries); from = to {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		for ; to < len(entries) && entries[to].column == entries[from].column; to++ {
			row, value := distances[entries[to].class], 2*float64(entries[to].value)
			for _, earlier := range entries[from:to] {
				row[earlier.class] -= value * float64(earlier.value)
			}
		}
	}
	for a, row := range distances {
		for b := range a {
			distances[b][a] = row[b]
		}
	}
	return distances, nil
}

// centroidEntry is one value of a class's centroid.
type centroidEntry struct {
	column, class int32
	value         float32
}

// sparseCentroids returns the values of all centroids, by column and then by class.
func (d labelled) sparseCentroids(ctx context.Context) ([]centroidEntry, error) {
	// A centroid's small values are many, and hardly count in a product.
	const mostValues = 2048
	members := make([][]int32, d.classes)
	for i, class := range d.class {
		members[class] = append(members[class], int32(i))
	}
	var entries []centroidEntry
	var centroid kernel.Vector
	sum, starts := make([]float32, d.x.Width), make([]int32, d.x.Width+1)
	for class, rows := range members {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		for _, i := range rows {
			d.x.Sparse[i].AddTo(sum, 1)
		}
		centroid = kernel.Vector{Columns: centroid.Columns[:0], Values: centroid.Values[:0]}
		for _, i := range rows {
			for _, column := range d.x.Sparse[i].Columns {
				centroid.Append(column, sum[column])
				sum[column] = 0
			}
		}
		length, least := math.Sqrt(centroid.SquaredNorm()), leastKept(centroid.Values, mostValues)
		for k, column := range centroid.Columns {
			if value := float64(centroid.Values[k]); math.Abs(value) >= least {
				entries = append(entries, centroidEntry{column, int32(class), float32(value / length)})
				starts[column+1]++
			}
		}
	}
	for column := range d.x.Width {
		starts[column+1] += starts[column]
	}
	sorted := make([]centroidEntry, len(entries))
	for _, e := range entries {
		sorted[starts[e.column]] = e
		starts[e.column]++
	}
	return sorted, nil
}

// leastKept estimates, from a sample, the magnitude that only the largest few values reach.
func leastKept(values []float32, few int) float64 {
	const sampledOfFew = 64
	if len(values) <= 2*few {
		return 0
	}
	var sample []float64
	for k := 0; k < len(values); k += few / sampledOfFew {
		sample = append(sample, math.Abs(float64(values[k])))
	}
	slices.Sort(sample)
	return sample[len(sample)-sampledOfFew]
}

// sparseNeighbours links each class to those with the nearest centroids, and
// counts more neighbours for a nearer one.
func (d labelled) sparseNeighbours(ctx context.Context) (Links, error) {
	const linked = 12
	distances, err := d.sparseDistances(ctx)
	if err != nil {
		return nil, err
	}
	links := make(Links, d.classes)
	for _, a := range kernel.Sequence(d.classes) {
		others := slices.Delete(kernel.Sequence(d.classes), int(a), int(a)+1)
		slices.SortStableFunc(others, func(b, c int32) int { return cmp.Compare(distances[a][b], distances[a][c]) })
		for rank, b := range others[:min(linked, len(others))] {
			links.between(a, b).Neighbours += int32(linked - rank)
			links.between(b, a).Neighbours += int32(linked - rank)
		}
	}
	return links, nil
}

// tabulated is centroids that are known by their squared distances alone.
type tabulated [][]float64

func (t tabulated) distance(a, b int32) float64 { return t[a][b] }

// merge uses the update of Lance and Williams (1967) for centroids.
func (t tabulated) merge(a, b int32, shareA, shareB float64) {
	between := shareA * shareB * t[a][b]
	for c := range t {
		t[a][c] = shareA*t[a][c] + shareB*t[b][c] - between
		t[c][a] = t[a][c]
	}
}

// Sparse centroids can be nearly equally far from each other. Ward's rule then has
// little to go by, and may let one cluster take the rest in turn. A slight price on
// size prevents that.
const sparseBalance = 0.25

// isLopsided reports whether a class is, on average, half as deep again as in a balanced tree.
func (t *tree) isLopsided() bool {
	leaves, depths := t.depths()
	return depths/leaves > 1.5*math.Log2(leaves)
}

// depths counts the leaves, and adds up their depths.
func (t *tree) depths() (leaves, sum float64) {
	if t.left == nil {
		return 1, 0
	}
	leftLeaves, left := t.left.depths()
	rightLeaves, right := t.right.depths()
	return leftLeaves + rightLeaves, left + right + leftLeaves + rightLeaves
}
