package config

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// part is a piece of a scalar: text, or the inside of a ${...}.
type part struct {
	text      string
	reference bool
}

func split(text string) ([]part, error) {
	var parts []part
	for text != "" {
		before, after, found := strings.Cut(text, "${")
		if !found {
			return append(parts, part{text: text}), nil
		}
		if strings.HasSuffix(before, "$") {
			parts, text = append(parts, part{text: before + "{"}), after
			continue
		}
		name, rest, closed := strings.Cut(after, "}")
		if !closed {
			return nil, errors.New("a ${ is not closed; write $${ for a literal one")
		}
		if before != "" {
			parts = append(parts, part{text: before})
		}
		parts, text = append(parts, part{text: strings.TrimSpace(name), reference: true}), rest
	}
	return parts, nil
}

// substitute returns the node with its references resolved, or nil after a problem.
func (d *decoder) substitute(n *node) *node {
	mentions := d.mentions
	resolved, text := d.expand(n)
	if text != nil {
		d.mentions = mentions // whether those secrets exist is beside the point
		d.malformed(n.line, "${secrets...} can be used only in a secret's value and in an override's patch")
		return nil
	}
	return resolved
}

// expand resolves all references but those to secrets. It returns a node if there are none of those,
// else a template, and neither after a problem.
func (d *decoder) expand(n *node) (*node, template) {
	if n.fromValue || !strings.Contains(n.text, "${") {
		return n, nil
	}
	d.references++
	parts, err := split(n.text)
	if err != nil {
		d.malformed(n.line, "%w", err)
		return nil, nil
	}
	if len(parts) == 1 && parts[0].reference && !isSecret(parts[0].text) {
		return d.lookup(parts[0].text, n.line), nil
	}
	text, ok := d.template(parts, n.line)
	switch {
	case !ok:
		return nil, nil
	case slices.ContainsFunc(text, func(p piece) bool { return p.secret != nil }):
		return nil, text
	}
	joined, _ := text.join(nil) // only a secret can fail
	return nodeOf(joined, n.line), nil
}

func (d *decoder) template(parts []part, line int) (template, bool) {
	before := len(d.all)
	text := make(template, len(parts))
	for i, p := range parts {
		switch {
		case !p.reference:
			text[i].text = p.text
		case isSecret(p.text):
			text[i].secret = &SecretRef{}
			name := strings.TrimPrefix(p.text, "secrets.")
			d.mentions = append(d.mentions, mention{role: usesKey, name: name, line: line, in: d.component, bind: text[i].secret})
		default:
			text[i].text = d.lookupText(p.text, line)
		}
	}
	return text, len(d.all) == before
}

func isSecret(reference string) bool { return strings.HasPrefix(reference, "secrets.") }

func (d *decoder) lookupText(reference string, line int) string {
	value := d.lookup(reference, line)
	switch {
	case value == nil:
		return ""
	case value.shape == null:
		d.reject(value, "${%s} has no value; give it one with --set or --values", reference)
	case value.shape != scalar:
		d.reject(value, "${%s} is %s, which cannot be part of a text", reference, value.shape)
	}
	return value.text
}

// lookup returns what a reference stands for, or nil after a problem.
func (d *decoder) lookup(reference string, line int) *node {
	path, err := parsePath(reference)
	switch {
	case err != nil:
		d.malformed(line, "bad reference: %w; write $${ for a literal ${", err)
	case reference == "namespace" && d.namespace == "":
		d.malformed(line, "the namespace cannot refer to ${namespace}")
	case reference == "namespace":
		return nodeOf(d.namespace, line)
	case path[0].key == "outputs":
		d.malformed(line, "${%s}: outputs are %s", reference, unsupported)
	case path[0].key == "values":
		value, err := walk(d.values, path[1:])
		if err == nil {
			return nodeOf(value, line)
		}
		d.invalid(line, "${%s}: %w", reference, err)
	default:
		d.malformed(line, "unknown reference ${%s}: use ${values.KEY}, ${secrets.NAME.KEY} or ${namespace}, or $${ for a literal ${", reference)
	}
	return nil
}

func walk(value any, path []step) (any, error) {
	for _, s := range path {
		if items, ok := value.([]any); ok {
			i, ok := s.position()
			if !ok || i >= len(items) {
				return nil, fmt.Errorf("a list of %d has no item %q", len(items), s.key)
			}
			value = items[i]
			continue
		}
		values, _ := value.(map[string]any)
		var ok bool
		if value, ok = values[s.key]; !ok {
			return nil, unknownValue(s.key, values)
		}
	}
	return value, nil
}

func unknownValue(key string, known map[string]any) error {
	return fmt.Errorf("unknown value %q%s", key, suggest(key, slices.Sorted(maps.Keys(known))))
}
