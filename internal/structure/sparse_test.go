package structure

import (
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"

	"github.com/svmtree/svmtree/internal/kernel"
	"github.com/svmtree/svmtree/internal/model"
	"github.com/svmtree/svmtree/internal/problem"
)

func TestSparseRowsGiveTheTreeOfTheirUnitCentroids(t *testing.T) {
	const classes, width = 12, 30
	random := rand.New(rand.NewPCG(3, 4))
	sparse, centroids := kernel.Matrix{Rows: 5 * classes, Width: width}, kernel.NewMatrix(classes, width)
	var class []int32
	var names []string
	for c := range classes {
		for range 5 {
			var row kernel.Vector
			for _, column := range random.Perm(width)[:4] {
				row.Append(int32(column), random.Float32()*float32(1+c))
			}
			row.AddTo(centroids.Row(c), 1)
			sparse.Sparse, class = append(sparse.Sparse, row), append(class, int32(c))
		}
		length := float32(math.Sqrt(centroids.SquaredNorm(c)))
		for f := range width {
			centroids.Row(c)[f] /= length
		}
		names = append(names, strconv.Itoa(10+c))
	}
	for rule, denseRule := range map[string]string{"": "cluster", "distance": "distance"} {
		want, _ := Design(t.Context(), nil, denseRule, centroids, kernel.Sequence(classes), names)
		if got, err := Design(t.Context(), nil, rule, sparse, class, names); err != nil || !slices.Equal(got, want) {
			t.Errorf("%q gave %v and the error %v, want %v", rule, got, err, want)
		}
	}
	if _, err := Design(t.Context(), nil, "hypercuboid", sparse, class, names); problem.KindOf(err) != problem.Invalid {
		t.Errorf("hypercuboid gave the error %v", err)
	}
}

func TestUnrelatedSparseClassesGetAShallowTree(t *testing.T) {
	const classes = 64
	x := kernel.Matrix{Rows: classes, Width: classes}
	var names []string
	for c := range int32(classes) {
		x.Sparse, names = append(x.Sparse, kernel.Vector{Columns: []int32{c}, Values: []float32{1}}), append(names, strconv.Itoa(100+int(c)))
	}
	shape, err := Design(t.Context(), nil, "", x, kernel.Sequence(classes), names)
	if err != nil {
		t.Fatal(err)
	}
	var depths int
	for node := range shape {
		depths += len(shape.Classes(model.Child(node)))
	}
	if depths > 9*classes {
		t.Errorf("the mean depth is %d", depths/classes)
	}
}
