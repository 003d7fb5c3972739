package config

import "reflect"

// decoder fills tagged structs from nodes, resolving references on the way.
type decoder struct {
	problems
	dir       string // that paths are relative to
	values    map[string]any
	namespace string     // empty until it is known
	component *Component // being decoded, or nil
	mentions  []mention
	// references counts those met so far. Without any, the values make no difference.
	references int
}

// decode fills target, which is addressable, or reports why it cannot.
func (d *decoder) decode(n *node, target reflect.Value, f field) {
	if deferred, ok := target.Addr().Interface().(*Deferred); ok {
		d.deferred(n, deferred, f)
		return
	}
	if !f.literal {
		if n = d.substitute(n); n == nil {
			return
		}
	}
	switch target.Kind() {
	case reflect.Pointer:
		target.Set(reflect.New(target.Type().Elem()))
		f.literal = true // substituted already
		d.decode(n, target.Elem(), f)
	case reflect.Struct:
		d.object(n, target, f)
	case reflect.Slice:
		d.list(n, target, f)
	case reflect.Map:
		d.dictionary(n, target, f)
	default:
		d.scalar(n, target, f)
	}
}

// reject reports a problem with what the node holds.
func (d *decoder) reject(n *node, format string, args ...any) {
	p := problem{line: n.line, err: d.at(n.line).Errorf(format, args...), certain: !n.fromValue}
	if n.fromValue {
		p.whileEnabled = d.component
	}
	d.all = append(d.all, p)
}

// expect reports whether the node has that shape. A key with nothing after it is an empty list or mapping.
func (d *decoder) expect(n *node, want shape, f field) bool {
	switch {
	case n.shape == want, n.shape == null && want != scalar:
		return true
	case n.shape == null:
		d.reject(n, "%s has no value", f.key)
	default:
		d.reject(n, "%s must be %s, not %s", f.key, want, n.shape)
	}
	return false
}

func (d *decoder) list(n *node, target reflect.Value, f field) {
	if !d.expect(n, list, f) {
		return
	}
	if len(n.items) == 0 {
		d.refuseEmpty(n, f)
		return
	}
	// Allocated once, since mentions point at its elements.
	target.Set(reflect.MakeSlice(target.Type(), len(n.items), len(n.items)))
	f.key, f.required = "an item of "+f.key, true
	for i, item := range n.items {
		d.decode(item, target.Index(i), f)
	}
}

func (d *decoder) dictionary(n *node, target reflect.Value, f field) {
	if !d.expect(n, mapping, f) {
		return
	}
	if len(n.entries) == 0 {
		d.refuseEmpty(n, f)
		return
	}
	target.Set(reflect.MakeMap(target.Type()))
	for _, e := range d.substituteKeys(n) {
		var key string
		d.text(e.key, &key, field{key: "a key of " + f.key, format: f.keys, required: true})
		if key == "" {
			continue
		}
		element := reflect.New(target.Type().Elem()).Elem()
		d.decode(e.value, element, field{key: f.key + "." + key, format: f.format})
		target.SetMapIndex(reflect.ValueOf(key), element)
	}
}

func (d *decoder) refuseEmpty(n *node, f field) {
	if f.required {
		d.reject(n, "%s must not be empty", f.key)
	}
}
