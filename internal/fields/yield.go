package fields

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
)

// Yield changes object so that applying it leaves the fields at the pointers as they are in live.
// A field that others hold is left out. Any other gets its live value, because leaving out a field that only we own
// would reset it. It reports whether it copied a value, which is then only good for live's resource version.
func Yield(object, live *unstructured.Unstructured, manager string, pointers []string) (copied bool) {
	ours, others := split(live, manager)
	for _, pointer := range pointers {
		value, present := Get(live.Object, pointer)
		path := tokens(pointer)
		_, declared := Get(object.Object, pointer)
		held := holds(ours, live.Object, path)
		theirs := slices.ContainsFunc(others, func(s set) bool { return holds(s, live.Object, path) == exactly })
		switch {
		case !present, held == not && theirs:
			Remove(object.Object, pointer)
		case held != not || declared || within(object, path):
			Set(object.Object, pointer, runtime.DeepCopyJSONValue(value))
			copied = true
		}
	}
	return copied
}

// within reports whether object has the parent of a field, which may be a list or map that is only applied whole.
func within(object *unstructured.Unstructured, path []string) bool {
	_, found := walk(object.Object, path[:len(path)-1])
	return found
}

type holding int

const (
	not     holding = iota
	exactly         // the set has the field, or fields below it
	whole           // the set has a list or map above it that has one owner for all of its content
)

func holds(fields set, value any, path []string) holding {
	for _, token := range path {
		key := "f:" + token
		if list, ok := value.([]any); ok {
			key = keyOf(fields, list, index(list, token))
		}
		child, found := fields[key].(set)
		switch {
		case fields != nil && len(fields) == 0:
			return whole
		case !found:
			return not
		}
		fields = child
		value, _ = step(value, token)
	}
	return exactly
}

// keyOf returns the key under which a set has a list's element, or "".
func keyOf(fields set, list []any, element int) string {
	for key := range fields {
		if element >= 0 && !strings.HasPrefix(key, "f:") && locate(list, key) == element {
			return key
		}
	}
	return ""
}
