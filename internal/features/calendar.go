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

// datePart encodes the weekday, month or hour of a date. It is held to what training saw: a
// part that hardly varied can have a large weight, which would put another month far from every row.
type datePart struct {
	feature         int
	part            modelv1.CalendarPart
	least, greatest float32
	output
}

func newDatePart(f int, feature *modelv1.Feature, k int, out output) datePart {
	d := datePart{f, feature.GetCalendar()[k], -1, 1, out}
	if ranges := feature.GetCalendarRanges(); len(ranges) > 0 {
		d.least, d.greatest = ranges[2*k], ranges[2*k+1]
	}
	return d
}

func (d *datePart) encode(seconds float64) float32 {
	return d.value * min(max(calendarValue(d.part, seconds), d.least), d.greatest)
}

func calendarRangesFit(f *modelv1.Feature) bool {
	ranges := f.GetCalendarRanges()
	return len(ranges) == 0 ||
		len(ranges) == 2*len(f.GetCalendar()) && !slices.ContainsFunc(ranges, func(end float32) bool { return !(end >= -1 && end <= 1) })
}

// maxSeconds is far past any real date, and well within what time.Unix takes.
const maxSeconds = 1e15

// calendarValue returns a part of a date, from -1 to 1, or 0 for a gap.
func calendarValue(part modelv1.CalendarPart, seconds float64) float32 {
	if !(math.Abs(seconds) <= maxSeconds) {
		return 0
	}
	date := time.Unix(int64(math.Floor(seconds)), 0).UTC()
	value, last := date.Hour(), 23
	switch part {
	case modelv1.CalendarPart_CALENDAR_PART_WEEKDAY:
		value, last = (int(date.Weekday())+6)%7, 6 // from Monday, which keeps the weekend together
	case modelv1.CalendarPart_CALENDAR_PART_MONTH:
		value, last = int(date.Month())-1, 11
	default:
	}
	return float32(2*value-last) / float32(last)
}

// varyingParts returns the parts in which some dates differ, and the least and greatest value of each.
func varyingParts(dates []float64) (parts []modelv1.CalendarPart, ranges []float32) {
	for _, part := range calendarParts {
		least, greatest := float32(1), float32(-1)
		for _, date := range dates {
			value := calendarValue(part, date)
			least, greatest = min(least, value), max(greatest, value)
		}
		if least < greatest {
			parts, ranges = append(parts, part), append(ranges, least, greatest)
		}
	}
	return parts, ranges
}
