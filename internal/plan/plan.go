// Package plan decides what a run does. It is pure: the input, the record and the live state go in, and actions
// come out. Init, dry runs, diff, status, prune and deinit all act on these decisions.
package plan

import (
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"example.com/installer/internal/desired"
	"example.com/installer/internal/kinds"
	"example.com/installer/internal/record"
	"example.com/installer/manifests"
)

// Verb is what happens to an object. Scripts read these words.
type Verb string

// Verbs for an object in the input.
const (
	Create    Verb = "create"
	Update    Verb = "update"
	Replace   Verb = "replace" // delete, then create
	Adopt     Verb = "adopt"
	Unchanged Verb = "unchanged"
)

// Verbs for an object that leaves.
const (
	Delete   Verb = "delete"
	Keep     Verb = "keep"
	Withdraw Verb = "withdraw" // take our fields out of a shared object
	Orphan   Verb = "orphan"   // take our label off
	Forget   Verb = "forget"   // it is gone, or not ours any more
)

// Writes reports whether the verb changes the object.
func (v Verb) Writes() bool { return v != Unchanged && v != Keep && v != Forget }

// Action is the decision for one object.
type Action struct {
	// Entry is the object's entry in the record once the action is done. Its Phase is the one that does it.
	record.Entry
	Verb   Verb
	Reason string
	// Object is what to apply; nil for an object that leaves.
	Object *desired.Object
	// Live is the object as observed; nil if it is absent, or as good as.
	Live *unstructured.Unstructured
	// Unlisted is set if the record is to have no entry for the object.
	Unlisted bool
	// Unseen is set if the object could not be read, so that it may exist although Live is nil.
	Unseen bool
	// Fault is why an object that leaves could not be read.
	Fault error

	// Predecessor is a terminating object of the same name, which has to go first.
	Predecessor *unstructured.Unstructured
	// Yield points to the fields that this write leaves as they are.
	Yield []string
	// NewSchema is set if this run changes the object's CRD.
	NewSchema bool
	// Open names the webhooks that are registered with failurePolicy Ignore until the admission phase.
	Open []string
	// Backends are the component's workloads behind the object's webhooks or APIService.
	Backends []*Action
	// Blocks are the backends whose own pods have to pass the object's fail-closed webhooks.
	Blocks []*Action
	// HeldBy are the open webhook configurations that must be closed before this workload is applied.
	HeldBy []*Action

	// Inherited is set for a claim that the record lists only through the StatefulSet that made it.
	Inherited bool
	// Contents are the objects that a namespace or CRD was seen to hold.
	Contents []*unstructured.Unstructured
}

// Recorded returns the entry of an object of the input, which has the object's own phase even if it is held back.
func (a *Action) Recorded() record.Entry {
	entry := a.Entry
	entry.Phase = a.Object.Phase
	return entry
}

// HoldsData reports whether deleting the object could lose what cannot be made again.
func (a *Action) HoldsData() bool {
	kind := a.GroupKind()
	return kind == kinds.Claim || kind == kinds.Volume || kind == kinds.Namespace || kind == kinds.CRD || a.Generated
}

// Plan is the decisions of one run.
type Plan struct {
	Apply  []*Action
	Remove []*Action
	// Refusals are reasons not to start.
	Refusals []error
	Warnings []string
}

// Writes reports whether any of the actions changes an object.
func Writes(actions []*Action) bool {
	return slices.ContainsFunc(actions, func(action *Action) bool { return action.Verb.Writes() })
}

// Live is what was seen in the cluster.
type Live struct {
	// Objects has those that exist, of the objects that were asked for.
	Objects map[manifests.ID]*unstructured.Unstructured
	// Unreadable has the reason for each object of which it is not known whether it exists.
	Unreadable map[manifests.ID]error
	// Unserved are the kinds that the cluster does not have.
	Unserved map[schema.GroupKind]bool
	// ClusterScoped are the served kinds that have no namespace.
	ClusterScoped map[schema.GroupKind]bool
	// Autoscaled are the targets of the cluster's autoscalers.
	Autoscaled map[manifests.ID]bool
	// Claims are those of the namespaces in which they matter.
	Claims map[string]Listing
	// Contents are the objects in a leaving namespace, or of a leaving CRD.
	Contents map[manifests.ID]Listing
}

// Listing is a set of objects, of which only the metadata is certain to be there.
type Listing struct {
	Objects []*unstructured.Unstructured
	// Err is set if there may be more.
	Err error
}
