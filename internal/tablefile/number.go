package tablefile

import (
	"bytes"
	"encoding/binary"
	"math/bits"
	"regexp"
	"strconv"
	"strings"

	"github.com/svmtree/svmtree/internal/table/notation"
)

// undecided stands for an unknown decimal mark. No line holds it.
const undecided = '\n'

// exactDigits is how many digits a float64 always holds exactly. Dividing such
// a number by a power of ten gives the correctly rounded result.
const exactDigits = 15

var powersOfTen = [exactDigits + 1]float64{1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15}

// scanDigits reads up to eight digits at the start of eight bytes, all at once:
// a loop would be mispredicted whenever the length changes.
func scanDigits(word uint64) (value uint64, length int) {
	const each = 0x0101010101010101
	word ^= '0' * each
	length = bits.TrailingZeros64((word+0x76*each|word)&(0x80*each)) / 8 // to the first byte over 9
	word <<= 64 - 8*uint(length)
	word = (word * (10<<8 + 1) >> 8) & 0x00ff00ff00ff00ff
	word = (word * (100<<16 + 1) >> 16) & 0x0000ffff0000ffff
	return word * (10000<<32 + 1) >> 32, length
}

// scanNumber reads a short decimal such as -12.5 at the start of text. The
// length is 0 if there is none.
func scanNumber(text []byte, point byte) (value float64, length int) {
	var whole uint64
	i, digits, decimals := 0, 0, -1
	negative := len(text) > 0 && text[0] == '-'
	if negative {
		i++
	}
	for ; i < len(text); i++ {
		if digit := text[i] - '0'; digit <= 9 {
			whole = 10*whole + uint64(digit)
			digits++
		} else if text[i] == point && decimals < 0 && i+1 < len(text) && text[i+1]-'0' <= 9 {
			decimals = digits
		} else {
			break
		}
	}
	if digits == 0 || digits > exactDigits {
		return 0, 0
	}
	value = float64(int64(whole))
	if decimals >= 0 {
		value /= powersOfTen[digits-decimals]
	}
	if negative {
		value = -value
	}
	return value, i
}

// splitNumbers splits a line into exactly len(targets) cells, or reports that
// it cannot. Where targets[j] is not negative and cell j is a short decimal, it
// goes straight to row[targets[j]]. The other cells are listed in rest.
func splitNumbers(r *record, point byte, targets []int, row []float64, rest []int) (_ []int, ok bool) {
	line, delimiter, cells := r.unsplit, r.delimiter, r.cells[:len(targets)]
	if point == delimiter { // then only quoted cells have decimals
		point = undecided
	}
	at := 0
	for j, target := range targets {
		if target >= 0 && at+8 < len(line) {
			if value, n := scanDigits(binary.LittleEndian.Uint64(line[at:])); line[at+n] == delimiter && n > 0 {
				row[target] = float64(int64(value))
				at += n + 1
				continue
			}
		}
		if at > len(line) {
			return rest, false
		}
		text := line[at:]
		if target >= 0 {
			if value, n := scanNumber(text, point); n > 0 && (n == len(text) || text[n] == delimiter) {
				row[target] = value
				at += n + 1
				continue
			}
		}
		end := cellEnd(text, delimiter)
		cells[j], rest = cell{text: trim(text[:end])}, append(rest, j)
		at += end + 1
	}
	return rest, at == len(line)+1
}

// parsePlain reads a finite number that has no thousands separators.
func parsePlain(text []byte, point byte) (float64, bool) {
	if value, n := scanNumber(text, point); n == len(text) {
		return value, n > 0
	}
	if last := text[len(text)-1]; last-'0' > 9 && (last != '.' || point != '.') {
		return 0, false
	}
	for _, c := range text { // ParseFloat would also take hexadecimal and words
		if c-'0' > 9 && c != point && c != '-' && c != '+' && c != 'e' && c != 'E' {
			return 0, false
		}
	}
	if point == ',' {
		text = bytes.Replace(text, []byte{','}, []byte{'.'}, 1)
	}
	value, err := strconv.ParseFloat(string(text), 64)
	return value, err == nil
}

// parseText is notation.Parse with a short cut for the usual numbers.
func parseText(text []byte) notation.Value {
	switch value, n := scanNumber(text, '.'); {
	case n == 0 || n < len(text):
	case bytes.IndexByte(text, '.') < 0:
		return notation.Known(notation.Number, value)
	case n < 4 || text[n-4] != '.': // three decimals could be thousands
		return notation.Pointed(value)
	}
	return notation.Parse(string(text))
}

func isValue(text string) bool { return parseText([]byte(text)).Kind != notation.Word }

var infinite = regexp.MustCompile(`^[-+]?(?i:inf|infinity|∞)$`)

// GuardCell makes text safe to write in a CSV file: what a spreadsheet would
// run as a formula gets a leading apostrophe. Numbers are unchanged.
func GuardCell(text string) string {
	bare := strings.TrimLeft(text, " \t\r\n")
	if bare == "" || !strings.ContainsAny(bare[:1], "=+-@") {
		return text
	}
	for _, point := range []byte{'.', ','} {
		if _, ok := parsePlain([]byte(bare), point); ok {
			return text
		}
	}
	return "'" + text
}
