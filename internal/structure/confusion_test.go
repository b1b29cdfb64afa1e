package structure

import (
	"cmp"
	"math/rand/v2"
	"reflect"
	"runtime"
	"slices"
	"testing"

	"github.com/svmtree/svmtree/examples/data"
	"github.com/svmtree/svmtree/internal/kernel"
)

func (e examples) links(t *testing.T) Links {
	t.Helper()
	links, err := Neighbours(t.Context(), nil, e.x, e.class, len(e.classes))
	check(t, err)
	return links
}

// run returns ten values, one apart.
func run(from float32) (values []float32) {
	for i := range 10 {
		values = append(values, from+float32(i))
	}
	return values
}

func TestConfusionSeparatesOverlappingClassesLast(t *testing.T) {
	e := onALine(run(0), run(100), run(0.5), run(100.5))
	if got, want := e.draw(t, ""), "((a,c),(b,d))"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

// A linear node could not separate sides that alternate along the line.
func TestConfusionGroupsDistinctClassesByPosition(t *testing.T) {
	e := onALine(run(0), run(400), run(100), run(500))
	if got, want := e.draw(t, Default), "((a,c),(b,d))"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestConfusionStaysShallowWithManyClasses(t *testing.T) {
	// A side holds at most two thirds of its node's classes, rounded up.
	if got := depth(blobs(1000, 2, 4, 0.05).design(t, Default), 0); got > 18 {
		t.Errorf("1000 classes gave depth %d", got)
	}
}

func TestNeighboursMatchAFullSearch(t *testing.T) {
	const classes = 5
	e := blobs(classes, 30, 3, 0.2)
	var want [classes][classes]int
	for row, own := range e.class {
		closeness := func(other int32) float64 {
			return kernel.Params{Gamma: 1}.Exact(e.x.Row(row), e.x.Row(int(other)))
		}
		others := kernel.Sequence(e.x.Rows)
		slices.SortFunc(others, func(a, b int32) int { return cmp.Compare(closeness(b), closeness(a)) })
		for _, other := range others[1 : 1+neighbourCount] {
			if theirs := e.class[other]; theirs != own {
				want[own][theirs]++
				want[theirs][own]++
			}
		}
	}
	var got [classes][classes]int
	for class, links := range e.links(t) {
		for _, link := range links {
			got[class][link.Class] = int(link.Neighbours)
		}
	}
	if got != want {
		t.Errorf("got  %v\nwant %v", got, want)
	}
}

func TestNeighboursIgnoreOrderCopiesAndThreads(t *testing.T) {
	e := reference(t, data.Satimage)
	want := e.links(t)

	sorted, shuffled := kernel.Sequence(e.x.Rows), kernel.Sequence(e.x.Rows)
	slices.SortFunc(sorted, func(a, b int32) int { return slices.Compare(e.x.Row(int(a)), e.x.Row(int(b))) })
	rand.New(rand.NewPCG(1, 2)).Shuffle(len(shuffled), reflect.Swapper(shuffled))
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	for name, order := range map[string][]int32{"sorted": sorted, "shuffled": shuffled, "tripled": slices.Repeat(shuffled, 3)} {
		for _, threads := range []int{1, 4} {
			runtime.GOMAXPROCS(threads)
			if got := e.reordered(order).links(t); !reflect.DeepEqual(got, want) {
				t.Errorf("%s rows on %d threads gave %v, want %v", name, threads, got, want)
			}
		}
	}
}
