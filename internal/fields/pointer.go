package fields

import (
	"slices"
	"strconv"
	"strings"
)

var unescape = strings.NewReplacer("~1", "/", "~0", "~")

// tokens splits a JSON pointer. Here a token under a list is an index, or the name of an element.
func tokens(pointer string) []string {
	parts := strings.Split(pointer, "/")[1:]
	for i, part := range parts {
		parts[i] = unescape.Replace(part)
	}
	return parts
}

// Anchor rewrites the list indexes in a pointer to the names that those elements have in object,
// so that it still leads to the same container or variable after someone has inserted another.
func Anchor(object map[string]any, pointer string) string {
	parts := strings.Split(pointer, "/")
	var value any = object
	for i, token := range tokens(pointer) {
		list, isList := value.([]any)
		value, _ = step(value, token)
		if name := nameOf(value); isList && name != "" && index(list, name) == index(list, token) {
			parts[i+1] = strings.NewReplacer("~", "~0", "/", "~1").Replace(name)
		}
	}
	return strings.Join(parts, "/")
}

// Get returns the value at a pointer.
func Get(object map[string]any, pointer string) (any, bool) {
	return walk(object, tokens(pointer))
}

// Set stores a value at a pointer, making missing maps on the way. It adds no list elements.
func Set(object map[string]any, pointer string, value any) {
	path := tokens(pointer)
	var parent any = object
	for _, token := range path[:len(path)-1] {
		child, found := step(parent, token)
		if mapping, ok := parent.(map[string]any); ok && !found {
			child = map[string]any{}
			mapping[token] = child
		}
		parent = child
	}
	store(parent, path[len(path)-1], value)
}

// Remove deletes the field or list element at a pointer, if there is one.
func Remove(object map[string]any, pointer string) {
	path := tokens(pointer)
	parent, _ := walk(object, path[:len(path)-1])
	last := path[len(path)-1]
	switch parent := parent.(type) {
	case map[string]any:
		delete(parent, last)
	case []any:
		if i := index(parent, last); i >= 0 {
			holder, _ := walk(object, path[:len(path)-2])
			store(holder, path[len(path)-2], slices.Delete(parent, i, i+1))
		}
	}
}

// blank is Remove, except that later elements of a list keep their indexes.
func blank(object map[string]any, path []string) {
	parent, _ := walk(object, path[:len(path)-1])
	if mapping, ok := parent.(map[string]any); ok {
		delete(mapping, path[len(path)-1])
		return
	}
	store(parent, path[len(path)-1], nil)
}

func store(parent any, token string, value any) {
	switch parent := parent.(type) {
	case map[string]any:
		parent[token] = value
	case []any:
		if i := index(parent, token); i >= 0 {
			parent[i] = value
		}
	}
}

func walk(value any, path []string) (any, bool) {
	for _, token := range path {
		var found bool
		if value, found = step(value, token); !found {
			return nil, false
		}
	}
	return value, true
}

func step(value any, token string) (any, bool) {
	switch value := value.(type) {
	case map[string]any:
		child, found := value[token]
		return child, found
	case []any:
		if i := index(value, token); i >= 0 {
			return value[i], true
		}
	}
	return nil, false
}

func index(list []any, token string) int {
	if i, err := strconv.Atoi(token); err == nil {
		if i < 0 || i >= len(list) {
			return -1
		}
		return i
	}
	return slices.IndexFunc(list, func(element any) bool { return nameOf(element) == token })
}

func nameOf(element any) string {
	mapping, _ := element.(map[string]any)
	name, _ := mapping["name"].(string)
	return name
}
