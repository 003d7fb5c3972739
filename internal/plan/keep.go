package plan

import (
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"example.com/installer/internal/kinds"
	"example.com/installer/internal/marks"
	"example.com/installer/manifests"
)

func (r *remover) reasonToKeep(action *Action) string {
	var what string
	switch kind := action.GroupKind(); {
	case action.Keep || marks.Kept(action.Live):
		return markedToKeep
	case action.Shared: // a kill came between recording that it is shared, and taking our label off
		return "it is shared"
	case kind == kinds.StatefulSet && action.Claims != nil && r.live.Claims[action.Namespace].Err != nil:
		action.Unseen = true
		return "its claims could not be read: " + r.live.Claims[action.Namespace].Err.Error()
	case kind == kinds.CRD && r.mode == Pruning && Lower(r.version, action.Since):
		return "it is from the higher version " + action.Since
	case kind == kinds.Namespace:
		what = "a namespace"
	case kind == kinds.Claim, kind == kinds.Volume:
		what = "it may hold data"
	case action.CA:
		what = isAuthority
	default:
		return ""
	}
	if r.mode != Purging {
		return what
	}
	if action.Adopted {
		return "it was adopted, not made by this installation"
	}
	return ""
}

// spare keeps an object, if there is a reason.
func (r *remover) spare(action *Action, reason string) {
	if reason == "" {
		return
	}
	action.Verb, action.Reason, action.Kept = Keep, reason, true
	if action.Live != nil {
		delete(r.going, action.Live.GetUID())
		r.kept[action.Live.GetUID()] = true
	}
}

func (r *remover) spareVolume(action *Action) string {
	if action.GroupKind() != kinds.Volume {
		return ""
	}
	phase, _, _ := unstructured.NestedString(action.Live.Object, "status", "phase")
	claim, _, _ := unstructured.NestedString(action.Live.Object, "spec", "claimRef", "uid")
	if phase == "Bound" && !r.going[types.UID(claim)] {
		return "it is bound to a claim that stays"
	}
	return ""
}

// spareSecret keeps a generated Secret that may be the only way into data that stays.
func (r *remover) spareSecret(action *Action) string {
	if !action.Generated {
		return ""
	}
	claims := r.live.Claims[action.Namespace]
	if claims.Err != nil {
		return "its namespace may have a claim: " + claims.Err.Error()
	}
	guarded, reason := action.Guards, ""
	action.Guards = nil
	for _, claim := range claims.Objects {
		if r.going[claim.GetUID()] || terminating(claim) {
			continue
		}
		_, listed := r.entries[manifests.IDOf(claim)]
		ours := listed || marks.Kept(claim) || r.usedByRecordedSet(claim) || slices.Contains(guarded, claim.GetName())
		if ours {
			action.Guards = append(action.Guards, claim.GetName())
		}
		if reason == "" && (ours || r.mode != Purging || action.Adopted) {
			reason = "its namespace has the claim " + claim.GetName()
		}
	}
	return reason
}

func (r *remover) usedByRecordedSet(claim *unstructured.Unstructured) bool {
	for _, entry := range r.entries {
		if namedBy(entry, manifests.IDOf(claim)) {
			return true
		}
	}
	return false
}
