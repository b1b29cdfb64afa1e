// Package markdown prints the tables of the benchmark and the experiments to
// standard output, ready for the docs.
package markdown

import (
	"fmt"
	"strconv"
	"strings"
)

// Header starts a table.
func Header(columns ...string) {
	fmt.Println()
	Line(columns...)
	fmt.Println("|" + strings.Repeat("---|", len(columns)))
}

// Line adds a row to a table.
func Line(cells ...string) { fmt.Println("| " + strings.Join(cells, " | ") + " |") }

// Figure keeps three significant digits, or all of those before the point.
func Figure(value float64) string {
	if value >= 100 {
		return strconv.FormatFloat(value, 'f', 0, 64)
	}
	return strconv.FormatFloat(value, 'g', 3, 64)
}

// Duration writes seconds in the unit that suits them.
func Duration(seconds float64) string {
	switch {
	case seconds >= 1:
		return Figure(seconds) + " s"
	case seconds >= 1e-3:
		return Figure(seconds*1e3) + " ms"
	default:
		return Figure(seconds*1e6) + " µs"
	}
}
