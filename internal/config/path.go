package config

import (
	"errors"
	"regexp"
	"strconv"
	"strings"
)

// step is a key of a mapping, or, if it was in brackets, an index of a list.
type step struct {
	key     string
	bracket bool
}

func (s step) position() (int, bool) {
	i, err := strconv.Atoi(s.key)
	return i, err == nil && i >= 0
}

var (
	segment = regexp.MustCompile(`^((?:[^\\\[]|\\.)+)((?:\[\d+\])*)$`)
	escape  = regexp.MustCompile(`(?s)\\(.)`)
)

// parsePath reads a.b[0].c, where a backslash makes the next character part of the key. It returns at least one step.
func parsePath(text string) ([]step, error) {
	var path []step
	for {
		head, rest, more := cutUnescaped(text, ".")
		match := segment.FindStringSubmatch(head)
		if match == nil {
			return nil, errors.New("expected a key such as a.b or a[0].b")
		}
		path = append(path, step{key: unescape(match[1])})
		for _, index := range strings.FieldsFunc(match[2], func(r rune) bool { return r == '[' || r == ']' }) {
			path = append(path, step{key: index, bracket: true})
		}
		if text = rest; !more {
			return path, nil
		}
	}
}

// cutUnescaped is strings.Cut that passes over a separator with a backslash before it.
func cutUnescaped(text, separator string) (before, after string, found bool) {
	for i := 0; i < len(text); i++ {
		if text[i] == '\\' {
			i++
		} else if strings.HasPrefix(text[i:], separator) {
			return text[:i], text[i+len(separator):], true
		}
	}
	return text, "", false
}

func unescape(text string) string { return escape.ReplaceAllString(text, "$1") }
