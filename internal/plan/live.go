package plan

import (
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"example.com/installer/internal/fields"
	"example.com/installer/internal/kinds"
	"example.com/installer/internal/marks"
	"example.com/installer/internal/record"
	"example.com/installer/manifests"
)

// ReplicasPointer is the field that an autoscaler takes over.
const ReplicasPointer = "/spec/replicas"

// Ours reports whether an installation may write a live object: it has our label,
// or it is the very object in the record and has merely lost the label.
func Ours(installation string, entry record.Entry, live *unstructured.Unstructured) bool {
	owner := marks.Owner(live)
	return owner == installation || owner == "" && !entry.Shared && entry.UID != "" && entry.UID == live.GetUID()
}

// NotOurs explains why an object cannot be written.
func NotOurs(live *unstructured.Unstructured) error {
	whose := "is not part of this installation"
	if owner := marks.Owner(live); owner != "" {
		whose = "belongs to the installation " + owner
	} else if release := marks.Annotation(live, "meta.helm.sh/release-name"); release != "" {
		whose = "belongs to the Helm release " + release
	}
	return fmt.Errorf("%s exists and %s; --adopt takes it over, and `shared: true` sets only your fields", manifests.IDOf(live), whose)
}

// Manager returns the field manager under which an entry's object is applied.
func Manager(installation string, entry record.Entry) string {
	if entry.Shared {
		return marks.SharedManager(installation)
	}
	return marks.Manager
}

// Drifted reports whether our fields of a live object are not as the entry's write left them.
func Drifted(installation string, entry record.Entry, live *unstructured.Unstructured) bool {
	return live.GetUID() != entry.UID || fields.Fingerprint(live, Manager(installation, entry), entry.Yielded) != entry.Applied
}

// ScaleTarget returns the object that an autoscaler scales.
func ScaleTarget(autoscaler *unstructured.Unstructured) (manifests.ID, bool) {
	if autoscaler.GroupVersionKind().GroupKind() != kinds.Autoscaler {
		return manifests.ID{}, false
	}
	target, found, _ := unstructured.NestedStringMap(autoscaler.Object, "spec", "scaleTargetRef")
	kind := schema.FromAPIVersionAndKind(target["apiVersion"], target["kind"]).GroupKind()
	return manifests.NewID(kind, autoscaler.GetNamespace(), target["name"]), found
}

func has(object *unstructured.Unstructured, pointer string) bool {
	if object == nil {
		return false
	}
	_, found := fields.Get(object.Object, pointer)
	return found
}

// HasCondition reports whether an object has a condition that is true.
func HasCondition(object *unstructured.Unstructured, kind string) bool {
	conditions, _ := fields.Get(object.Object, "/status/conditions")
	list, _ := conditions.([]any)
	return slices.ContainsFunc(list, func(item any) bool {
		condition, _ := item.(map[string]any)
		return condition["type"] == kind && condition["status"] == "True"
	})
}
