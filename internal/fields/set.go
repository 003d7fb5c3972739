// Package fields reads an object's managedFields: which fields are ours, and what values they have.
package fields

import (
	"reflect"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/json"
)

// set is a tree in the FieldsV1 format. Its keys are "f:NAME" for a field, "k:{...}" for a list element by its keys,
// "v:VALUE" for one by its value, "i:N" for one by its index, and "." for the node itself.
type set = map[string]any

// split returns the fields that a manager applied, and the sets of all other managers.
func split(object *unstructured.Unstructured, manager string) (ours set, others []set) {
	entries, _, _ := unstructured.NestedFieldNoCopy(object.Object, "metadata", "managedFields")
	list, _ := entries.([]any)
	for _, item := range list {
		entry, _ := item.(map[string]any)
		fields, _ := entry["fieldsV1"].(set)
		if entry["manager"] == manager && entry["operation"] == "Apply" && entry["subresource"] == nil {
			ours = fields
		} else if fields != nil {
			others = append(others, fields)
		}
	}
	return ours, others
}

// Manages reports whether a manager has applied any field of an object.
func Manages(object *unstructured.Unstructured, manager string) bool {
	ours, _ := split(object, manager)
	return ours != nil
}

// follow returns the part of value that a key of a set names.
func follow(value any, key string) (any, bool) {
	if name, ok := strings.CutPrefix(key, "f:"); ok {
		mapping, _ := value.(map[string]any)
		child, found := mapping[name]
		return child, found
	}
	list, _ := value.([]any)
	if index := locate(list, key); index >= 0 {
		return list[index], true
	}
	return nil, false
}

// locate returns the index of the list element that a key of a set names, or -1.
func locate(list []any, key string) int {
	form, text, _ := strings.Cut(key, ":")
	var wanted any
	if json.Unmarshal([]byte(text), &wanted) != nil {
		return -1
	}
	for index, element := range list {
		if form == "i" && text == strconv.Itoa(index) ||
			form == "v" && reflect.DeepEqual(element, wanted) ||
			form == "k" && hasKeys(element, wanted) {
			return index
		}
	}
	return -1
}

func hasKeys(element, keys any) bool {
	mapping, _ := element.(map[string]any)
	wanted, _ := keys.(map[string]any)
	for name, value := range wanted {
		if !reflect.DeepEqual(mapping[name], value) {
			return false
		}
	}
	return true
}

// below returns the subtrees that the sets have at a key.
func below(sets []set, key string) []set {
	var children []set
	for _, fields := range sets {
		if child, ok := fields[key].(set); ok {
			children = append(children, child)
		}
	}
	return children
}
