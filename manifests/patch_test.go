package manifests_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"example.com/installer/manifests"
)

func TestABuiltInKindIsPatchedByStrategicMerge(t *testing.T) {
	const patchText = "spec: {replicas: null, template: {spec: {containers: [{name: web, image: other}], volumes: [{name: v, $patch: delete}]}}}"
	object, patch := one(t, deployment), fields(t, patchText)
	require.NoError(t, manifests.Patch(object, patch))
	want := strings.NewReplacer("nginx:1", "other", "  replicas: 2\n", "", "{name: v, emptyDir: {}}", "").Replace(deployment)
	assert.Equal(t, fields(t, want), object.Object)
	assert.Equal(t, fields(t, patchText), patch)
}

func TestACustomKindIsPatchedByMergePatchWithIntegersExact(t *testing.T) {
	object := one(t, widget+"spec: {a: 9007199254740993, gone: 1, parts: [{name: a}]}")
	require.NoError(t, manifests.Patch(object, fields(t, "spec: {b: 9223372036854775807, gone: null, parts: [{name: b}]}")))
	assert.Equal(t, fields(t, widget+"spec: {a: 9007199254740993, b: 9223372036854775807, parts: [{name: b}]}"), object.Object)
}

func TestStringDataInAPatchBecomesData(t *testing.T) {
	object := one(t, secret+"stringData: {a: old, b: old, c: old}")
	require.NoError(t, manifests.Patch(object, fields(t, "stringData: {a: new, b: null}")))
	assert.Equal(t, fields(t, secret+"data: {a: bmV3, c: b2xk}"), object.Object)
}

func TestARefusedPatchChangesNothingAndShowsNoValue(t *testing.T) {
	for _, test := range []struct{ object, patch, want string }{
		{deployment, "kind: Job", "cannot change kind"},
		{deployment, "apiVersion: apps/v2", "cannot change apiVersion"},
		{deployment, "metadata: {namespace: b}", "cannot change metadata.namespace"},
		{widget, "metadata: null", "cannot change metadata.name"},
		{widget, "metadata: {labels: {a: 1}}", "patching Widget w: metadata.labels.a must be a string"},
		{secret, "data: {a: hunter2}", "not valid base64"},
		{deployment, "spec: {template: {spec: {containers: [{image: hunter2}]}}}", `lacks "name"`},
		{deployment, "spec: {$patch: hunter2}", "does not fit"},
	} {
		object := one(t, test.object)
		err := manifests.Patch(object, fields(t, test.patch))
		require.ErrorContains(t, err, test.want)
		assert.NotContains(t, err.Error(), "hunter2")
		assert.Equal(t, fields(t, test.object), object.Object)
	}
}
