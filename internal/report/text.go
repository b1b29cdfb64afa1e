// Package report owns how models and their scores are shown to people: as
// terminal text, as an SVG tree and as one self-contained HTML page. It works
// from the model messages alone, so it runs in the client.
package report

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/dustin/go-humanize"
	"github.com/jedib0t/go-pretty/v6/text"
)

const (
	// labelWidth is the most columns that a label gets where space is shared.
	labelWidth = 32
	// listWidth is the most columns that a list of labels gets on one line.
	listWidth = 36
)

// Printable returns s with its control codes spelled out, as in \x1b, so that
// it cannot act on a terminal and still differs from its look-alikes.
func Printable(s string) string {
	if utf8.ValidString(s) && !strings.ContainsFunc(s, isControl) {
		return s
	}
	var out strings.Builder
	for _, r := range s {
		if isControl(r) {
			out.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		} else {
			out.WriteRune(r)
		}
	}
	return out.String()
}

// isControl also covers what breaks or reorders a line, and what XML forbids.
func isControl(r rune) bool {
	return unicode.IsControl(r) || r >= utf8.RuneSelf &&
		unicode.In(r, unicode.Bidi_Control, unicode.Zl, unicode.Zp, unicode.Noncharacter_Code_Point)
}

// width returns the terminal columns that s fills.
func width(s string) int { return text.StringWidthWithoutEscSequences(s) }

// shortLabel returns a printable label of at most labelWidth columns. It cuts
// the middle, because long labels often share a start or an end.
func shortLabel(label string) string {
	label = Printable(label)
	if width(label) <= labelWidth {
		return label
	}
	runes := []rune(label)
	for keep := min(labelWidth, len(runes)) / 2; ; keep-- {
		if short := string(runes[:keep]) + "…" + string(runes[len(runes)-keep:]); width(short) <= labelWidth {
			return short
		}
	}
}

// labelList names as many labels as fit in limit columns, and counts the rest
// of the total.
func labelList(labels []string, total, limit int) string {
	var named []string
	for _, label := range labels {
		label = shortLabel(label)
		if limit -= width(label); limit < 0 {
			break
		}
		named, limit = append(named, label), limit-len(", ")
	}
	list := strings.Join(named, ", ")
	if rest := total - len(named); rest > 0 {
		return strings.TrimSpace(fmt.Sprintf("%s +%d more", list, rest))
	}
	return list
}

func percent(share float64) string { return fmt.Sprintf("%.2f%%", 100*share) }

// counted returns a number with its noun, as in "1 row" and "2,000 rows".
func counted(n int64, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return humanize.Comma(n) + " " + noun
}

// parameter formats a C or a gamma.
func parameter(value float64) string { return strconv.FormatFloat(value, 'g', 6, 64) }

// ratio returns part/whole, or 0 when there is no whole.
func ratio(part, whole int64) float64 {
	if whole == 0 {
		return 0
	}
	return float64(part) / float64(whole)
}
