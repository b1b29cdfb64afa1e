package features

import (
	"fmt"
	"math"
	"slices"

	"github.com/svmtree/svmtree/internal/kernel"
	"github.com/svmtree/svmtree/internal/table"
)

// remark is what is unusual about a cell.
type remark uint8

const (
	usual remark = iota

	// These put a row out of range.
	farOutside
	farSmaller
	newGap
	newCategory
	offByOne
	unknownWords
	unknownIndices
	farLarger

	// These make it an error.
	refusedGap
	refusedInfinite
	refusedNumber
	refusedIndex
	refusedEntry
	refusedLength
)

// certain is the distance of a remark that puts a row out of range alone.
const certain = math.MaxFloat64

// verdict gathers the remarks on a row, and keeps the weightiest.
type verdict struct {
	// distance is the row's squared distance from the box of training values,
	// measuring each feature in lengths of its range. Thus one wild feature
	// counts, and so do many that are all somewhat off.
	distance float64
	greatest float64
	feature  uint32 // or the index of a sparse entry that is no feature's
	remark   remark
}

func (v *verdict) note(feature int, r remark, distance float64) {
	distance = min(distance, certain)
	v.distance += distance
	if v.remark < refusedGap && (r >= refusedGap || distance > v.greatest) {
		v.greatest, v.remark, v.feature = distance, r, uint32(feature)
	}
}

func (v *verdict) noteEntry(index uint32, r remark) {
	if v.remark < refusedGap {
		*v = verdict{distance: certain, greatest: certain, remark: r, feature: index}
	}
}

func (e *Encoder) isFar(v *verdict) bool {
	return v.distance > 1 && v.distance > e.schema.stored.GetFarDistance()
}

// isShrunk reports whether a row's numbers are together far smaller than any
// training row's. For an ordinary row it stops within a few cells. A row with a
// gap is never shrunk.
func (e *Encoder) isShrunk(row []float64) bool {
	left := e.schema.stored.GetLeastSum()
	for _, f := range e.schema.summed {
		if left -= math.Abs(row[e.columns[f]]); !(left > 0) {
			return false
		}
	}
	return left > 0
}

// Mark says why a row is out of range.
type Mark struct {
	Row    int
	Column string // the one most to blame; empty if all the numbers are
	Reason string // the same for all rows with this fault, and free of their values
}

// Marks explains the rows of a table that Encode found out of range.
func (s *Schema) Marks(t *table.Table, outOfRange []bool) []Mark {
	if !slices.Contains(outOfRange, true) {
		return nil
	}
	e, err := s.Bind(t)
	if err != nil {
		return nil // Encode cannot have taken this table
	}
	var marks []Mark
	b := block{cells: e.newScratch(1), out: make([]float32, len(s.sources)), width: len(s.sources)}
	var sparse Scratch
	for i, marked := range outOfRange {
		if marked {
			var verdicts [1]verdict
			if s.wide == nil {
				e.encodeBlock(i, &b, verdicts[:])
			}
			sparse.values = kernel.Vector{}
			e.appendSparse(i, &sparse, &verdicts[0])
			column, reason := e.explain(&verdicts[0])
			marks = append(marks, Mark{i, column, reason})
		}
	}
	return marks
}

func (e *Encoder) explain(v *verdict) (column, reason string) {
	if !e.isFar(v) {
		return "", "the numbers are together far smaller than in any training row; check their unit"
	}
	switch v.remark {
	case offByOne:
		return fmt.Sprintf("index %d", v.feature), fmt.Sprintf("the indices seem to be off by one: training counted from %d", e.schema.firstIndex())
	case unknownIndices:
		return "", "none of the indices was seen in training"
	case farLarger:
		return "", "most values are far larger than in training; check their unit"
	default:
	}
	s := e.schema
	if column = s.Name(int(v.feature)); e.table.Sparse != nil {
		column = fmt.Sprintf("index %d", s.firstIndex()+uint32(s.positions[v.feature]))
	}
	switch v.remark {
	case newGap:
		return column, "missing, which it never was in training"
	case newCategory:
		return column, "a category not seen in training"
	case unknownWords:
		return column, "none of the words was seen in training"
	case farSmaller:
		return column, "far smaller than the training range; check its unit"
	default:
		return column, "far outside the training range" // whose ends are training values, which a caller may not be entitled to see
	}
}
