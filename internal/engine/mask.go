package engine

import (
	"encoding/base64"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"example.com/installer/internal/kinds"
	"example.com/installer/internal/objects"
	"example.com/installer/internal/pki"
)

// maskValuesOf keeps the values of an object out of all output, if it is a Secret.
// A value such as "postgres" that also names an object or an image is no secret, and masking it would only garble.
func (e *Engine) maskValuesOf(object *unstructured.Unstructured) {
	e.Masker.Allow(object.GetName(), object.GetNamespace())
	if template, ok := objects.PodTemplate(object); ok {
		for _, container := range slices.Concat(template.Spec.InitContainers, template.Spec.Containers) {
			e.Masker.Allow(container.Name)
			e.Masker.Allow(strings.FieldsFunc(container.Image, func(r rune) bool { return r == '/' || r == ':' || r == '@' })...)
		}
	}
	if object.GroupVersionKind().GroupKind() != kinds.Secret {
		return
	}
	data, _, _ := unstructured.NestedStringMap(object.Object, "data")
	for _, encoded := range data {
		if value, err := base64.StdEncoding.DecodeString(encoded); err == nil && !pki.OnlyCertificates(value) {
			e.Masker.Add(string(value))
		}
	}
}
