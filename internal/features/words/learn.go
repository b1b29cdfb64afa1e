package words

import (
	"context"
	"math"
	"math/rand/v2"

	modelv1 "github.com/svmtree/svmtree/proto/svmtree/model/v1"
)

// mostTerms bounds the words, the pairs and the pieces, each. Texts are read in
// a random order, so the terms that come too late are rare ones.
const mostTerms = 1 << 21

// leastTexts must hold a pair or a piece for it to be kept. Every word is kept.
const leastTexts = 2

// tally counts the texts that hold each term of one kind.
type tally[Term comparable] struct {
	numbers map[Term]int32
	terms   []Term
	uses    []use
}

type use struct{ texts, lastText uint32 }

// add returns a new term's number, or -1 if there is no room.
func (t *tally[Term]) add(term Term) int32 {
	if len(t.terms) == mostTerms {
		return -1
	}
	if t.numbers == nil {
		t.numbers = map[Term]int32{}
	}
	t.numbers[term] = int32(len(t.terms))
	t.terms, t.uses = append(t.terms, term), append(t.uses, use{})
	return int32(len(t.terms) - 1)
}

// count notes a term in a text, which is numbered from 1.
func (t *tally[Term]) count(number int32, text uint32) {
	if number >= 0 && t.uses[number].lastText != text {
		t.uses[number] = use{t.uses[number].texts + 1, text}
	}
}

// kept returns the terms that enough texts hold, and appends their counts.
func (t *tally[Term]) kept(least uint32, counts *[]uint32) (terms []Term) {
	for number, u := range t.uses {
		if u.texts >= least {
			terms, *counts = append(terms, t.terms[number]), append(*counts, u.texts)
		}
	}
	return terms
}

// learner tallies the terms of training texts.
type learner struct {
	splitter
	tokensRead    int
	words, pieces tally[string]
	pairs         tally[pair]
	piecesOf      [][]int32 // by word
}

// Learn returns the vocabulary of some texts.
func Learn(ctx context.Context, texts []string) (*modelv1.Vocabulary, error) {
	l := new(learner)
	for n, i := range rand.New(rand.NewPCG(1, 1)).Perm(len(texts)) {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		l.read(texts[i], uint32(n+1))
	}
	v := &modelv1.Vocabulary{Texts: uint32(len(texts))}
	// Pieces make up for the few words of a short text. Among many, they mostly add noise.
	const shortText = 16 // tokens
	v.PiecesLength = float32(min(1, math.Sqrt(shortText*float64(len(texts)+1)/float64(l.tokensRead+1))))
	v.Words = l.words.kept(1, &v.Counts)
	for _, p := range l.pairs.kept(leastTexts, &v.Counts) {
		v.Pairs = append(v.Pairs, uint32(p>>32), uint32(p))
	}
	v.Pieces = l.pieces.kept(leastTexts, &v.Counts)
	return v, nil
}

func (l *learner) read(text string, number uint32) {
	l.split(text)
	l.tokensRead += len(l.tokens)
	previous := int32(-1)
	for _, t := range l.tokens {
		word, ok := l.words.numbers[string(l.bytes(t))]
		if !ok {
			word = l.addWord(t)
		}
		if word >= 0 {
			l.words.count(word, number)
			l.countPieces(l.piecesOf[word], number)
		}
		if word >= 0 && previous >= 0 {
			p, ok := l.pairs.numbers[pairOf(previous, word)]
			if !ok {
				p = l.pairs.add(pairOf(previous, word))
			}
			l.pairs.count(p, number)
		}
		previous = word
	}
	for _, span := range l.spans {
		l.countPieces(l.cut(span), number)
	}
}

func (l *learner) addWord(t token) int32 {
	word := l.words.add(string(l.bytes(t)))
	if word >= 0 {
		l.piecesOf = append(l.piecesOf, nil)
		if !t.unspaced {
			l.piecesOf[word] = l.cut(t)
		}
	}
	return word
}

// cut returns the numbers of a token's pieces.
func (l *learner) cut(t token) []int32 {
	numbers := make([]int32, 0, (longestPiece-shortestPiece+1)*(t.to-t.from))
	l.eachPiece(l.bytes(t), func(piece []byte) {
		number, ok := l.pieces.numbers[string(piece)]
		if !ok {
			number = l.pieces.add(string(piece))
		}
		numbers = append(numbers, number)
	})
	return numbers
}

func (l *learner) countPieces(pieces []int32, text uint32) {
	for _, piece := range pieces {
		l.pieces.count(piece, text)
	}
}
