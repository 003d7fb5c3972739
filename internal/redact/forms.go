package redact

import (
	"encoding/base64"
	"encoding/json"
	"net/url"
	"regexp"
	"strconv"
	"strings"
)

const (
	longLine     = 16 // shorter lines of a document are mostly its syntax
	longFragment = 8  // shorter runs of base64 turn up by chance
)

// trivial matches what progress output is full of, and what takes no time to guess.
var trivial = regexp.MustCompile(`^(?i:|true|false|-?\d{1,5})$`)

// forms returns the spellings in which a value may turn up.
func forms(value string) []string {
	trimmed := strings.TrimSpace(value)
	if trivial.MatchString(trimmed) {
		return nil
	}
	all := append(escaped(trimmed), encoded(value)...)
	if trimmed != value {
		all = append(all, encoded(trimmed)...)
	}
	return append(all, longLines(trimmed)...)
}

func escaped(value string) []string {
	inner := func(quoted string) string { return quoted[1 : len(quoted)-1] }
	all := []string{
		value,
		inner(strconv.Quote(value)),
		strings.ReplaceAll(value, "'", "''"), // YAML's single quotes
		url.QueryEscape(value),
		url.PathEscape(value),
		url.User(value).String(),
	}
	for _, html := range []bool{true, false} {
		var quoted strings.Builder
		encoder := json.NewEncoder(&quoted)
		encoder.SetEscapeHTML(html)
		if encoder.Encode(value) == nil {
			all = append(all, inner(strings.TrimSpace(quoted.String())))
		}
	}
	return all
}

func encoded(value string) []string {
	var all []string
	for _, encoding := range []*base64.Encoding{base64.StdEncoding, base64.URLEncoding} {
		padded := encoding.EncodeToString([]byte(value))
		all = append(all, padded, strings.TrimRight(padded, "="))
		all = append(all, fragments(encoding, value)...)
	}
	return all
}

// fragments returns how a value reads inside a longer encoded text, such as "user:password".
// That depends on its offset modulo 3, and the characters at its ends depend on its neighbours.
func fragments(encoding *base64.Encoding, value string) []string {
	var all []string
	for offset := range 3 {
		text := encoding.EncodeToString(append(make([]byte, offset), value...))
		first, end := (offset*8+5)/6, (offset+len(value))*8/6
		if end-first >= longFragment {
			all = append(all, text[first:end])
		}
	}
	return all
}

// longLines covers a document that is shown indented, or in part.
func longLines(value string) []string {
	var lines []string
	for line := range strings.Lines(value) {
		line = strings.TrimSpace(line)
		if len(line) >= longLine && !strings.HasPrefix(line, "-----") {
			lines = append(lines, line)
		}
	}
	return lines
}
