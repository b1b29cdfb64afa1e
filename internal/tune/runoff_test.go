package tune

import (
	"slices"
	"testing"

	"github.com/svmtree/svmtree/examples/data"
	"github.com/svmtree/svmtree/internal/table"
)

func TestRunoffPairsNeighboursThatAreNotSiblings(t *testing.T) {
	// Four classes in a row, each touching the next.
	rows := &table.Table{Columns: make([]table.Column, 1)}
	for i := range 80 {
		addRow(rows, label(i/20), float64(i)/10)
	}
	m := fit(t, rows, &options{Cost: new(1.0), Gamma: new(1.0), Structure: "((c000,c001),(c003,c002))", Runoff: true})
	var pairs [][2]int32
	for _, pair := range m.Pairs {
		pairs = append(pairs, [2]int32{pair.Left, pair.Right})
	}
	if want := [][2]int32{{1, 2}}; !slices.Equal(pairs, want) {
		t.Errorf("pairs %v, want %v", pairs, want)
	}
}

func TestRunoffGainsOnADeepTree(t *testing.T) {
	skipIfShort(t)
	trainRows, testRows, o := firstRows(data.Letter.Train(), 4000), data.Letter.Test(), reference(data.Letter, "")
	plain := accuracy(t, fit(t, trainRows, o), testRows)
	o.Runoff = true
	m := fit(t, trainRows, o)
	if got := accuracy(t, m, testRows); got <= plain {
		t.Errorf("accuracy %.2f with runoff and %.2f without", got, plain)
	}
	if most := 12 * len(m.Classes); len(m.Pairs) > most {
		t.Errorf("%d pairs, want at most %d", len(m.Pairs), most)
	}
}
