package tablefile

import (
	"math"
	"regexp"
	"slices"
	"strings"
)

// delimiters leaves out what can be part of a number, a quote or a line end.
const delimiters = ",;\t |:~^!#$%&*/=@\\_\x1f\x01"

func isDelimiter(text string) bool { return len(text) == 1 && strings.Contains(delimiters, text) }

// separatorLine is Excel's way to name the delimiter.
var separatorLine = regexp.MustCompile(`^"?(?i:sep)=(.)"?[,;\t ]*(\r|\n|$)`)

func newCSVSource(lines *lineReader, start []byte, o *Options) *csvSource {
	delimiter := o.Delimiter
	if match := separatorLine.FindSubmatch(start); match != nil && isDelimiter(string(match[1])) {
		lines.skip = append(slices.Clone(lines.skip), 1)
		if delimiter == "" {
			delimiter = string(match[1])
		}
	}
	if delimiter != "" {
		return &csvSource{lineReader: lines, delimiter: delimiter[0]}
	}
	candidates := []byte{'\t', ';', ',', '|', ' '} // the earlier wins a tie
	s := &csvSource{lineReader: lines, delimiter: ','}
	if remembered := o.Model.GetReading().GetDelimiter(); isDelimiter(remembered) {
		s.delimiter, candidates = remembered[0], slices.Insert(candidates, 0, remembered[0])
	}
	if len(o.neededNames()) == 1 && slices.ContainsFunc(o.Model.GetFeatures(), isText) { // whose spaces are its own
		candidates = candidates[:len(candidates)-1]
	}
	var best float64
	for _, candidate := range candidates {
		if score := delimiterScore(&csvSource{lineReader: firstLines(start, lines.skip), delimiter: candidate}, o); score > best {
			s.delimiter, best = candidate, score
		}
	}
	return s
}

// delimiterScore is higher the more rows have one width and the more cells are
// numbers. The second tells 1,5;2,5 from 1,5,2,5. Nothing beats a first row
// that names the model's features.
func delimiterScore(s *csvSource, o *Options) float64 {
	const enoughRows, enoughCells = 100, 2000
	var rows, cells, numbers, commonest int
	widths := map[int]int{}
	var r record
	for rows < enoughRows && s.next(&r) == nil {
		if r.split(); r.filled() == 0 {
			continue
		}
		if rows++; rows == 1 && o.namesFeatures(&r) {
			return math.Inf(1)
		}
		if len(r.cells) == 1 {
			continue
		}
		widths[len(r.cells)]++
		commonest = max(commonest, widths[len(r.cells)])
		for _, c := range r.cells[:min(r.filled(), enoughCells/enoughRows)] {
			cells++
			if isValue(string(c.text)) {
				numbers++
			}
		}
	}
	if commonest == 0 {
		return 0
	}
	regular := float64(commonest) / float64(rows)
	score := regular * (1 + float64(numbers)/float64(cells))
	if s.delimiter == ' ' { // which also stands inside cells, and so needs more proof
		score = 0.9*score - 0.3
	}
	return score
}
