package e2e

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// becomeTenant leaves the site's user with one Role, in the site's namespace.
func (s *site) becomeTenant(rules ...string) {
	s.t.Helper()
	const rbac = "apiVersion: rbac.authorization.k8s.io/v1, metadata: {name: tenant}"
	// Once this rule shows, the server knows the whole Role.
	const probe = `{apiGroups: [""], resources: [podtemplates], verbs: [get]}`
	s.apply("{apiVersion: v1, kind: Namespace, metadata: {name: @NAME@}}",
		"{kind: Role, "+rbac+", rules: ["+keys(probe, keys(rules...))+"]}",
		"{kind: RoleBinding, "+rbac+", roleRef: {kind: Role, name: tenant}, subjects: [{kind: User, name: @NAME@}]}")
	s.eventually(func(c *assert.CollectT) {
		answer, err := s.tryKubectl("", "auth", "can-i", "get", "podtemplates", "--as", s.name)
		assert.NoError(c, err, answer)
	})
	s.kubeconfig = s.cluster.KubeconfigFor(s.t, s.name, false)
}

const (
	tenantRecordRule = `{apiGroups: ["", coordination.k8s.io], resources: [secrets, leases], verbs: ["*"]}`
	podReaderRole    = `{apiVersion: rbac.authorization.k8s.io/v1, kind: Role, metadata: {name: reader}, rules: [{apiGroups: [""], resources: [pods], verbs: [get]}]}`
)

func TestPreflightReportsAllProblemsOfTheClusterAtOnce(t *testing.T) {
	s := newSite(t)
	s.write("app.yaml",
		configMap("fine", "a: b"),
		widget("undefined", 1),
		"{apiVersion: v1, kind: ConfigMap, metadata: {name: astray, namespace: @NAME@-absent}}",
		"{apiVersion: apps/v1, kind: Deploymnet, metadata: {name: misspelt}}",
		"{apiVersion: batch/v1beta1, kind: CronJob, metadata: {name: outdated}}")
	s.configure("requires: {kubernetes: '>=9.0'}\ncomponents: [{name: app, manifests: [app.yaml]}]")

	s.looks(2, "init").says("installer.yaml:5", ">=9.0", "app.yaml:3", "Widget", "app.yaml:5", s.name+"-absent does not exist",
		"app.yaml:7", "did you mean Deployment", "app.yaml:9", "v1beta1", "nothing was changed")
	require.Len(t, s.looks(2, "init", "phase", "preflight", "-o", "json").result().Errors, 5)

	s.write("app.yaml", configMap("fine", "a: b"))
	s.configure("requires: {kubernetes: '>=1.20'}\ncomponents: [{name: app, manifests: [app.yaml]}]")
	s.withoutWriting(func() { s.ok("init", "phase", "preflight") })
}

func TestPreflightReportsEveryMissingPermissionWithTheOtherProblems(t *testing.T) {
	s := newSite(t)
	s.becomeTenant(tenantRecordRule,
		`{apiGroups: [""], resources: [configmaps], verbs: [get, list, watch]}`,
		`{apiGroups: [rbac.authorization.k8s.io], resources: [roles], verbs: [get, list, create, patch]}`)
	s.app([]string{
		configMap("settings", "a: b"), service("web", 80, 8080), workload{name: "web"}.deployment(), podReaderRole, widget("undefined", 1),
		"{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: @NAME@}}",
	})

	s.looks(2, "init", "--record-namespace", s.name).says(
		"no permission to create, patch configmaps in the namespace "+s.name,
		"create, get, patch services", "create, get, list, patch, watch deployments.apps",
		"clusterroles.rbac.authorization.k8s.io in the cluster", "app.yaml:7", "attempting to grant", "app.yaml:9", "Widget")
}

func TestPreflightNamesTheFlagForAUserWhoCannotKeepARecordInKubeSystem(t *testing.T) {
	s := newSite(t)
	s.becomeTenant(tenantRecordRule)
	s.app([]string{configMap("settings", "a: b")})

	s.looks(2, "init").says("secrets in the namespace kube-system", "leases", "--record-namespace", "configmaps in the namespace "+s.name)
	s.looks(2, "diff").says("--record-namespace")
	s.looks(2, "status", "--name", s.name).says("--record-namespace")
	s.looks(2, "deinit", "--name", s.name, "--yes").says("--record-namespace")
}

func TestPreflightFindsABindingThatGrantsMoreThanTheUserHolds(t *testing.T) {
	s := newSite(t)
	s.becomeTenant(tenantRecordRule, `{apiGroups: [rbac.authorization.k8s.io], resources: [rolebindings], verbs: ["*"]}`)
	s.app([]string{`{apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, metadata: {name: viewer},
  roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: view}, subjects: [{kind: ServiceAccount, name: default}]}`})

	refusal := s.looks(2, "init", "--record-namespace", s.name).says("app.yaml:1", "viewer", "attempting to grant")
	require.Less(t, strings.Count(refusal.output(), "\n"), 25, "one problem fills the screen: %s", refusal)
}

func TestPreflightFindsAMissingPermissionToPruneOrRemove(t *testing.T) {
	s := newSite(t)
	s.becomeTenant(tenantRecordRule, `{apiGroups: [""], resources: [configmaps], verbs: [get, list, watch, create, patch]}`)
	s.app([]string{configMap("settings", "a: old"), configMap("dropped", "a: b")})
	s.ok("init", "--record-namespace", s.name)

	s.write("app.yaml", configMap("settings", "a: new"))
	s.refuses("init", "--record-namespace", s.name).says("no permission to delete configmaps")
	s.refuses("deinit", "--record-namespace", s.name, "--yes").says("no permission to delete configmaps")
	s.ok("init", "--record-namespace", s.name, "--no-prune")
	require.Equal(t, "new", s.get("configmap/settings", ".data.a"))
}

func TestAUserWithRightsInOneNamespaceCanUseEveryCommandThere(t *testing.T) {
	s := newSite(t)
	s.becomeTenant(`{apiGroups: ["", apps, batch, coordination.k8s.io, rbac.authorization.k8s.io], resources: ["*"], verbs: ["*"]}`)
	web := workload{name: "web", container: "envFrom: [{secretRef: {name: db}}]"}.deployment()
	s.app([]string{web, service("web", 80, 8080), podReaderRole, configMap("dropped", "a: b")},
		generatedPassword, "certificates: [{name: root, ca: true}, {name: web-tls, issuer: root, services: [web]}]")
	here := "--record-namespace=" + s.name

	s.looks(1, "diff", here).says("7 to create")
	s.ok("init", here).says("7 created")
	require.Equal(t, "1", s.get("deployment/web", ".status.readyReplicas"))
	s.withoutWriting(func() { s.ok("init", here) })
	s.looks(0, "diff", here)
	s.looks(0, "status", "--name", s.name, here)
	s.looks(0, "list", here).says(s.name, "installed")
	require.NotZero(t, s.start("list").wait().says("--record-namespace").code)

	s.write("app.yaml", web, service("web", 80, 8080), podReaderRole)
	s.ok("init", here).says("1 deleted")
	s.ok("deinit", "--name", s.name, "--yes", here)
	require.False(t, s.exists("deployment/web"))
	s.ok("deinit", "--name", s.name, "--yes", "--purge", here)
	require.Empty(t, s.kubectl("get", "secrets,leases,services", "-o", "name"))
	require.True(t, s.exists("namespace/"+s.name))
}
