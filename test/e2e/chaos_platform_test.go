package e2e

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"sync"

	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// chaosRelease is one version of the platform that the fault tests install.
type chaosRelease struct {
	version string
	// manifests are by component.
	manifests map[string][]string
	// shared is what the release puts in the ConfigMap "common", which is someone else's.
	shared    map[string]string
	claimSize string
}

const (
	chaosCA       = "{name: root-ca, ca: true}"
	chaosLeaf     = "{name: hook-tls, issuer: root-ca, services: [hook]}"
	chaosPassword = "secrets: [{name: db, data: {password: {random: 32}}}]"
	chaosStopsNow = "terminationGracePeriodSeconds: 1"
)

// chaosComponents are the keys of each component, besides its manifests.
var chaosComponents = map[string]string{
	"base":    "certificates: [" + chaosCA + "]",
	"widgets": "needs: [base], certificates: [" + chaosLeaf + "]",
	"db":      "needs: [base], " + chaosPassword,
	"web":     "needs: [db]",
	"legacy":  "needs: [widgets]",
	"reports": "needs: [widgets]",
}

func chaosV1(nodePort int32) chaosRelease {
	return chaosRelease{version: "1.0.0", claimSize: "1Gi", shared: map[string]string{"first": "1", "both": "1"}, manifests: map[string][]string{
		"base": {
			configMap("steady", "a: b"), configMap("changed", "a: one, dropped: x"), configMap("removed", "a: b"), configMap("moved", "a: b"),
			chaosFrozen("one"), chaosAccount("moved"), chaosClusterRole("@NAME@", "get"), chaosClusterRole("@NAME@-removed", "get"),
			chaosShared(`first: "1", both: "1"`),
		},
		"widgets": {widgetCRD, chaosWebhook(10), chaosBackend(), service("hook", 443, 8443), widget("changed", 1), widget("removed", 1), widget("moved", 1)},
		"db":      {chaosDatabase("1Gi"), chaosMigration("@IMAGE@")},
		"web":     {chaosNodePort(nodePort, 80), chaosFrontend("one")},
		"legacy":  {service("legacy", 80, 8080), workload{name: "legacy", spec: "replicas: 0"}.deployment(), widget("legacy", 1)},
	}}
}

func chaosV2(nodePort int32) chaosRelease {
	return chaosRelease{version: "2.0.0", claimSize: "2Gi", shared: map[string]string{"second": "2", "both": "2"}, manifests: map[string][]string{
		"base": {
			configMap("steady", "a: b"), configMap("changed", "a: two"), configMap("added", "a: b"),
			chaosFrozen("two"), chaosClusterRole("@NAME@", "list"), chaosShared(`second: "2", both: "2"`),
		},
		"widgets": {widgetCRD, chaosWebhook(20), chaosBackend(), service("hook", 443, 8443), widget("changed", 2)},
		"db":      {chaosDatabase("2Gi"), chaosMigration("@IMAGE2@")},
		"web":     {chaosNodePort(nodePort, 81), chaosFrontend("two"), configMap("moved", "a: b")},
		"reports": {chaosAccount("moved"), widget("moved", 2), widget("added", 1)},
	}}
}

func (r chaosRelease) all() []string {
	return slices.Concat(slices.Collect(maps.Values(r.manifests))...)
}

// writeIn makes the release the one in a site's folder.
func (r chaosRelease) writeIn(s *site) {
	body := "version: " + r.version + "\ncomponents:\n"
	for _, name := range slices.Sorted(maps.Keys(r.manifests)) {
		s.write(name+".yaml", r.manifests[name]...)
		body += fmt.Sprintf("  - {name: %s, manifests: [%[1]s.yaml], %s}\n", name, chaosComponents[name])
	}
	s.configure(body)
}

// chaosForeign is what others have in the cluster beforehand: one of each kind that the platform has.
func chaosForeign() []string {
	return []string{
		configMap("theirs", "a: b"), chaosAccount("theirs"), service("theirs", 80, 8080), chaosClusterRole("@NAME@-theirs", "get"),
		"{apiVersion: v1, kind: Secret, metadata: {name: theirs}, stringData: {a: b}}",
		// It carries our label, as a copy of one of ours would, but no record lists it.
		"{apiVersion: v1, kind: ConfigMap, metadata: {name: copied, labels: {installer/name: @NAME@}}, data: {a: b}}",
		claim("data-db-backup"),
		workload{name: "theirs", spec: "replicas: 0"}.deployment(),
		workload{name: "theirs", spec: "replicas: 0"}.statefulSet(),
		workload{name: "theirs", spec: "suspend: true"}.job(),
		"{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingWebhookConfiguration, metadata: {name: @NAME@-theirs}}",
	}
}

