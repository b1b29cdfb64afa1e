package notation

import (
	"strconv"
	"strings"
	"time"
)

// Clock is the unit of a time of day or a duration, whose value is in seconds.
const Clock = "h:mm:ss"

const secondsPerDay = 24 * 60 * 60

// cutInt reads the digits at the start of text, or the first nine of them.
func cutInt(text string) (n, digits int, rest string) {
	for digits < min(len(text), 9) && isDigit(text[digits]) {
		n = 10*n + int(text[digits]-'0')
		digits++
	}
	return n, digits, text[digits:]
}

// cutClock reads h:mm or h:mm:ss, with perhaps a fraction and AM or PM.
func cutClock(text string) (seconds float64, rest string, ok bool) {
	hours, digits, rest := cutInt(text)
	if digits == 0 || digits > 4 || !strings.HasPrefix(rest, ":") {
		return 0, "", false
	}
	minutes, digits, rest := cutInt(rest[1:])
	if digits != 2 || minutes > 59 {
		return 0, "", false
	}
	if after, found := strings.CutPrefix(rest, ":"); found {
		var whole int
		if whole, digits, rest = cutInt(after); digits != 2 || whole > 60 {
			return 0, "", false
		}
		seconds = float64(whole)
		if len(rest) > 1 && (rest[0] == '.' || rest[0] == ',') && isDigit(rest[1]) {
			_, digits, _ = cutInt(rest[1:])
			fraction, _ := strconv.ParseFloat("."+rest[1:1+digits], 64)
			seconds, rest = seconds+fraction, rest[1+digits:]
		}
	}
	if after := strings.TrimLeftFunc(rest, isSpace); len(after) >= 2 && hours >= 1 && hours <= 12 {
		switch strings.ToUpper(after[:2]) {
		case "AM":
			hours, rest = hours%12, after[2:]
		case "PM":
			hours, rest = hours%12+12, after[2:]
		}
	}
	return float64(3600*hours+60*minutes) + seconds, rest, true
}

// parseDuration reads a time of day, or a duration as Python and pandas print
// it: "2 days, 1:30:00" or "-1 days +23:00:00".
func parseDuration(text string) (seconds float64, ok bool) {
	if strings.IndexByte(text, ':') < 0 {
		return parsePeriod(text)
	}
	var days int
	sign := 1.0
	if count, after, found := strings.Cut(text, " day"); found {
		var err error
		if days, err = strconv.Atoi(count); err != nil {
			return 0, false
		}
		text = strings.TrimLeft(after, "s, +")
	} else if text[0] == '-' {
		text, sign = text[1:], -1
	}
	seconds, rest, ok := cutClock(text)
	return ToMillisecond(sign * (float64(days)*secondsPerDay + seconds)), ok && rest == ""
}

// parsePeriod reads a duration of ISO 8601, such as P2DT1H30M, as JSON writers
// print it. Without the T it could as well be a product's code.
func parsePeriod(text string) (seconds float64, ok bool) {
	rest, negative := strings.CutPrefix(text, "-")
	if rest, ok = strings.CutPrefix(rest, "P"); !ok {
		return 0, false
	}
	days, clock, timed := strings.Cut(rest, "T")
	if !timed || clock == "" || clock[len(clock)-1] < 'H' || clock[len(clock)-1] > 'S' {
		return 0, text == "P0D"
	}
	duration, err := time.ParseDuration(strings.ToLower(clock))
	count, digits, unit := cutInt(days)
	if seconds = float64(count)*secondsPerDay + duration.Seconds(); negative {
		seconds = -seconds
	}
	return seconds, err == nil && (days == "" || (digits > 0 && unit == "D"))
}

// cutZone reads Z, UTC, GMT or an offset such as +01:00, if text starts with one.
func cutZone(text string) (offset int, rest string) {
	rest = strings.TrimLeft(text, " ")
	for _, name := range []string{"Z", "UTC", "GMT"} {
		rest = strings.TrimPrefix(rest, name)
	}
	if rest == "" || (rest[0] != '+' && rest[0] != '-') {
		return 0, rest
	}
	hours, digits, after := cutInt(rest[1:])
	var minutes int
	if digits == 4 {
		hours, minutes = hours/100, hours%100
	} else if strings.HasPrefix(after, ":") {
		minutes, _, after = cutInt(after[1:])
	}
	if digits == 0 || hours > 14 || minutes > 59 {
		return 0, rest
	}
	if offset = 3600*hours + 60*minutes; rest[0] == '-' {
		offset = -offset
	}
	return offset, strings.TrimPrefix(after, " UTC")
}
