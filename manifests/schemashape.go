package manifests

import (
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

var jsonTypeOfSchema = map[string]jsonType{
	"string": aString, "integer": anInteger, "number": aNumber, "boolean": aBoolean, "array": aList, "object": aMapping,
}

// schemaShape reads a CRD's schema in place: converting one of 800 KB would cost far more than the check.
type schemaShape struct {
	schema map[string]any
	// resource is set for the root and for embedded resources, which have apiVersion, kind and metadata unasked.
	resource bool
	// open allows unknown fields. As in server-side apply, it holds for all that lies below.
	open bool
}

// customShape returns nil if the CRD has no schema for the version.
func customShape(crd *unstructured.Unstructured, version string) shape {
	for _, entry := range mappingsAt(crd.Object, "spec", "versions") {
		if root := mappingAt(entry, "schema", "openAPIV3Schema"); root != nil && entry["name"] == version {
			open := preservesUnknown(root) || lookup(crd.Object, "spec", "preserveUnknownFields") == true
			return schemaShape{schema: root, resource: true, open: open}
		}
	}
	return nil
}

func preservesUnknown(schema map[string]any) bool {
	return schema["x-kubernetes-preserve-unknown-fields"] == true
}

func (s schemaShape) below(value any) shape {
	schema, ok := value.(map[string]any)
	if !ok {
		return nil
	}
	return schemaShape{
		schema:   schema,
		resource: schema["x-kubernetes-embedded-resource"] == true,
		open:     s.open || preservesUnknown(schema),
	}
}

func (s schemaShape) mismatch(value any) string {
	if s.schema["x-kubernetes-int-or-string"] == true {
		return anIntegerOrString.mismatch(value)
	}
	name, _ := s.schema["type"].(string)
	return jsonTypeOfSchema[name].mismatch(value)
}

func (s schemaShape) field(name string) (shape, bool) {
	properties, additional := mappingAt(s.schema, "properties"), s.schema["additionalProperties"]
	switch {
	case s.resource && name == "metadata":
		return metadataShape(), true
	case s.resource && (name == "apiVersion" || name == "kind"):
		return s.below(map[string]any{"type": "string"}), true
	case properties[name] != nil:
		return s.below(properties[name]), true
	case additional != nil:
		return s.below(additional), additional != false
	}
	// The server takes an object with no properties for free-form, unless it has a resource's.
	return nil, s.open || len(properties) == 0 && !s.resource
}

func (s schemaShape) fieldNames() []string {
	names := slices.Collect(maps.Keys(mappingAt(s.schema, "properties")))
	if s.resource {
		names = append(names, "apiVersion", "kind", "metadata")
	}
	return names
}

func (s schemaShape) item() shape { return s.below(s.schema["items"]) }
