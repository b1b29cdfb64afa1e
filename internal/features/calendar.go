package features

import (
	"math"
	"time"

	modelv1 "github.com/svmtree/svmtree/proto/svmtree/model/v1"
)

var calendarParts = []modelv1.CalendarPart{
	modelv1.CalendarPart_CALENDAR_PART_WEEKDAY, modelv1.CalendarPart_CALENDAR_PART_MONTH, modelv1.CalendarPart_CALENDAR_PART_HOUR,
}

// datePart encodes the weekday, month or hour of a date.
type datePart struct {
	feature int
	part    modelv1.CalendarPart
	output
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

// varyingParts returns the parts in which some dates differ.
func varyingParts(dates []float64) (parts []modelv1.CalendarPart) {
	for _, part := range calendarParts {
		for _, date := range dates {
			if calendarValue(part, date) != calendarValue(part, dates[0]) {
				parts = append(parts, part)
				break
			}
		}
	}
	return parts
}
