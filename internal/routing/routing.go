// Package routing owns the answer to a row: the walk down a tree, with its
// margin band, memberships and best-first search, and the baselines' voting.
package routing

import (
	"time"

	"github.com/svmtree/svmtree/internal/compute"
	"github.com/svmtree/svmtree/internal/features"
)

// Rule says what a row does inside the margin band.
type Rule int

// The rules.
const (
	Membership Rule = iota
	Hard
	Piecewise
)

// left returns λ, the membership of the left branch, for a decision value f in
// units of the band's half-width. The right branch has 1-λ.
func (r Rule) left(f float64) float64 {
	switch {
	case f >= 1, r == Hard && f >= 0:
		return 1
	case f <= -1, r == Hard:
		return 0
	case r == Membership:
		return (1 + f) / 2
	case f >= 0:
		return f
	default:
		return 1 + f
	}
}

// Options says how to classify. The zero value is the default.
type Options struct {
	Rule  Rule
	Band  float64 // the band's half-width; 0 means 1
	TopK  int     // classes wanted, the winner included
	Trace bool
	// Probabilities fills Result.Probabilities. It and Thresholds need a calibrated model.
	Probabilities bool
	Thresholds    []Threshold
	Explain       int             // reasons wanted for each row; not for scaled rows
	Marks         bool            // fill Result.Marks; not for scaled rows
	Timed         bool            // fill Visits.Elapsed
	Budget        *compute.Budget // the cores for a large batch; nil means one
}

// Result holds the answers, by row, and what it took to find them.
type Result struct {
	Class         []int32
	Membership    []float64
	OutOfRange    []bool
	RunnersUp     [][]Candidate   // if TopK > 1; never a class without membership
	Trace         [][]Step        // if asked for
	Probabilities []float64       // of each class, row after row, if asked for or needed by thresholds
	Reasons       [][]Reason      // if asked for, strongest first
	Marks         []features.Mark // if asked for, why each row that is out of range is

	Nodes []Visits // the tree's nodes that were visited, in order
	Work
}

// Work counts, over all rows, what was done.
type Work struct {
	BandRows     int64 // rows that were inside the band at some node
	Machines     int64
	KernelValues int64
}

func (w Work) plus(more Work) Work {
	return Work{w.BandRows + more.BandRows, w.Machines + more.Machines, w.KernelValues + more.KernelValues}
}

// Candidate is a class and its membership.
type Candidate struct {
	Class      int32
	Membership float64
}

// Step is one machine that a row met.
type Step struct {
	Node                  int32 // -1 for a runoff or baseline machine
	LeftClass, RightClass int32 // of such a machine; otherwise -1
	Decision, Left, Right float64
}

// Visits counts the rows that reached a node, by the branch that they took.
type Visits struct {
	Node              int32
	Left, Right, Both int64
	Elapsed           time.Duration // for all of them
}

func (v Visits) plus(more Visits) Visits {
	return Visits{more.Node, v.Left + more.Left, v.Right + more.Right, v.Both + more.Both, v.Elapsed + more.Elapsed}
}
