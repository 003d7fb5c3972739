package e2e

import (
	"encoding/base64"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

const (
	// hookCertificates are a CA and a certificate for the Service "hook".
	hookCertificates = "certificates: [{name: ca, ca: true}, {name: hook-tls, issuer: ca, services: [hook]}]"
	// unnamedHookCertificates cover that Service without naming it, which leaves the caBundle to others.
	unnamedHookCertificates = "certificates: [{name: ca, ca: true}, {name: hook-tls, issuer: ca, dnsNames: ['*.@NAME@.svc']}]"

	podRule    = "{apiGroups: [''], apiVersions: [v1], resources: [pods], operations: [CREATE]}"
	widgetRule = "{apiGroups: [@NAME@.example.com], apiVersions: [v1], resources: [widgets], operations: [CREATE, UPDATE]}"

	validatingHook = "validatingwebhookconfiguration/@NAME@"
	mutatingHook   = "mutatingwebhookconfiguration/@NAME@"
)

// hookBackend is the workload behind the Service "hook". The pod's keys are further ones.
func hookBackend(pod string) workload {
	return workload{
		name:      "hook",
		pod:       keys("volumes: [{name: tls, secret: {secretName: hook-tls}}]", pod),
		container: "args: [webhook], volumeMounts: [{name: tls, mountPath: /tls}], readinessProbe: {tcpSocket: {port: 8443}, periodSeconds: 1}",
	}
}

// hookConfiguration is a fail-closed webhook that calls the Service "hook", for the site's namespace alone.
func hookConfiguration(kind, rule, clientConfig string) string {
	path := map[string]string{"Validating": "/validate", "Mutating": "/mutate"}[kind]
	return fmt.Sprintf(`
apiVersion: admissionregistration.k8s.io/v1
kind: %sWebhookConfiguration
metadata: {name: @NAME@}
webhooks:
  - name: hook.example.com
    admissionReviewVersions: [v1]
    sideEffects: None
    failurePolicy: Fail
    namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: @NAME@}}
    rules: [%s]
    clientConfig: {%s}`, kind, rule,
		keys("service: {namespace: @NAME@, name: hook, path: "+path+"}", clientConfig))
}

// podHook is a validating webhook that matches the pods of its own backend.
func podHook(backend workload) []string {
	return []string{hookConfiguration("Validating", podRule, ""), service("hook", 443, 8443), backend.deployment()}
}

func (s *site) requireFailurePolicy(configuration, policy string) {
	s.t.Helper()
	require.Equal(s.t, policy, s.get(configuration, ".webhooks[0].failurePolicy"))
	annotations := s.get(configuration, ".metadata.annotations")
	require.Equal(s.t, policy == "Ignore", strings.Contains(annotations, "hook.example.com"), "the marker, in %s", annotations)
}

// injectCA does what cert-manager would, and returns the caBundle.
func (s *site) injectCA(configuration string) string {
	s.t.Helper()
	ca := s.get("secret/hook-tls", `.data.ca\.crt`)
	s.kubectl("patch", configuration, "--field-manager=injector", "-p", `{"webhooks":[{"name":"hook.example.com","clientConfig":{"caBundle":"`+ca+`"}}]}`)
	return ca
}

func TestAWebhookThatMatchesItsOwnPodsInstallsAndEndsClosed(t *testing.T) {
	s := newSite(t)
	s.app(podHook(hookBackend("")), hookCertificates)

	s.ok("init").says("lets requests pass until its backend is up", "now fails closed").omits("✗", "!")
	s.requireFailurePolicy(validatingHook, "Fail")
	require.Equal(t, s.get("secret/hook-tls", `.data.ca\.crt`), s.get(validatingHook, ".webhooks[0].clientConfig.caBundle"))
	s.withoutWriting(func() {
		s.ok("init")
		s.ok("diff")
	})
}

func TestOtherWorkloadsThatAWebhookMatchesWaitUntilItIsClosed(t *testing.T) {
	s := newSite(t)
	s.app([]string{
		workload{name: "db"}.statefulSet(), workload{name: "api"}.deployment(),
		hookConfiguration("Mutating", podRule, ""), service("hook", 443, 8443), hookBackend("").deployment(),
	}, hookCertificates)

	s.ok("init")
	s.requireFailurePolicy(mutatingHook, "Fail")
	s.wroteInOrder("deployments/hook", "statefulsets/db", "deployments/api")
	require.Equal(t, "true true", s.kubectl("get", "pods", "-l", "app in (db,api)", "-o", "jsonpath={.items[*].metadata.annotations.mutated}"))
	s.withoutWriting(func() { s.ok("init") })
}

func TestNoWaitClosesAWebhookToo(t *testing.T) {
	s := newSite(t)
	s.app(append(podHook(hookBackend("nodeSelector: {disk: tape}")), workload{name: "api"}.deployment()), hookCertificates)

	s.ok("init", "--no-wait", outOfReach)
	s.requireFailurePolicy(validatingHook, "Fail")
	require.True(t, s.exists("deployment/api"))
	s.withoutWriting(func() { s.ok("init", "--no-wait") })
}

func TestNoWaitDoesNotLockAWebhookOutOfItsOwnBackend(t *testing.T) {
	s := newSite(t)
	s.app(podHook(hookBackend("")), hookCertificates)

	s.ok("init", "--no-wait")
	s.requireFailurePolicy(validatingHook, "Fail")
	s.ok("init", "--timeout="+(patience/4).String())
}

func TestAWebhookThatOnePhaseLeftOpenIsClosedByTheNextRun(t *testing.T) {
	s := newSite(t)
	s.app(podHook(hookBackend("")), hookCertificates)
	for _, phase := range []string{"namespaces", "secrets", "config"} {
		s.ok("init", "phase", phase)
	}

	s.ok("init", "phase", "webhooks").says("lets all requests pass until the admission phase has run")
	s.requireFailurePolicy(validatingHook, "Ignore")
	s.ok("init", "phase", "deployments").says("lets all requests pass")
	s.requireFailurePolicy(validatingHook, "Ignore")
	s.exits(1, "diff").says("failurePolicy")

	s.ok("init")
	s.requireFailurePolicy(validatingHook, "Fail")
	s.withoutWriting(func() { s.ok("init") })
}

func TestAWebhookThatAKillLeftOpenIsClosedByTheNextRun(t *testing.T) {
	s := newSite(t)
	s.app(podHook(hookBackend("serviceAccountName: late")), hookCertificates)
	r := s.start("init")
	s.awaitCreation("deployment/hook")
	require.NoError(t, r.command.Process.Kill())
	r.exits(-1)
	s.requireFailurePolicy(validatingHook, "Ignore")

	s.kubectl("create", "serviceaccount", "late")
	s.ok("init")
	s.requireFailurePolicy(validatingHook, "Fail")
	s.withoutWriting(func() { s.ok("init") })
}

func TestAWebhookThatEnforcesIsNeverOpened(t *testing.T) {
	s := newSite(t)
	backend := hookBackend("")
	s.app(podHook(backend), hookCertificates)
	s.ok("init")
	closed := s.get(validatingHook, ".metadata.generation")

	backend.image = "@IMAGE2@"
	s.app(podHook(backend), hookCertificates)
	s.ok("init", "--reapply").omits("lets requests pass")

	// Not even when nothing else would let its backend start.
	s.kubectl("delete", "deployment/hook", "--cascade=foreground")
	s.timesOutSaying(`failed calling webhook "hook.example.com"`, "init")
	require.Equal(t, closed, s.get(validatingHook, ".metadata.generation"))
	s.requireFailurePolicy(validatingHook, "Fail")
}

func TestAWebhookIsClosedLaterWhenTheGateOfItsBackendMoved(t *testing.T) {
	s := newSite(t)
	backend := hookBackend("")
	backend.container = keys(backend.container, secretUser)
	s.app(podHook(backend), hookCertificates)

	r := s.start("init")
	r.awaitOutput("app/resources: waiting for Deployment")
	s.requireFailurePolicy(validatingHook, "Ignore")
	s.kubectl("create", "secret", "generic", "token")
	r.exits(0)
	s.requireFailurePolicy(validatingHook, "Fail")
}

func TestACAThatIsInjectedLateIsWaitedForAndThenLeftAlone(t *testing.T) {
	t.Parallel()
	for name, clientConfig := range map[string]string{
		"over nothing":       "",
		"over a placeholder": "caBundle: " + base64.StdEncoding.EncodeToString([]byte("\n")),
	} {
		t.Run(name, func(t *testing.T) {
			s := newSite(t)
			s.app([]string{
				widgetCRD, widget("w", 1), hookConfiguration("Mutating", widgetRule, clientConfig),
				service("hook", 443, 8443), hookBackend("").deployment(),
			}, unnamedHookCertificates)

			r := s.start("init")
			r.awaitOutput("✓ app/deployments")
			time.Sleep(5 * time.Second) // the fault itself
			r.awaitOutput("app/admission: waiting for")
			ca := s.injectCA(mutatingHook)
			r.exits(0).omits("✗", "!", "x509", "failed")
			require.Equal(t, "true", s.get(widgets+"/w", ".metadata.annotations.mutated"))
			s.requireFailurePolicy(mutatingHook, "Fail")

			s.withoutWriting(func() {
				s.ok("init")
				s.ok("diff")
			})
			s.ok("init", "--reapply")
			require.Equal(t, ca, s.get(mutatingHook, ".webhooks[0].clientConfig.caBundle"))
		})
	}
}

func TestACustomResourceThatAWebhookDeniesFailsAtOnceInItsWords(t *testing.T) {
	s := newSite(t)
	s.app([]string{
		widgetCRD, widget("big", 101), hookConfiguration("Validating", widgetRule, ""),
		service("hook", 443, 8443), hookBackend("").deployment(),
	}, hookCertificates)

	s.exits(1, "init", outOfReach).says("✗ app/resources: ", s.expand("Widget @NAME@/big"), "spec.size must be between 0 and 100")
	require.False(t, s.exists(widgets+"/big"))
}

func TestAConversionWebhookGetsItsCA(t *testing.T) {
	s := newSite(t)
	s.dropWidgetsAtTheEnd()
	converted := widgetsIn("v1", "v2") + `
  conversion:
    strategy: Webhook
    webhook:
      conversionReviewVersions: [v1]
      clientConfig: {service: {namespace: @NAME@, name: hook, path: /convert}}`
	s.app([]string{widget("w", 7), converted, service("hook", 443, 8443), hookBackend("").deployment()}, hookCertificates)

	s.ok("init").omits("✗")
	require.Equal(t, s.get("secret/hook-tls", `.data.ca\.crt`), s.get("crd/"+widgets, ".spec.conversion.webhook.clientConfig.caBundle"))
	require.Equal(t, "7", s.get("widgets.v2.@NAME@.example.com/w", ".spec.size"))
	s.withoutWriting(func() { s.ok("init") })

	s.ok("deinit", "--yes", "--purge")
	require.False(t, s.exists("crd/"+widgets))
}
