package e2e

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// unscheduled keeps a workload's pods pending, for tests that need no container.
const unscheduled = "nodeSelector: {place: nowhere}"

// servedBy is a StatefulSet with no replica count, whose immutable serviceName is the one given.
func servedBy(service string) []string {
	return []string{workload{name: "db", spec: "serviceName: " + service, pod: unscheduled}.statefulSet()}
}

// killHalfwayThroughReplacing leaves the StatefulSet of servedBy deleted, and its successor not made.
func (s *site) killHalfwayThroughReplacing() {
	s.t.Helper()
	s.patchAs("test", "statefulset/db", `{"metadata":{"finalizers":["example.com/hold"]}}`)
	s.app(servedBy("new"), replacesAll)
	r := s.start("init", "--no-wait")
	r.awaitOutput("waiting for StatefulSet")
	require.NoError(s.t, r.command.Process.Kill())
	r.wait()
	s.eventually(func(c *assert.CollectT) {
		assert.Equal(c, `["example.com/hold"]`, s.get("statefulset/db", ".metadata.finalizers"))
	})
	s.patchAs("test", "statefulset/db", `{"metadata":{"finalizers":null}}`)
}

func TestAReplacementThatIsKilledHalfwayKeepsTheReplicaCount(t *testing.T) {
	s := newSite(t)
	s.app(servedBy("old"), replacesAll)
	s.ok("init", "--no-wait")
	s.kubectl("scale", "statefulset/db", "--replicas=3")

	s.killHalfwayThroughReplacing()

	s.ok("init", "--no-wait")
	require.Equal(t, "new", s.get("statefulset/db", ".spec.serviceName"))
	require.Equal(t, "3", s.get("statefulset/db", ".spec.replicas"))
	s.ok("init", "--no-wait", "--reapply")
	require.Equal(t, "3", s.get("statefulset/db", ".spec.replicas"))
}

func TestDeinitRemovesThePodsThatAKilledReplacementLeft(t *testing.T) {
	s := newSite(t)
	s.app(servedBy("old"), replacesAll)
	s.ok("init", "--no-wait")
	s.eventually(func(c *assert.CollectT) { assert.True(c, s.exists("pod/db-0")) })

	s.killHalfwayThroughReplacing()
	s.requireAlive("pod/db-0")

	s.ok("deinit", "--name", "@NAME@", "--yes")
	require.Empty(t, s.kubectl("get", "pods,controllerrevisions", "-o", "name"))
}

func TestAPurgeKeepsAClaimThatSomeoneElseUsesAndItsPassword(t *testing.T) {
	s := newSite(t)
	s.app([]string{claim("data")}, "secrets: [{name: db, data: {password: {random: 16}}}]")
	s.ok("init")
	s.apply(workload{name: "theirs", pod: keys(unscheduled, "volumes: [{name: data, persistentVolumeClaim: {claimName: data}}]")}.statefulSet())
	s.eventually(func(c *assert.CollectT) { assert.True(c, s.exists("pod/theirs-0")) })

	s.ok("deinit", "--name", "@NAME@", "--yes", "--purge").says("the pod theirs-0 uses it")
	s.requireAlive("pvc/data", "secret/db", "namespace/@NAME@")
}

func TestAPurgeHeedsAKeepMarkThatOnlyItsInputHas(t *testing.T) {
	s := newSite(t)
	s.app([]string{claim("data"), claim("scratch")})
	s.ok("init")

	s.app([]string{claim("data"), claim("scratch")}, "overrides: [{match: {name: data}, keep: true}]")
	s.ok("deinit", "--yes", "--purge")
	s.requireAlive("pvc/data", "namespace/@NAME@")
	s.requireGone("pvc/scratch")
}

func TestAPasswordInASharedSecretStaysBesideAClaim(t *testing.T) {
	s := newSite(t)
	s.app([]string{claim("data")}, "secrets: [{name: db, data: {password: {random: 16}}}]", "overrides: [{match: {kind: Secret}, shared: true}]")
	s.ok("init")
	password := s.get("secret/db", ".data.password")
	require.NotEmpty(t, password)

	s.ok("deinit", "--name", "@NAME@", "--yes")
	require.Equal(t, password, s.get("secret/db", ".data.password"))
}

func TestAnAdoptedClaimOutlastsAPurgeThatHasNoRecord(t *testing.T) {
	s := newSite(t)
	s.apply("{apiVersion: v1, kind: Namespace, metadata: {name: @NAME@}}", claim("data"))
	s.app([]string{claim("data"), claim("scratch")})
	s.ok("init", "--adopt")
	s.refuses("init", "--record-namespace", "@NAME@").says("is in the namespace kube-system")

	s.kubectl("-n", "kube-system", "delete", "secret", "installer.@NAME@")
	s.ok("deinit", "--yes", "--purge")
	s.requireAlive("pvc/data")
	s.requireGone("pvc/scratch")
}

func TestAnObjectWhoseKindIsNotServedIsNotTakenForGone(t *testing.T) {
	s := newSite(t)
	s.app([]string{widgetCRD, widget("w", 1)})
	s.ok("init")

	s.app([]string{strings.Replace(widgetCRD, "served: true", "served: false", 1)})
	s.ok("init", "--no-prune")
	s.eventually(func(c *assert.CollectT) {
		assert.Equal(c, "keep", s.ok("init", "--dry-run", "-o", "json").result().actions()["Widget/w"])
	})
	s.ok("init")

	s.app([]string{widgetCRD})
	require.Equal(t, "delete", s.ok("init", "-o", "json").result().actions()["Widget/w"])
}

func TestDeinitGetsPastOurOwnWebhookWhenItIsDown(t *testing.T) {
	s := newSite(t)
	guard := hookConfiguration("Validating", strings.Replace(widgetRule, "CREATE, UPDATE", "DELETE", 1), "")
	s.app([]string{widgetCRD, widget("w", 1), guard, service("hook", 443, 8443)}, hookCertificates)
	s.ok("init", "--no-wait")
	s.eventually(func(c *assert.CollectT) {
		refusal, _ := s.tryKubectl("", "delete", widgets, "w", "--dry-run=server")
		assert.Contains(c, refusal, "failed calling webhook")
	})

	s.ok("deinit", "--name", "@NAME@", "--yes", "--retries=6").says("was removed early")
	s.requireGone("crd/"+widgets, validatingHook)
}

func TestAControllerOutlastsTheCustomResourcesOfAnUnrelatedComponent(t *testing.T) {
	s := newSite(t)
	s.write("crds.yaml", widgetCRD)
	s.write("operator.yaml", idleDeployment("operator", ""))
	s.write("things.yaml", widget("w", 1))
	s.configure(`
components:
  - {name: crds, manifests: [crds.yaml]}
  - {name: operator, needs: [crds], manifests: [operator.yaml]}
  - {name: things, manifests: [things.yaml]}`)
	s.ok("init")
	s.patchAs("operator", widgets+"/w", `{"metadata":{"finalizers":["example.com/tidy"]}}`)

	r := s.start("deinit", "--name", "@NAME@", "--yes")
	r.awaitOutput("example.com/tidy")
	s.requireAlive("deployment/web")
	s.patchAs("operator", widgets+"/w", `{"metadata":{"finalizers":null}}`)
	r.exits(0)
	s.requireGone("deployment/web")
}
