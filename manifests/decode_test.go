package manifests_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"example.com/installer/internal/source"
	"example.com/installer/manifests"
)

const lists = `apiVersion: v1
kind: List
items:
- apiVersion: rbac.authorization.k8s.io/v1
  kind: RoleList
  items:
  - metadata: {name: a}
  - metadata: {name: b}
    rules:
    - verbs:
      - get
      - list
- {apiVersion: example.com/v1, kind: AllowList, metadata: {name: c}, items: [x]}
`

const secret = "apiVersion: v1\nkind: Secret\nmetadata: {name: s}\n"

func TestListsAreFlattenedAndEachItemHasItsLine(t *testing.T) {
	objects, err := read(t, lists)
	require.NoError(t, err)
	require.Equal(t, "a b c", names(objects))
	assert.Equal(t, manifests.ID{Group: "rbac.authorization.k8s.io", Kind: "Role", Name: "b"}, objects[1].ID())
	assert.Equal(t, []int{7, 8, 13}, []int{objects[0].Source.Line, objects[1].Source.Line, objects[2].Source.Line})
}

func TestPositionIsThatOfTheFieldOrItsNearestAncestor(t *testing.T) {
	objects, err := read(t, configMap("first")+"---\n"+lists)
	require.NoError(t, err)
	role := objects[2].Clone()
	for path, want := range map[string]int{"rules": 14, "rules 0 verbs 1": 17, "rules 0 verbs 7": 15, "absent x": 13, "": 13} {
		assert.Equal(t, want, role.Position(strings.Fields(path)...).Line, path)
	}
	byHand := manifests.Object{Unstructured: &unstructured.Unstructured{}, Source: source.Position{File: "f", Line: 3}}
	assert.Equal(t, byHand.Source, byHand.Position("spec"))
}

func TestABadObjectIsRefusedWithItsLineAndNoValue(t *testing.T) {
	for _, test := range []struct{ text, want string }{
		{"hunter2", ":1: expected a Kubernetes object, found a string"},
		{"- a: b", "items of a List"},
		{"kind: Pod\nmetadata: {name: a}", "apiVersion is missing"},
		{"apiVersion: a/b/c\nkind: Pod", ":1: apiVersion must read"},
		{"apiVersion: v1\nmetadata: {name: a}", "kind is missing"},
		{"apiVersion: v1\nkind: secret", ":2: kind must be spelled Secret"},
		{"apiVersion: v1\nkind: Pod.", ":2: kind must be one word"},
		{"apiVersion: v1\nkind: Pod\nmetadata:\n  generateName: a-", ":4: generateName cannot work"},
		{"apiVersion: v1\nkind: List\nitem: []", "needs items"},
		{"apiVersion: v1\nkind: List\nitems:\n- null", ":4: expected a Kubernetes object"},
		{"apiVersion: installer/v1\nkind: Installation", "describes an installation"},
		{configMap(""), ":4: metadata.name is missing"},
		{configMap("123"), ":4: metadata.name must be a string, not an integer; quote it"},
		{configMap("a/b"), ":4: metadata.name may not contain '/'"},
		{configMap("a") + "  namespace: ..", ":5: metadata.namespace may not be '..'"},
		{configMap("a") + "  labels:\n    v: 1.2", ":6: ConfigMap a: metadata.labels.v must be a string, not a number; quote it"},
		{configMap("a") + "  annotations:\n    a.io/b: yes", `:6: ConfigMap a: metadata.annotations["a.io/b"] must be a string`},
		{configMap("a") + "  labels: [a]", ":5: ConfigMap a: metadata.labels must be a mapping"},
		{secret + "data:\n  k: hunter2", ":5: Secret s: data.k is not valid base64"},
		{secret + "stringData:\n  k: [hunter2]", ":5: Secret s: stringData.k must be a string"},
		{secret + "stringData: {k:hunter2}", ":4: Secret s: a key in stringData is not valid"},
		{secret + "stringData: hunter2", ":4: Secret s: stringData must be a mapping"},
		{secret + "stringData: {k: " + strings.Repeat("hunter2", 200_000) + "}", "1 MiB"},
		{secret + "sops: {mac: x}", "decrypt it first"},
	} {
		_, err := read(t, test.text)
		require.ErrorContains(t, err, test.want)
		assert.NotContains(t, err.Error(), "hunter2")
	}
}

func TestStringDataBecomesDataAndWins(t *testing.T) {
	object := one(t, secret+"data: {a: b2xk, b: b2xk}\nstringData: {a: new, b: null, c: ''}")
	assert.Equal(t, fields(t, secret+"data: {a: bmV3, b: b2xk, c: ''}"), object.Object)
}

func FuzzRead(f *testing.F) {
	for _, seed := range []string{lists, deployment, widgetCRD, secret + "stringData: {a: b}"} {
		f.Add(seed)
	}
	for _, test := range exports {
		f.Add(test.text(test.exported, serverMetadata))
	}
	f.Fuzz(func(t *testing.T, text string) {
		objects, err := read(t, text)
		var problem *source.Error
		if err != nil {
			require.ErrorAs(t, err, &problem)
		}
		for _, object := range objects {
			if err := manifests.Validate(object, objects[0].Unstructured); err != nil {
				require.ErrorAs(t, err, &problem)
			}
			changed := object.Clone()
			manifests.ReplaceImage(changed, "nginx", "example.com/nginx")
			_ = manifests.Patch(changed, objects[0].Object)
			require.Equal(t, object.ID(), changed.ID())
			require.NotEmpty(t, object.GetName())
		}
	})
}
