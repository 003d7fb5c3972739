// Package objects gives typed views of unstructured objects. They never change the object, and take malformed
// input for absent: reporting it is the job of validation.
package objects

import (
	"fmt"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"example.com/installer/manifests"
)

// As converts an object to a Go type, and passes over fields that the type lacks.
func As[T any](object *unstructured.Unstructured) (*T, error) {
	typed, err := convert[T](object.Object)
	if err != nil {
		return nil, fmt.Errorf("reading %s: %w", manifests.IDOf(object), err)
	}
	return typed, nil
}

func convert[T any](fields map[string]any) (*T, error) {
	typed := new(T)
	return typed, runtime.DefaultUnstructuredConverter.FromUnstructured(fields, typed)
}

func kindOf(object *unstructured.Unstructured) schema.GroupKind {
	if object == nil {
		return schema.GroupKind{}
	}
	return object.GroupVersionKind().GroupKind()
}

// at returns the value at a path, not a copy of it, or the zero value if there is none of that type.
func at[T any](value any, path ...string) T {
	for _, name := range path {
		fields, _ := value.(map[string]any)
		value = fields[name]
	}
	typed, _ := value.(T)
	return typed
}
