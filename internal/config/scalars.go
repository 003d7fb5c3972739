package config

import (
	"errors"
	"reflect"
	"strconv"
	"time"
)

func (d *decoder) scalar(n *node, target reflect.Value, f field) {
	if !d.expect(n, scalar, f) {
		return
	}
	var err error
	switch target := target.Addr().Interface().(type) {
	case *string:
		d.text(n, target, f)
	case *bool:
		*target, err = parseBool(n)
	case *int:
		*target, err = parseCount(n)
	case *time.Duration:
		*target, err = parseDuration(n)
	}
	if err != nil {
		d.reject(n, "%s must be %w, not %q", f.key, err, n.text)
	}
}

// text takes any scalar as it was written, so that 1.10 and no stay what they look like.
func (d *decoder) text(n *node, target *string, f field) {
	if n.text == "" {
		d.refuseEmpty(n, f)
		return
	}
	text, err := d.formatted(f.format, n.text)
	if err != nil {
		d.reject(n, "%s: %s %w", f.key, quote(f.format, n.text), err)
		return
	}
	*target = text
	if f.role != "" {
		d.mentions = append(d.mentions, mention{role: f.role, name: text, line: n.line, in: d.component})
	}
}

// The errors of these parsers complete "KEY must be ...".

func parseBool(n *node) (bool, error) {
	switch n.value {
	case true, "true":
		return true, nil
	case false, "false":
		return false, nil
	}
	return false, errors.New("true or false")
}

func parseCount(n *node) (int, error) {
	count, err := strconv.Atoi(n.text)
	if err != nil || count < 0 {
		return 0, errors.New("a whole number, 0 or more")
	}
	return count, nil
}

func parseDuration(n *node) (time.Duration, error) {
	duration, err := time.ParseDuration(n.text)
	if err != nil || duration <= 0 {
		return 0, errors.New("a positive duration such as 90s, 10m or 720h")
	}
	return duration, nil
}
