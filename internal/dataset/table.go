// Package dataset owns tables of raw features and the schema that turns them
// into the scaled numbers that a kernel sees.
package dataset

// Table is rows of raw features, as a caller sent them.
type Table struct {
	// Columns describes the dense features. Names are all empty when the
	// columns are known by position alone.
	Columns []Column
	Rows    int
	// Values holds the cells row after row. NaN marks a missing value, and a
	// text column's cell is a position in its Categories.
	Values []float64
	// Sparse, when set, stands in for Columns and Values.
	Sparse *Sparse

	Labels      []string  // one a row, or none
	Weights     []float64 // one a row, or none
	LabelColumn string
}

// Column is one feature of a table.
type Column struct {
	Name       string
	Text       bool
	Categories []string
}

// Sparse holds the cells that are not zero, by LIBSVM index.
type Sparse struct {
	RowEnds []uint32 // the entries up to and including each row's
	Indices []uint32
	Values  []float64
}

// Limits bounds what training accepts. Zero means no bound.
type Limits struct {
	Features int   // after one-hot encoding
	Classes  int   //
	Bytes    int64 // of the table once dense, at 8 bytes a cell
}
