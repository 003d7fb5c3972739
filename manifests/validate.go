package manifests

import (
	"cmp"
	"slices"
	"strconv"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"example.com/installer/internal/source"
)

// Validate reports the unknown fields and wrong types for which server-side apply would refuse the object, each
// with its line. A built-in kind is checked against its Go type, any other against the schema in crd. With
// neither there is nothing to report. Required fields and allowed values are left to the server.
func Validate(object Object, crd *unstructured.Unstructured) error {
	v := validator{object: object}
	if known := builtInShape(object.GroupVersionKind()); known != nil {
		v.check(object.Object, known)
	} else if crd != nil {
		v.check(object.Object, customShape(crd, object.GroupVersionKind().Version))
	}
	slices.SortFunc(v.findings, func(a, b finding) int {
		return cmp.Or(cmp.Compare(a.at.Line, b.at.Line), cmp.Compare(a.text, b.text))
	})
	problems := make([]error, len(v.findings))
	for i, found := range v.findings {
		problems[i] = found.at.Errorf("%s: %s", object.ID(), found.text)
	}
	return source.Join(problems...)
}

// shape is what a value may look like. A nil shape allows anything.
type shape interface {
	// mismatch says why a value, apart from its content, does not fit; or returns "".
	mismatch(value any) string
	field(name string) (inner shape, known bool)
	fieldNames() []string
	item() shape
}

type finding struct {
	at   source.Position
	text string
}

type validator struct {
	object   Object
	path     []string
	findings []finding
}

func (v *validator) check(value any, expected shape) {
	if value == nil || expected == nil {
		return
	}
	if problem := expected.mismatch(value); problem != "" {
		v.findings = append(v.findings, finding{v.object.Position(v.path...), fieldPath(v.path) + " " + problem})
		return
	}
	switch value := value.(type) {
	case map[string]any:
		for name, field := range value {
			if inner, known := expected.field(name); known {
				v.descend(name, field, inner)
			} else {
				v.reportUnknown(name, expected)
			}
		}
	case []any:
		for i, item := range value {
			v.descend(strconv.Itoa(i), item, expected.item())
		}
	}
}

func (v *validator) descend(name string, value any, expected shape) {
	v.path = append(v.path, name)
	v.check(value, expected)
	v.path = v.path[:len(v.path)-1]
}

func (v *validator) reportUnknown(name string, parent shape) {
	text := "unknown field " + source.QuoteKey(name)
	if len(v.path) > 0 {
		text += " in " + fieldPath(v.path)
	}
	if nearest := source.Nearest(name, parent.fieldNames()); nearest != "" {
		text += "; did you mean " + strconv.Quote(nearest) + "?"
	}
	v.findings = append(v.findings, finding{v.object.Position(append(slices.Clone(v.path), name)...), text})
}
