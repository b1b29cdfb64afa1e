package routing

import (
	"cmp"
	"slices"

	"github.com/svmtree/svmtree/internal/model"
)

// runoffShare is the part of the winner's membership that a runner-up must
// exceed to get a runoff.
const runoffShare = 0.1

// finished stands for the next machine of a search that needs none.
const finished = -1

// branch is a subtree that a row has entered, with the product of the
// memberships on the way to it.
type branch struct {
	membership float64
	child      model.Child
	firstClass int32 // under it; settles ties
}

// search is one row's best-first walk. A child cannot outweigh its parent, so
// always following the highest open branch reaches the leaves in order: the
// first is the exact winner, and most of the tree is never visited.
type search struct {
	open    []branch // ascending, so that the best is last
	leaves  []Candidate
	current float64 // the membership with which the row is at its node
	inBand  bool

	settledBy int     // the pair of the row's runoff, or -1
	settledAt float64 // its decision value
}

func (s *search) begin() {
	s.open, s.leaves = s.open[:0], s.leaves[:0]
	s.current, s.inBand, s.settledBy = 1, false, -1
}

// pass divides a node's membership between its children, λ to 1-λ, and
// returns the machine to evaluate next.
func (s *search) pass(t *tree, n *node, left float64, topK int) int32 {
	if !s.inBand { // so far the row has one path, as most rows do throughout
		child := n.right.child
		if left == 1 {
			child = n.left.child
		}
		if !child.IsLeaf() {
			return int32(child)
		}
	}
	s.enter(n.left, s.current*left)
	s.enter(n.right, s.current*(1-left))
	return s.next(t, topK)
}

func (s *search) enter(b branch, membership float64) {
	if membership == 0 {
		return
	}
	b.membership = membership
	i := len(s.open)
	s.open = append(s.open, b)
	for ; i > 0 && s.open[i-1].beats(b); i-- {
		s.open[i], s.open[i-1] = s.open[i-1], b
	}
}

func (b branch) beats(other branch) bool {
	return b.membership > other.membership || b.membership == other.membership && b.firstClass < other.firstClass
}

// next returns the machine to evaluate for the row: the best open node until
// the topK leaves are known, then the runoff between the first two, if any.
func (s *search) next(t *tree, topK int) int32 {
	for len(s.open) > 0 && (len(s.leaves) < topK || s.runoffNeedsLeaf(t, topK)) {
		best := s.open[len(s.open)-1]
		s.open = s.open[:len(s.open)-1]
		if !best.child.IsLeaf() {
			s.current = best.membership
			return int32(best.child)
		}
		s.leaves = append(s.leaves, Candidate{best.child.Class(), best.membership})
	}
	return s.runoff(t)
}

func (s *search) runoff(t *tree) int32 {
	if len(t.runoffs) == 0 || len(s.leaves) < 2 || s.leaves[1].Membership <= runoffShare*s.leaves[0].Membership {
		return finished
	}
	return t.runoffUnder(s.leaves[0].Class, model.Leaf(s.leaves[1].Class))
}

// runoffNeedsLeaf reports whether a runoff could make the answer depend on one
// more leaf: a runner-up close enough, or the one that a loser may fall behind.
func (s *search) runoffNeedsLeaf(t *tree, topK int) bool {
	if len(t.runoffs) == 0 {
		return false
	}
	if len(s.leaves) > 1 {
		return len(s.leaves) == topK && s.runoff(t) != finished
	}
	return slices.ContainsFunc(s.open, func(b branch) bool {
		return b.membership > runoffShare*s.leaves[0].Membership && t.runoffUnder(s.leaves[0].Class, b.child) != finished
	})
}

// settle splits the first two leaves' joint membership by their pair's λ.
func (s *search) settle(pair *model.Pair, left float64) {
	joint := s.leaves[0].Membership + s.leaves[1].Membership
	s.leaves[0], s.leaves[1] = Candidate{pair.Left, joint * left}, Candidate{pair.Right, joint * (1 - left)}
	slices.SortFunc(s.leaves, func(a, b Candidate) int {
		return cmp.Or(cmp.Compare(b.Membership, a.Membership), cmp.Compare(a.Class, b.Class))
	})
}
