package config

import (
	"fmt"
	"slices"

	"example.com/installer/internal/source"
)

// problems collects what is wrong with one file.
type problems struct {
	file string
	all  []problem
}

type problem struct {
	line int
	err  error
	// certain is set if no choice of values would mend it.
	certain bool
	// whileEnabled is set if the values caused it, and it does not matter with that component off.
	whileEnabled *Component
}

func (p *problems) at(line int) source.Position { return source.Position{File: p.file, Line: line} }

// malformed reports a problem that no choice of values would mend.
func (p *problems) malformed(line int, format string, args ...any) {
	p.all = append(p.all, problem{line: line, err: p.at(line).Errorf(format, args...), certain: true})
}

// invalid reports a problem that might depend on the values.
func (p *problems) invalid(line int, format string, args ...any) {
	p.all = append(p.all, problem{line: line, err: p.at(line).Errorf(format, args...)})
}

func (p *problems) anyCertain() bool {
	return slices.ContainsFunc(p.all, func(p problem) bool { return p.certain })
}

// err returns the problems in line order, each once although an alias may repeat it.
func (p *problems) err() error {
	slices.SortStableFunc(p.all, func(a, b problem) int { return a.line - b.line })
	var errs []error
	seen := map[string]bool{}
	for _, problem := range p.all {
		if text := problem.err.Error(); !seen[text] && (problem.whileEnabled == nil || problem.whileEnabled.Enabled) {
			seen[text] = true
			errs = append(errs, problem.err)
		}
	}
	return source.Join(errs...)
}

// suggest returns the end of a message about an unknown word.
func suggest(word string, known []string) string {
	if nearest := source.Nearest(word, known); nearest != "" {
		return fmt.Sprintf("; did you mean %q?", nearest)
	}
	const fewEnoughToList = 16
	if len(known) == 0 || len(known) > fewEnoughToList {
		return ""
	}
	return "; expected " + either(known)
}

// either returns "a, b or c".
func either(words []string) string {
	text := words[0]
	for i, word := range words[1:] {
		if i == len(words)-2 {
			return text + " or " + word
		}
		text += ", " + word
	}
	return text
}
