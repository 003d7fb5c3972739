package waiter_test

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/util/cert"
	"k8s.io/streaming/pkg/httpstream"
)

// certificate returns, in base64, a chain that ends in its own CA, and its key.
func (b *bench) certificate() (chain, key string) {
	b.t.Helper()
	chainPEM, keyPEM, err := cert.GenerateSelfSignedCertKey("backend."+b.namespace+".svc", nil, nil)
	require.NoError(b.t, err)
	return base64.StdEncoding.EncodeToString(chainPEM), base64.StdEncoding.EncodeToString(keyPEM)
}

func (b *bench) backendService(targetPort int) {
	b.apply(`{apiVersion: v1, kind: Service, metadata: {name: backend, namespace: $NS},
  spec: {selector: {app: backend}, ports: [{name: other, port: 80}, {name: tls, port: 443, targetPort: %d}]}}`, targetPort)
}

// backend starts the pods behind backendService, and returns their CA.
func (b *bench) backend(mode string) (ca string) {
	chain, key := b.certificate()
	b.apply("{apiVersion: v1, kind: Secret, metadata: {name: tls, namespace: $NS}, data: {tls.crt: %s, tls.key: %s}}", chain, key)
	b.workload("Deployment", "backend", "", `volumes: [{name: tls, secret: {secretName: tls}}], containers: [{name: app, image: $IMAGE,
  args: [`+mode+`], env: [{name: GROUP, value: $NS.example.com}], volumeMounts: [{name: tls, mountPath: /tls}]}]`)
	return chain
}

// webhooks applies a configuration that matches no request, with one webhook behind a Service and one behind a URL.
func (b *bench) webhooks(ca string) *unstructured.Unstructured {
	return b.apply(`{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingWebhookConfiguration, metadata: {name: $NS}, webhooks: [
  {name: a.example.com, sideEffects: None, admissionReviewVersions: [v1], clientConfig: {url: "https://127.0.0.1:1"}},
  {name: b.example.com, sideEffects: None, admissionReviewVersions: [v1],
    clientConfig: {caBundle: %q, service: {namespace: $NS, name: backend}}}]}`, ca)
}

func (b *bench) startWebhooks(configuration *unstructured.Unstructured) running {
	return b.start(func(ctx context.Context) error { return b.waiter.WaitForWebhooks(ctx, configuration) })
}

func TestAWebhookNeedsAnEndpointAndTheCAOfTheCertificateItServes(t *testing.T) {
	b := newBench(t)
	wait := b.startWebhooks(b.webhooks(""))
	wait.shows("backend does not exist")
	b.backendService(8444)
	wait.shows("has no ready endpoint", "no pod matches the selector")
	ca := b.backend("webhook")
	wait.shows("no CA in the caBundle")

	stranger, _ := b.certificate()
	b.webhooks(stranger)
	wait.shows("refuses connections", "port 8444")
	b.backendService(8443)
	wait.shows("the caBundle does not verify", "unknown authority")
	b.webhooks(ca)
	wait.succeeds()
	assert.NotEmpty(t, b.sent("/portforward"))
	assert.Equal(t, b.sent(), b.sent("GET "))

	unverifiable := b.webhooks(stranger)
	b.connectAs("deployments, services, endpointslices")
	b.apply(`{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: $NS},
  rules: [{apiGroups: ["*"], resources: [validatingwebhookconfigurations], verbs: [list, watch]}]}`)
	b.apply(`{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRoleBinding, metadata: {name: $NS},
  roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: $NS}, subjects: [{kind: User, name: $NS-user}]}`)
	require.EventuallyWithT(t, func(t *assert.CollectT) {
		assert.NoError(t, b.waiter.WaitForWebhooks(b.t.Context(), unverifiable), "where port-forward is forbidden, any CA will do")
	}, patience, 100*time.Millisecond)
	assert.Empty(t, b.sent("POST "))
}

func TestAConversionWebhookIsGatedAndAnExternalNamePasses(t *testing.T) {
	b := newBench(t)
	crd := b.patch(b.crd("widgets", "Widget", anySchema), fmt.Sprintf(`{"spec": {"conversion": {"strategy": "Webhook",
  "webhook": {"conversionReviewVersions": ["v1"], "clientConfig": {"service": {"namespace": %q, "name": "backend"}}}}}}`, b.namespace))
	wait := b.startWebhooks(crd)
	wait.shows("CustomResourceDefinition", "backend does not exist")
	b.apply("{apiVersion: v1, kind: Service, metadata: {name: backend, namespace: $NS}, spec: {type: ExternalName, externalName: localhost}}")
	wait.succeeds()
}

func TestAnAPIServiceIsAwaitedAndItsObjectsAreNotGoneWhileItIsDown(t *testing.T) {
	b := newBench(t)
	group := b.namespace + ".example.com"
	b.backendService(8443)
	b.apply(`{apiVersion: apiregistration.k8s.io/v1, kind: APIService, metadata: {name: v1.$NS.example.com}, spec: {group: $NS.example.com,
  version: v1, groupPriorityMinimum: 100, versionPriority: 1, insecureSkipTLSVerify: true, service: {namespace: $NS, name: backend}}}`)
	wait := b.start(func(ctx context.Context) error { return b.waiter.WaitForAPIService(ctx, "v1."+group) })
	wait.shows("APIService v1."+group+" is not ready (", "Endpoints", "no pod matches the selector")

	hello := &unstructured.Unstructured{}
	hello.SetGroupVersionKind(schema.GroupVersionKind{Group: group, Version: "v1", Kind: "Greeting"})
	hello.SetName("hello")
	b.waiter.SetTimeout(3 * time.Second)
	require.ErrorContains(t, b.waiter.WaitForDeletion(t.Context(), hello), "does not answer")
	b.waiter.SetTimeout(patience)

	b.backend("apiserver")
	wait.succeeds()
	catalog, err := b.client.Discover(t.Context())
	require.NoError(t, err)
	_, err = catalog.Find(hello.GroupVersionKind())
	require.NoError(t, err)
	assert.NoError(t, b.waiter.WaitForNamed(t.Context(), "", "greetings."+group+"/hello", rule(t, "has(self.message)")))
}

func TestAPodIsDialledOverSPDYOnlyWhereWebSocketsAreRefused(t *testing.T) {
	b := newBench(t)
	require.NoError(t, b.waitFor(b.apply(`{apiVersion: v1, kind: Pod, metadata: {name: web, namespace: $NS},
  spec: {containers: [{name: app, image: $IMAGE, readinessProbe: {tcpSocket: {port: 8080}, periodSeconds: 1}}]}}`)))
	greet := func() {
		conn, err := b.client.DialPod(t.Context(), b.namespace, "web", 8080)
		require.NoError(t, err)
		defer func() { _ = conn.Close() }()
		_, err = io.WriteString(conn, "GET / HTTP/1.0\r\n\r\n")
		require.NoError(t, err)
		reply, err := io.ReadAll(conn)
		require.NoError(t, err)
		assert.Contains(t, string(reply), "200 OK")
	}
	greet()
	assert.Empty(t, b.sent("POST "))

	b.connect(func(config *rest.Config) {
		intercept(config, func(request *http.Request, next http.RoundTripper) (*http.Response, error) {
			if request.Method == http.MethodGet && strings.HasSuffix(request.URL.Path, "/portforward") {
				return nil, &httpstream.UpgradeFailureError{Cause: errors.New("bad handshake")}
			}
			return next.RoundTrip(request)
		})
	})
	greet()
	assert.Len(t, b.sent("POST ", "/portforward"), 1)
}
