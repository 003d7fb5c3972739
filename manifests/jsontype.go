package manifests

import "math"

// jsonType names a type for messages, which never show the value: it may be a secret.
type jsonType string

const (
	aString   jsonType = "a string"
	anInteger jsonType = "an integer"
	aNumber   jsonType = "a number"
	aBoolean  jsonType = "a boolean"
	aList     jsonType = "a list"
	aMapping  jsonType = "a mapping"

	anIntegerOrString jsonType = "an integer or a string"
)

func describe(value any) jsonType {
	switch value := value.(type) {
	case string:
		return aString
	case bool:
		return aBoolean
	case int64, int32, int:
		return anInteger
	case float64:
		if value == math.Trunc(value) { // encoding/json makes every number a float.
			return anInteger
		}
		return aNumber
	case []any:
		return aList
	case map[string]any:
		return aMapping
	}
	return "nothing"
}

// mismatch returns "" if the value has the type. The empty type allows any value.
func (t jsonType) mismatch(value any) string {
	found := describe(value)
	switch {
	case t == "", t == found, t == aNumber && found == anInteger:
		return ""
	case t == anIntegerOrString && (found == anInteger || found == aString):
		return ""
	}
	return mustBe(t, value)
}

func mustBe(wanted jsonType, value any) string {
	found := describe(value)
	text := "must be " + string(wanted) + ", not " + string(found)
	switch {
	case wanted == aString && found == aBoolean:
		return text + "; quote it (yes, no, on, off, y and n are booleans too)"
	case wanted == aString && (found == anInteger || found == aNumber):
		return text + "; quote it"
	}
	return text
}
