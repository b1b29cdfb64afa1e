package tablefile

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/svmtree/svmtree/internal/table"
)

const none = -1

// layout says which of a file's columns hold what.
type layout struct {
	features      []int // in the order of the batch
	label, weight int   // or none
	keep, ignore  []int
	text          []int
}

func (h *head) layout() (*layout, error) {
	l := &layout{label: none, weight: none}
	o := h.options
	var label, weight []int
	for _, flag := range []struct {
		name    string
		given   []string
		columns *[]int
	}{
		{"--label", []string{o.Label}, &label}, {"--weight", []string{o.Weight}, &weight},
		{"--ignore", h.splitLists(o.Ignore), &l.ignore}, {"--keep", o.Keep, &l.keep}, {"--text", h.splitLists(o.Text), &l.text},
	} {
		for _, given := range flag.given {
			if given == "" && flag.name != "--keep" {
				continue
			}
			j, err := h.findColumn(given)
			// A file to classify need not have what training left out.
			if err != nil && o.Model != nil && h.headed && (flag.name == "--ignore" || flag.name == "--text") {
				continue
			}
			if err != nil {
				return nil, h.errorf("%s: %w", flag.name, err)
			}
			*flag.columns = append(*flag.columns, j)
		}
	}
	if label != nil {
		l.label = label[0]
	}
	if weight != nil {
		if l.weight = weight[0]; l.weight == l.label {
			return nil, h.errorf("--label and --weight name the same column")
		}
	}
	if o.Model != nil {
		return l, h.matchModel(l)
	}
	return l, h.chooseFeatures(l)
}

// splitLists reads "id,name" as two columns, unless one column has that name.
func (h *head) splitLists(given []string) (columns []string) {
	for _, list := range given {
		if _, err := h.findColumn(list); err == nil {
			columns = append(columns, list)
		} else {
			columns = append(columns, strings.Split(list, ",")...)
		}
	}
	return columns
}

// findColumn finds a column by its name, or else by its number from 1.
func (h *head) findColumn(given string) (int, error) {
	found, err := table.MatchNames([]string{table.Normalise(given)}, h.names)
	if err == nil {
		return found[0], nil
	}
	if n, err := strconv.Atoi(given); err == nil && n >= 1 && n <= len(h.names) {
		return n - 1, nil
	}
	if !h.headed {
		return 0, fmt.Errorf("no header was found, so give a column's number from 1 to %d in place of %q, or use --header yes", len(h.names), given)
	}
	return 0, fmt.Errorf("%w; the file has %s", err, table.QuoteList(h.names))
}

// unclaimed lists the columns that no flag has given another use.
func (h *head) unclaimed(l *layout) []int {
	var columns []int
	for j := range h.names {
		if !h.unused[j] && j != l.label && j != l.weight && !slices.Contains(l.ignore, j) {
			columns = append(columns, j)
		}
	}
	return columns
}

// chooseFeatures lays out a training file.
func (h *head) chooseFeatures(l *layout) error {
	l.features = h.unclaimed(l)
	if l.label == none && len(l.features) > 0 {
		k := len(l.features) - 1
		if own := slices.Index(l.features, h.last); h.headed && h.headerLine == 0 && own >= 0 {
			k = own
		}
		l.label = l.features[k]
		l.features = slices.Delete(l.features, k, k+1)
	}
	if len(l.features) == 0 {
		return h.errorf("training needs a column of labels and at least one of features, but read as %s it has only %s; check --delimiter and --ignore",
			h.format, table.QuoteList(h.names))
	}
	if _, err := table.MatchNames(h.namesOf(append([]int{l.label}, l.features...)), h.namesAmong(append([]int{l.label}, l.features...))); err != nil {
		return h.errorf("%w: rename one, or leave it out with --ignore and its number", err)
	}
	return nil
}

func (h *head) namesOf(columns []int) []string {
	names := make([]string, len(columns))
	for k, j := range columns {
		names[k] = h.names[j]
	}
	return names
}

// namesAmong returns the names in their places, with all but these blanked.
func (h *head) namesAmong(columns []int) []string {
	names := make([]string, len(h.names))
	for _, j := range columns {
		names[j] = h.names[j]
	}
	return names
}
