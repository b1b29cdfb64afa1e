package table

import (
	"fmt"
	"strings"
)

// NearMatches points out the first few labels that look like misspelt classes,
// or returns "".
func NearMatches(labels, classes []string) string {
	const mostTried, mostNamed = 20, 3
	var named []string
	for _, label := range labels[:min(len(labels), mostTried)] {
		if class, found := Nearest(label, classes); found && len(named) < mostNamed {
			named = append(named, fmt.Sprintf("%q is close to %q", label, class))
		}
	}
	return strings.Join(named, ", ")
}
