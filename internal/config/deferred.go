package config

import (
	"cmp"
	"slices"
	"strings"
)

// SecretRef names one key of a secret or certificate.
type SecretRef struct{ Name, Key string }

// Deferred is a value that may refer to secrets, which are known only once they are generated.
type Deferred struct {
	value any // JSON-shaped, with a template in place of each string that refers to a secret
}

// IsZero reports whether the file does not give the value.
func (d Deferred) IsZero() bool { return d.value == nil }

// Secrets returns what the value refers to, sorted, and each once.
func (d Deferred) Secrets() []SecretRef {
	var refs []SecretRef
	_, _ = d.Resolve(func(ref SecretRef) (string, error) { // it fails only if this does
		refs = append(refs, ref)
		return "", nil
	})
	slices.SortFunc(refs, func(a, b SecretRef) int { return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.Key, b.Key)) })
	return slices.Compact(refs)
}

// Resolve returns a fresh JSON-shaped value: a string for a secret's value, a map for a patch.
// It stops at the first error of lookup, and returns that.
func (d Deferred) Resolve(lookup func(SecretRef) (string, error)) (any, error) {
	return fill(d.value, lookup)
}

// fill copies a value, joining the templates in it.
func fill(value any, lookup func(SecretRef) (string, error)) (filled any, err error) {
	switch value := value.(type) {
	case template:
		return value.join(lookup)
	case []any:
		items := make([]any, len(value))
		for i, item := range value {
			if items[i], err = fill(item, lookup); err != nil {
				return nil, err
			}
		}
		return items, nil
	case map[string]any:
		values := make(map[string]any, len(value))
		for key, item := range value {
			if values[key], err = fill(item, lookup); err != nil {
				return nil, err
			}
		}
		return values, nil
	}
	return value, nil
}

// template is text with gaps for secrets. The text is kept apart from them so that it is never scanned again.
type template []piece

type piece struct {
	text   string
	secret *SecretRef // filled in once all names are known, since both its halves may hold dots
}

func (t template) join(lookup func(SecretRef) (string, error)) (string, error) {
	var out strings.Builder
	for _, p := range t {
		out.WriteString(p.text)
		if p.secret != nil {
			value, err := lookup(*p.secret)
			if err != nil {
				return "", err
			}
			out.WriteString(value)
		}
	}
	return out.String(), nil
}

func (d *decoder) deferred(n *node, target *Deferred, f field) {
	line := n.line
	n, text := d.expand(n)
	switch {
	case text != nil && f.text:
		target.value = text
	case text != nil:
		d.malformed(line, "%s must be %s, not %s", f.key, mapping, scalar)
	case n == nil:
	case f.text && d.expect(n, scalar, f):
		target.value = n.text
	case !f.text && d.expect(n, mapping, f) && !n.empty():
		target.value = d.tree(n)
	}
}

// tree returns a node of any shape as the value of a Deferred.
func (d *decoder) tree(n *node) any {
	n, text := d.expand(n)
	switch {
	case text != nil:
		return text
	case n == nil:
		return nil
	case n.shape == list:
		items := make([]any, len(n.items))
		for i, item := range n.items {
			items[i] = d.tree(item)
		}
		return items
	case n.shape == mapping:
		values := map[string]any{}
		for _, e := range d.substituteKeys(n) {
			values[e.key.text] = d.tree(e.value)
		}
		return values
	}
	return n.value
}
