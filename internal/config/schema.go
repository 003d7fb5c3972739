package config

import (
	"reflect"
	"slices"
	"strings"
)

// document is the top level of the file.
type document struct {
	APIVersion string `key:"apiVersion,required,literal" format:"api-version"`
	Kind       string `key:"kind,required,literal" format:"kind"`
	Installation
}

// unsupportedKeys are part of the format, but this version cannot act on them.
var unsupportedKeys = map[reflect.Type][]string{
	reflect.TypeFor[document]():  {"clusters", "valuesSchema"},
	reflect.TypeFor[Images]():    {"extra"},
	reflect.TypeFor[Component](): {"chart", "terraform", "kustomize", "cue", "templates", "clusters", "outputs"},
}

const unsupported = "not supported by this version of installer"

// field is what the tags of a struct field say about its key. For a list or a map,
// format and role apply to each element.
type field struct {
	index    []int
	key      string // key:"NAME,OPTION,..."
	required bool
	literal  bool   // takes no references
	early    bool   // decoded before the rest, whose references need it
	text     bool   // a Deferred that is text and not a mapping
	format   string // format:"NAME", one of formats
	keys     string // keys:"NAME", the format of a map's keys
	short    string // short:"NAME": the struct may be written as this field alone, in that format
	role     role   // role:"NAME": the value declares or uses a name
}

func fieldsOf(t reflect.Type) []field {
	var fields []field
	for _, f := range reflect.VisibleFields(t) {
		if tag, ok := f.Tag.Lookup("key"); ok {
			fields = append(fields, newField(f, strings.Split(tag, ",")))
		}
	}
	return fields
}

func newField(f reflect.StructField, key []string) field {
	has := func(option string) bool { return slices.Contains(key[1:], option) }
	return field{
		index: f.Index, key: key[0],
		required: has("required"), literal: has("literal"), early: has("early"), text: has("text"),
		format: f.Tag.Get("format"), keys: f.Tag.Get("keys"), short: f.Tag.Get("short"), role: role(f.Tag.Get("role")),
	}
}

func keysOf(fields []field) []string {
	keys := make([]string, len(fields))
	for i, f := range fields {
		keys[i] = f.key
	}
	return keys
}
