package config

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// shape is the kind of a node, as messages name it.
type shape string

const (
	null    shape = "nothing"
	scalar  shape = "a single value"
	list    shape = "a list"
	mapping shape = "a mapping"
)

// node is a piece of YAML with its aliases and merge keys expanded, or a value that a reference brought in.
// It never changes, so a File can be resolved again.
type node struct {
	shape   shape
	line    int
	value   any    // of a scalar, typed
	text    string // of a scalar, as written
	items   []*node
	entries []entry
	// fromValue marks what a reference brought in. It is never scanned for references itself.
	fromValue bool
}

type entry struct{ key, value *node }

// get returns the value of a key, or nil.
func (n *node) get(key string) *node {
	for _, e := range n.entries {
		if e.key.text == key {
			return e.value
		}
	}
	return nil
}

func (n *node) empty() bool { return n.text == "" && len(n.items) == 0 && len(n.entries) == 0 }

// nodeOf wraps a value that a reference on that line brought in.
func nodeOf(value any, line int) *node {
	n := &node{line: line, fromValue: true}
	switch value := value.(type) {
	case nil:
		n.shape = null
	case []any:
		n.shape = list
		for _, item := range value {
			n.items = append(n.items, nodeOf(item, line))
		}
	case map[string]any:
		n.shape = mapping
		for _, key := range slices.Sorted(maps.Keys(value)) {
			n.entries = append(n.entries, entry{nodeOf(key, line), nodeOf(value[key], line)})
		}
	default:
		n.shape, n.value, n.text = scalar, value, textOf(value)
	}
	return n
}

// textOf writes a float as JSON does, so that a million that passed through JSON does not become 1e+06.
func textOf(value any) string {
	if number, ok := value.(float64); ok {
		if text, err := json.Marshal(number); err == nil {
			return string(text)
		}
	}
	return fmt.Sprint(value)
}

// asValues returns the node as values. A number that would lose its spelling, such as the version 1.10,
// the account 0123 or the commit 12e456, stays text, as it does with --set.
func (n *node) asValues() any {
	switch n.shape {
	case list:
		items := make([]any, len(n.items))
		for i, item := range n.items {
			items[i] = item.asValues()
		}
		return items
	case mapping:
		values := make(map[string]any, len(n.entries))
		for _, e := range n.entries {
			values[e.key.text] = e.value.asValues()
		}
		return values
	}
	switch n.value.(type) {
	case int64, uint64, float64:
		if textOf(n.value) != n.text && !strings.HasPrefix(n.text, "0o") {
			return n.text
		}
	}
	return n.value
}
