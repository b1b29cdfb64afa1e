package words

import "bytes"

// Credit divides an amount for each of a text's terms among its words, and calls
// give with each part. A term's amount goes equally to the places where it occurs,
// and a pair's equally to both words. In a script without spaces, a piece stands
// for itself.
func (v *Vocabulary) Credit(text string, amount func(column int32) float64, give func(word string, part float64)) {
	type place struct {
		word   string
		column int32
	}
	var e Encoder
	var places []place
	counts := map[int32]float64{}
	add := func(word []byte, columns ...int32) {
		for _, column := range columns {
			places = append(places, place{string(word), column})
			counts[column]++
		}
	}
	e.split(text)
	previous := int32(-1)
	for i, t := range e.tokens {
		e.whole, e.pieces = e.whole[:0], e.pieces[:0]
		previous = e.addTerms(v, t, previous)
		add(e.bytes(t), e.whole...)
		add(e.bytes(t), e.pieces...)
		if len(e.whole) == 2 {
			add(e.bytes(e.tokens[i-1]), e.whole[1])
		}
	}
	for _, span := range e.spans {
		e.eachPiece(e.bytes(span), func(piece []byte) {
			if column, ok := v.pieces[string(piece)]; ok {
				add(bytes.TrimSpace(piece), column)
			}
		})
	}
	for _, p := range places {
		give(p.word, amount(p.column)/counts[p.column])
	}
}
