package manifests_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

const serverMetadata = `uid: u, resourceVersion: "7", generation: 2, creationTimestamp: "2024-01-01T00:00:00Z",
  selfLink: /x, managedFields: [{manager: m}], ownerReferences: [{name: o}], deletionGracePeriodSeconds: 0, `

// exportCase has two bodies, each of which goes on inside metadata after the name.
type exportCase struct{ kind, exported, clean string }

func (c exportCase) text(body, metadata string) string {
	version, kind, _ := strings.Cut(c.kind, " ")
	return fmt.Sprintf("{apiVersion: %s, kind: %s, metadata: {name: a, %s%s}", version, kind, metadata, body)
}

var exports = map[string]exportCase{
	"custom resource": {"example.com/v1 Widget", `}, spec: {size: 1}, status: {ready: true}`, `}, spec: {size: 1}`},
	"deployment":      {"apps/v1 Deployment", `annotations: {deployment.kubernetes.io/revision: "3"}}`, `}`},
	"service": {
		"v1 Service", `}, spec: {clusterIP: 10.0.0.1, clusterIPs: [10.0.0.1], ipFamilies: [IPv4], ports: [{nodePort: 30001}]}`,
		`}, spec: {ports: [{nodePort: 30001}]}`,
	},
	"headless service": {"v1 Service", `}, spec: {clusterIP: None}`, `}, spec: {clusterIP: None}`},
	"service with chosen values": {
		"v1 Service",
		`annotations: {kubectl.kubernetes.io/last-applied-configuration: '{"spec":{"clusterIP":"10.0.0.10","ports":[{"nodePort":30001},{}]}}'}},
		  spec: {clusterIP: 10.0.0.10, ports: [{nodePort: 30001}, {port: 2, nodePort: 31234}]}`,
		`}, spec: {clusterIP: 10.0.0.10, ports: [{nodePort: 30001}, {port: 2}]}`,
	},
	"job": {
		"batch/v1 Job", `labels: {controller-uid: u}}, spec: {selector: {matchLabels: {controller-uid: u}},
		  template: {metadata: {labels: {app: a, job-name: a, batch.kubernetes.io/controller-uid: u}}}}`,
		`}, spec: {template: {metadata: {labels: {app: a}}}}`,
	},
	"job with its own selector": {
		"batch/v1 Job", `}, spec: {manualSelector: true, selector: {}}`, `}, spec: {manualSelector: true, selector: {}}`,
	},
	"claim": {
		"v1 PersistentVolumeClaim", `finalizers: [kubernetes.io/pvc-protection], annotations:
		  {pv.kubernetes.io/bind-completed: "yes", pv.kubernetes.io/bound-by-controller: "yes"}}, spec: {volumeName: pvc-1}`,
		`}, spec: {}`,
	},
	"claim bound by hand": {"v1 PersistentVolumeClaim", `}, spec: {volumeName: v}`, `}, spec: {volumeName: v}`},
	"volume":              {"v1 PersistentVolume", `}, spec: {claimRef: {name: c, uid: u}}`, `}, spec: {claimRef: {name: c}}`},
	"namespace":           {"v1 Namespace", `labels: {kubernetes.io/metadata.name: a}}, spec: {finalizers: [kubernetes]}`, `}`},
	"pod": {
		"v1 Pod", `}, spec: {nodeName: node, volumes: [{name: kube-api-access-x}, {name: v}],
		  containers: [{volumeMounts: [{name: kube-api-access-x}]}]}`,
		`}, spec: {volumes: [{name: v}], containers: [{}]}`,
	},
	"service account": {"v1 ServiceAccount", `}, secrets: [{name: a-token-x}, {name: s}]`, `}, secrets: [{name: s}]`},
	"token": {
		"v1 Secret", `}, type: kubernetes.io/service-account-token, data: {token: eA==}`,
		`}, type: kubernetes.io/service-account-token`,
	},
	"aggregated role": {"rbac.authorization.k8s.io/v1 ClusterRole", `}, aggregationRule: {}, rules: [{}]`, `}, aggregationRule: {}`},
}

func TestAnExportGivesTheCleanObject(t *testing.T) {
	for name, test := range exports {
		t.Run(name, func(t *testing.T) {
			assert.Equal(t, fields(t, test.text(test.clean, "")), one(t, test.text(test.exported, serverMetadata)).Object)
		})
	}
}

func TestWhatAPersonWroteStaysExceptNullsAndBuiltInStatus(t *testing.T) {
	for _, test := range []exportCase{
		{
			"v1 Service", `creationTimestamp: null, ownerReferences: [{name: o}]}, spec: {clusterIP: 10.0.0.1}, status: {}`,
			`ownerReferences: [{name: o}]}, spec: {clusterIP: 10.0.0.1}`,
		},
		{
			"apps/v1 StatefulSet", `}, spec: {volumeClaimTemplates: [{metadata: {creationTimestamp: null}, status: {}}]}`,
			`}, spec: {volumeClaimTemplates: [{metadata: {}}]}`,
		},
		{
			"example.com/v1 Release", `}, spec: {size: null, values: {limits: null}}, status: {a: b}`,
			`}, spec: {values: {limits: null}}, status: {a: b}`,
		},
	} {
		assert.Equal(t, fields(t, test.text(test.clean, "")), one(t, test.text(test.exported, "")).Object)
	}
}
