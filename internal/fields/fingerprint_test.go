package fields_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"example.com/installer/internal/fields"
)

func TestAFingerprintChangesOnlyWithOurFields(t *testing.T) {
	s := newServer(t)
	for name, c := range map[string]struct {
		edit    string
		yielded []string
		drifts  bool
	}{
		"a label of theirs":             {edit: "{metadata: {labels: {team: b}}}"},
		"a default":                     {edit: "{spec: {revisionHistoryLimit: 3}}"},
		"a container in front of ours":  {edit: inPod("containers: [{name: sidecar, image: proxy}]")},
		"a variable of theirs":          {edit: inContainer("env: [{name: EXTRA, value: x}]")},
		"another order in a keyed list": {edit: inContainer("$setElementOrder/env: [{name: SIZE}, {name: MODE}]")},
		"our empty map filled":          {edit: inContainer("resources: {limits: {cpu: 1}}")},
		"a yielded field":               {edit: "{spec: {replicas: 5}}", yielded: []string{"/spec/replicas"}},
		"a yielded field of an element": {edit: inContainer("image: other"), yielded: []string{container + "/image"}},
		"a yielded element":             {edit: inContainer("env: [{name: MODE, value: test}]"), yielded: []string{container + "/env/MODE"}},

		"our scalar":                     {edit: "{spec: {replicas: 5}}", drifts: true},
		"our label removed":              {edit: "{metadata: {labels: {tier: null}}}", drifts: true},
		"our variable":                   {edit: inContainer("env: [{name: MODE, value: test}]"), drifts: true},
		"our variable removed":           {edit: inContainer("env: [{name: MODE, $patch: delete}]"), drifts: true},
		"an element with two keys":       {edit: inContainer("ports: [{containerPort: 80, name: web}]"), drifts: true},
		"an atomic list":                 {edit: inContainer("args: [serve, fast, loud]"), drifts: true},
		"an atomic map":                  {edit: inPod("nodeSelector: {arch: arm64}"), drifts: true},
		"the neighbour of a yielded one": {edit: inContainer("env: [{name: SIZE, value: x}]"), yielded: []string{container + "/env/MODE"}, drifts: true},
	} {
		t.Run(name, func(t *testing.T) {
			input, live := s.install(t)
			untouched := live.DeepCopy()
			applied := fields.Fingerprint(live, us, c.yielded)
			require.Equal(t, untouched, live)

			edited := s.edit(t, live, c.edit)
			require.NotEqual(t, []any{live.GetLabels(), live.Object["spec"]}, []any{edited.GetLabels(), edited.Object["spec"]}, "the edit did nothing")
			require.Equal(t, c.drifts, fields.Fingerprint(edited, us, c.yielded) != applied)
			require.Equal(t, applied, fields.Fingerprint(s.apply(t, input, us), us, c.yielded), "after a repair")
		})
	}
}

func TestAFingerprintIsTheSameAfterAStatusUpdateAndIsOneManagers(t *testing.T) {
	s := newServer(t)
	_, live := s.install(t)
	updated := s.edit(t, live, "{status: {collisionCount: 4}}", "status")
	require.Equal(t, fields.Fingerprint(live, us, nil), fields.Fingerprint(updated, us, nil))
	require.NotEqual(t, fields.Fingerprint(live, us, nil), fields.Fingerprint(live, "other", nil))
	require.True(t, fields.Manages(updated, us))
	require.False(t, fields.Manages(updated, "other"), "it has only patched")
}

// Records hold these values. If one changes, the next run writes every object, and runs every finished Job, again.
func TestStoredHashesNeverChange(t *testing.T) {
	value := parse(t, `{b: [1, 2.5, null, true], a: "<ü>", c: {big: 9007199254740993}}`).Object
	require.Equal(t, "f77c0c94530424d4089dd0e6ad2846a9", fields.Digest(value))

	_, live := newServer(t).install(t)
	assert.Equal(t, "23636499fb80c8daf8d48a8f21d278cc", fields.Fingerprint(live, us, nil))
	assert.Equal(t, "b96b2d920ff8a6b1f58d469730a121bf", fields.Fingerprint(live, us, []string{"/spec/replicas", container + "/args/1"}))
}
