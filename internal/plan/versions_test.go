package plan_test

import (
	"errors"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"example.com/installer/internal/fields"
	"example.com/installer/internal/marks"
	"example.com/installer/internal/plan"
	"example.com/installer/internal/record"
	"example.com/installer/manifests"
)

func actionFor(t *testing.T, planned *plan.Plan, kind, name string) *plan.Action {
	t.Helper()
	for _, action := range planned.Apply {
		if action.Kind == kind && action.Name == name {
			return action
		}
	}
	require.FailNow(t, "no action", "for %s %s", kind, name)
	return nil
}

func requireRefusal(t *testing.T, planned *plan.Plan, text string) {
	t.Helper()
	if text == "" {
		require.Empty(t, planned.Refusals)
	} else {
		require.ErrorContains(t, errors.Join(planned.Refusals...), text)
	}
}

func widgetCRD(versions ...string) string {
	return part{crdID, "apiextensions.k8s.io/v1", crdSpec(versions...)}.manifest("")
}

// worldWith has an object of ours that no record lists.
func worldWith(id manifests.ID) *world {
	w := newWorld()
	marks.Own(w.create(id, true), us)
	return w
}

func TestVersionsAreComparedAsSemanticOnes(t *testing.T) {
	for _, c := range []struct {
		a, b  string
		lower bool
	}{
		{"1.9.0", "1.10.0", true}, {"1.10.0", "1.9.0", false}, {"1.2", "v1.2.0", false}, {"2.0.0-rc.1", "2.0.0", true},
		{"1.0.0+a", "1.0.0+b", false}, {"", "1.0.0", false}, {"1.0.0", "", false},
	} {
		assert.Equal(t, c.lower, plan.Lower(c.a, c.b), "%q < %q", c.a, c.b)
	}
}

func TestARangeDisregardsAVendorsSuffix(t *testing.T) {
	for _, c := range []struct {
		version, allowed string
		in               bool
	}{
		{"v1.33.2-eks-1", ">=1.30", true}, {"v1.30.0-gke.100", ">=1.30", true}, {"v1.31.1+k3s1", ">=1.30 <1.32", true},
		{"v1.29.9-eks-1", ">=1.30", false}, {"v1.32.0-eks-1", "<1.32", false}, {"unknown", ">=1", false}, {"1.0.0", "newest", false},
	} {
		assert.Equal(t, c.in, plan.InRange(c.version, c.allowed), "%q in %q", c.version, c.allowed)
	}
}

func TestDowngradesAndSkippedVersionsAreRefused(t *testing.T) {
	const fromTwo = "version: 3.0.0\nrequires: {upgradeFrom: '>=2'}"
	for name, c := range map[string]struct {
		head, begun, completed, refusal string
		allowDowngrade                  bool
	}{
		"the same version":                 {head: "version: 2.0.0", begun: "2.0.0", completed: "2.0.0"},
		"no version after one":             {begun: "2.0.0", completed: "2.0.0"},
		"a lower version":                  {head: "version: 1.0.0", begun: "2.0.0", completed: "2.0.0", refusal: "--allow-downgrade"},
		"back after a failed upgrade":      {head: "version: 1.0.0", begun: "2.0.0", completed: "1.0.0", refusal: "--allow-downgrade"},
		"an allowed downgrade":             {head: "version: 1.0.0", begun: "2.0.0", completed: "2.0.0", allowDowngrade: true},
		"a first install":                  {head: fromTwo},
		"an upgrade from within range":     {head: fromTwo, begun: "2.1.0", completed: "2.1.0"},
		"an upgrade from too far back":     {head: fromTwo, begun: "1.0.0", completed: "1.0.0", refusal: "the cluster has 1.0.0"},
		"an unfinished step in between":    {head: fromTwo, begun: "2.0.0", completed: "1.0.0", refusal: "the cluster has 1.0.0"},
		"a rerun outside of its own range": {head: "version: 3.0.0\nrequires: {upgradeFrom: '2.x'}", begun: "3.0.0", completed: "3.0.0"},
	} {
		t.Run(name, func(t *testing.T) {
			input := build(t, t.TempDir(), c.head, []string{widgetCRD("v1")})
			past := &record.Record{Name: us, Version: c.begun, Completed: c.completed}
			requireRefusal(t, plan.Init(input, past, &plan.Live{}, plan.Options{AllowDowngrade: c.allowDowngrade, Selected: everything}), c.refusal)
		})
	}
}

func TestACRDIsNeitherDowngradedNorRobbedOfAStoredVersion(t *testing.T) {
	for name, c := range map[string]struct {
		versions        []string
		crdsOf, refusal string
		unselected      bool
		verb            plan.Verb
	}{
		"a new version beside the stored one": {versions: []string{"v2", "v1"}, crdsOf: "1.0.0", verb: plan.Update},
		"the stored version dropped":          {versions: []string{"v2"}, crdsOf: "1.0.0", verb: plan.Update, refusal: "drops v1"},
		"in a phase that is not run":          {versions: []string{"v2"}, crdsOf: "1.0.0", verb: plan.Update, unselected: true},
		"after a higher version":              {versions: []string{"v1beta1"}, crdsOf: "3.0.0", verb: plan.Unchanged},
	} {
		t.Run(name, func(t *testing.T) {
			w := worldWith(crdID)
			fields.Set(w.objects[crdID].Object, "/status/storedVersions", []any{"v1"})
			input := build(t, t.TempDir(), "version: 2.0.0", []string{widgetCRD(c.versions...)})
			planned := plan.Init(input, &record.Record{Name: us, Objects: []record.Entry{{ID: crdID, Since: c.crdsOf}}}, w.observe(),
				plan.Options{Selected: func(*plan.Action) bool { return !c.unselected }})
			requireRefusal(t, planned, c.refusal)
			require.Equal(t, c.verb, actionFor(t, planned, crdID.Kind, crdID.Name).Verb)
		})
	}
}

func TestADowngradeStillCreatesAMissingCRD(t *testing.T) {
	input := build(t, t.TempDir(), "version: 1.0.0", []string{widgetCRD("v1")})
	planned := plan.Init(input, &record.Record{Name: us, Version: "2.0.0"}, &plan.Live{}, plan.Options{Selected: everything})
	require.Equal(t, plan.Create, actionFor(t, planned, crdID.Kind, crdID.Name).Verb)
}
