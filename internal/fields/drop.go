package fields

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// Drop removes from object the fields that only the named manager holds, as the server does when they are given up.
func Drop(object *unstructured.Unstructured, manager string) {
	var theirs, others []set
	entries, _, _ := unstructured.NestedSlice(object.Object, "metadata", "managedFields")
	for _, item := range entries {
		entry, _ := item.(map[string]any)
		fields, _ := entry["fieldsV1"].(set)
		if entry["manager"] == manager {
			theirs = append(theirs, fields)
		} else {
			others = append(others, fields)
		}
	}
	for _, fields := range theirs {
		drop(object.Object, fields, others)
	}
}

// DropOmitted removes from live the fields that a manager applied before and that its next apply leaves out.
func DropOmitted(live, next *unstructured.Unstructured, manager string) {
	ours, others := split(live, manager)
	drop(live.Object, ours, append(others, retained(ours, next.Object)))
}

// retained returns the part of a set that value still has.
func retained(fields set, value any) set {
	found := set{}
	for key, node := range fields {
		subset, _ := node.(set)
		if child, present := follow(value, key); present {
			found[key] = retained(subset, child)
		} else if child, present := follow(value, withoutDefaults(key)); present {
			found[key] = retained(subset, child)
		}
	}
	return found
}

// withoutDefaults takes out of a list element's key the one part that the server fills in for built-in kinds.
func withoutDefaults(key string) string {
	return strings.Replace(key, `,"protocol":"TCP"`, `,"protocol":null`, 1)
}

// drop returns value without the fields; a map is changed in place.
func drop(value any, fields set, others []set) any {
	for key, node := range fields {
		child, present := follow(value, key)
		if !present {
			continue
		}
		subset, _ := node.(set)
		kept := below(others, key)
		_, itself := subset["."]
		gone := len(kept) == 0 && (itself || len(subset) == 0)
		if !gone {
			child = drop(child, subset, kept)
		}
		value = put(value, key, child, gone)
	}
	return value
}

func put(value any, key string, child any, gone bool) any {
	switch value := value.(type) {
	case map[string]any:
		if name := strings.TrimPrefix(key, "f:"); gone {
			delete(value, name)
		} else {
			value[name] = child
		}
	case []any:
		if i := locate(value, key); gone && i >= 0 {
			return slices.Delete(value, i, i+1)
		}
	}
	return value
}
