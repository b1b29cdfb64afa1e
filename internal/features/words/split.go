package words

import (
	"strings"
	"unicode"
	"unicode/utf8"

	uax29 "github.com/clipperhouse/uax29/v2/words"
	"golang.org/x/text/unicode/norm"
)

const (
	// longestWord is the bytes of a word that count. Beyond lie links and codes.
	longestWord = 64
	// The characters in a piece. Lengths from 2 to 5 are no more accurate, and take
	// nearly twice the work.
	shortestPiece, longestPiece = 3, 4
)

// unspaced are the scripts that put no spaces between words. Unicode's rules
// break most of them at every character.
var unspaced = []*unicode.RangeTable{
	unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Thai, unicode.Lao, unicode.Khmer, unicode.Myanmar, unicode.Tibetan,
}

func inUnspacedScript(r rune) bool { return r > unicode.MaxLatin1 && unicode.In(r, unspaced...) }

// token is a word, a sign or an emoji: a part of the splitter's text.
type token struct {
	from, to int32
	unspaced bool
}

// splitter breaks texts into tokens, and reuses its memory.
type splitter struct {
	text   []byte // folded
	tokens []token
	spans  []token // the unbroken runs of unspaced tokens
	spare  []byte
	starts []int
	words  *uax29.Iterator[[]byte]
}

func (s *splitter) bytes(t token) []byte { return s.text[t.from:t.to] }

// split folds a text and breaks it by Unicode's rules (UAX #29).
func (s *splitter) split(text string) {
	s.fold(text)
	s.tokens, s.spans = s.tokens[:0], s.spans[:0]
	if s.words == nil {
		s.words = uax29.FromBytes(nil)
	}
	for from := 0; from < len(s.text); from++ {
		to, plain := from, true
		for ; to < len(s.text) && s.text[to] > ' '; to++ {
			plain = plain && s.text[to]-'a' < 26
		}
		if !plain {
			s.splitRun(from, to)
		} else if to > from {
			s.tokens = append(s.tokens, token{from: int32(from), to: int32(min(to, from+longestWord))})
		}
		from = to
	}
}

// splitRun adds the tokens of a part of the text that has no spaces.
func (s *splitter) splitRun(from, to int) {
	for s.words.SetText(s.text[from:to]); s.words.Next(); {
		word := s.words.Value()
		size := min(len(word), longestWord)
		for size < len(word) && !utf8.RuneStart(word[size]) {
			size--
		}
		t := token{from: int32(from + s.words.Start())}
		t.to = t.from + int32(size)
		if first, _ := utf8.DecodeRune(word); inUnspacedScript(first) {
			t.unspaced = true
			if last := len(s.spans) - 1; last >= 0 && s.spans[last].to == t.from {
				s.spans[last].to = t.to
			} else {
				s.spans = append(s.spans, t)
			}
		}
		s.tokens = append(s.tokens, t)
	}
}

// fold writes a text so that its spellings agree: in lower case and in Unicode's
// compatibility form, without the accents of Latin and Greek, invisible marks
// or the skin tones of emoji.
func (s *splitter) fold(text string) {
	s.text = append(s.text[:0], text...)
	var bits byte
	for i, c := range s.text {
		if bits |= c; c-'A' < 26 {
			s.text[i] = c + 'a' - 'A'
		}
	}
	if bits < utf8.RuneSelf {
		return
	}
	s.text, s.spare = norm.NFKD.AppendString(s.text[:0], text), s.spare[:0]
	var base rune
	for _, r := range string(s.text) {
		switch {
		case r < utf8.RuneSelf:
		case r == '\u200b' || r == utf8.RuneError || unicode.IsSpace(r):
			r = ' '
		case r == '’' || r == '‘':
			r = '\''
		case r == 'ß' || r == 'ẞ':
			s.spare, r = append(s.spare, 's'), 's'
		case r != '\u200d' && unicode.In(r, unicode.Cf, unicode.Variation_Selector), // the joiner makes one emoji of several
			r >= '\U0001F3FB' && r <= '\U0001F3FF', // skin tones
			unicode.Is(unicode.Mn, r) && unicode.In(base, unicode.Latin, unicode.Greek):
			continue
		}
		base = r
		s.spare = utf8.AppendRune(s.spare, unicode.ToLower(unicode.ToUpper(r)))
	}
	s.text = norm.NFC.Append(s.text[:0], s.spare...)
}

// eachPiece visits the runs of a few characters in a word with a space at either end.
func (s *splitter) eachPiece(word []byte, visit func(piece []byte)) {
	s.spare = append(append(append(s.spare[:0], ' '), word...), ' ')
	s.starts = s.starts[:0]
	for i, c := range s.spare {
		if utf8.RuneStart(c) {
			s.starts = append(s.starts, i)
		}
	}
	s.starts = append(s.starts, len(s.spare))
	for i, start := range s.starts {
		for j := i + shortestPiece; j <= i+longestPiece && j < len(s.starts); j++ {
			visit(s.spare[start:s.starts[j]])
		}
	}
}

// isUnspaced reports whether a word takes its pieces from its span, not from itself.
func isUnspaced(word string) bool {
	first, _ := utf8.DecodeRuneInString(word)
	return inUnspacedScript(first)
}

// isPunctuation reports whether a token is a sign that says nothing alone.
func isPunctuation(word []byte) bool {
	first, size := utf8.DecodeRune(word)
	return size == len(word) && unicode.IsPunct(first)
}

// Estimate counts roughly the words at the start of a text, from its spaces, or
// from its length in a script that has none.
func Estimate(text string) (words float64) {
	const enough, perCharacter = 10, 0.5
	for field := range strings.FieldsSeq(text) {
		var within float64
		for _, r := range field {
			if inUnspacedScript(r) {
				within += perCharacter
			}
		}
		if words += max(1, within); words >= enough {
			return enough
		}
	}
	return words
}
