package manifests_test

import (
	"reflect"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/kubernetes/scheme"

	"example.com/installer/manifests"
)

const deployment = `apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  replicas: 2
  template:
    spec:
      volumes: [{name: v, emptyDir: {}}]
      containers:
      - name: web
        image: nginx:1
        resources: {limits: {cpu: 0.5, memory: 1Gi}}
        readinessProbe: {httpGet: {port: http}}
        env: [{name: A, value: hunter2}]
`

const widgetCRD = `apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: widgets.example.com}
spec:
  versions:
  - name: v1
    schema:
      openAPIV3Schema:
        type: object
        properties:
          spec:
            type: object
            required: [size]
            properties:
              size: {type: integer, default: 1}
              ratio: {type: number}
              image: {type: string, default: nginx, enum: [nginx]}
              port: {x-kubernetes-int-or-string: true}
              tags: {type: object, additionalProperties: {type: string}}
              parts: {type: array, items: {type: object, properties: {name: {type: string}}}}
              bare: {type: object}
              free: {type: object, x-kubernetes-preserve-unknown-fields: true, properties: {known: {type: boolean}}}
              inner: {type: object, x-kubernetes-embedded-resource: true, properties: {spec: {type: object}}}
`

const widget = "apiVersion: example.com/v1\nkind: Widget\nmetadata: {name: w}\n"

func TestBuiltInKindsAreCheckedAgainstTheirTypes(t *testing.T) {
	require.NoError(t, manifests.Validate(one(t, deployment), nil))
	require.NoError(t, manifests.Validate(one(t, widgetCRD), nil))
	for _, test := range []struct{ old, with, want string }{
		{"replicas", "replica", `:5: Deployment web: unknown field "replica" in spec; did you mean "replicas"?`},
		{"replicas: 2", `replicas: "2"`, ":5: Deployment web: spec.replicas must be an integer, not a string"},
		{"replicas: 2", "replicas: 4294967298", "32 bits"},
		{"image:", "Image:", `:11: Deployment web: unknown field "Image" in spec.template.spec.containers[0]`},
		{"1Gi", "1GB", ":12: Deployment web: spec.template.spec.containers[0].resources.limits.memory must be a quantity"},
		{"port: http", "port: true", "must be an integer or a string"},
		{"value: hunter2", "value: 8080", "value must be a string, not an integer; quote it"},
		{"[{name: A, value: hunter2}]", "{A: hunter2}", "env must be a list, not a mapping"},
	} {
		err := manifests.Validate(one(t, strings.Replace(deployment, test.old, test.with, 1)), nil)
		require.ErrorContains(t, err, test.want)
		assert.NotContains(t, err.Error(), "hunter2")
	}
}

func TestEveryProblemIsReportedInTheOrderOfItsLine(t *testing.T) {
	err := manifests.Validate(one(t, configMap("a")+"zzz: 1\nbinaryData: {k: '!'}\n"), nil)
	assert.EqualError(t, err, "standard input:5: ConfigMap a: unknown field \"zzz\"\n"+
		"standard input:6: ConfigMap a: binaryData.k is not valid base64")
}

func TestCustomResourcesAreCheckedAgainstTheirSchema(t *testing.T) {
	crd := one(t, widgetCRD).Unstructured
	for body, want := range map[string]string{
		"spec: {ratio: 1, image: other, port: 1, tags: {a: b}, bare: {a: 1}}":     "",
		"spec: {port: http, free: {a: {b: [1]}}, inner: {kind: A, metadata: {}}}": "",

		"spek: {}":                              `:4: Widget w: unknown field "spek"; did you mean "spec"?`,
		"spec: {size: 1.5}":                     "spec.size must be an integer, not a number",
		"spec: {port: []}":                      "must be an integer or a string",
		"spec: {tags: {a: 1}}":                  "spec.tags.a must be a string",
		"spec: {parts: [{nam: a}]}":             `unknown field "nam" in spec.parts[0]`,
		"spec: {free: {known: 1}}":              "must be a boolean",
		"spec: {inner: {metadata: {label: a}}}": `did you mean "labels"?`,
	} {
		if err := manifests.Validate(one(t, widget+body), crd); want == "" {
			assert.NoError(t, err)
		} else {
			assert.ErrorContains(t, err, want)
		}
	}
}

func TestWithNoSchemaThereIsNothingToReport(t *testing.T) {
	assert.NoError(t, manifests.Validate(one(t, widget+"spek: 1"), nil))
	otherVersion := one(t, strings.Replace(widget, "/v1", "/v2", 1)+"spek: 1")
	assert.NoError(t, manifests.Validate(otherVersion, one(t, widgetCRD).Unstructured))
}

func TestEveryBuiltInKindAcceptsItsMetadataAndRefusesAnUnknownField(t *testing.T) {
	for kind, goType := range scheme.Scheme.AllKnownTypes() {
		if _, isObject := reflect.New(goType).Interface().(interface{ GetName() string }); !isObject {
			continue
		}
		object := manifests.Object{Unstructured: &unstructured.Unstructured{}}
		object.SetGroupVersionKind(kind)
		object.SetName("a")
		require.NoError(t, manifests.Validate(object, nil))
		object.Object["unheardOf"] = true
		require.Error(t, manifests.Validate(object, nil), kind)
	}
}
