package tune

import (
	"slices"
	"testing"

	"github.com/svmtree/svmtree/internal/train"
)

func TestEveryFoldOfGroupsHoldsOutRowsAndTrainsOnEveryClass(t *testing.T) {
	// Class 0 has all rows but one in group 0. Class 1 is group 2, which fills a fold.
	e := &train.Examples{
		Classes: []string{"a", "b"},
		Class:   slices.Concat(make([]int32, 200), slices.Repeat([]int32{1}, 300)),
		Group:   slices.Concat(make([]int32, 199), []int32{1}, slices.Repeat([]int32{2}, 300)),
	}
	e.ByClass = train.GroupByClass(e.Class, 2)
	d, err := dealGroups(e, &tuneOptions{Folds: 5})
	if err != nil || d.folds != 2 {
		t.Fatalf("%d folds, error %v", d.folds, err)
	}
	for fold := range d.folds {
		if heldOut, kept := d.heldOut(fold, 1), d.training(fold, 20); len(heldOut) == 0 || len(kept[0]) == 0 || len(kept[1]) == 0 {
			t.Errorf("fold %d holds out %d rows and trains on %v", fold, len(heldOut), kept)
		}
	}
}
