package plan_test

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"example.com/installer/internal/fields"
	"example.com/installer/internal/kinds"
	"example.com/installer/internal/marks"
	"example.com/installer/internal/plan"
	"example.com/installer/internal/record"
	"example.com/installer/manifests"
)

var errDenied = errors.New("denied")

// world is a small model of a cluster and its record. It also knows what a plan cannot: who really made each object.
type world struct {
	objects map[manifests.ID]*unstructured.Unstructured
	entries map[manifests.ID]record.Entry
	// madeByUs has what the installation created, and the claims that its StatefulSet did.
	madeByUs map[types.UID]bool
	// unreadable objects also fail every listing that they would be in.
	unreadable map[manifests.ID]bool
	uids       int
}

func newWorld() *world {
	return &world{
		objects: map[manifests.ID]*unstructured.Unstructured{}, entries: map[manifests.ID]record.Entry{},
		madeByUs: map[types.UID]bool{}, unreadable: map[manifests.ID]bool{},
	}
}

func (w *world) ids() []manifests.ID {
	return slices.SortedFunc(maps.Keys(w.objects), manifests.ID.Compare)
}

func (w *world) record() *record.Record {
	past := &record.Record{Name: us}
	past.SetEntries(w.entries)
	return past
}

// holds reports whether deleting a namespace or CRD deletes an object.
func holds(holder, id manifests.ID) bool {
	return holder == homeID && id.Namespace == home || holder == crdID && id.GroupKind() == widgetKind
}

// observe returns a copy of what can be read.
func (w *world) observe() *plan.Live {
	live := &plan.Live{
		Objects: map[manifests.ID]*unstructured.Unstructured{}, Unreadable: map[manifests.ID]error{},
		Unserved:      map[schema.GroupKind]bool{widgetKind: w.objects[crdID] == nil},
		ClusterScoped: map[schema.GroupKind]bool{kinds.Namespace: true, kinds.CRD: true, kinds.Volume: true},
		Claims:        map[string]plan.Listing{home: w.list(func(id manifests.ID) bool { return id.GroupKind() == kinds.Claim })},
		Contents:      map[manifests.ID]plan.Listing{},
	}
	for _, holder := range []manifests.ID{homeID, crdID} {
		live.Contents[holder] = w.list(func(id manifests.ID) bool { return holds(holder, id) })
	}
	for id, object := range w.objects {
		if w.unreadable[id] {
			live.Unreadable[id] = errDenied
		} else {
			live.Objects[id] = object.DeepCopy()
		}
	}
	return live
}

func (w *world) list(chosen func(manifests.ID) bool) (listing plan.Listing) {
	for _, id := range w.ids() {
		switch {
		case !chosen(id):
		case w.unreadable[id]:
			listing.Err = errDenied
		default:
			listing.Objects = append(listing.Objects, w.objects[id].DeepCopy())
		}
	}
	return listing
}

// create makes an empty object.
func (w *world) create(id manifests.ID, byUs bool) *unstructured.Unstructured {
	w.uids++
	object := &unstructured.Unstructured{}
	object.SetGroupVersionKind(id.GroupKind().WithVersion("v1"))
	object.SetNamespace(id.Namespace)
	object.SetName(id.Name)
	object.SetUID(types.UID(fmt.Sprint("uid-", w.uids)))
	w.objects[id], w.madeByUs[object.GetUID()] = object, byUs
	if id == homeID {
		w.create(manifests.NewID(kinds.ServiceAccount, home, "default"), false)
		w.create(manifests.NewID(kinds.ConfigMap, home, "kube-root-ca.crt"), false)
	}
	return object
}

// destroy deletes an object with what it holds and what it owns.
// A StatefulSet's claims are freed first, as the installer does it.
func (w *world) destroy(id manifests.ID) {
	gone := w.objects[id]
	if gone == nil {
		return
	}
	delete(w.objects, id)
	delete(w.unreadable, id)
	for other, object := range w.objects {
		owners := object.GetOwnerReferences()
		owned := len(owners) > 0 && owners[0].UID == gone.GetUID()
		if owned && other.GroupKind() == kinds.Claim {
			object.SetOwnerReferences(nil)
		} else if owned || holds(id, other) {
			w.destroy(other)
		}
	}
}

// install carries out the actions for the objects of an input.
func (w *world) install(actions []*plan.Action) {
	for _, action := range actions {
		entry := action.Entry
		if action.Verb.Writes() {
			if action.Predecessor != nil || action.Verb == plan.Replace {
				w.destroy(action.ID)
			}
			live := w.apply(action)
			entry.Adopted = entry.Adopted && entry.UID == live.GetUID()
			entry.UID, entry.Applied = live.GetUID(), fields.Fingerprint(live, plan.Manager(us, entry), entry.Yielded)
			entry.Finished = action.ID == jobID && !action.Shared && !plan.HasCondition(live, "Failed")
		}
		if !action.Unlisted {
			w.entries[action.ID] = entry
		}
	}
}

// apply writes an object's label and annotations, which stand for all of its fields.
func (w *world) apply(action *plan.Action) *unstructured.Unstructured {
	live := w.objects[action.ID]
	if live == nil {
		live = w.create(action.ID, true)
		if claim := manifests.NewID(kinds.Claim, home, "data-db-0"); action.ID == setID && w.objects[claim] == nil {
			w.create(claim, true).SetLabels(map[string]string{"app": "db"})
		}
	}
	if !action.Shared {
		marks.Own(live, marks.Owner(action.Object.Unstructured))
	} else if marks.Owner(live) == us {
		marks.Disown(live)
	}
	live.SetAnnotations(action.Object.GetAnnotations())
	marks.Annotate(live, "content", action.Object.Hash)
	fields.Set(live.Object, "/metadata/managedFields", []any{map[string]any{
		"manager": plan.Manager(us, action.Entry), "operation": "Apply",
		"fieldsV1": map[string]any{"f:metadata": map[string]any{
			"f:labels":      map[string]any{"f:" + marks.OwnerLabel: map[string]any{}},
			"f:annotations": map[string]any{"f:content": map[string]any{}},
		}},
	}})
	return live
}

// remove carries out the actions for objects that leave.
func (w *world) remove(actions []*plan.Action) {
	for _, action := range actions {
		live := w.objects[action.ID]
		if action.Verb != plan.Keep {
			delete(w.entries, action.ID)
		}
		switch {
		case action.Verb == plan.Delete:
			w.destroy(action.ID)
		case action.Verb == plan.Orphan:
			marks.Disown(live)
		case action.Verb == plan.Keep && action.Inherited && live != nil:
			marks.Own(live, us)
			w.entries[action.ID] = action.Entry
		case action.Verb == plan.Keep && !action.Inherited:
			entry := w.entries[action.ID]
			entry.Kept, entry.Guards = true, action.Guards
			w.entries[action.ID] = entry
		}
	}
}
