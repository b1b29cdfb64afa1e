package main

import (
	"fmt"

	"github.com/svmtree/svmtree/bench/internal/markdown"
)

func times(ratio float64) string { return markdown.Figure(ratio) + "x" }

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
