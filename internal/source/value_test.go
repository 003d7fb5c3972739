package source_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/util/json"
	"pgregory.net/rapid"
	kubeyaml "sigs.k8s.io/yaml"

	"example.com/installer/internal/source"
)

func requireLikeKubectl(t require.TestingT, text string) {
	converted, err := kubeyaml.YAMLToJSON([]byte(text))
	require.NoError(t, err, text)
	var want any
	require.NoError(t, json.Unmarshal(converted, &want))
	values, _, err := read(text)
	require.NoError(t, err, text)
	require.Equal(t, []any{want}, values, text)
}

func TestScalarsAreReadAsKubectlReadsThem(t *testing.T) {
	scalars := strings.Fields(`yes No ON off y N yEs true False tRue "yes" 'no' 0644 0o17 089 0x1F 0b101 -0b11 1_000 +5 -0
		1.0 1.10 .5 5. 1e3 1E-3 1e999 -0.0 1e18 1e19 1:30 1.2.3 2001-01-01 2001-12-14T21:59:43.10-05:00 12e03 _1 1__
		9223372036854775807 -9223372036854775808 9007199254740993 0x1FFFFFFFFFFFFFFFF = ._ +.5 1Gi "<<"`)
	scalars = append(scalars, "!!str 1", "!!str yes", `!!int "1"`, "!!float 1", `!!bool "yes"`, "!!binary aGk=")
	for _, scalar := range scalars {
		requireLikeKubectl(t, "key: "+scalar)
		requireLikeKubectl(t, scalar+": value")
	}
	requireLikeKubectl(t, "a:\nb: ~\nc: Null\nd: <<\ne: >\n  1\nf: |-\n  yes\n")
}

func TestAnchorsAndMergesAreReadAsKubectlReadsThem(t *testing.T) {
	const anchors = "a: &a {k: 1, l: [x]}\nb: &b {k: 2, m: 3}\ns: &s name\n"
	for _, text := range []string{
		"c: *a", "c: {<<: *a, k: 9}", "c: {<<: [*a, *b]}", "c: {z: 1, <<: *b}", "c: {k: 1, <<: *a}",
		"c: {<<: {<<: *a, k: 5}}", "*s : 1",
	} {
		requireLikeKubectl(t, anchors+text)
	}
}

func TestAnythingLikeANumberIsReadAsKubectlReadsIt(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		scalar := rapid.StringMatching(`[-+.]?[0-9]{1,4}[0-9_.eExob-]{0,3}[0-9]{0,4}`).Draw(t, "scalar")
		requireLikeKubectl(t, "key: "+scalar)
	})
}

func tree(depth int) *rapid.Generator[any] {
	text := rapid.StringMatching(`[a-z0-9 :#\n"'é😀.-]{0,8}`)
	choices := []*rapid.Generator[any]{text.AsAny(), rapid.Int64().AsAny(), rapid.Bool().AsAny(), rapid.Just[any](nil)}
	if depth > 0 {
		inner := tree(depth - 1)
		choices = append(choices, rapid.SliceOfN(inner, 0, 3).AsAny(), rapid.MapOfN(text, inner, 0, 3).AsAny())
	}
	return rapid.OneOf(choices...)
}

func TestAnyTreeIsReadAsKubectlReadsItInJSONAndYAML(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		value := map[string]any{"root": tree(3).Draw(t, "tree")}
		for _, marshal := range []func(any) ([]byte, error){json.Marshal, kubeyaml.Marshal} {
			text, err := marshal(value)
			require.NoError(t, err)
			requireLikeKubectl(t, string(text))
		}
	})
}

func TestAnAliasIsACopy(t *testing.T) {
	values, _, err := read("- &a {k: 1}\n- *a\n")
	require.NoError(t, err)
	list := values[0].([]any)
	list[0].(map[string]any)["k"] = "changed"
	assert.Equal(t, map[string]any{"k": int64(1)}, list[1])
}

func TestChildFollowsAliasesAndMergeKeys(t *testing.T) {
	roots, err := source.Documents("f.yaml", []byte("a: &a\n  k: 1\n  l: 2\nb:\n  <<: *a\n  l: 3\n"))
	require.NoError(t, err)
	b, _ := source.Child(roots[0], "b")
	for name, want := range map[string]int{"k": 2, "l": 6, "absent": 0} {
		_, line := source.Child(b, name)
		assert.Equal(t, want, line, name)
	}
}
