package notation

import (
	"math"
	"strings"
	"time"
	"unicode/utf8"
)

// ToMillisecond rounds seconds to what every format can hold, so that a time is
// the same number whichever it came in.
func ToMillisecond(seconds float64) float64 {
	whole := math.Floor(seconds)
	return whole + math.Round(1000*(seconds-whole))/1000
}

// FormatDate writes a date in ISO 8601, without its time if that is midnight.
func FormatDate(seconds float64) string {
	t := time.UnixMilli(int64(math.Round(1000 * seconds))).UTC()
	if math.Mod(seconds, secondsPerDay) == 0 {
		return t.Format(time.DateOnly)
	}
	return t.Format("2006-01-02 15:04:05.999")
}

// AsDate reads a number in a column that is known to hold dates: as 20240131,
// or as seconds since 1970. Any other value is returned as it is.
func (v Value) AsDate() Value {
	if v.Kind != Number || !v.plain {
		return v
	}
	switch x := v.some(); {
	case x >= 1e7 && x < 1e8 && x == math.Trunc(x):
		seconds := civil(int(x)/10000, int(x)/100%100, int(x)%100)
		return either(Date, seconds, seconds)
	case math.Abs(x) >= 1e8 && math.Abs(x) < 1e11:
		return Known(Date, ToMillisecond(x))
	}
	return v
}

// parseDate reads a day or a month, with perhaps a time and a zone. A time
// without a zone is taken as UTC.
func parseDate(text string) Value {
	const shortest, longest = len("1/2/24"), 64
	if len(text) < shortest || len(text) > longest {
		return Value{}
	}
	day, after, clock := text, "", 0.0
	if colon := strings.IndexByte(text, ':'); colon >= 0 {
		day = strings.TrimRight(text[:colon], "0123456789")
		seconds, rest, ok := cutClock(text[len(day):])
		if !ok || seconds > secondsPerDay {
			return Value{}
		}
		var offset int
		offset, after = cutZone(rest)
		day, clock = strings.TrimRight(day, "T ,"), seconds-float64(offset)
		if _, digits, rest := cutInt(strings.TrimSpace(after)); rest != "" || (digits != 0 && digits != 4) {
			return Value{} // only C's ctime has anything there: the year
		}
	}
	var f dateFields
	if !f.scan(day) || !f.scan(after) {
		return Value{}
	}
	monthFirst, dayFirst := f.read()
	return either(Date, ToMillisecond(monthFirst+clock), ToMillisecond(dayFirst+clock))
}

// dateFields is the numbers of a date in the order written, and its month if named.
type dateFields struct {
	numbers, digits [3]int
	count           int
	month           int
	separators      [3]rune // after each number
}

var monthNames, skippedNames = func() (map[string]int, map[string]bool) {
	months := map[string]int{"sept": 9}
	skipped := map[string]bool{"st": true, "nd": true, "rd": true, "th": true, "at": true, "of": true}
	for month := time.January; month <= time.December; month++ {
		name := strings.ToLower(month.String())
		months[name], months[name[:3]] = int(month), int(month)
	}
	for day := time.Sunday; day <= time.Saturday; day++ {
		name := strings.ToLower(day.String())
		skipped[name], skipped[name[:3]] = true, true
	}
	return months, skipped
}()

func (f *dateFields) scan(text string) bool {
	for text != "" {
		letters := 0
		for letters < len(text) && (text[letters]|0x20)-'a' < 26 {
			letters++
		}
		switch r, size := utf8.DecodeRuneInString(text); {
		case isDigit(text[0]) && f.count < len(f.numbers):
			f.numbers[f.count], f.digits[f.count], text = cutInt(text)
			f.separators[f.count], _ = utf8.DecodeRuneInString(text)
			f.count++
		case letters > 0:
			name := strings.ToLower(text[:letters])
			if month := monthNames[name]; month > 0 && f.month == 0 {
				f.month = month
			} else if !skippedNames[name] {
				return false
			}
			text = text[letters:]
		case strings.ContainsRune("-/., 年月日", r) && (f.count > 0 || r != '-'):
			text = text[size:]
		case r == '-' && f.month > 0:
			text = text[size:]
		default:
			return false
		}
	}
	return true
}

// read returns the date in both orders; NaN where it is none.
func (f *dateFields) read() (monthFirst, dayFirst float64) {
	n, digits, separator := f.numbers, f.digits, f.separators[0]
	seconds := math.NaN()
	switch {
	case f.month > 0 && f.count == 1 && digits[0] == 4:
		seconds = civil(n[0], f.month, 1)
	case f.month > 0 && f.count == 2 && digits[0] == 4:
		seconds = civil(n[0], f.month, n[1])
	case f.month > 0 && f.count == 2:
		seconds = civil(fullYear(n[1], digits[1]), f.month, n[0])
	case f.month > 0:
	case f.count == 2 && digits == [3]int{4, 2} && separator == '-':
		seconds = civil(n[0], n[1], 1)
	case f.count < 3 || digits[1] > 2 || !strings.ContainsRune("-/.年", separator) || (f.separators[1] != separator && separator != '年'):
	case digits[0] == 4 && digits[2] <= 2:
		seconds = civil(n[0], n[1], n[2])
	case digits[0] <= 2 && (digits[2] == 4 || separator == '/' || digits == [3]int{2, 2, 2}): // 1.2.10 is a version
		year := fullYear(n[2], digits[2])
		return civil(year, n[0], n[1]), civil(year, n[1], n[0])
	}
	return seconds, seconds
}

// fullYear puts a year of two digits between 1969 and 2068, as POSIX does.
func fullYear(year, digits int) int {
	switch {
	case digits == 4:
		return year
	case digits != 2:
		return 0
	case year < 69:
		return 2000 + year
	}
	return 1900 + year
}

// civil returns the start of a day, or NaN if there is no such day.
func civil(year, month, day int) float64 {
	t := time.Date(year, time.Month(month), day, 0, 0, 0, 0, time.UTC)
	if year < 1 || month < 1 || month > 12 || t.Day() != day {
		return math.NaN()
	}
	return float64(t.Unix())
}
