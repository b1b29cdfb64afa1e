package words

import (
	"math"
	"slices"

	"github.com/svmtree/svmtree/internal/kernel"
)

// Encoder holds one goroutine's scratch space. The zero value is ready, and
// serves any vocabulary.
type Encoder struct {
	splitter
	whole, pieces []int32 // the columns of the text's terms, each as often as it occurs
	counts        []int32 // by column; all 0 between texts
}

// Append adds a text's values to row, with the vocabulary's columns starting at
// first. It reports a text that has words, but none that the vocabulary knows.
func (e *Encoder) Append(row *kernel.Vector, first int32, v *Vocabulary, text string) (unknown bool) {
	if len(e.counts) < v.Width() {
		e.counts = make([]int32, v.Width())
	}
	e.split(text)
	e.whole, e.pieces = e.whole[:0], e.pieces[:0]
	previous, known := int32(-1), false
	for _, t := range e.tokens {
		previous = e.addTerms(v, t, previous)
		if !known && !isPunctuation(e.bytes(t)) {
			known, unknown = previous >= 0, previous < 0
		}
	}
	for _, span := range e.spans {
		e.pieces = v.appendPieces(e.pieces, &e.splitter, e.bytes(span))
	}
	e.weigh(row, first, v, e.whole, 1)
	e.weigh(row, first, v, e.pieces, v.stored.GetPiecesLength())
	return unknown
}

// addTerms lists a token's terms, given the column of the word before it. It
// returns the token's own column. The column of an unknown word is -1.
func (e *Encoder) addTerms(v *Vocabulary, t token, previous int32) int32 {
	word, ok := v.words[string(e.bytes(t))]
	if !ok {
		if !t.unspaced {
			e.pieces = v.appendPieces(e.pieces, &e.splitter, e.bytes(t))
		}
		return -1
	}
	e.whole, e.pieces = append(e.whole, word), append(e.pieces, v.known[v.starts[word]:v.starts[word+1]]...)
	if previous >= 0 {
		if column, ok := v.pairs[pairOf(previous, word)]; ok {
			e.whole = append(e.whole, column)
		}
	}
	return word
}

// weigh appends the TF-IDF of some terms, brought to a length.
func (e *Encoder) weigh(row *kernel.Vector, first int32, v *Vocabulary, terms []int32, length float32) {
	start, counts := len(row.Columns), e.counts
	columns := slices.Grow(row.Columns, len(terms))[:start+len(terms)]
	end := start
	for _, term := range terms {
		count := counts[term]
		columns[end], counts[term] = term, count+1
		end += int(uint32(count-1) >> 31) // 1 for a new term; a branch here would often be guessed wrong
	}
	row.Columns, row.Values = columns[:end], slices.Grow(row.Values, end-start)[:end]
	columns, values, rarity := row.Columns[start:], row.Values[start:], v.rarity
	var squares float32
	for k, term := range columns {
		value := frequency(counts[term]) * rarity[term]
		columns[k], values[k], counts[term] = first+term, value, 0
		squares += float32(value * value)
	}
	factor := length / float32(math.Sqrt(float64(squares)))
	for k := range values {
		values[k] *= factor
	}
}

// frequency returns 1 + ln(count).
func frequency(count int32) float32 {
	if uint32(count) < uint32(len(frequencies)) {
		return frequencies[count]
	}
	return logarithmic(count)
}

var frequencies = func() (table [64]float32) {
	for count := range table {
		table[count] = logarithmic(int32(count))
	}
	return table
}()

func logarithmic(count int32) float32 { return float32(1 + math.Log(float64(count))) }
