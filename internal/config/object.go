package config

import (
	"reflect"
	"slices"

	"example.com/installer/internal/source"
)

// object decodes a struct.
func (d *decoder) object(n *node, target reflect.Value, f field) {
	fields := fieldsOf(target.Type())
	if at := target.FieldByName("At"); at.IsValid() {
		at.Set(reflect.ValueOf(d.at(n.line)))
	}
	if component, ok := target.Addr().Interface().(*Component); ok {
		component.Enabled, d.component = true, component
		defer func() { d.component = nil }()
	}
	if i := slices.IndexFunc(fields, func(f field) bool { return f.short != "" }); i >= 0 && n.shape != mapping {
		d.scalar(n, target.FieldByIndex(fields[i].index), field{key: f.key, format: fields[i].short, required: true})
		return
	}
	if n.shape != mapping && (n.shape != null || f.required) {
		d.reject(n, "%s must be a mapping with keys such as %s, not %s", f.key, either(keysOf(fields)[:min(3, len(fields))]), n.shape)
		return
	}
	before := len(d.all)
	d.fields(n, target, fields, f.key)
	// After a problem, a rule about the whole would mostly repeat it.
	if rules, ok := target.Addr().Interface().(checker); ok && len(d.all) == before {
		d.check(n, rules)
	}
}

func (d *decoder) fields(n *node, target reflect.Value, fields []field, name string) {
	meant := d.unknownKeys(n, target.Type(), keysOf(fields))
	for _, f := range fields {
		switch value := n.get(f.key); {
		case value == nil && f.required && !meant[f.key]:
			d.reject(n, "%s needs the key %q", name, f.key)
		case value != nil && !f.early:
			d.decode(value, target.FieldByIndex(f.index), f)
		}
	}
}

// unknownKeys reports the keys that the type does not have, and returns those that were probably meant.
func (d *decoder) unknownKeys(n *node, t reflect.Type, known []string) map[string]bool {
	meant := map[string]bool{}
	for _, e := range n.entries {
		switch key := e.key.text; {
		case slices.Contains(known, key):
		case slices.Contains(unsupportedKeys[t], key):
			d.reject(e.key, "%s is %s", key, unsupported)
		default:
			d.reject(e.key, "unknown key %s%s", source.QuoteKey(key), suggest(key, known))
			meant[source.Nearest(key, known)] = true
		}
	}
	return meant
}

// substituteKeys returns the entries of a mapping whose keys are free text, with their references resolved.
func (d *decoder) substituteKeys(n *node) []entry {
	var entries []entry
	seen := map[string]bool{}
	for _, e := range n.entries {
		switch key := d.substitute(e.key); {
		case key == nil, !d.expect(key, scalar, field{key: "a key"}):
		case seen[key.text]:
			d.invalid(key.line, "duplicate key %s", source.QuoteKey(key.text))
		default:
			seen[key.text] = true
			entries = append(entries, entry{key, e.value})
		}
	}
	return entries
}
