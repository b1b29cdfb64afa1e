package main

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// header starts a Markdown table.
func header(columns ...string) {
	fmt.Println()
	line(columns...)
	fmt.Println("|" + strings.Join(slices.Repeat([]string{"---"}, len(columns)), "|") + "|")
}

func line(cells ...string) { fmt.Println("| " + strings.Join(cells, " | ") + " |") }

// figure keeps three significant digits, or all of those before the point.
func figure(value float64) string {
	if value >= 100 {
		return strconv.FormatFloat(value, 'f', 0, 64)
	}
	return strconv.FormatFloat(value, 'g', 3, 64)
}

func duration(seconds float64) string {
	switch {
	case seconds >= 1:
		return figure(seconds) + " s"
	case seconds >= 1e-3:
		return figure(seconds*1e3) + " ms"
	default:
		return figure(seconds*1e6) + " µs"
	}
}

func times(ratio float64) string { return figure(ratio) + "x" }

func percent(share float64) string { return fmt.Sprintf("%.2f%%", 100*share) }

func mebibytes(bytes int64) string { return fmt.Sprint(bytes>>20, " MiB") }

// atLeast shows a ratio with its target, and marks it if it falls short.
func atLeast(ratio, target float64) string {
	return against(times(ratio), "≥ "+times(target), ratio >= target)
}

func atMost(ratio, target float64) string {
	return against(times(ratio), "≤ "+times(target), ratio <= target)
}

func against(value, target string, met bool) string {
	if !met {
		target = "SHORT of " + target
	}
	return fmt.Sprintf("**%s** (%s)", value, target)
}
