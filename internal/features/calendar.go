package features

import (
	"math"
	"slices"
	"time"

	modelv1 "github.com/svmtree/svmtree/proto/svmtree/model/v1"
)

var calendarParts = []modelv1.CalendarPart{
	modelv1.CalendarPart_CALENDAR_PART_WEEKDAY, modelv1.CalendarPart_CALENDAR_PART_MONTH, modelv1.CalendarPart_CALENDAR_PART_HOUR,
}

// cycles has each part's greatest value, counted from 0, and the seconds from one value to the next.
var cycles = [...]struct {
	last int32
	step float64
}{
	modelv1.CalendarPart_CALENDAR_PART_WEEKDAY: {6, 24 * 3600},
	modelv1.CalendarPart_CALENDAR_PART_MONTH:   {11, 30 * 24 * 3600},
	modelv1.CalendarPart_CALENDAR_PART_HOUR:    {23, 3600},
}

// datePart encodes the weekday, month or hour of a date. It is held to what training saw: a
// part that hardly varied can have a large weight, which would put another month far from every row.
type datePart struct {
	feature         int
	part            modelv1.CalendarPart
	least, greatest int32
	output
}

func newDatePart(f int, feature *modelv1.Feature, k int, out output) datePart {
	part := feature.GetCalendar()[k]
	d := datePart{f, part, 0, cycles[part].last, out}
	if ranges := feature.GetCalendarRanges(); len(ranges) > 0 {
		d.least, d.greatest = ranges[2*k], ranges[2*k+1]
	}
	return d
}

// encode scales the part from -1 to 1. A gap counts as the middle of the range.
func (d *datePart) encode(seconds float64) float32 {
	last, twice := cycles[d.part].last, d.least+d.greatest
	if value, ok := calendarValue(d.part, seconds); ok {
		if value < d.least || value > d.greatest {
			after, before := (value-d.greatest+last+1)%(last+1), (d.least-value+last+1)%(last+1)
			if value = d.greatest; before < after {
				value = d.least
			}
		}
		twice = 2 * value
	}
	return d.value * (float32(twice-last) / float32(last))
}

func calendarRangesFit(f *modelv1.Feature) bool {
	ranges := f.GetCalendarRanges()
	if len(ranges) != 2*len(f.GetCalendar()) {
		return len(ranges) == 0
	}
	for k, part := range f.GetCalendar() {
		if !slices.IsSorted([]int32{0, ranges[2*k], ranges[2*k+1], cycles[part].last}) {
			return false
		}
	}
	return true
}

// maxSeconds is far past any real date, and well within what time.Unix takes.
const maxSeconds = 1e15

// calendarValue returns a part of a date, counted from 0, or false for a gap.
func calendarValue(part modelv1.CalendarPart, seconds float64) (int32, bool) {
	if !(math.Abs(seconds) <= maxSeconds) {
		return 0, false
	}
	date := time.Unix(int64(math.Floor(seconds)), 0).UTC()
	switch part {
	case modelv1.CalendarPart_CALENDAR_PART_WEEKDAY:
		return (int32(date.Weekday()) + 6) % 7, true // from Monday, which keeps the weekend together
	case modelv1.CalendarPart_CALENDAR_PART_MONTH:
		return int32(date.Month()) - 1, true
	default:
		return int32(date.Hour()), true
	}
}

// varyingParts returns the parts in which the dates of column j differ, and the least and greatest value of each.
// Dates that do not go round a part's cycle cannot tell it from the passing of time, and next January would count as the past.
func (c *Columns) varyingParts(j int) (parts []modelv1.CalendarPart, ranges []int32) {
	for _, part := range calendarParts {
		cycle := cycles[part]
		if col := &c.columns[j]; col.greatest-col.least < cycle.step*float64(cycle.last) {
			continue
		}
		least, greatest := cycle.last, int32(0)
		for i := 0; i < c.table.Rows && greatest-least < cycle.last; i++ {
			if value, ok := calendarValue(part, c.table.Row(i)[j]); ok {
				least, greatest = min(least, value), max(greatest, value)
			}
		}
		if least < greatest {
			parts, ranges = append(parts, part), append(ranges, least, greatest)
		}
	}
	return parts, ranges
}
