package notation_test

import (
	"strings"
	"testing"
	"time"

	"github.com/svmtree/svmtree/internal/table/notation"
)

func TestAmounts(t *testing.T) {
	for _, c := range []struct {
		text  string
		value float64
		unit  string
	}{
		{"-$1,234.50", -1234.5, "$"}, {"$-5", -5, "$"}, {"(£ 7)", -7, "£"}, {"R$ 1.234,5", 1234.5, "R$"}, {"EUR 3", 3, "EUR"},
		{"1\u202f234,5\u00a0€", 1234.5, "€"}, {"−1'300", -1300, ""}, {"12,34,567", 1234567, ""}, {"0,123", 0.123, ""}, {"1,5E+3", 1500, ""},
		{"0.7%", 0.007, "%"}, {"2 years", 2, "year"}, {"5ms", 5, "ms"}, {"-3.5 °C", -3.5, "°C"}, {"80 km/h", 80, "km/h"},
		{"1:05 PM", 47100, notation.Clock}, {"12:00 am", 0, notation.Clock}, {"-0:01:30.5", -90.5, notation.Clock},
		{"2 days, 1:00:00", 176400, notation.Clock}, {"-1 days +23:00:00", -3600, notation.Clock}, {"P1DT1H2.5S", 90002.5, notation.Clock},
	} {
		v := notation.Parse(c.text)
		if got, ok := v.In(notation.Style{}); !ok || got != c.value || v.Unit != c.unit || v.Kind != notation.Number {
			t.Errorf("%q: got %v %q, %v", c.text, got, v.Unit, ok)
		}
	}
}

func TestWords(t *testing.T) {
	const words = "|-|.|$|%|e5|0x1p2|1_000|1,23,4|12 34|10+|<5|1-5|1/2|ALL123|INV 1001|$5 kg|1.2.10|10.0.0.1|12345-6789|" +
		"May|Dec-15|2024-13|2024-02-30|31/31/2024|1/2-2024|2024-01-01 25:00|2024-01-01 10:00 EST|4:3|P12D|PTSD"
	for text := range strings.SplitSeq(words, "|") {
		if v := notation.Parse(text); v.Kind != notation.Word {
			t.Errorf("%q is read as %+v", text, v)
		}
	}
}

// TestDates takes package time for its oracle.
func TestDates(t *testing.T) {
	layouts := map[time.Duration][]string{
		24 * time.Hour:   {"2006-01-02", "2006/1/2", "02.01.2006", "2/1/06", "2 Jan 2006", "02-Jan-06", "02Jan2006", "January 2, 2006", "Monday, 2 January 2006", "2006年1月2日"},
		time.Minute:      {"2006-01-02 15:04", "2/1/2006 3:04 PM", "Jan 2, 2006 at 3:04pm"},
		time.Second:      {time.DateTime, time.ANSIC, time.RFC1123, time.RFC1123Z, time.RFC3339, "2006-01-02 15:04:05 -07", "2006-01-02 15:04:05 -0700 UTC"},
		time.Millisecond: {time.RFC3339Nano, "2006-01-02 15:04:05.000000", "2006-01-02 15:04:05,000"},
	}
	for step, list := range layouts {
		for _, layout := range list {
			for ms := int64(-3e10); ms < 3e12; ms += 9_876_543_211 {
				when := time.UnixMilli(ms).UTC().Truncate(step)
				if strings.Contains(layout, "07") {
					when = when.In(time.FixedZone("", -3*3600))
				}
				v := notation.Parse(when.Format(layout))
				got, ok := v.In(notation.Style{Order: notation.DayFirst})
				if want := notation.ToMillisecond(float64(when.UnixMilli()) / 1000); !ok || v.Kind != notation.Date || got != want {
					t.Fatalf("%q: got %v, want %v", when.Format(layout), got, want)
				}
			}
		}
	}
}

func TestAnAmbiguousCellNeedsAStyle(t *testing.T) {
	for text, want := range map[string][2]float64{"1,234": {1234, 1.234}, "1.234": {1.234, 1234}, "01/02/1970": {86400, 31 * 86400}} {
		v := notation.Parse(text)
		first, _ := v.In(notation.Style{Decimal: notation.Point, Order: notation.MonthFirst})
		second, _ := v.In(notation.Style{Decimal: notation.Comma, Order: notation.DayFirst})
		if _, guessed := v.In(notation.Style{}); guessed || [2]float64{first, second} != want {
			t.Errorf("%q: got %v and %v; read with no style: %v", text, first, second, guessed)
		}
	}
}
