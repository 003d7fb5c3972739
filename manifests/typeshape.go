package manifests

import (
	"cmp"
	"encoding/json"
	"maps"
	"math"
	"reflect"
	"slices"
	"strings"
	"sync"

	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/intstr"
)

// typeShape is the shape of a Go type's JSON.
type typeShape struct {
	goType  reflect.Type
	json    jsonType
	fields  map[string]*typeShape // of a struct
	element *typeShape            // of a map or slice
}

// scalarTypes are the types with JSON methods whose input we check. All others with such methods are free-form.
var scalarTypes = map[reflect.Type]string{
	reflect.TypeFor[resource.Quantity]():  "a quantity, such as 500m or 1Gi",
	reflect.TypeFor[intstr.IntOrString](): string(anIntegerOrString),
	reflect.TypeFor[metav1.Time]():        "a time, such as 2006-01-02T15:04:05Z",
	reflect.TypeFor[metav1.MicroTime]():   "a time, such as 2006-01-02T15:04:05.000000Z",
	reflect.TypeFor[metav1.Duration]():    "a duration, such as 1m30s",
}

var jsonTypeOfKind = map[reflect.Kind]jsonType{
	reflect.String: aString, reflect.Bool: aBoolean, reflect.Int32: anInteger, reflect.Int64: anInteger,
	reflect.Float64: aNumber, reflect.Slice: aList, reflect.Map: aMapping, reflect.Struct: aMapping,
}

// shapes caches a shape for each type. A shape does not change once shapeOf has returned it.
var shapes = struct {
	sync.Mutex
	byType map[reflect.Type]*typeShape
}{byType: map[reflect.Type]*typeShape{}}

// builtInShape returns nil for a kind or version that is not built in.
func builtInShape(kind schema.GroupVersionKind) *typeShape {
	if goType, ok := builtInTypes()[kind]; ok {
		return shapeOf(goType)
	}
	return nil
}

func metadataShape() *typeShape { return shapeOf(reflect.TypeFor[metav1.ObjectMeta]()) }

func shapeOf(goType reflect.Type) *typeShape {
	shapes.Lock()
	defer shapes.Unlock()
	return buildShape(goType)
}

func buildShape(goType reflect.Type) *typeShape {
	if goType.Kind() == reflect.Pointer {
		return buildShape(goType.Elem())
	}
	if known, ok := shapes.byType[goType]; ok {
		return known
	}
	s := &typeShape{goType: goType, json: jsonTypeOfKind[goType.Kind()]}
	shapes.byType[goType] = s // before its fields, which may lead back to it
	switch {
	case reflect.PointerTo(goType).Implements(reflect.TypeFor[json.Unmarshaler]()):
		s.json = ""
	case s.isBytes():
		s.json = aString
	case goType.Kind() == reflect.Struct:
		s.fields = map[string]*typeShape{}
		s.addFields(goType)
	case s.json == aList || s.json == aMapping:
		s.element = buildShape(goType.Elem())
	}
	return s
}

func (s *typeShape) addFields(structure reflect.Type) {
	for field := range structure.Fields() {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		if name == "" && field.Anonymous {
			s.addFields(field.Type)
		} else if name != "-" && field.IsExported() {
			s.fields[cmp.Or(name, field.Name)] = buildShape(field.Type)
		}
	}
}

func (s *typeShape) isBytes() bool { return s.goType == reflect.TypeFor[[]byte]() }

func (s *typeShape) mismatch(value any) string {
	if wanted, ok := scalarTypes[s.goType]; ok {
		text, err := json.Marshal(value)
		if err != nil || json.Unmarshal(text, reflect.New(s.goType).Interface()) != nil {
			return "must be " + wanted
		}
	}
	if text, ok := value.(string); ok && s.isBytes() && !isBase64(text) {
		return "is not valid base64"
	}
	if number, ok := value.(int64); ok && s.goType.Kind() == reflect.Int32 && (number > math.MaxInt32 || number < math.MinInt32) {
		return "does not fit in 32 bits"
	}
	return s.json.mismatch(value)
}

func (s *typeShape) field(name string) (shape, bool) {
	if s.fields == nil {
		return s.element.orAnything(), true
	}
	inner, known := s.fields[name]
	return inner.orAnything(), known
}

func (s *typeShape) fieldNames() []string { return slices.Collect(maps.Keys(s.fields)) }

func (s *typeShape) item() shape { return s.element.orAnything() }

// orAnything keeps a nil pointer out of the interface.
func (s *typeShape) orAnything() shape {
	if s == nil {
		return nil
	}
	return s
}
