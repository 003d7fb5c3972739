package plan_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"example.com/installer/internal/kinds"
	"example.com/installer/internal/marks"
	"example.com/installer/internal/plan"
	"example.com/installer/manifests"
)

// These cases take too many coincidences for random histories to meet them in every run.

func manifestOf(id manifests.ID) string {
	for _, p := range parts {
		if p.id == id {
			return p.manifest("")
		}
	}
	return ""
}

func (w *world) installInput(t *testing.T, documents []string, keys ...string) {
	t.Helper()
	planned := plan.Init(build(t, t.TempDir(), "", documents, keys...), w.record(), w.observe(), plan.Options{Adopt: true, Selected: everything})
	require.Empty(t, planned.Refusals)
	w.install(planned.Apply)
}

func (w *world) purge() {
	w.remove(plan.Removal(w.record(), w.record().Objects, w.observe(), plan.Purging))
}

func TestAPurgeLeavesTheNamespaceOfAClaimThatStaysAlthoughOurStatefulSetOwnsIt(t *testing.T) {
	id := manifests.NewID(kinds.Claim, home, "data-db-0")
	declared := part{id, "v1", "spec: " + claimSpec}.manifest("")
	for name, c := range map[string]struct {
		foreign   bool
		documents []string
		keys      string
	}{
		"it was there before": {foreign: true},
		"it was adopted":      {foreign: true, documents: []string{declared}},
		"it is to be kept":    {documents: []string{declared}, keys: "overrides: [{match: {name: data-db-0}, keep: true}]"},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld()
			w.installInput(t, []string{manifestOf(homeID)})
			if c.foreign {
				w.create(id, false).SetLabels(map[string]string{"app": "db"})
			}
			w.installInput(t, append(c.documents, manifestOf(setID)), c.keys)
			ownedBy(w.objects[id], w.objects[setID]) // as its controller does under whenDeleted: Delete

			w.purge()
			require.Nil(t, w.objects[setID])
			require.NotNil(t, w.objects[id], "the claim went with its namespace")
		})
	}
}

func TestAPurgeLeavesTheCRDOfAnObjectThatTheRecordSaysToKeep(t *testing.T) {
	for name, treatment := range map[string]string{"it lost its label": "keep: true", "it is shared": "keep: true, shared: true"} {
		t.Run(name, func(t *testing.T) {
			w := newWorld()
			w.installInput(t, []string{manifestOf(crdID), manifestOf(widgetID)}, "overrides: [{match: {kind: Widget}, "+treatment+"}]")
			marks.Disown(w.objects[widgetID])

			w.purge()
			require.NotNil(t, w.objects[widgetID], "the object went with its CRD")
		})
	}
}
