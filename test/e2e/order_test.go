package e2e

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAResourceWaitsForAWebhookWhoseSecretComesLate(t *testing.T) {
	s := newSite(t)
	backend := hookBackend("")
	backend.container = keys(backend.container, "envFrom: [{secretRef: {name: late}}]")
	s.app([]string{widgetCRD, widget("huge", 999), hookConfiguration("Validating", widgetRule, ""), service("hook", 443, 8443), backend.deployment()},
		hookCertificates)

	r := s.start("init")
	r.awaitOutput("wait with its backend")
	s.kubectl("create", "secret", "generic", "late")
	r.exits(1).says("Widget", "denied the request")
	s.requireGone(widgets + "/huge")
}

func TestAJobWithAPhaseOfItsOwnKeepsItsGateThere(t *testing.T) {
	s := newSite(t)
	migrate := workload{name: "migrate", container: `args: [exit, "0"], envFrom: [{secretRef: {name: late}}]`}
	s.app([]string{migrate.job(), idleDeployment("web", "")}, "overrides: [{match: {kind: Job}, phase: statefulsets}]")

	r := s.start("init")
	r.awaitOutput("app/statefulsets: waiting for Job")
	s.requireGone("deployment/web")
	s.kubectl("create", "secret", "generic", "late")
	r.exits(0)
}

func TestTheRunThatMendsADeploymentIsNotFailedByItsOldDeadline(t *testing.T) {
	s := newSite(t)
	web := workload{name: "web", spec: "progressDeadlineSeconds: 1", pod: "serviceAccountName: web"}
	s.app([]string{web.deployment()})
	s.exits(1, "init").says("ProgressDeadlineExceeded")

	r := s.start("init")
	r.awaitOutput("waiting for Deployment")
	require.NoError(t, r.command.Process.Signal(os.Interrupt))
	r.exits(1).says("interrupted")
}

func TestBindingsFollowTheirRolesForAUserWhoMayNotBindAnything(t *testing.T) {
	s := newSite(t)
	s.becomeTenant(`{apiGroups: ["", coordination.k8s.io], resources: [secrets, leases, configmaps], verbs: ["*"]}`,
		`{apiGroups: [rbac.authorization.k8s.io], resources: [roles, rolebindings], verbs: [get, list, create, patch]}`)
	var manifests []string
	for n := range 6 {
		head := fmt.Sprintf("apiVersion: rbac.authorization.k8s.io/v1, metadata: {name: r%d}", n)
		manifests = append(manifests,
			fmt.Sprintf("{kind: RoleBinding, %s, roleRef: {kind: Role, name: r%d}, subjects: [{kind: User, name: reader}]}", head, n),
			fmt.Sprintf(`{kind: Role, %s, rules: [{apiGroups: [""], resources: [configmaps], verbs: [get]}]}`, head))
	}
	s.app(manifests)
	s.ok("init", "--record-namespace", "@NAME@").says("12 created")
}

func TestComponentsMayRepeatANamespaceAndUseEachOthers(t *testing.T) {
	s := newSite(t)
	namespace := func(suffix string) string {
		return "{apiVersion: v1, kind: Namespace, metadata: {name: @NAME@" + suffix + "}}"
	}
	in := func(suffix, name string) string { return configMap(name+", namespace: @NAME@"+suffix, "") }
	s.write("app.yaml", namespace(""), configMap("app", ""))
	s.write("db.yaml", namespace(""), configMap("db", ""))
	s.write("a.yaml", namespace("-a"), in("-b", "from-a"))
	s.write("b.yaml", namespace("-b"), in("-a", "from-b"))
	s.configure(`
components:
  - {name: app, needs: [db], manifests: [app.yaml]}
  - {name: db, manifests: [db.yaml]}
  - {name: a, manifests: [a.yaml]}
  - {name: b, manifests: [b.yaml]}`)
	s.ok("init").says("7 created")
}

func TestRepeatedEntriesThatKubectlAcceptsAreFoldedOrRefused(t *testing.T) {
	s := newSite(t)
	s.app([]string{idleDeployment("web", `env: [{name: A, value: "1"}, {name: B, value: b}, {name: A, value: "2"}], ports: [{containerPort: 80}, {containerPort: 80}]`)})
	s.ok("init").says("sets the variable A again")
	require.Equal(t, "b 2", s.get("deployment/web", ".spec.template.spec.containers[0].env[*].value"))

	s.app([]string{idleDeployment("web", "ports: [{name: http, containerPort: 80}, {name: metrics, containerPort: 80}]")})
	s.refuses("init").says("app.yaml:1", "containerPort: 80 twice")
}

func TestAnUpgradeDropsAVersionInWhichAnObjectWasApplied(t *testing.T) {
	s := newSite(t)
	head, v1, _ := strings.Cut(widgetCRD, "  versions:")
	beta := strings.NewReplacer("name: v1", "name: v1beta1", "storage: true", "storage: false").Replace(v1)
	s.app([]string{head + "  versions:" + v1 + beta, strings.Replace(widget("w", 1), "/v1", "/v1beta1", 1)})
	s.ok("init")
	// Once the server has let go of the version, no apply can read the managedFields that name it.
	s.kubectl("patch", "crd/"+widgets, "--type=json", "-p", `[{"op": "remove", "path": "/spec/versions/1"}]`)
	s.eventually(func(c *assert.CollectT) {
		refusal, _ := s.tryKubectl(widget("w", 1), "apply", "--server-side", "--dry-run=server", "-f", "-")
		assert.Contains(c, refusal, "invalid group/version")
	})

	s.app([]string{widgetCRD, widget("w", 2)})
	s.exits(1, "diff").says("spec.size")
	s.ok("init")
	require.Equal(t, "2", s.get(widgets+"/w", ".spec.size"))
}
