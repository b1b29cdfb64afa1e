package tablefile

import (
	"slices"
	"strconv"
	"strings"

	"github.com/svmtree/svmtree/internal/problem"
	"github.com/svmtree/svmtree/internal/table"
	modelv1 "github.com/svmtree/svmtree/proto/svmtree/model/v1"
)

const none = -1

// layout says which of a file's columns hold what.
type layout struct {
	features             []int // in the order of the batch; none for one that the model does not use
	label, weight, group int   // or none
	labelAssumed         bool
	keep                 []int
	ignored              map[int]bool
	stated               map[int]modelv1.ColumnKind
}

func (h *head) layout() (l *layout, err error) {
	o := h.options
	l = &layout{ignored: map[int]bool{}, stated: map[int]modelv1.ColumnKind{}}
	for _, role := range []struct {
		option problem.Option
		given  string
		column *int
	}{{optionLabel, o.Label, &l.label}, {optionWeight, o.Weight, &l.weight}, {optionGroup, o.Group, &l.group}} {
		if *role.column = none; role.given == "" || (role.option == optionGroup && o.Model != nil) {
			continue
		}
		if *role.column, err = h.findColumn(role.given); err != nil {
			return nil, h.errorf("%v: %w", role.option, err)
		}
		if role.column != &l.label && *role.column == l.label {
			return nil, h.errorf("%v and %v name the same column", optionLabel, role.option)
		}
	}
	for _, given := range o.Keep {
		j, err := h.findColumn(given)
		if err != nil {
			return nil, h.errorf("%v: %w", optionKeep, err)
		}
		l.keep = append(l.keep, j)
	}
	// A later file need not have what training left out.
	ignored, err := h.findColumns(optionIgnore, o.Ignore, o.Model != nil && h.headed)
	if err != nil {
		return nil, err
	}
	for _, j := range ignored {
		l.ignored[j] = true
	}
	if o.Model.GetWideFeatures() > 0 && len(o.Model.GetFeatures()) == 0 {
		return nil, h.errorf("the model has %d sparse features, too many for a table: give the rows in LIBSVM's format", o.Model.GetWideFeatures())
	}
	if o.Model != nil {
		return l, h.matchModel(l)
	}
	if err := h.findStated(l); err != nil {
		return nil, err
	}
	return l, h.chooseFeatures(l)
}

func (h *head) findStated(l *layout) error {
	for _, list := range []struct {
		option problem.Option
		given  []string
		kind   modelv1.ColumnKind
	}{
		{optionText, h.options.Text, modelv1.ColumnKind_COLUMN_KIND_CATEGORY},
		{optionNumber, h.options.Number, modelv1.ColumnKind_COLUMN_KIND_NUMBER},
		{optionWords, h.options.Words, modelv1.ColumnKind_COLUMN_KIND_WORDS},
		{optionDate, h.options.Date, modelv1.ColumnKind_COLUMN_KIND_DATE},
	} {
		columns, err := h.findColumns(list.option, list.given, false)
		if err != nil {
			return err
		}
		for _, j := range columns {
			if earlier, ok := l.stated[j]; ok && earlier != list.kind {
				return h.errorf("%v: column %.80q is also given another kind", list.option, h.names[j])
			}
			l.stated[j], h.unused[j] = list.kind, false
		}
	}
	if l.group != none {
		l.stated[l.group], h.unused[l.group] = modelv1.ColumnKind_COLUMN_KIND_CATEGORY, false
	}
	return nil
}

// findColumns takes columns, the names of lists and structs, which stand for
// their members, and lists such as "id,name".
func (h *head) findColumns(option problem.Option, given []string, mayLack bool) (columns []int, err error) {
	for _, name := range given {
		j, err := h.findColumn(name)
		found := []int{j}
		if err != nil {
			if found = h.members(name); found == nil && strings.Contains(name, ",") {
				if found, err = h.findColumns(option, strings.Split(name, ","), mayLack); err != nil {
					return nil, err
				}
			} else if found == nil && name != "" && !mayLack {
				return nil, h.errorf("%v: %w", option, err)
			}
		}
		columns = append(columns, found...)
	}
	return columns, nil
}

func (h *head) members(parent string) (columns []int) {
	for j, name := range h.names {
		if rest, ok := strings.CutPrefix(name, parent); ok && rest != "" && (rest[0] == '[' || (rest[0] == '.' && h.header == nil)) {
			columns = append(columns, j)
		}
	}
	return columns
}

// itemName is the name of the column for one place in a list of numbers.
func itemName(list string, k int) string { return list + "[" + strconv.Itoa(k) + "]" }

// listName is the name of column j, or of the list that it is a place in.
func (h *head) listName(j int) string {
	if h.declared[j] == itemColumn {
		return h.names[j][:strings.LastIndexByte(h.names[j], '[')]
	}
	return h.names[j]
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
		return 0, problem.Invalid.Errorf("no header was found, so give a column's number from 1 to %d in place of %q, or use %v yes", len(h.names), given, optionHeader)
	}
	return 0, problem.Invalid.Errorf("%w; the file has %s", err, table.QuoteList(h.names))
}

// unclaimed lists the columns that no option has given another use.
func (h *head) unclaimed(l *layout) (columns []int) {
	for j := range h.names {
		if !h.unused[j] && j != l.label && j != l.weight && !l.ignored[j] {
			columns = append(columns, j)
		}
	}
	return columns
}

// chooseFeatures lays out a training file.
func (h *head) chooseFeatures(l *layout) error {
	l.features = h.unclaimed(l)
	for k := len(l.features) - 1; k >= 0 && h.options.Label == ""; k-- {
		j := l.features[k]
		if j != l.group && h.declared[j] != itemColumn && (l.label == none || (j == h.last && h.format == formatJSONL)) {
			l.label, l.labelAssumed = j, true
		}
	}
	l.features = slices.DeleteFunc(l.features, func(j int) bool { return j == l.label })
	if len(l.features) == 0 || l.label == none {
		return h.errorf("training needs a column of labels and at least one of features, but read as %s it has only %s; check %v and %v",
			h.formatName(), table.QuoteList(h.names), optionDelimiter, optionIgnore)
	}
	return nil
}

// namesAmong returns the names in their places, with all but these blanked.
func (h *head) namesAmong(columns []int) []string {
	names := make([]string, len(h.names))
	for _, j := range columns {
		names[j] = h.names[j]
	}
	return names
}
