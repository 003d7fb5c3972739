package config

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"example.com/installer/internal/source"
)

// Limits that keep a slip of the finger from filling the memory.
const (
	maxIndex = 65535
	maxDepth = 100
)

// converter turns the text of a value, still escaped, into the value.
type converter func(string) (any, error)

// set applies "a.b=1,c[0]=x,d={y,z}", in the syntax of Helm's --set.
func set(values map[string]any, argument string, convert converter) error {
	for previous := ""; argument != ""; {
		key, rest, found := cutUnescaped(argument, "=")
		path, err := parsePath(strings.TrimSpace(key))
		if _, _, comma := cutUnescaped(key, ","); !found || comma || err != nil || len(path) > maxDepth {
			return notAnAssignment(previous)
		}
		var value any
		if value, argument, err = cutValue(rest, convert); err == nil {
			_, err = put(values, path, value)
		}
		if err != nil {
			return fmt.Errorf("%s: %w", key, err)
		}
		previous = key
	}
	return nil
}

// notAnAssignment does not quote the text, which may be the second half of a password.
func notAnAssignment(previous string) error {
	if previous == "" {
		return errors.New("expected KEY=VALUE, with a key such as a.b or a[0].b")
	}
	return fmt.Errorf(`expected KEY=VALUE after the value of %s; write \, for a comma in a value`, previous)
}

func cutValue(text string, convert converter) (value any, rest string, err error) {
	if !strings.HasPrefix(text, "{") {
		text, rest, _ = cutUnescaped(text, ",")
		value, err = convert(text)
		return value, rest, err
	}
	inner, rest, closed := cutUnescaped(text[1:], "}")
	if !closed || (rest != "" && rest[0] != ',') {
		return nil, "", errors.New(`a list is written {a,b}; write \{ to start a text with a brace`)
	}
	items := []any{}
	for more := inner != ""; more; {
		text, inner, more = cutUnescaped(inner, ",")
		if value, err = convert(text); err != nil {
			return nil, "", err
		}
		items = append(items, value)
	}
	return items, strings.TrimPrefix(rest, ","), nil
}

// put returns the container with the value at the path, making what is missing on the way.
func put(container any, path []step, value any) (any, error) {
	if len(path) == 0 {
		return value, nil
	}
	var err error
	if !path[0].bracket {
		values, ok := container.(map[string]any)
		if !ok {
			values = map[string]any{}
		}
		values[path[0].key], err = put(values[path[0].key], path[1:], value)
		return values, err
	}
	i, ok := path[0].position()
	if !ok || i > maxIndex {
		return nil, fmt.Errorf("an index is at most %d", maxIndex)
	}
	items, _ := container.([]any)
	items = append(items, make([]any, max(0, i+1-len(items)))...)
	items[i], err = put(items[i], path[1:], value)
	return items, err
}

// typed makes booleans, null and integers. All else is text, so that 1.10 and 007 keep their digits.
func typed(escaped string) (any, error) {
	text := unescape(escaped)
	switch lower := strings.ToLower(text); lower {
	case "true", "false":
		return lower == "true", nil
	case "null":
		return nil, nil
	}
	if number, err := strconv.ParseInt(text, 10, 64); err == nil && strconv.FormatInt(number, 10) == text {
		return number, nil
	}
	return text, nil
}

// fileText unescapes only commas, since Windows paths hold backslashes.
func fileText(escaped string) (any, error) {
	path := strings.ReplaceAll(escaped, `\,`, ",")
	data, err := source.ReadFile(path)
	if err != nil {
		return nil, err
	}
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	if err != nil || !utf8.Valid(text) {
		return nil, fmt.Errorf("%s is not text; a secret's file takes any bytes", path)
	}
	return string(text), nil
}
