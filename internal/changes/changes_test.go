package changes_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/yaml"

	"example.com/installer/internal/changes"
)

// parse returns nil for no text.
func parse(t *testing.T, keys string) *unstructured.Unstructured {
	t.Helper()
	if keys == "" {
		return nil
	}
	object := &unstructured.Unstructured{}
	require.NoError(t, yaml.Unmarshal([]byte("{"+keys+"}"), &object.Object))
	return object
}

func asJSON(t *testing.T, value any) string {
	t.Helper()
	text, err := json.Marshal(value)
	require.NoError(t, err)
	return string(text)
}

func TestDifferencesAreShownFieldByField(t *testing.T) {
	for name, c := range map[string]struct {
		before, after string
		want          []string
	}{
		"none":              {"a: {b: [1]}", "a: {b: [1]}", nil},
		"a new object":      {"", "a: 1, status: {b: 2}", []string{`: null > {"a":1}`}},
		"fields, in order":  {"s: {c: 1, b: 1}", "s: {b: 2, a: 1}", []string{"s.a: null > 1", "s.b: 1 > 2", "s.c: 1 > null"}},
		"zero values":       {"a: true, b: 1, c: x", "a: false, b: 0, c: ''", []string{"a: true > false", "b: 1 > 0", `c: "x" > ""`}},
		"another type":      {"a: 1, b: {c: 1}", "a: '1', b: [1]", []string{`a: 1 > "1"`, `b: {"c":1} > [1]`}},
		"a large integer":   {"a: 9007199254740992", "a: 9007199254740993", []string{"a: 9007199254740992 > 9007199254740993"}},
		"a key with a dot":  {"data: {a.b: 1}", "data: {a.b: 2}", []string{`data["a.b"]: 1 > 2`}},
		"elements by index": {"l: [a, b]", "l: [a, c]", []string{`l[1]: "b" > "c"`}},
		"a longer list":     {"l: [a]", "l: [a, b]", []string{`l: ["a"] > ["a","b"]`}},
		"elements by name": {
			"l: [{name: api, v: 1}]", "l: [{name: side}, {name: api, v: 2}]",
			[]string{"l[name=api].v: 1 > 2", `l[name=side]: null > {"name":"side"}`},
		},
		"a repeated name": {"l: [{name: a, v: 1}, {name: a, v: 2}]", "l: [{name: a, v: 3}, {name: a, v: 2}]", []string{"l[0].v: 1 > 3"}},
		"another order":   {"l: [{name: a}, {name: b}]", "l: [{name: b}, {name: a}]", []string{`l: [{"name":"a"},{"name":"b"}] > [{"name":"b"},{"name":"a"}]`}},
		"what the server keeps": {
			`status: {a: 1}, metadata: {name: a, uid: u, resourceVersion: "1", generation: 1, creationTimestamp: t, managedFields: [{}],
			  annotations: {kubectl.kubernetes.io/last-applied-configuration: x}}`, "metadata: {name: a}", nil,
		},
		"a Secret": {
			secret + "data: {same: YQ==, changed: Yg==, gone: Yw==}", secret + "data: {same: YQ==, changed: ZA==, new: ZQ==}",
			[]string{`data.changed: "***" > "*** (changed)"`, `data.gone: "***" > null`, `data.new: null > "***"`},
		},
		"a Secret of another group": {
			"apiVersion: example.com/v1, kind: Secret, data: {a: b}", "apiVersion: example.com/v1, kind: Secret, data: {a: c}", []string{`data.a: "b" > "c"`},
		},
	} {
		t.Run(name, func(t *testing.T) {
			before, after := parse(t, c.before), parse(t, c.after)
			var got []string
			for _, field := range changes.Between(before, after) {
				got = append(got, field.Path+": "+asJSON(t, field.Before)+" > "+asJSON(t, field.After))
			}
			require.Equal(t, c.want, got)
			require.Equal(t, parse(t, c.before), before)
			require.Equal(t, parse(t, c.after), after)
		})
	}
}

const secret = "apiVersion: v1, kind: Secret, "

func TestASecretsValuesNeverAppear(t *testing.T) {
	states := []string{
		"", secret + "type: Opaque", secret + "data: {}", secret + "data: {a: hunter2one}", secret + "data: {a: hunter2two, b: hunter2one}",
		secret + "data: {b: hunter2one}, metadata: {annotations: {kubectl.kubernetes.io/last-applied-configuration: hunter2one}}",
	}
	for _, before := range states {
		for _, after := range states {
			if before != after {
				shown := changes.Between(parse(t, before), parse(t, after))
				require.NotEmpty(t, shown, "from %q to %q", before, after)
				require.NotContains(t, asJSON(t, shown), "hunter2", "from %q to %q", before, after)
			}
		}
	}
}

func TestHideSecretHidesOnlyASecretsValuesInACopy(t *testing.T) {
	object := parse(t, secret+"data: {a: hunter2}")
	require.Equal(t, parse(t, secret+"data: {a: '***'}"), changes.HideSecret(object))
	require.Equal(t, parse(t, secret+"data: {a: hunter2}"), object)

	configMap := parse(t, "apiVersion: v1, kind: ConfigMap, data: {a: b}")
	require.Equal(t, configMap, changes.HideSecret(configMap))
}

func TestMapStringsReachesEveryValueOfACopy(t *testing.T) {
	const keys = "a: x, b: [z, 1, {c: w}], d: null"
	object := parse(t, keys).Object
	require.Equal(t, parse(t, "a: X, b: [Z, 1, {c: W}], d: null").Object, changes.MapStrings(object, strings.ToUpper))
	require.Equal(t, parse(t, keys).Object, object)
}
