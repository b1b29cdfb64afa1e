package features

import "slices"

// Credit is the part of some amount that is due to a feature, or to a word of it.
type Credit struct {
	Column, Word string
	Amount       float64
}

// SourceCount is the number of features that columns come from.
func (s *Schema) SourceCount() int {
	if s.wide != nil {
		return s.terms
	}
	return len(s.features)
}

// SourceOf returns the feature that an encoded column comes from, as Sources does
// for the dense ones. Each column of a wide schema is a feature.
func (s *Schema) SourceOf(column int32) int32 {
	if s.wide != nil {
		return column
	}
	for _, t := range slices.Backward(s.texts) {
		if column >= t.first {
			return int32(t.feature)
		}
	}
	return s.sources[column]
}

// Credits adds up amounts by the feature or word that they come from. There is
// one amount for each of the columns of sparse encoded row i.
func (e Encoder) Credits(i int, columns []int32, amounts []float64) (credits []Credit) {
	s, places := e.schema, map[[2]string]int{}
	give := func(column, word string, amount float64) {
		at, known := places[[2]string{column, word}]
		if !known {
			at, places[[2]string{column, word}] = len(credits), len(credits)
			credits = append(credits, Credit{Column: column, Word: word})
		}
		credits[at].Amount += amount
	}
	terms := map[int32]float64{}
	for k, column := range columns {
		if len(s.texts) > 0 && column >= s.texts[0].first {
			terms[column] = amounts[k]
		} else {
			give(s.Name(int(s.SourceOf(column))), "", amounts[k])
		}
	}
	for _, t := range s.texts {
		name := s.Name(t.feature)
		t.Credit(textAt(e.table, i, e.columns[t.feature]),
			func(column int32) float64 { return terms[t.first+column] },
			func(word string, part float64) { give(name, word, part) })
	}
	return credits
}
