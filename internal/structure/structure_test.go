package structure

import (
	"context"
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/svmtree/svmtree/examples/data"
	"github.com/svmtree/svmtree/internal/kernel"
	"github.com/svmtree/svmtree/internal/problem"
)

func TestSatimageChainsMatchTheReference(t *testing.T) {
	e := reference(t, data.Satimage)
	for rule, want := range map[string]string{
		"hypersphere": "(cotton crop,(grey soil,(vegetation stubble,(red soil,(very damp grey soil,damp grey soil)))))",
		"hypercuboid": "(cotton crop,(vegetation stubble,(grey soil,(red soil,(damp grey soil,very damp grey soil)))))",
	} {
		if got := e.draw(t, rule); got != want {
			t.Errorf("%s gave %s, want %s", rule, got, want)
		}
	}
}

func TestRulesOnALine(t *testing.T) {
	// Centroids 0, 1, 10, 14; radii 1, 3, 0, 2.
	apart := onALine([]float32{-1, 1}, []float32{-2, 4}, []float32{10}, []float32{12, 16})
	same := onALine([]float32{1}, []float32{1}, []float32{1}, []float32{1})
	for _, c := range []struct {
		rule string
		on   examples
		want string
	}{
		{"hypersphere", apart, "(b,(d,(a,c)))"},
		{"hypercuboid", apart, "(b,(d,(a,c)))"},
		{"distance", apart, "(c,(d,(a,b)))"},
		{"cluster", apart, "((a,b),(c,d))"},
		// c is nearer to the centre of a and b than to d, but Ward's rule counts sizes.
		{"cluster", onALine([]float32{0}, []float32{1}, []float32{5}, []float32{10}), "((a,b),(c,d))"},
		{"hypersphere", same, "(a,(b,(c,d)))"},
		{"hypercuboid", same, "(a,(b,(c,d)))"},
		{"distance", same, "(a,(b,(c,d)))"},
		{"cluster", same, "(((a,b),c),d)"},
		{"confusion", same, "((a,b),(c,d))"},
	} {
		if got := c.on.draw(t, c.rule); got != c.want {
			t.Errorf("%s on %v gave %s, want %s", c.rule, c.on.x.Data, got, c.want)
		}
	}
}

func TestHypercuboidComparesClassesWithAConstantFeature(t *testing.T) {
	e := examples{kernel.Matrix{Rows: 4, Width: 2, Data: []float32{0, 0, 0, 1, 0, 0, 0, 2}}, []int32{0, 0, 1, 1}, []string{"a", "b"}}
	if got := e.draw(t, "hypercuboid"); got != "(b,a)" {
		t.Errorf("got %s, want (b,a)", got)
	}
}

func TestClusterMergesTheCheapestPairEachTime(t *testing.T) {
	e := blobs(30, 1, 3, 0)
	scatter := func(rows []int32) (sum float64) {
		for _, a := range rows {
			for _, b := range rows {
				for f, value := range e.x.Row(int(a)) {
					sum += float64(value-e.x.Row(int(b))[f]) * float64(value-e.x.Row(int(b))[f]) / float64(len(rows))
				}
			}
		}
		return sum
	}
	members, written := slices.Collect(slices.Chunk(kernel.Sequence(30), 1)), slices.Clone(e.classes)
	for len(members) > 1 {
		a, b, least := 0, 0, 1e9
		for j := range members {
			for i := range j {
				if cost := scatter(slices.Concat(members[i], members[j])) - scatter(members[i]) - scatter(members[j]); cost < least {
					a, b, least = i, j, cost
				}
			}
		}
		members[a], written[a] = slices.Concat(members[a], members[b]), "("+written[a]+","+written[b]+")"
		members, written = slices.Delete(members, b, b+1), slices.Delete(written, b, b+1)
	}
	if got := e.draw(t, "cluster"); got != written[0] {
		t.Errorf("got  %s\nwant %s", got, written[0])
	}
}

func TestEveryRuleTakesAwkwardData(t *testing.T) {
	identical := blobs(300, 3, 2, 0)
	clear(identical.x.Data)
	for name, e := range map[string]examples{
		"two classes":    blobs(2, 10, 3, 0.1),
		"one row each":   blobs(7, 1, 3, 0),
		"identical rows": identical,
		"200 classes":    blobs(200, 5, 8, 0.1),
		"huge values":    onALine([]float32{-3e38, 3e38}, []float32{3e38}, []float32{-3e38}),
	} {
		for _, rule := range Rules {
			t.Run(name+"/"+rule, func(t *testing.T) { e.design(t, rule) })
		}
	}
}

func TestEveryRuleStopsWhenCancelled(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	e := blobs(5, 10, 2, 0.1)
	for _, rule := range Rules {
		if _, err := Design(ctx, nil, rule, e.x, e.class, e.classes); !errors.Is(err, context.Canceled) {
			t.Errorf("%s gave %v", rule, err)
		}
	}
}

func TestUnknownRuleListsTheChoices(t *testing.T) {
	err := Validate("hyperspere")
	if problem.KindOf(err) != problem.Invalid || !strings.Contains(err.Error(), `"hyperspere": use hypersphere,`) {
		t.Errorf("got %v", err)
	}
}

func BenchmarkDesign(b *testing.B) {
	sets := map[string]examples{"1000-classes": blobs(1000, 20, 16, 0.1)}
	for _, set := range data.Sets {
		sets[set.Name] = reference(b, set)
	}
	for name, e := range sets {
		for _, rule := range Rules {
			b.Run(name+"/"+rule, func(b *testing.B) {
				for b.Loop() {
					e.design(b, rule)
				}
			})
		}
	}
}
