package waiter_test

import (
	"fmt"

	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// Parts of a pod's spec.
const (
	serves      = "containers: [{name: app, image: $IMAGE, args: [serve]}]"
	crashes     = `containers: [{name: app, image: $IMAGE, args: [exit, "3", "no database"], readinessProbe: {tcpSocket: {port: 8080}}}]`
	succeeds    = `containers: [{name: app, image: $IMAGE, args: [exit, "0", done]}]`
	invalidName = "containers: [{name: app, image: Not/A/Name}]"
	needsSecret = "containers: [{name: app, image: $IMAGE, args: [serve], envFrom: [{secretRef: {name: late}}]}]"
	homeless    = "nodeSelector: {disk: none}, " + serves
)

// workload applies a Deployment, StatefulSet or DaemonSet. Its spec, if not empty, ends in a comma.
func (b *bench) workload(kind, name, spec, pod string) *unstructured.Unstructured {
	b.t.Helper()
	return b.apply(`{apiVersion: apps/v1, kind: %[1]s, metadata: {name: %[2]s, namespace: $NS}, spec: {%[3]s
  selector: {matchLabels: {app: %[2]s}}, template: {metadata: {labels: {app: %[2]s}}, spec: {terminationGracePeriodSeconds: 1, %[4]s}}}}`,
		kind, name, spec, pod)
}

func (b *bench) job(name, spec, pod string) *unstructured.Unstructured {
	b.t.Helper()
	return b.apply(`{apiVersion: batch/v1, kind: Job, metadata: {name: %s, namespace: $NS}, spec: {%s backoffLimit: 0,
  template: {spec: {restartPolicy: Never, %s}}}}`, name, spec, pod)
}

const (
	anySchema       = "{type: object, x-kubernetes-preserve-unknown-fields: true}"
	conditionSchema = "{type: object, properties: {status: {type: object, properties: {conditions: {type: array, items: " + anySchema + "}}}}}"
)

// crd applies a definition in an API group of the test's own.
func (b *bench) crd(plural, kind, schema string) *unstructured.Unstructured {
	b.t.Helper()
	return b.apply(`{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: %[1]s.$NS.example.com},
  spec: {group: $NS.example.com, scope: Namespaced, names: {plural: %[1]s, singular: one-of-%[1]s, kind: %[2]s, listKind: %[2]sList},
    versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: %[3]s}}]}}`, plural, kind, schema)
}

func (b *bench) defineWidgets(schema string) *unstructured.Unstructured {
	b.t.Helper()
	crd := b.crd("widgets", "Widget", schema)
	require.NoError(b.t, b.waitFor(crd))
	return crd
}

func (b *bench) widget(name string) *unstructured.Unstructured {
	b.t.Helper()
	return b.apply("{apiVersion: $NS.example.com/v1, kind: Widget, metadata: {name: %s, namespace: $NS}}", name)
}

func withCondition(kind, status, reason string) string {
	return fmt.Sprintf(`{"status": {"conditions": [{"type": %q, "status": %q, "reason": %q}]}}`, kind, status, reason)
}
