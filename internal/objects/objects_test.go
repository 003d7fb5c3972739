package objects_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/yaml"

	"example.com/installer/internal/kinds"
	"example.com/installer/internal/objects"
	"example.com/installer/manifests"
)

// object returns an object named ns/a, with a body in YAML.
func object(t *testing.T, kind schema.GroupKind, body string) *unstructured.Unstructured {
	t.Helper()
	parsed := &unstructured.Unstructured{}
	require.NoError(t, yaml.Unmarshal([]byte(strings.ReplaceAll(body, "\t", " ")), &parsed.Object))
	parsed.SetGroupVersionKind(kind.WithVersion("v1"))
	parsed.SetNamespace("ns")
	parsed.SetName("a")
	return parsed
}

func TestAsConvertsOrNamesTheObject(t *testing.T) {
	typed, err := objects.As[appsv1.Deployment](object(t, kinds.Deployment, "spec: {replicas: 2, unknown: 1}"))
	require.NoError(t, err)
	assert.EqualValues(t, 2, *typed.Spec.Replicas)
	_, err = objects.As[appsv1.Deployment](object(t, kinds.Deployment, "spec: {replicas: two}"))
	assert.ErrorContains(t, err, "Deployment ns/a")
}

func TestEveryWorkloadHasItsPodTemplate(t *testing.T) {
	const pod = "{spec: {hostname: h}}"
	for kind, body := range map[schema.GroupKind]string{
		kinds.Pod:                       pod,
		kinds.StatefulSet:               "spec: {template: " + pod + "}",
		{Kind: "ReplicationController"}: "spec: {template: " + pod + "}",
		kinds.CronJob:                   "spec: {jobTemplate: {spec: {template: " + pod + "}}}",
	} {
		workload := object(t, kind, body)
		template, ok := objects.PodTemplate(workload)
		require.True(t, ok, kind)
		assert.Equal(t, "h", template.Spec.Hostname)
		path, _ := objects.PodTemplatePath(kind)
		hostname, _, _ := unstructured.NestedString(workload.Object, append(path, "spec", "hostname")...)
		assert.Equal(t, "h", hostname)
	}
	_, ok := objects.PodTemplate(object(t, kinds.Service, "spec: {template: "+pod+"}"))
	assert.False(t, ok)
}

func TestUsesListsEachOnceAndRequiredWins(t *testing.T) {
	pod := object(t, kinds.Pod, `spec: {imagePullSecrets: [{name: pull}, {name: tls}],
		volumes: [{secret: {secretName: tls}}, {configMap: {name: both, optional: true}},
			{projected: {sources: [{secret: {name: projected, optional: true}}, {configMap: {name: projected}}]}}],
		initContainers: [{envFrom: [{configMapRef: {name: both}}, {secretRef: {name: all}}]}],
		containers: [{env: [{valueFrom: {secretKeyRef: {name: key}}}, {valueFrom: {configMapKeyRef: {name: key, optional: true}}}]}]}`)
	use := func(kind schema.GroupKind, name string, optional bool) objects.Use {
		return objects.Use{ID: manifests.NewID(kind, "ns", name), Optional: optional}
	}
	assert.Equal(t, []objects.Use{
		use(kinds.ConfigMap, "both", false), use(kinds.ConfigMap, "key", true), use(kinds.ConfigMap, "projected", false),
		use(kinds.Secret, "all", false), use(kinds.Secret, "key", false), use(kinds.Secret, "projected", true),
		use(kinds.Secret, "pull", true), use(kinds.Secret, "tls", false),
	}, objects.Uses(pod))
}

func TestDefinesReadsTheKindAndItsVersions(t *testing.T) {
	definition, ok := objects.Defines(object(t, kinds.CRD, `spec: {group: example.com, scope: Namespaced,
		names: {kind: Widget, plural: widgets}, versions: [{name: v1, storage: true}, {name: v2, served: true}]}`))
	require.True(t, ok)
	assert.Equal(t, objects.Definition{
		Kind: schema.GroupKind{Group: "example.com", Kind: "Widget"}, Plural: "widgets", Namespaced: true,
		Served: []string{"v2"}, Versions: []string{"v1", "v2"}, Storage: "v1",
	}, definition)
}

func TestOnlyAnAPIServiceWithAServiceServes(t *testing.T) {
	version, ok := objects.Serves(object(t, kinds.APIService, "spec: {group: g, version: v1, service: {name: s}}"))
	assert.True(t, ok)
	assert.Equal(t, "g/v1", version.String())
	_, ok = objects.Serves(object(t, kinds.APIService, "spec: {group: g, version: v1}"))
	assert.False(t, ok)
}

func TestMalformedObjectsReadAsEmpty(t *testing.T) {
	for _, kind := range []schema.GroupKind{kinds.Deployment, kinds.CRD, kinds.APIService, kinds.MutatingWebhooks} {
		for _, body := range []string{
			"{spec: 1, webhooks: 1}", "{spec: {template: {spec: {volumes: [1, null]}}, service: []}, webhooks: [1, {name: w, rules: 1}]}",
		} {
			malformed := object(t, kind, body)
			_, hasTemplate := objects.PodTemplate(malformed)
			_, defines := objects.Defines(malformed)
			_, serves := objects.Serves(malformed)
			assert.False(t, hasTemplate || defines || serves || objects.Intercepts(malformed, "w", malformed, nil))
			assert.Empty(t, objects.Uses(malformed))
			assert.Empty(t, objects.Backends(malformed))
		}
	}
}
