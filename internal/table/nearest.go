package table

import "strings"

// longestCompared bounds the work of comparing two words, in characters.
const longestCompared = 80

// Nearest returns the candidate that word is likeliest a misspelling of: one that
// differs, ignoring case, in at most a quarter of its characters.
func Nearest(word string, candidates []string) (nearest string, found bool) {
	a, fewest := []rune(strings.ToLower(word)), longestCompared
	for _, candidate := range candidates {
		b := []rune(strings.ToLower(candidate))
		longer := max(len(a), len(b))
		if allowed := (longer + 1) / 4; longer <= longestCompared && longer-min(len(a), len(b)) <= allowed {
			if edits := editDistance(a, b); edits <= allowed && edits < fewest {
				nearest, found, fewest = candidate, true, edits
			}
		}
	}
	return nearest, found
}

// editDistance counts insertions, deletions, substitutions and swaps of
// neighbours (Damerau, 1964).
func editDistance(a, b []rune) int {
	var d [longestCompared + 1][longestCompared + 1]uint8
	for i := range len(a) + 1 {
		for j := range len(b) + 1 {
			switch {
			case i == 0 || j == 0:
				d[i][j] = uint8(i + j)
			case a[i-1] == b[j-1]:
				d[i][j] = d[i-1][j-1]
			case i > 1 && j > 1 && a[i-1] == b[j-2] && a[i-2] == b[j-1]:
				d[i][j] = 1 + min(d[i-1][j], d[i][j-1], d[i-2][j-2])
			default:
				d[i][j] = 1 + min(d[i-1][j], d[i][j-1], d[i-1][j-1])
			}
		}
	}
	return int(d[len(a)][len(b)])
}
