package notation

import (
	"math"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/currency"
)

// Percent is the unit of a percentage, whose value is a fraction: 13.5% is
// 0.135, as a workbook stores it.
const Percent = "%"

// parseAmount reads a number with perhaps a currency before it or a unit after
// it. Parentheses make it negative, as in accounts.
func parseAmount(text string) Value {
	rest, sign := cutSign(text)
	unit, rest := cutCurrency(rest)
	if sign == 0 {
		rest, sign = cutSign(rest)
	}
	digits, exponent, rest := cutNumber(rest)
	if rest = strings.TrimLeftFunc(rest, isSpace); digits == "" || (rest != "" && (unit != "" || !isUnit(rest))) {
		return Value{}
	}
	if rest != "" {
		unit = singular(rest)
	}
	if unit == Percent {
		if exponent != "" {
			return Value{}
		}
		exponent = "e-2"
	}
	scale := math.Copysign(1, sign)
	v := either(Number, scale*readDigits(digits, exponent, '.', ','), scale*readDigits(digits, exponent, ',', '.'))
	if v.Kind == Number {
		v.Unit, v.plain = unit, unit == "" && strings.Trim(text, "0123456789+-.eE") == ""
	}
	return v
}

func isDigit(c byte) bool { return c-'0' <= 9 }
func isSpace(r rune) bool { return r == ' ' || (r >= utf8.RuneSelf && unicode.Is(unicode.Zs, r)) }

// cutSign returns a sign of 0 if there is none.
func cutSign(text string) (rest string, sign float64) {
	switch first, size := utf8.DecodeRuneInString(text); {
	case first == '(' && strings.HasSuffix(text, ")"):
		return text[1 : len(text)-1], -1
	case first == '-' || first == '−':
		return text[size:], -1
	case first == '+':
		return text[size:], 1
	}
	return text, 0
}

func cutCurrency(text string) (unit, rest string) {
	end := strings.IndexFunc(text, func(r rune) bool { return (r < 'A' || r > 'Z') && !unicode.Is(unicode.Sc, r) })
	// A code needs a space after it, or an id such as ALL123 would be money.
	if end <= 0 || !IsCurrency(text[:end]) || (isDigit(text[end]) && text[end-1] >= 'A' && text[end-1] <= 'Z') {
		return "", text
	}
	return text[:end], strings.TrimLeftFunc(text[end:], isSpace)
}

// IsCurrency reports whether a unit is a sign such as € or R$, or a code such as USD.
func IsCurrency(unit string) bool {
	if last, size := utf8.DecodeLastRuneInString(unit); unicode.Is(unicode.Sc, last) {
		return len(unit)-size <= 2
	}
	if len(unit) != 3 || unit != strings.ToUpper(unit) {
		return false
	}
	_, err := currency.ParseISO(unit)
	return err == nil
}

// cutNumber returns the digits at the start of text with their marks and separators.
func cutNumber(text string) (digits, exponent, rest string) {
	end := 0
	for end < len(text) {
		r, size := utf8.DecodeRuneInString(text[end:])
		between := end > 0 && end+size < len(text) && isDigit(text[end+size])
		if !isDigit(text[end]) && r != '.' && r != ',' && (!between || (!isSpace(r) && r != '\'' && r != '’')) {
			break
		}
		end += size
	}
	digits, rest = text[:end], text[end:]
	if len(rest) > 1 && (rest[0] == 'e' || rest[0] == 'E') {
		if _, err := strconv.Atoi(rest[1:]); err == nil {
			return digits, rest, ""
		}
	}
	return digits, "", rest
}

// readDigits reads a number with one decimal mark, or returns NaN. The other
// mark, a space or an apostrophe may separate thousands, or India's lakhs.
func readDigits(digits, exponent string, point, other byte) float64 {
	whole, fraction, pointed := strings.Cut(digits, string(point))
	if strings.Trim(fraction, "0123456789") != "" || (pointed && fraction == "" && point == ',') {
		return math.NaN()
	}
	bare := make([]byte, 0, 32)
	var groups, length int
	for _, r := range whole {
		if r >= '0' && r <= '9' {
			bare, length = append(bare, byte(r)), length+1
			continue
		}
		lakh := r == ',' && length == 2
		if groups++; length == 0 || length > 3 || bare[0] == '0' || (groups > 1 && length < 3 && !lakh) {
			return math.NaN()
		}
		length = 0
	}
	if groups > 0 && (length != 3 || (exponent != "" && exponent != "e-2" && strings.IndexByte(whole, other) >= 0)) {
		return math.NaN()
	}
	bare = append(append(append(bare, '.'), fraction...), exponent...)
	value, err := strconv.ParseFloat(string(bare), 64)
	if err != nil && !math.IsInf(value, 0) {
		return math.NaN()
	}
	return value
}

// isUnit accepts such as %, kg, km/h, °C, m² and sq ft.
func isUnit(text string) bool {
	const longest = 16
	if text == Percent {
		return true
	}
	return len(text) <= longest && text[0] != '/' && text[0] != '.' && strings.Count(text, " ") <= 1 &&
		!strings.ContainsFunc(text, func(r rune) bool {
			return !unicode.IsLetter(r) && !unicode.Is(unicode.Sc, r) && !strings.ContainsRune("°²³/. ", r)
		})
}

// singular makes "1 year" and "2 years" one unit, and leaves ms and m/s alone.
func singular(unit string) string {
	if len(unit) > 2 && !strings.HasSuffix(unit, "/s") {
		return strings.TrimSuffix(unit, "s")
	}
	return unit
}
