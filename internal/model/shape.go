package model

// Shape is a tree's nodes in preorder: the root is node 0, and a child comes
// after its parent. k classes give k-1 nodes.
type Shape []Split

// Split is a node's two sides.
type Split struct{ Left, Right Child }

// Child is a node's index, or a leaf made by Leaf.
type Child int32

// Leaf returns the child that ends in a class.
func Leaf(class int32) Child { return Child(^class) }

// IsLeaf reports whether c is a class rather than a node.
func (c Child) IsLeaf() bool { return c < 0 }

// Class returns a leaf's class.
func (c Child) Class() int32 { return ^int32(c) }

// Classes returns the classes under c, from left to right.
func (s Shape) Classes(c Child) []int32 { return s.appendClasses(nil, c) }

func (s Shape) appendClasses(classes []int32, c Child) []int32 {
	if c.IsLeaf() {
		return append(classes, c.Class())
	}
	return s.appendClasses(s.appendClasses(classes, s[c].Left), s[c].Right)
}
