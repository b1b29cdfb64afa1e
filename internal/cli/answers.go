package cli

import (
	"strconv"

	svmtreev1 "github.com/svmtree/svmtree/proto/svmtree/v1"
)

// answerFormat is CSV or JSON. It appends to a buffer that the caller reuses.
type answerFormat interface {
	appendStart(out []byte) []byte
	// appendRows takes the kept cells column by column.
	appendRows(out []byte, answers *svmtreev1.PackedPredictions, kept [][]string) []byte
	appendEnd(out []byte, totals tally) []byte
}

// answerShape says which optional parts each answer has.
type answerShape struct {
	topK, reasons                   int
	trace, uncertain, probabilities bool
	kept                            []string
}

// labelSet holds a model's labels, each escaped once for its format.
type labelSet struct {
	byIndex [][]byte
	byName  map[string][]byte
}

func escapeLabels(classes []string, escape func(out []byte, text string) []byte) labelSet {
	set := labelSet{byName: make(map[string][]byte, len(classes))}
	for _, label := range classes {
		escaped := escape(nil, label)
		set.byIndex, set.byName[label] = append(set.byIndex, escaped), escaped
	}
	return set
}

// allDigits makes appendNumber print the shortest text that reads back exactly.
const allDigits = -1

func appendNumber(out []byte, value float64, digits int) []byte {
	if value == 1 { // most rows meet no margin band
		return append(out, '1')
	}
	return strconv.AppendFloat(out, value, 'g', digits, 64)
}

// detailOf returns a row's runners-up, trace and reasons, or nil if none were asked for.
func detailOf(answers *svmtreev1.PackedPredictions, row int) *svmtreev1.RowDetail {
	if details := answers.GetDetails(); row < len(details) {
		return details[row]
	}
	return nil
}

// causeReader hands out the causes of a reply's rows that are out of range, in order.
type causeReader struct {
	answers *svmtreev1.PackedPredictions
	read    int
}

// next returns nil if the server gave no cause.
func (r *causeReader) next() *svmtreev1.Cause {
	indices := r.answers.GetOutOfRangeCauseIndices()
	if r.read++; r.read > len(indices) {
		return nil
	}
	return r.answers.GetOutOfRangeCauses()[indices[r.read-1]]
}

func describeCause(cause *svmtreev1.Cause) string {
	if cause.GetColumn() == "" {
		return cause.GetReason()
	}
	return cause.GetColumn() + ": " + cause.GetReason()
}
