// Package changes compares two states of an object, field by field.
package changes

import (
	"fmt"
	"maps"
	"reflect"
	"regexp"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"example.com/installer/internal/kinds"
)

// Field is a field that differs. A side on which it is absent is nil.
type Field struct {
	// Path reads like spec.containers[name=api].image; it is empty for a whole object.
	Path   string `json:"path"`
	Before any    `json:"before,omitempty"`
	After  any    `json:"after,omitempty"`
}

// Hidden stands for a Secret's value.
const Hidden = "***"

// Between returns the differences that a user would care about; either object may be nil.
// A Secret's values are hidden.
func Between(before, after *unstructured.Unstructured) []Field {
	old, current := essence(before), essence(after)
	if isSecret(before) || isSecret(after) {
		hide(old, current)
	}
	if old == nil {
		return []Field{{After: current}}
	}
	return compare("", old, current)
}

// HideSecret returns a copy of an object in which, if it is a Secret, the values are hidden.
func HideSecret(object *unstructured.Unstructured) *unstructured.Unstructured {
	object = object.DeepCopy()
	if isSecret(object) {
		hide(nil, object.Object)
	}
	return object
}

func isSecret(object *unstructured.Unstructured) bool {
	return object != nil && object.GroupVersionKind().GroupKind() == kinds.Secret
}

func hide(before, after map[string]any) {
	old, _ := before["data"].(map[string]any)
	current, _ := after["data"].(map[string]any)
	for key, value := range current {
		current[key] = Hidden
		if previous, ok := old[key]; ok && previous != value {
			current[key] = Hidden + " (changed)"
		}
	}
	for key := range old {
		old[key] = Hidden
	}
}

// essence returns a copy of an object without what the server keeps for itself.
func essence(object *unstructured.Unstructured) map[string]any {
	if object == nil {
		return nil
	}
	content := object.DeepCopy().Object
	delete(content, "status")
	for _, name := range []string{"managedFields", "resourceVersion", "generation", "uid", "creationTimestamp"} {
		unstructured.RemoveNestedField(content, "metadata", name)
	}
	// It repeats the whole object, a Secret's values included.
	unstructured.RemoveNestedField(content, "metadata", "annotations", corev1.LastAppliedConfigAnnotation)
	if annotations, _, _ := unstructured.NestedMap(content, "metadata", "annotations"); len(annotations) == 0 {
		unstructured.RemoveNestedField(content, "metadata", "annotations")
	}
	return content
}

func compare(path string, before, after any) []Field {
	if reflect.DeepEqual(before, after) {
		return nil
	}
	oldMap, wasMap := before.(map[string]any)
	newMap, isMap := after.(map[string]any)
	if wasMap && isMap {
		return compareMaps(oldMap, newMap, func(key string) string { return join(path, key) })
	}
	oldList, wasList := before.([]any)
	newList, isList := after.([]any)
	if wasList && isList {
		if fields := compareLists(path, oldList, newList); len(fields) > 0 {
			return fields
		}
	}
	return []Field{{Path: path, Before: before, After: after}}
}

func compareMaps(before, after map[string]any, pathOf func(key string) string) []Field {
	both := maps.Clone(before)
	maps.Copy(both, after)
	var fields []Field
	for _, key := range slices.Sorted(maps.Keys(both)) {
		fields = append(fields, compare(pathOf(key), before[key], after[key])...)
	}
	return fields
}

// compareLists pairs elements by name, or else by index. It returns nil where the lists are best shown whole.
func compareLists(path string, before, after []any) []Field {
	oldNamed, wereNamed := byName(before)
	newNamed, areNamed := byName(after)
	if wereNamed && areNamed {
		return compareMaps(oldNamed, newNamed, func(name string) string { return path + "[name=" + name + "]" })
	}
	if len(before) != len(after) {
		return nil
	}
	var fields []Field
	for i := range before {
		fields = append(fields, compare(fmt.Sprintf("%s[%d]", path, i), before[i], after[i])...)
	}
	return fields
}

func byName(list []any) (map[string]any, bool) {
	named := map[string]any{}
	for _, element := range list {
		mapping, _ := element.(map[string]any)
		name, _ := mapping["name"].(string)
		if name == "" || named[name] != nil {
			return nil, false
		}
		named[name] = element
	}
	return named, true
}

var plainKey = regexp.MustCompile(`^[\w-]+$`)

func join(path, key string) string {
	switch {
	case !plainKey.MatchString(key):
		return fmt.Sprintf("%s[%q]", path, key)
	case path == "":
		return key
	}
	return path + "." + key
}

// MapStrings returns a copy of a JSON value with each string passed through a function.
func MapStrings(value any, change func(string) string) any {
	switch value := value.(type) {
	case string:
		return change(value)
	case map[string]any:
		mapped := make(map[string]any, len(value))
		for key, child := range value {
			mapped[key] = MapStrings(child, change)
		}
		return mapped
	case []any:
		mapped := make([]any, len(value))
		for i, child := range value {
			mapped[i] = MapStrings(child, change)
		}
		return mapped
	}
	return value
}
