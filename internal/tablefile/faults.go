package tablefile

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/svmtree/svmtree/internal/problem"
)

// Refusal reports every fault in the rows.
type Refusal struct {
	error
	// Remedies, added to the options, get past all of them. There are none if
	// some fault can only be mended in the file.
	Remedies []Remedy
}

func (r *Refusal) Unwrap() error { return r.error }

// Remedy is one more option.
type Remedy struct {
	Option problem.Option
	Value  string
}

var legacyEncoding = Remedy{optionEncoding, "windows-1252"}

// errFaulty says that a row's faults have been noted.
var errFaulty = errors.New("the row is faulty")

// Bounds on a refusal, and on the command that its remedies make.
const (
	mostFaults = 50
	mostLines  = 1000
	mostWords  = 8
)

// fault is all the cells of one column, or all the rows, that are wrong for one cause.
type fault struct {
	cause  *cause
	column string
	first  error // about the first

	count int
	rows  []span   // the first few
	words []string // the first few different cells
}

// span is where a row starts, as in Batch.Lines, and how many more lines it takes.
type span struct{ line, more int }

type faultKey struct {
	cause  *cause
	column string
}

// faults collects what is wrong with the rows.
type faults struct {
	list        []*fault
	byKey       map[faultKey]*fault
	missingSeen []string
	inStyle     bool // more rows could show that a file is in another style
}

func (fs *faults) has(f fault) bool { return fs.byKey[faultKey{f.cause, f.column}] != nil }

// add notes one more cell or row, and returns errFaulty.
func (fs *faults) add(added fault, row span, text string) error {
	key := faultKey{added.cause, added.column}
	f := fs.byKey[key]
	if f == nil {
		if f = &added; fs.byKey == nil {
			fs.byKey = map[faultKey]*fault{}
		}
		fs.byKey[key], fs.list = f, append(fs.list, f)
	}
	if f.count++; len(f.rows) <= mostLines {
		f.rows = append(f.rows, row)
	}
	if len(f.words) <= mostWords && !slices.Contains(f.words, text) {
		f.words = append(f.words, text)
	}
	fs.inStyle = fs.inStyle || slices.Contains([]*cause{unclearMark, otherMark, unclearOrder, otherOrder}, f.cause)
	return errFaulty
}

// refusal lists the faults, and then the error that ended the search, if one did.
func (fs *faults) refusal(r *Reader, fatal error) error {
	var errs []error
	for _, f := range fs.list[:min(len(fs.list), mostFaults)] {
		errs = append(errs, f.describe(r))
	}
	if more := len(fs.list) - mostFaults; more > 0 {
		errs = append(errs, fmt.Errorf("and %d more", more))
	}
	refusal := &Refusal{}
	if fatal != nil {
		errs = append(errs, fatal)
	} else {
		refusal.Remedies = fs.remedies(r)
	}
	if refusal.error = errs[0]; len(errs) > 1 {
		refusal.error = problem.Invalid.Errorf("there are several problems:\n%w", errors.Join(errs...))
	}
	return refusal
}

func (f *fault) describe(r *Reader) error {
	switch f.count {
	case 1:
		return f.first
	case 2:
		return fmt.Errorf("%w (likewise %s)", f.first, r.Place(f.rows[1].line))
	}
	return fmt.Errorf("%w (likewise %s and %d more)", f.first, r.Place(f.rows[1].line), f.count-2)
}

// mendedCells counts the faults whose rows need not be skipped.
func (fs *faults) mendedCells() (n int) {
	for _, f := range fs.list {
		if f.cause.remedy != skipLines {
			n += f.count
		}
	}
	return n
}

func (fs *faults) remedies(r *Reader) (remedies []Remedy) {
	var lines []int
	var words []string
	add := func(option problem.Option, value string) {
		if !slices.ContainsFunc(remedies, func(earlier Remedy) bool {
			return earlier.Option == option && (earlier.Value == value || option == optionDecimal || option == optionDateOrder)
		}) {
			remedies = append(remedies, Remedy{option, value})
		}
	}
	for _, f := range fs.list {
		switch remedy := f.cause.remedy; {
		case remedy == takeAsMissing && len(f.words) <= mostWords:
			words = append(words, f.words...)
		case (remedy == takeAsMissing || remedy == readAsText) && r.plan.training && !r.plan.isStated(f.column):
			add(optionText, f.column)
		case remedy == ignoreColumn && r.plan.training && f.column != r.plan.summary.GetTraining().GetLabelColumn():
			add(optionIgnore, f.column)
		case remedy == nameEncoding:
			add(legacyEncoding.Option, legacyEncoding.Value)
		case remedy == nameDecimal: // the mark in the cell is likelier to separate thousands
			add(optionDecimal, map[bool]string{true: ".", false: ","}[strings.Contains(f.words[0], ",")])
		case remedy == nameDateOrder: // only the United States put the month first, and write slashes
			add(optionDateOrder, map[bool]string{true: "mdy", false: "dmy"}[strings.Contains(f.words[0], "/")])
		default:
			for _, row := range f.rows {
				for k := range min(row.more, mostLines) + 1 {
					lines = append(lines, row.line+k)
				}
			}
			// Lines are skipped in every file, and an answer is wanted for each row of data.
			// To skip most of a file mends nothing.
			if len(lines) > mostLines || f.count > r.soundRows+fs.mendedCells() || len(r.inputs) > 1 || (remedy != skipLines && !r.plan.training) {
				return nil
			}
		}
	}
	if words != nil && len(r.options.Missing) == 0 { // the words replace the usual ones
		words = append(words, fs.missingSeen...)
	}
	for _, word := range words {
		add(optionMissing, word)
	}
	if lines != nil {
		var numbers []string
		for _, line := range slices.Compact(slices.Sorted(slices.Values(lines))) {
			numbers = append(numbers, strconv.Itoa(line))
		}
		add(optionSkipLines, strings.Join(numbers, ","))
	}
	return remedies
}