func chaosAccount(name string) string {
	return fmt.Sprintf("{apiVersion: v1, kind: ServiceAccount, metadata: {name: %s}}", name)
}

func chaosClusterRole(name, verb string) string {
	return fmt.Sprintf(`{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: %s},
  rules: [{apiGroups: [@NAME@.example.com], resources: [widgets], verbs: [%s]}]}`, name, verb)
}

func chaosShared(data string) string {
	return fmt.Sprintf(`{apiVersion: v1, kind: ConfigMap, metadata: {name: common, annotations: {installer/shared: "true"}}, data: {%s}}`, data)
}

// chaosFrozen can change only by being replaced.
func chaosFrozen(value string) string {
	return fmt.Sprintf(`{apiVersion: v1, kind: ConfigMap, metadata: {name: frozen, annotations: {installer/replace: "true"}},
  immutable: true, data: {a: %s}}`, value)
}

// chaosFrontend is replaced when its selector changes.
func chaosFrontend(label string) string {
	return fmt.Sprintf(`{apiVersion: apps/v1, kind: Deployment, metadata: {name: web, annotations: {installer/replace: "true"}},
  spec: {replicas: 0, selector: {matchLabels: {app: %s}}, %s}}`, label, workload{name: label}.template())
}

func chaosNodePort(nodePort int32, port int) string {
	return fmt.Sprintf(`{apiVersion: v1, kind: Service, metadata: {name: web},
  spec: {type: NodePort, selector: {app: web}, ports: [{name: http, port: %d, nodePort: %d}]}}`, port, nodePort)
}

func chaosDatabase(size string) string {
	return workload{
		name:      "db",
		spec:      "volumeClaimTemplates: [{metadata: {name: data}, spec: " + claimSpec(size) + "}]",
		pod:       chaosStopsNow,
		container: "envFrom: [{secretRef: {name: db}}], volumeMounts: [{name: data, mountPath: /data}]",
	}.statefulSet()
}

func chaosMigration(image string) string {
	return workload{name: "migrate", image: image, container: `args: [exit, "0"]`}.job()
}

func chaosBackend() string {
	return workload{
		name:      "hook",
		pod:       keys(chaosStopsNow, "volumes: [{name: tls, secret: {secretName: hook-tls}}]"),
		container: "args: [webhook], volumeMounts: [{name: tls, mountPath: /tls}]",
	}.deployment()
}

func chaosWebhook(timeout int) string {
	return fmt.Sprintf(`
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata: {name: @NAME@}
webhooks:
  - name: widgets.@NAME@.example.com
    admissionReviewVersions: [v1]
    sideEffects: None
    failurePolicy: Fail
    timeoutSeconds: %d
    namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: @NAME@}}
    rules: [{apiGroups: [@NAME@.example.com], apiVersions: [v1], resources: [widgets], operations: [CREATE, UPDATE]}]
    clientConfig: {service: {namespace: @NAME@, name: hook, path: /validate}}`, timeout)
}

var chaosNodePorts sync.Map

// reserveNodePort returns a port from the low end of the range, which the API server gives only to those who ask for it.
func (s *site) reserveNodePort() int32 {
	s.t.Helper()
	services, err := s.api.CoreV1().Services("").List(s.t.Context(), metav1.ListOptions{})
	require.NoError(s.t, err)
	used := map[int32]bool{}
	for _, existing := range services.Items {
		for _, port := range existing.Spec.Ports {
			used[port.NodePort] = true
		}
	}
	for _, offset := range rand.Perm(80) {
		port := int32(30000 + offset)
		if used[port] {
			continue
		}
		if _, taken := chaosNodePorts.LoadOrStore(port, true); !taken {
			s.t.Cleanup(func() { chaosNodePorts.Delete(port) })
			return port
		}
	}
	require.FailNow(s.t, "no node port is free")
	return 0
}
