package plan

import (
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"example.com/installer/internal/kinds"
	"example.com/installer/internal/marks"
	"example.com/installer/internal/record"
	"example.com/installer/manifests"
)

// spareCRD keeps a CRD whose deletion would take objects with it. A purge does take those, and lists them.
func (r *remover) spareCRD(action *Action) string {
	if action.GroupKind() != kinds.CRD {
		return ""
	}
	contents := r.live.Contents[action.ID]
	if contents.Err != nil {
		return "its objects could not be read: " + contents.Err.Error()
	}
	action.Contents = contents.Objects
	staying := slices.DeleteFunc(slices.Clone(contents.Objects), func(object *unstructured.Unstructured) bool {
		owners := object.GetOwnerReferences()
		collected := len(owners) > 0 && !slices.ContainsFunc(owners, func(owner metav1.OwnerReference) bool { return !r.going[owner.UID] })
		return r.going[object.GetUID()] || collected && !r.isKept(object)
	})
	claimed := slices.ContainsFunc(staying, func(object *unstructured.Unstructured) bool {
		return r.isKept(object) || marks.Owner(object) != ""
	})
	if len(staying) > 0 && (r.mode != Purging || action.Adopted || claimed) {
		return "it still has " + enumerate(staying)
	}
	for _, object := range staying {
		entry := record.Entry{ID: manifests.IDOf(object), Version: object.GroupVersionKind().Version, Component: action.Component}
		taken := r.add(entry, object)
		taken.Verb, taken.Unlisted, taken.Reason = Delete, true, "made by someone else; it goes with its CRD"
		r.going[object.GetUID()] = true
	}
	return ""
}

// spareNamespace keeps a namespace that holds anything that stays.
func (r *remover) spareNamespace(action *Action) string {
	if action.GroupKind() != kinds.Namespace {
		return ""
	}
	contents := r.live.Contents[action.ID]
	if contents.Err != nil {
		return "its content could not be read: " + contents.Err.Error()
	}
	action.Contents = contents.Objects
	staying := slices.DeleteFunc(slices.Clone(contents.Objects), func(object *unstructured.Unstructured) bool {
		return r.going[object.GetUID()] || terminating(object) || isAmbient(object) || !r.isKept(object) && r.followsOwners(object)
	})
	if len(staying) > 0 {
		return "it holds " + enumerate(staying)
	}
	return ""
}

func (r *remover) isKept(object *unstructured.Unstructured) bool {
	return marks.Kept(object) || r.kept[object.GetUID()] || r.entries[manifests.IDOf(object)].Keep
}

// isDerived reports whether an object is there because of its owners, and holds nothing of its own. A claim does.
func isDerived(object *unstructured.Unstructured) bool {
	return len(object.GetOwnerReferences()) > 0 && object.GroupVersionKind().GroupKind() != kinds.Claim
}

// followsOwners reports whether an object's fate is that of others in its namespace, which are judged by themselves.
func (r *remover) followsOwners(object *unstructured.Unstructured) bool {
	return isDerived(object) && !slices.ContainsFunc(object.GetOwnerReferences(), func(owner metav1.OwnerReference) bool {
		return r.live.ClusterScoped[schema.FromAPIVersionAndKind(owner.APIVersion, owner.Kind).GroupKind()] && !r.going[owner.UID]
	})
}

// isAmbient reports whether Kubernetes itself puts an object in a namespace.
func isAmbient(object *unstructured.Unstructured) bool {
	switch id := manifests.IDOf(object); id.GroupKind() {
	case kinds.ServiceAccount:
		return id.Name == "default" && marks.Owner(object) == ""
	case kinds.ConfigMap:
		return id.Name == "kube-root-ca.crt"
	case schema.GroupKind{Kind: "Endpoints"}:
		return slices.ContainsFunc(object.GetManagedFields(), func(entry metav1.ManagedFieldsEntry) bool {
			return entry.Manager == "kube-controller-manager"
		})
	case schema.GroupKind{Kind: "Event"}, schema.GroupKind{Group: "events.k8s.io", Kind: "Event"}:
		return true
	}
	return false
}

// Arrivals returns a reason not to delete a namespace or CRD after all, given what it holds now:
// since the plan was made, someone has put an object there, or one that was to go has been spared.
// It returns "" if neither has happened.
func Arrivals(action *Action, now Listing, spared ...types.UID) string {
	if now.Err != nil {
		return "its content could not be read: " + now.Err.Error()
	}
	known := map[types.UID]bool{}
	for _, object := range action.Contents {
		known[object.GetUID()] = true
	}
	arrivals := slices.DeleteFunc(slices.Clone(now.Objects), func(object *unstructured.Unstructured) bool {
		derived := action.GroupKind() == kinds.Namespace && isDerived(object)
		stays := slices.Contains(spared, object.GetUID()) || marks.Kept(object) && !terminating(object)
		return !stays && (known[object.GetUID()] || isAmbient(object) || derived)
	})
	if len(arrivals) == 0 {
		return ""
	}
	return "it now has " + enumerate(arrivals)
}

func enumerate(objects []*unstructured.Unstructured) string {
	const shown = 3
	ids := make([]manifests.ID, len(objects))
	for i, object := range objects {
		ids[i] = manifests.IDOf(object)
	}
	slices.SortFunc(ids, manifests.ID.Compare)
	text := ids[0].String()
	for _, id := range ids[1:min(shown, len(ids))] {
		text += ", " + id.String()
	}
	if len(ids) > shown {
		text += fmt.Sprintf(" and %d more", len(ids)-shown)
	}
	return text
}
