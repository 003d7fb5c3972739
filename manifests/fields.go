package manifests

import (
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// lookup returns the value at a path, not a copy of it, or nil if there is none.
func lookup(fields map[string]any, path ...string) any {
	value, _, _ := unstructured.NestedFieldNoCopy(fields, path...)
	return value
}

func mappingAt(fields map[string]any, path ...string) map[string]any {
	mapping, _ := lookup(fields, path...).(map[string]any)
	return mapping
}

// mappingsAt returns the mappings in the list at a path.
func mappingsAt(fields map[string]any, path ...string) []map[string]any {
	list, _ := lookup(fields, path...).([]any)
	mappings := make([]map[string]any, 0, len(list))
	for _, item := range list {
		if mapping, ok := item.(map[string]any); ok {
			mappings = append(mappings, mapping)
		}
	}
	return mappings
}

// dropKeys removes keys from the mapping in a field, and the field if that empties it.
func dropKeys(parent map[string]any, field string, keys ...string) {
	mapping := mappingAt(parent, field)
	before := len(mapping)
	for _, key := range keys {
		delete(mapping, key)
	}
	if before > 0 && len(mapping) == 0 {
		delete(parent, field)
	}
}

// dropItems removes items from the list in a field, and the field if that empties it.
func dropItems(parent map[string]any, field string, unwanted func(item any) bool) {
	list, _ := parent[field].([]any)
	kept := slices.DeleteFunc(list, unwanted)
	if len(kept) > 0 {
		parent[field] = kept
	} else if len(list) > 0 {
		delete(parent, field)
	}
}
