package fields_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"example.com/installer/internal/fields"
)

func TestAnApplyLeavesAYieldedFieldAsItIsAndWritesTheRest(t *testing.T) {
	s := newServer(t)
	// The next input differs from the first in every field that a case yields.
	next := strings.NewReplacer("zone: a", "zone: z", "app:1", "app:2", "fast", "slow", "live", "next", "http", "www").Replace(ourPod)
	for name, c := range map[string]struct {
		edit, pointer string
		want          any
		copied        bool
	}{
		"a field that only we hold":  {pointer: container + "/image", want: "app:1", copied: true},
		"a field that another took":  {edit: "{spec: {replicas: 5}}", pointer: "/spec/replicas", want: int64(5)},
		"a field that was removed":   {edit: "{metadata: {labels: {tier: null}}}", pointer: "/metadata/labels/tier"},
		"behind an inserted element": {edit: inPod("containers: [{name: sidecar, image: proxy}, {name: main, image: theirs}]"), pointer: container + "/image", want: "theirs"},
		"in a keyed list":            {edit: inContainer("env: [{name: MODE, value: test}]"), pointer: container + "/env/MODE/value", want: "test"},
		"an element of a keyed list": {
			edit: inContainer("env: [{name: MODE, value: test}]"), pointer: container + "/env/MODE",
			want: map[string]any{"name": "MODE", "value": "test"}, copied: true,
		},
		"an atomic list":              {edit: inContainer("args: [idle]"), pointer: container + "/args", want: []any{"idle"}},
		"in an atomic list of ours":   {pointer: container + "/args/1", want: "fast", copied: true},
		"in an atomic list of theirs": {edit: inContainer("args: [serve, loud]"), pointer: container + "/args/1", want: "loud", copied: true},
		"in an atomic map of theirs":  {edit: inPod("nodeSelector: {zone: b}"), pointer: pod + "/nodeSelector/zone", want: "b", copied: true},
		"their key in an atomic map":  {edit: inPod("nodeSelector: {arch: arm64}"), pointer: pod + "/nodeSelector/arch", want: "arm64", copied: true},
		// In managedFields an empty map looks like an atomic one, so the value is sent along.
		"what they put in our empty map": {edit: inContainer("resources: {limits: {cpu: 1}}"), pointer: container + "/resources/limits/cpu", want: "1", copied: true},
	} {
		t.Run(name, func(t *testing.T) {
			_, live := s.install(t)
			if c.edit != "" {
				live = s.edit(t, live, c.edit)
			}
			input, untouched := deployment(t, live.GetName(), next), live.DeepCopy()
			require.Equal(t, c.copied, fields.Yield(input, live, us, []string{c.pointer}))
			require.Equal(t, untouched, live)

			stored := s.apply(t, input, us).Object
			value, _ := fields.Get(stored, c.pointer)
			require.Equal(t, c.want, value)
			port, _ := fields.Get(stored, container+"/ports/0/name")
			require.Equal(t, "www", port)
		})
	}
}

func TestAYieldedFieldThatLeftTheInputIsNotReset(t *testing.T) {
	s := newServer(t)
	input, live := s.install(t)
	fields.Remove(input.Object, "/spec/replicas")
	require.True(t, fields.Yield(input, live, us, []string{"/spec/replicas"}))
	replicas, _ := fields.Get(s.apply(t, input, us).Object, "/spec/replicas")
	require.Equal(t, int64(2), replicas)
}
