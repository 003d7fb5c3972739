package source

import (
	"strings"

	"github.com/agnivade/levenshtein"
)

// Nearest returns the known word that word is most likely a misspelling of, or "" if none is near.
// The order of known does not matter.
func Nearest(word string, known []string) string {
	word = strings.ToLower(word)
	// Two edits are one swap of letters, but would turn any very short word into any other.
	allowed := max(min(len(word)/2, 2), min(len(word)/3, 4))
	best, least := "", 2*(allowed+1)
	for _, candidate := range known {
		score := 2 * levenshtein.ComputeDistance(word, strings.ToLower(candidate))
		if len(candidate) != len(word) { // On a tie, swapped letters are the likelier slip.
			score++
		}
		if score < least || score == least && candidate < best {
			best, least = candidate, score
		}
	}
	return best
}
