package waiter

import (
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/resourceversion"
)

// scope is what one watch covers. Gates that read equal scopes share the watch.
// It never spans namespaces, so that rights in one namespace are enough.
type scope struct {
	kind           schema.GroupVersionKind
	namespace      string
	labels, fields string
	// since is a resource version from which to replay changes. Without it, the watch starts from a list.
	since        string
	metadataOnly bool
	// optional marks a watch that only makes a failure known sooner, so that its own troubles are of no interest.
	optional bool
	// filter, if set, drops the objects that it does not keep.
	filter interface {
		keeps(*unstructured.Unstructured) bool
	}
}

func named(kind schema.GroupVersionKind, namespace, name string) scope {
	return scope{kind: kind, namespace: namespace, fields: fields.OneTermEqualSelector("metadata.name", name).String()}
}

// scopes has one scope for each kind and namespace among some objects.
type scopes map[place]scope

type place struct {
	kind      schema.GroupVersionKind
	namespace string
}

func placeOf(object *unstructured.Unstructured) place {
	return place{object.GroupVersionKind(), object.GetNamespace()}
}

// add widens the scope of the object's kind so that it shows every change to the object from now on.
// Replaying from the oldest object saves a list, which for CRDs can be many megabytes.
func (s scopes) add(object *unstructured.Unstructured) {
	at, version := placeOf(object), object.GetResourceVersion()
	covered, shared := s[at]
	if !shared {
		covered = named(at.kind, at.namespace, object.GetName())
		covered.since = version
	} else {
		covered.fields = ""
	}
	switch order, err := resourceversion.CompareResourceVersion(version, covered.since); {
	case err != nil || object.GetUID() == "":
		covered.since = ""
	case order < 0:
		covered.since = version
	}
	s[at] = covered
}

func (s scopes) of(object *unstructured.Unstructured) scope { return s[placeOf(object)] }

// isOlder reports whether a is an earlier state of the same object than b.
func isOlder(a, b *unstructured.Unstructured) bool {
	if order, err := resourceversion.CompareResourceVersion(a.GetResourceVersion(), b.GetResourceVersion()); err == nil {
		return order < 0
	}
	return a.GetGeneration() < b.GetGeneration()
}
