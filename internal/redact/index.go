package redact

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// prefixLength is both the size of the index's keys and the length below which only whole words match.
const prefixLength = 6

// index finds any of its patterns at a cost that does not grow with their number.
type index struct {
	patterns map[string]bool
	lengths  map[string][]int // of the patterns with a prefix, ascending
	short    bool             // whether any pattern is shorter than a prefix
}

func (x *index) add(pattern string) {
	if x.patterns == nil {
		x.patterns, x.lengths = map[string]bool{}, map[string][]int{}
	}
	x.patterns[pattern] = true
	if len(pattern) < prefixLength {
		x.short = true
		return
	}
	prefix := pattern[:prefixLength]
	if i, found := slices.BinarySearch(x.lengths[prefix], len(pattern)); !found {
		x.lengths[prefix] = slices.Insert(x.lengths[prefix], i, len(pattern))
	}
}

func (x *index) remove(pattern string) { delete(x.patterns, pattern) }

// replace tries every offset, also inside a match, so that overlapping patterns leave no remainder.
func (x *index) replace(text, mask string) string {
	if len(x.patterns) == 0 {
		return text
	}
	var out strings.Builder
	covered := 0
	for i := range len(text) {
		length := x.longestAt(text, i)
		if length > 0 && i >= covered {
			out.WriteString(text[covered:i])
			out.WriteString(mask)
		}
		if length > 0 {
			covered = max(covered, i+length)
		}
	}
	out.WriteString(text[covered:])
	return out.String()
}

func (x *index) longestAt(text string, i int) int {
	rest := text[i:]
	if len(rest) >= prefixLength {
		for _, length := range slices.Backward(x.lengths[rest[:prefixLength]]) {
			if length <= len(rest) && x.patterns[rest[:length]] {
				return length
			}
		}
	}
	if before, _ := utf8.DecodeLastRuneInString(text[:i]); !x.short || inWord(before) {
		return 0
	}
	return x.wordAt(rest)
}

func (x *index) wordAt(text string) int {
	for length := min(prefixLength-1, len(text)); length > 0; length-- {
		if after, _ := utf8.DecodeRuneInString(text[length:]); !inWord(after) && x.patterns[text[:length]] {
			return length
		}
	}
	return 0
}

func inWord(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }
