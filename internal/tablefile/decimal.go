package tablefile

import (
	"regexp"
	"strings"
)

// notation is how a file writes numbers.
type notation struct {
	point     byte // '.', ',' or undecided
	stated    bool // by --decimal or beyond doubt, so the other mark separates thousands
	delimiter byte
}

// undecided is a byte that no line holds.
const undecided = '\n'

var (
	// eitherWay is a number whose mark could separate thousands or decimals.
	eitherWay    = regexp.MustCompile(`^[-+]?[1-9]\d{0,2}[.,]\d{3}$`)
	spacedGroups = regexp.MustCompile(`^[-+]?[1-9]\d{0,2}([\p{Zs}'’]\d{3})+([.,]\d+)?$`)
	groupSpace   = regexp.MustCompile(`[\p{Zs}'’]`)
	markedGroups = map[byte]*regexp.Regexp{
		'.': regexp.MustCompile(`^[-+]?[1-9]\d{0,2}(,\d{3})+(\.\d+)?$`),
		',': regexp.MustCompile(`^[-+]?[1-9]\d{0,2}(\.\d{3})+(,\d+)?$`),
	}
	commaDecimal = regexp.MustCompile(`^[-+]?\d+,\d+$`)
)

func newNotation(o *Options, delimiter byte) notation {
	switch {
	case o.Decimal != "":
		return notation{point: o.Decimal[0], stated: true, delimiter: delimiter}
	case delimiter == 0:
		return notation{point: '.'}
	}
	return notation{point: undecided, delimiter: delimiter}
}

// markOf returns the decimal mark with which text is a number that has one.
func markOf(text string) byte {
	for _, point := range []byte{'.', ','} {
		if strings.IndexByte(text, point) >= 0 {
			if _, ok := parsePlain([]byte(text), point); ok {
				return point
			}
		}
	}
	return undecided
}

// learn takes the decimal mark from the first sampled number that shows it
// beyond doubt. Failing that, it returns a cell that must not be guessed at: in
// a file with semicolons, 1.200 in a column that also holds 900.
func (n *notation) learn(sample []*record, columns []int) (doubtful *record, column int) {
	if n.point != undecided {
		return nil, 0
	}
	for _, j := range columns {
		var unclear *record
		var small bool
		for _, r := range sample {
			text := r.text(j)
			switch mark := markOf(text); {
			case n.learnFromBoth(text):
				return nil, 0
			case mark == undecided:
				small = small || (len(strings.TrimLeft(text, "-+")) <= 3 && looksNumeric(text))
			case !eitherWay.MatchString(text):
				n.point = mark
				return nil, 0
			case unclear == nil:
				unclear = r
			}
		}
		if n.delimiter == ';' && small && unclear != nil && doubtful == nil {
			doubtful, column = unclear, j
		}
	}
	return doubtful, column
}

// learnFromBoth settles the notation if text has both marks, as 1,234.5 does.
func (n *notation) learnFromBoth(text string) bool {
	if !strings.Contains(text, ".") || !strings.Contains(text, ",") {
		return false
	}
	mark := text[strings.LastIndexAny(text, ".,")]
	if (n.point != undecided && n.point != mark) || !markedGroups[mark].MatchString(text) {
		return false
	}
	n.point, n.stated = mark, true
	return true
}

// parse reads what parsePlain could not, and settles the mark if text shows it.
func (n *notation) parse(text string) (float64, bool) {
	text = strings.Replace(text, "−", "-", 1)
	n.learnFromBoth(text)
	if spacedGroups.MatchString(text) {
		text = groupSpace.ReplaceAllString(text, "")
	} else if n.stated && markedGroups[n.point].MatchString(text) {
		text = strings.ReplaceAll(text, strings.Trim(".,", string(rune(n.point))), "")
	}
	if mark := markOf(text); n.point == undecided && (mark == '.' || n.delimiter == ';' || !eitherWay.MatchString(text)) {
		n.point = mark
	}
	return parsePlain([]byte(text), n.point)
}

// label gives a numeric label the decimal point that other files would use.
func (n *notation) label(text string) string {
	if (n.point == ',' || n.delimiter == ';') && commaDecimal.MatchString(text) {
		return strings.Replace(text, ",", ".", 1)
	}
	return text
}
