package train

import (
	"testing"

	"github.com/svmtree/svmtree/examples/data"
	"github.com/svmtree/svmtree/internal/smo"
)

func TestTreeHasOneMachineLessThanClasses(t *testing.T) {
	m, err := Fit(t.Context(), data.Vehicle.Train(), nil, Env{Pool: smo.NewPool(0, 64<<20)})
	if err != nil {
		t.Fatal(err)
	}
	if _, err := m.Marshal(); err != nil || len(m.Machines) != 3 {
		t.Fatalf("%d machines, error %v", len(m.Machines), err)
	}
}
