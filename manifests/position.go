package manifests

import (
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"example.com/installer/internal/source"
)

// origin finds an object's YAML again. Trees are many times the size of their text and only errors need them,
// so the file is parsed anew on first use.
type origin struct {
	documents func() []*yaml.Node
	index     int
	path      []string // from the document's root to an item of a list
}

// Position returns the line of a field, or of its nearest ancestor that was written. List indexes are decimal.
func (o Object) Position(path ...string) source.Position {
	at := o.Source
	if o.origin == nil || len(path) == 0 {
		return at
	}
	node := o.origin.documents()[o.origin.index]
	for _, name := range slices.Concat(o.origin.path, path) {
		var line int
		if node, line = source.Child(node, name); node == nil {
			break
		}
		at.Line = line
	}
	return at
}

// errorAt returns an error at a field's line that names the object and the field.
func (o Object) errorAt(path []string, problem string) error {
	if len(path) == 0 {
		return o.Source.Errorf("%s: %s", o.ID(), problem)
	}
	return o.Position(path...).Errorf("%s: %s %s", o.ID(), fieldPath(path), problem)
}

// fieldPath reads spec.containers[0].image.
func fieldPath(path []string) string {
	var text strings.Builder
	for i, name := range path {
		switch {
		case strings.Trim(name, "0123456789") == "":
			text.WriteString("[" + name + "]")
		case strings.ContainsAny(name, "./:= \n"):
			text.WriteString("[" + source.QuoteKey(name) + "]")
		case i > 0:
			text.WriteString("." + name)
		default:
			text.WriteString(name)
		}
	}
	return text.String()
}
