package rollout

import (
	"fmt"
	"slices"
	"testing"

	"github.com/svmtree/svmtree/internal/routing"
	"github.com/svmtree/svmtree/internal/table"
	"github.com/svmtree/svmtree/internal/testenv"
)

// call classifies rows as the API does, and returns the version that answered.
func (r *replica) call(ref string, rows *table.Table) int32 {
	r.tb.Helper()
	l, pair, err := r.Registry.Route(r.tb.Context(), ref)
	check(r.tb, err)
	result, err := l.Classifier.Classify(r.tb.Context(), rows, routing.Options{})
	check(r.tb, err)
	if pair != nil {
		r.Comparer.Add(pair, l, rows, result.Class, routing.Options{})
	}
	return l.Version
}

func (r *replica) wantTallies(want ...Tally) {
	r.tb.Helper()
	testenv.Eventually(r.tb, func() error {
		if got, _ := r.Tallies(); !slices.Equal(got, want) {
			return fmt.Errorf("got %v, want %v", got, want)
		}
		return nil
	})
}

// withCandidate stores two versions that differ on the rows of low spend. The
// second has a class more, so that their classes are numbered differently.
func withCandidate(t testing.TB, r *replica) {
	check(t, r.add(customers("spend visits", relabel("basic", "silver")), "", false))
	check(t, r.add(customers("spend visits"), "canary", false))
}

func shadowIsComparedAndNeverAnswers(t *testing.T, r *replica) {
	withCandidate(t, r)
	check(t, r.split(2, 0))
	r.wantTallies(Tally{Name: "m", Version: 1, Candidate: 2})
	r.start()
	for _, ref := range []string{"m", "m@default", "m@1"} {
		if got := r.call(ref, byPosition(slices.Repeat([]float64{80, 5, 45, 5, 10, 5}, 50)...)); got != 1 {
			t.Errorf("version %d answered for %s", got, ref)
		}
	}
	r.wantTallies(Tally{Name: "m", Version: 1, Candidate: 2, Agreed: 300, Disagreed: 150})
	check(t, r.point("default", 2))
	r.wantTallies()
}

func splitGivesItsShare(t *testing.T, r *replica) {
	const calls = 4000
	withCandidate(t, r)
	check(t, r.split(2, 0.25))
	started := newReplica(t, r.Store)
	check(t, started.Registry.Refresh(t.Context()))
	started.start()
	var byCandidate int32
	for range calls {
		byCandidate += started.call("m", byPosition(10, 5)) - 1
	}
	if byCandidate < 800 || byCandidate > 1200 { // seven standard deviations
		t.Errorf("the candidate answered %d of %d calls", byCandidate, calls)
	}
	started.wantTallies(Tally{Name: "m", Version: 1, Candidate: 2, Disagreed: calls})
	started.wantVersion("m", 1)
}

func TestCallersDoNotWaitForTheComparer(t *testing.T) {
	r := newReplica(t, newStore(t))
	withCandidate(t, r)
	check(t, r.split(2, 0))
	rows := byPosition(slices.Repeat([]float64{80, 5}, 1<<15)...)
	for range 40 { // nothing compares them
		r.call("m", rows)
	}
	if _, skipped := r.Tallies(); skipped == 0 || r.Comparer.bytes.Load() > waitingBytes+heldBytes(rows) {
		t.Errorf("%d rows were skipped, and %d bytes wait", skipped, r.Comparer.bytes.Load())
	}
}

// BenchmarkAdd is all that a shadow adds to a call.
func BenchmarkAdd(b *testing.B) {
	var comparer Comparer
	rows := &table.Table{Columns: make([]table.Column, 36), Rows: 1, Values: make([]float64, 36)}
	for b.Loop() {
		comparer.Add(nil, nil, rows, nil, routing.Options{})
		comparer.waiting.Store(nil)
		comparer.bytes.Store(0)
	}
}
