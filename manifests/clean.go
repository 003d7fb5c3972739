package manifests

import (
	"slices"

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
	tidy(object)
}

// isExport reports whether the object was read from a cluster. Generators write "creationTimestamp: null" and
// an empty status too, so those are no sign.
func isExport(object Object) bool {
	return object.GetUID() != "" || object.GetResourceVersion() != ""
}

// tidy puts the content in the form that server-side apply needs.
func tidy(object Object) {
	dropNulls(object.Object)
	if object.ID().GroupKind() == kinds.Secret {
		foldStringData(object.Object)
	}
}

// helmValues are the fields in which operators take a chart's values. There, null removes a default.
var helmValues = []string{"values", "valuesObject", "valuesInline", "helmValues"}

// dropNulls takes a null field for an absent one, as kubectl apply does. Server-side apply would refuse it in a
// custom resource, and elsewhere claim a field that we do not set.
func dropNulls(value any) {
	switch value := value.(type) {
	case []any:
		for _, item := range value {
			dropNulls(item)
		}
	case map[string]any:
		for name, field := range value {
			_, isMapping := field.(map[string]any)
			if field == nil {
				delete(value, name)
			} else if !isMapping || !slices.Contains(helmValues, name) {
				dropNulls(field)
			}
		}
	}
}
