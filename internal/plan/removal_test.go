package plan_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"pgregory.net/rapid"

	"example.com/installer/internal/kinds"
	"example.com/installer/internal/marks"
	"example.com/installer/internal/plan"
	"example.com/installer/internal/record"
	"example.com/installer/manifests"
)

// forEachDeletion checks each object that a removal is to delete. One that is terminating is only waited for.
func forEachDeletion(t *testing.T, check func(*rapid.T, removalStep, *unstructured.Unstructured, manifests.ID)) {
	t.Helper()
	t.Parallel()
	property{removal: func(t *rapid.T, s removalStep) {
		for _, action := range s.actions {
			if object := s.objects[action.ID]; action.Verb == plan.Delete && !isTerminating(object) {
				require.NotNil(t, object, "%s is absent", action.ID)
				require.False(t, s.unreadable[action.ID], "%s could not be read", action.ID)
				check(t, s, object, action.ID)
			}
		}
	}}.check(t)
}

func (s removalStep) does(verb plan.Verb, id manifests.ID) bool {
	return slices.ContainsFunc(s.actions, func(action *plan.Action) bool { return action.ID == id && action.Verb == verb })
}

func (s removalStep) leaves(id manifests.ID) bool {
	return slices.ContainsFunc(s.leaving, func(entry record.Entry) bool { return entry.ID == id })
}

func TestRemovalDeletesOnlyWhatIsRecordedAndLabelled(t *testing.T) {
	forEachDeletion(t, func(t *rapid.T, s removalStep, object *unstructured.Unstructured, id manifests.ID) {
		require.NotEqual(t, plan.Orphaning, s.mode, "%s is deleted", id)
		switch owner := marks.Owner(object); {
		case s.leaves(id) && owner == us && !s.entries[id].Shared:
		case id.GroupKind() == kinds.Claim && strings.HasPrefix(id.Name, "data-db-"):
			require.True(t, s.madeByUs[object.GetUID()], "our StatefulSet did not make %s", id)
			require.True(t, s.leaves(setID) && (s.objects[setID] == nil || s.does(plan.Delete, setID)), "the StatefulSet of %s stays", id)
			require.Contains(t, []string{"", us}, owner)
		case id.GroupKind() == widgetKind:
			require.Equal(t, plan.Purging, s.mode, "%s is someone else's", id)
			require.True(t, s.does(plan.Delete, crdID) && s.madeByUs[s.objects[crdID].GetUID()], "%s goes without a CRD of ours", id)
			require.Empty(t, owner, "%s belongs to an installation", id)
		default:
			t.Fatalf("%s is deleted; leaving: %t, label: %q", id, s.leaves(id), owner)
		}
	})
}

func TestOnlyAPurgeDeletesWhatMayHoldDataAndOnlyIfWeMadeIt(t *testing.T) {
	forEachDeletion(t, func(t *rapid.T, s removalStep, object *unstructured.Unstructured, id manifests.ID) {
		if id == homeID || id == volumeID || id == caID || id.GroupKind() == kinds.Claim {
			require.Equal(t, plan.Purging, s.mode, "%s is deleted", id)
			require.True(t, s.madeByUs[object.GetUID()], "someone else made %s", id)
		}
		for other, claim := range s.objects {
			if other.GroupKind() != kinds.Claim || s.does(plan.Delete, other) || isTerminating(claim) {
				continue
			}
			bound, _, _ := unstructured.NestedString(object.Object, "spec", "claimRef", "uid")
			require.NotEqual(t, string(claim.GetUID()), bound, "%s goes, and %s stays", id, other)
			require.False(t, id == secretID && (s.mode != plan.Purging || s.does(plan.Keep, other)), "%s goes, and %s stays", id, other)
		}
	})
}

func TestRemovalNeverDeletesWhatIsMarkedToKeep(t *testing.T) {
	forEachDeletion(t, func(t *rapid.T, s removalStep, object *unstructured.Unstructured, id manifests.ID) {
		annotations := object.GetAnnotations()
		require.NotEqual(t, "true", annotations["installer/keep"], "%s is deleted", id)
		require.NotEqual(t, "keep", annotations["helm.sh/resource-policy"], "%s is deleted", id)
		entry := s.entries[id]
		require.False(t, entry.Keep && entry.UID == object.GetUID(), "%s is deleted, and the record says to keep it", id)
	})
}

func TestRemovalNeverDeletesANamespaceOrCRDThatHoldsSomethingWhichStays(t *testing.T) {
	forEachDeletion(t, func(t *rapid.T, s removalStep, _ *unstructured.Unstructured, holder manifests.ID) {
		for _, id := range s.ids() {
			if holds(holder, id) {
				require.True(t, s.goesAnyway(id), "%s is deleted with %s in it", holder, id)
			}
		}
	})
}

// goesAnyway reports whether an object is lost even if its namespace and CRD stay, or is Kubernetes' own.
func (s removalStep) goesAnyway(id manifests.ID) bool {
	object := s.objects[id]
	// Claims outlive their owner, since the installer frees them before it deletes a StatefulSet.
	collected := id.GroupKind() == widgetKind && len(object.GetOwnerReferences()) > 0 && s.goesAnyway(widgetID)
	return s.does(plan.Delete, id) || isTerminating(object) || collected || id.Name == "default" || id.Name == "kube-root-ca.crt"
}

func TestRemovalAccountsForEachLeavingObjectAndGivesAReasonForWhatItKeeps(t *testing.T) {
	t.Parallel()
	property{removal: func(t *rapid.T, s removalStep) {
		for _, entry := range s.leaving {
			require.True(t, slices.ContainsFunc(s.actions, func(action *plan.Action) bool { return action.ID == entry.ID }), "%s", entry.ID)
			require.False(t, s.unreadable[entry.ID] && !s.does(plan.Keep, entry.ID), "%s is taken for gone", entry.ID)
			object := s.objects[entry.ID]
			if entry.GroupKind() == kinds.ConfigMap && object != nil && marks.Owner(object) == us && s.mode != plan.Orphaning {
				spared := entry.Keep || marks.Kept(object) || s.unreadable[entry.ID]
				require.True(t, spared || s.does(plan.Delete, entry.ID), "%s is left behind", entry.ID)
			}
		}
		for _, action := range s.actions {
			require.False(t, action.Verb == plan.Keep && action.Reason == "", "%s is kept for no reason", action.ID)
		}
	}}.check(t)
}

func TestASecondDeinitHasNothingToDo(t *testing.T) {
	t.Parallel()
	property{removed: func(t *rapid.T, s removalStep) {
		// A namespace or CRD that someone else was deleting takes objects along, which may have been the reason to keep others.
		overtaken := slices.ContainsFunc(s.actions, func(action *plan.Action) bool {
			return (action.ID == homeID || action.ID == crdID) && isTerminating(action.Live)
		})
		if len(s.unreadable) == 0 && !overtaken {
			requireNoWrites(t, plan.Removal(s.record(), s.record().Objects, s.observe(), s.mode))
		}
	}}.check(t)
}

func requireNoWrites(t *rapid.T, actions []*plan.Action) {
	for _, action := range actions {
		require.False(t, action.Verb.Writes(), "%s %s (%s)", action.Verb, action.ID, action.Reason)
	}
}
