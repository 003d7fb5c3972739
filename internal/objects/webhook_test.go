package objects_test

import (
	"encoding/pem"
	"testing"

	"github.com/stretchr/testify/assert"

	"example.com/installer/internal/kinds"
	"example.com/installer/internal/objects"
	"example.com/installer/manifests"
)

func TestBackendsOfWebhooksConversionsAndAPIServices(t *testing.T) {
	service := manifests.NewID(kinds.Service, "ns", "s")
	assert.Equal(t, []objects.Backend{
		{Webhook: "a", Service: service, Port: 8443, CABundle: []byte("\n"), CAPointer: "/webhooks/0/clientConfig/caBundle", FailClosed: true},
		{Webhook: "b", URL: "https://example.com", Port: 443, CAPointer: "/webhooks/1/clientConfig/caBundle"},
	}, objects.Backends(object(t, kinds.ValidatingWebhooks, `webhooks: [
		{name: a, clientConfig: {service: {namespace: ns, name: s, port: 8443}, caBundle: Cg==}},
		{name: b, failurePolicy: Ignore, clientConfig: {url: "https://example.com"}}]`)))

	assert.Equal(t,
		[]objects.Backend{{Service: service, Port: 443, CAPointer: "/spec/conversion/webhook/clientConfig/caBundle", FailClosed: true}},
		objects.Backends(object(t, kinds.CRD,
			"spec: {conversion: {strategy: Webhook, webhook: {clientConfig: {service: {namespace: ns, name: s}}}}}")))

	assert.Equal(t,
		[]objects.Backend{{Service: service, Port: 443, CAPointer: "/spec/caBundle", FailClosed: true, SkipVerify: true}},
		objects.Backends(object(t, kinds.APIService, "spec: {insecureSkipTLSVerify: true, service: {namespace: ns, name: s}}")))
}

func TestOnlyACertificateCountsAsACA(t *testing.T) {
	key := string(pem.EncodeToMemory(&pem.Block{Type: "PUBLIC KEY", Bytes: []byte("x")}))
	certificate := string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: []byte("x")}))
	for bundle, want := range map[string]bool{"": false, "\n": false, key: false, key + certificate: true} {
		assert.Equal(t, want, objects.Backend{CABundle: []byte(bundle)}.HasCA(), bundle)
	}
}

func TestAWebhookInterceptsWhatItsRulesAndSelectorsMatch(t *testing.T) {
	rule := func(operation, group, resource string) string {
		return "rules: [{operations: ['" + operation + "'], apiGroups: ['" + group + "'], apiVersions: [v1], resources: ['" + resource + "']}]"
	}
	pods, deployments := rule("CREATE", "", "pods"), rule("UPDATE", "apps", "deployments")
	workload := object(t, kinds.Deployment, "{metadata: {labels: {is: workload}}, spec: {template: {metadata: {labels: {is: pod}}}}}")
	for _, test := range []struct {
		hook string
		want bool
	}{
		{pods, true},
		{deployments, true},
		{rule("*", "*", "*"), true},
		{rule("*", "*", "*/*"), true},
		{rule("CREATE", "apps", "replicasets"), true},
		{rule("DELETE", "", "pods"), false},
		{rule("*", "", "pods/exec"), false},
		{rule("*", "example.com", "*"), false},
		{rule("*", "batch", "jobs"), false},
		{"rules: [{operations: ['*'], apiGroups: ['*'], apiVersions: ['*'], resources: ['*'], scope: Cluster}]", false},
		{pods + ", objectSelector: {matchLabels: {is: pod}}", true},
		{pods + ", objectSelector: {matchLabels: {is: workload}}", false},
		{deployments + ", objectSelector: {matchLabels: {is: workload}}", true},
		{pods + ", namespaceSelector: {matchLabels: {team: a}}", true},
		{pods + ", namespaceSelector: {matchExpressions: [{key: kubernetes.io/metadata.name, operator: NotIn, values: [ns]}]}", false},
		{pods + ", matchConditions: [{name: never, expression: 'false'}], clientConfig: {caBundle: $CA}", true},
	} {
		configuration := object(t, kinds.MutatingWebhooks, "webhooks: [{name: other}, {name: w, "+test.hook+"}]")
		assert.Equal(t, test.want, objects.Intercepts(configuration, "w", workload, map[string]string{"team": "a"}), test.hook)
		assert.False(t, objects.Intercepts(configuration, "other", workload, nil))
	}
}
