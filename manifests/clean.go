package manifests

import (
	corev1 "k8s.io/api/core/v1"

	"example.com/installer/internal/kinds"
)

var serverMetadata = []string{
	"uid", "resourceVersion", "generation", "creationTimestamp", "managedFields", "selfLink",
	"deletionTimestamp", "deletionGracePeriodSeconds",
}

var serverAnnotations = []string{
	corev1.LastAppliedConfigAnnotation,
	"deployment.kubernetes.io/revision",
	"deployment.kubernetes.io/revision-history",
	"deprecated.daemonset.template.generation",
}

// clean leaves what a person would have written. The object must have passed checkIdentity.
func clean(object Object) {
	kind := object.ID().GroupKind()
	if isExport(object) {
		cleanExport(object)
	}
	if _, builtIn := BuiltIn(kind); builtIn {
		delete(object.Object, "status")
	}
	if kind == kinds.StatefulSet {
		for _, claim := range mappingsAt(object.Object, "spec", "volumeClaimTemplates") {
			delete(claim, "status")
		}
	}
	dropKeys(object.Object, "metadata", serverMetadata...)
	dropKeys(mappingAt(object.Object, "metadata"), "annotations", serverAnnotations...)
	resolveNulls(object)
}

// isExport reports whether the object was read from a cluster. Generators write "creationTimestamp: null" and
// an empty status too, so those are no sign.
func isExport(object Object) bool {
	return object.GetUID() != "" || object.GetResourceVersion() != ""
}

// resolveNulls gives each null the meaning that it has for kubectl create. In server-side apply it would claim
// a field that we do not set, and the object would never look unchanged.
func resolveNulls(object Object) {
	if known := builtInShape(object.GroupVersionKind()); known != nil {
		resolveTypedNulls(object.Object, known)
		return
	}
	resolveTypedNulls(object.Object["metadata"], metadataShape())
	dropCustomNulls(object.Object)
}

func resolveTypedNulls(value any, known *typeShape) {
	if known == nil || known.json == "" { // Free-form content, such as a default in a CRD's schema.
		return
	}
	switch value := value.(type) {
	case []any:
		for _, item := range value {
			resolveTypedNulls(item, known.element)
		}
	case map[string]any:
		for name, field := range value {
			child, declared := known.child(name)
			switch {
			case field != nil:
				resolveTypedNulls(field, child)
			case known.holdsText():
				value[name] = ""
			case declared: // An unknown field stays, for Validate to report.
				delete(value, name)
			}
		}
	}
}

// dropCustomNulls drops the nulls of a custom resource that cannot mean anything.
func dropCustomNulls(value any) {
	switch value := value.(type) {
	case []any:
		for _, item := range value {
			dropCustomNulls(item)
		}
	case map[string]any:
		if metadata := mappingAt(value, "metadata"); metadata["creationTimestamp"] == nil {
			delete(metadata, "creationTimestamp")
		}
		for _, field := range value {
			dropCustomNulls(field)
		}
	}
}
