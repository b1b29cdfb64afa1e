// Package words owns the encoding of free text: TF-IDF, with logarithmic counts,
// of its terms. A term is a word, a pair of neighbouring words, or a piece of 3 or
// 4 characters of a word. A text's words and pairs together have length 1, and its
// pieces a length of at most 1.
package words

import (
	"math"
	"slices"

	modelv1 "github.com/svmtree/svmtree/proto/svmtree/model/v1"
)

// LongestText is the most bytes that a text may have.
const LongestText = 1 << 20

// Vocabulary is the terms that training met. It never changes once built.
type Vocabulary struct {
	stored *modelv1.Vocabulary
	// Each term's column.
	words, pieces map[string]int32
	pairs         map[pair]int32
	rarity        []float32 // by column: the inverse document frequency
	// The pieces of word i are known[starts[i]:starts[i+1]], so it is not cut again.
	known  []int32
	starts []int32
}

// pair is the columns of two words.
type pair uint64

func pairOf(first, second int32) pair { return pair(first)<<32 | pair(second) }

// Fault says what is wrong with a stored vocabulary, if anything is.
func Fault(stored *modelv1.Vocabulary) string {
	words, pairs, pieces := stored.GetWords(), stored.GetPairs(), stored.GetPieces()
	switch {
	case len(pairs)%2 != 0 || len(stored.GetCounts()) != len(words)+len(pairs)/2+len(pieces):
		return "has a vocabulary without a count for each term"
	case max(len(words), len(pairs)/2, len(pieces)) > mostTerms || slices.ContainsFunc(words, func(w string) bool { return len(w) > longestWord }):
		return "has a vocabulary with too many terms, or too long a word"
	case len(stored.GetCounts()) > 0 && slices.Max(stored.GetCounts()) > stored.GetTexts():
		return "has a vocabulary with a term in more texts than there were"
	case !(stored.GetPiecesLength() >= 0 && stored.GetPiecesLength() <= 1):
		return "has a vocabulary whose pieces have a length that is not from 0 to 1"
	}
	return ""
}

// New keeps a stored vocabulary that has no fault.
func New(stored *modelv1.Vocabulary) *Vocabulary {
	words, pairs, pieces := stored.GetWords(), stored.GetPairs(), stored.GetPieces()
	v := &Vocabulary{
		stored: stored, words: columnsOf(words, 0), pieces: columnsOf(pieces, len(words)+len(pairs)/2),
		pairs: make(map[pair]int32, len(pairs)/2), rarity: make([]float32, len(stored.GetCounts())), starts: make([]int32, 1, len(words)+1),
	}
	for i := range len(pairs) / 2 {
		v.pairs[pairOf(int32(pairs[2*i]), int32(pairs[2*i+1]))] = int32(len(words) + i)
	}
	for column, count := range stored.GetCounts() {
		v.rarity[column] = float32(1 + math.Log((1+float64(stored.GetTexts()))/(1+float64(count))))
	}
	var s splitter
	for _, word := range words {
		if !isUnspaced(word) {
			v.known = v.appendPieces(v.known, &s, []byte(word))
		}
		v.starts = append(v.starts, int32(len(v.known)))
	}
	return v
}

func columnsOf(terms []string, first int) map[string]int32 {
	columns := make(map[string]int32, len(terms))
	for i, term := range terms {
		columns[term] = int32(first + i)
	}
	return columns
}

// Width is the number of terms.
func (v *Vocabulary) Width() int { return len(v.rarity) }

// appendPieces appends the columns of a word's known pieces.
func (v *Vocabulary) appendPieces(columns []int32, s *splitter, word []byte) []int32 {
	s.eachPiece(word, func(piece []byte) {
		if column, ok := v.pieces[string(piece)]; ok {
			columns = append(columns, column)
		}
	})
	return columns
}
