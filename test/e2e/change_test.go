package e2e

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const replacesAll = "overrides: [{match: {}, replace: true}]"

// idleDeployment is the Deployment "web" with no pods, which selects by the label app=selector.
func idleDeployment(selector, container string) string {
	manifest := workload{name: "web", spec: "replicas: 0", container: container}.deployment()
	return strings.ReplaceAll(manifest, "app: web", "app: "+selector)
}

// patchAs changes an object under the name of another field manager.
func (s *site) patchAs(manager, object, patch string) {
	s.t.Helper()
	s.kubectl("patch", object, "--field-manager", manager, "--type=merge", "-p", patch)
}

func TestAJobRunsAgainWhenItsImageChanges(t *testing.T) {
	s := newSite(t)
	job := workload{name: "migrate", container: `args: [exit, "0"]`}
	s.app([]string{job.job()})
	s.ok("init")
	uid := s.uidOf("job/migrate")
	s.withoutWriting(func() { s.ok("init") })

	job.image = "@IMAGE2@"
	s.app([]string{job.job()})
	s.ok("init").says("replaced Job")
	require.NotEqual(t, uid, s.uidOf("job/migrate"))
	require.Equal(t, "1", s.get("job/migrate", ".status.succeeded"))
	require.Equal(t, s.expand("@IMAGE2@"), s.get("pods", ".items[*].spec.containers[0].image"))
}

func TestAChangedSelectorFailsNamingTheFieldUntilReplaceAllowsIt(t *testing.T) {
	s := newSite(t)
	s.app([]string{idleDeployment("old", "")})
	s.ok("init")
	uid := s.uidOf("deployment/web")

	s.app([]string{idleDeployment("new", "")})
	s.exits(1, "init").says("app.yaml", "web", "spec.selector", "replace: true")
	require.Equal(t, uid, s.uidOf("deployment/web"))

	s.app([]string{withAnnotations(idleDeployment("new", ""), `installer/replace: "true"`)})
	s.withoutWriting(func() {
		require.Equal(t, "replace", s.ok("init", "--dry-run", "-o", "json").result().actions()["Deployment/web"])
	})
	s.ok("init").says("replaced Deployment", "spec.selector")
	require.Equal(t, "new", s.get("deployment/web", ".spec.selector.matchLabels.app"))
	s.withoutWriting(func() { s.ok("init") })
}

func TestReplaceIsNotUsedForAChangeThatCanBeMadeInPlace(t *testing.T) {
	s := newSite(t)
	s.app([]string{idleDeployment("web", "")}, replacesAll)
	s.ok("init")

	s.app([]string{idleDeployment("web", "args: [serve]")}, replacesAll)
	s.ok("init").says("updated Deployment")
	s.ok("init", "--reapply")
	s.requireNoDeletions()
}

func TestAnInvalidSuccessorNeverCostsTheOldObject(t *testing.T) {
	s := newSite(t)
	const invalid = "ports: [{containerPort: 70000}]"
	job := workload{name: "migrate", spec: "suspend: true"}
	s.app([]string{idleDeployment("old", ""), job.job()}, replacesAll)
	s.ok("init", "--no-wait")

	s.app([]string{idleDeployment("new", invalid), job.job()}, replacesAll)
	s.exits(1, "init", "--no-wait").says("Deployment", "containerPort")
	job.container = invalid
	s.app([]string{idleDeployment("old", ""), job.job()}, replacesAll)
	s.refuses("init", "--no-wait").says("Job", "containerPort")
	s.requireNoDeletions()
}

func TestClaimsAndCRDsAreNeverReplaced(t *testing.T) {
	t.Parallel()
	for field, change := range map[string][2]string{
		"accessModes": {claim("data"), strings.Replace(claim("data"), "ReadWriteOnce", "ReadWriteMany", 1)},
		"spec.scope":  {widgetCRD, strings.Replace(widgetCRD, "Namespaced", "Cluster", 1)},
	} {
		t.Run(field, func(t *testing.T) {
			s := newSite(t)
			s.app([]string{change[0]}, replacesAll)
			s.ok("init")

			s.app([]string{change[1]}, replacesAll)
			r := s.exits(1, "init").says("never replaced")
			s.requireNoDeletions()
			r.says(field)
		})
	}
}

func TestALargerClaimTemplateGrowsTheClaimsUnderRunningPods(t *testing.T) {
	t.Parallel()
	for name, policy := range map[string]string{"claims are retained": "", "claims go with the StatefulSet": deletesItsClaims} {
		t.Run(name, func(t *testing.T) {
			s := newSite(t)
			s.app([]string{withDataTemplate("1Gi", policy).statefulSet()})
			s.ok("init")
			s.storeData()
			pod := s.uidOf("pod/db-0")

			s.app([]string{withDataTemplate("2Gi", policy).statefulSet()})
			s.ok("init")
			s.eventually(func(c *assert.CollectT) { assert.Equal(c, "2Gi", s.get("pvc/data-db-0", ".status.capacity.storage")) })
			require.Equal(t, "2Gi", s.get("statefulset/db", ".spec.volumeClaimTemplates[0].spec.resources.requests.storage"))
			require.Equal(t, pod, s.uidOf("pod/db-0"))
			s.requireAlive("pod/db-0", "pvc/data-db-0")
			s.requireData("db")
			s.withoutWriting(func() { s.ok("init") })

			s.ok("deinit", "--yes", "--purge")
			s.requireGone("pod/db-0", "pvc/data-db-0")
		})
	}
}

func TestASmallerClaimTemplateFailsAndSaysThatClaimsCannotShrink(t *testing.T) {
	s := newSite(t)
	s.app([]string{withDataTemplate("2Gi", "replicas: 0").statefulSet()})
	s.ok("init")

	s.app([]string{withDataTemplate("1Gi", "replicas: 0").statefulSet()})
	r := s.exits(1, "init").says("spec.volumeClaimTemplates")
	s.requireNoDeletions()
	r.says("2Gi", "1Gi", "shrink")
}

func TestAReplacedStatefulSetKeepsItsData(t *testing.T) {
	s := newSite(t)
	s.app([]string{withDataTemplate("1Gi", deletesItsClaims).statefulSet()}, replacesAll)
	s.ok("init")
	s.storeData()
	pod := s.uidOf("pod/db-0")

	s.app([]string{withDataTemplate("1Gi", deletesItsClaims+", podManagementPolicy: Parallel").statefulSet()}, replacesAll)
	s.ok("init").says("replaced StatefulSet", "spec.podManagementPolicy")
	require.Equal(t, pod, s.uidOf("pod/db-0"))
	s.requireAlive("pvc/data-db-0")
	s.requireData("db")
}

func TestAStatefulSetReplacedForItsSelectorComesUpWithItsData(t *testing.T) {
	s := newSite(t)
	set := withDataTemplate("1Gi", "").statefulSet()
	s.app([]string{set}, replacesAll)
	s.ok("init")
	s.storeData()

	s.app([]string{strings.ReplaceAll(set, "app: db", "app: renamed")}, replacesAll)
	s.ok("init")
	s.requireData("renamed")
}

func TestHandingReplicasToAnAutoscalerNeverScalesDown(t *testing.T) {
	s := newSite(t)
	const autoscaler = "{apiVersion: autoscaling/v2, kind: HorizontalPodAutoscaler, metadata: {name: web}, " +
		"spec: {maxReplicas: 9, scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}}}"
	// While it is paused it makes no pods, and only a change to its spec or annotations moves its generation.
	s.app([]string{workload{name: "web", spec: "paused: true, replicas: 5"}.deployment()})
	s.ok("init", "--no-wait")
	generation := s.get("deployment/web", ".metadata.generation")

	web := workload{name: "web", spec: "paused: true"}
	s.app([]string{web.deployment(), autoscaler})
	s.ok("init", "--no-wait")
	s.ok("init", "--no-wait", "--reapply")
	require.Equal(t, "5", s.get("deployment/web", ".spec.replicas"))
	require.Equal(t, generation, s.get("deployment/web", ".metadata.generation"))

	s.kubectl("scale", "deployment/web", "--replicas=7")
	s.withoutWriting(func() { s.ok("init", "--no-wait") })
	web.image, web.spec = "@IMAGE2@", "paused: true, replicas: 2"
	s.app([]string{web.deployment(), autoscaler})
	s.ok("init", "--no-wait")
	require.Equal(t, "7", s.get("deployment/web", ".spec.replicas"))

	s.app([]string{web.deployment()})
	s.ok("init", "--no-wait")
	require.Equal(t, "2", s.get("deployment/web", ".spec.replicas"), "the autoscaler is gone")
	s.withoutWriting(func() { s.ok("init", "--no-wait") })
}

func TestAFieldThatAnOperatorRewritesIsNamedAndIgnoreYieldsIt(t *testing.T) {
	s := newSite(t)
	const ignore = "overrides: [{match: {name: tuning}, ignore: [/data/cacheSize]}]"
	s.app([]string{configMap("tuning", "cacheSize: small, mode: a")})
	s.ok("init")
	s.patchAs("tuner", "configmap/tuning", `{"data": {"cacheSize": "large"}}`)

	s.ok("init").says("cacheSize", "tuner", "ignore")
	require.Equal(t, "small", s.get("configmap/tuning", ".data.cacheSize"))

	s.patchAs("tuner", "configmap/tuning", `{"data": {"cacheSize": "large"}}`)
	s.app([]string{configMap("tuning", "cacheSize: small, mode: b")}, ignore)
	s.ok("init").omits("tuner")
	require.JSONEq(t, `{"cacheSize": "large", "mode": "b"}`, s.get("configmap/tuning", ".data"))

	s.patchAs("tuner", "configmap/tuning", `{"data": {"cacheSize": "huge"}}`)
	s.withoutWriting(func() {
		s.ok("init")
		s.ok("diff")
	})
}

func TestAnIgnoredFieldGetsItsFirstValueAndKeepsItThroughUpdates(t *testing.T) {
	s := newSite(t)
	const ignore = "overrides: [{match: {name: tuning}, ignore: [/data/cacheSize]}]"
	s.app([]string{configMap("tuning", "cacheSize: small, mode: a")}, ignore)
	s.ok("init")

	s.app([]string{configMap("tuning", "cacheSize: small, mode: b")}, ignore)
	s.ok("init")
	require.JSONEq(t, `{"cacheSize": "small", "mode": "b"}`, s.get("configmap/tuning", ".data"))
}

func TestDriftIsRepairedAndOthersAdditionsStay(t *testing.T) {
	s := newSite(t)
	s.app([]string{
		configMap("changed", "a: b"), configMap("emptied", "a: b"), configMap("deleted", "a: b"), configMap("extended", "a: b"),
		configMap("unlabelled", "a: b"), idleDeployment("web", ""),
	})
	s.ok("init")
	s.patchAs("meddler", "configmap/changed", `{"data": {"a": "c"}}`)
	s.patchAs("meddler", "configmap/emptied", `{"data": null}`)
	s.patchAs("meddler", "configmap/extended", `{"data": {"theirs": "c"}}`)
	s.kubectl("delete", "configmap/deleted")
	s.kubectl("label", "configmap/unlabelled", "installer/name-")
	s.kubectl("set", "image", "deployment/web", "main=@IMAGE2@")

	s.ok("init").says("meddler", "kubectl-set", "1 created, 4 updated")
	for _, name := range []string{"changed", "emptied", "deleted"} {
		require.Equal(t, "b", s.get("configmap/"+name, ".data.a"), name)
	}
	require.Equal(t, "c", s.get("configmap/extended", ".data.theirs"))
	require.Equal(t, s.name, s.ownerOf("configmap/unlabelled"))
	require.Equal(t, s.expand("@IMAGE@"), s.get("deployment/web", ".spec.template.spec.containers[0].image"))
	s.withoutWriting(func() { s.ok("init") })
}

func TestTheRulesOfAnAggregatedRoleAreLeftToItsController(t *testing.T) {
	s := newSite(t)
	const role = "{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, "
	s.app([]string{
		role + "metadata: {name: @NAME@}, aggregationRule: {clusterRoleSelectors: [{matchLabels: {part-of: @NAME@}}]}, rules: []}",
		role + `metadata: {name: @NAME@-part, labels: {part-of: @NAME@}}, rules: [{apiGroups: [""], resources: [pods], verbs: [get]}]}`,
	})
	s.ok("init")
	s.eventually(func(c *assert.CollectT) {
		assert.Equal(c, "pods", s.get("clusterrole/@NAME@", ".rules[*].resources[*]"))
	})
	version := s.get("clusterrole/@NAME@", ".metadata.resourceVersion")

	s.withoutWriting(func() {
		s.ok("init")
		s.ok("diff")
	})
	s.ok("init", "--reapply")
	require.Equal(t, version, s.get("clusterrole/@NAME@", ".metadata.resourceVersion"))
}

func TestKeysRemovedFromASecretDoNotLinger(t *testing.T) {
	s := newSite(t)
	const given = "{apiVersion: v1, kind: Secret, metadata: {name: given}, stringData: "
	s.app([]string{given + "{stays: first-value, leaves: second-value}}"}, "secrets: [{name: made, data: {stays: {random: 16}, leaves: {random: 16}}}]")
	s.ok("init")
	password := s.get("secret/made", ".data.stays")

	s.app([]string{given + "{stays: first-value}}"}, "secrets: [{name: made, data: {stays: {random: 16}}}]")
	s.ok("init")
	require.JSONEq(t, `{"stays": "Zmlyc3QtdmFsdWU="}`, s.get("secret/given", ".data"))
	require.JSONEq(t, `{"stays": "`+password+`"}`, s.get("secret/made", ".data"))
}

func TestReapplyWritesWhatIsUnchangedAndGeneratesNothingAnew(t *testing.T) {
	s := newSite(t)
	s.app([]string{configMap("settings", "a: b")}, storedPassword)
	s.ok("init")
	password, before := s.get("secret/db", ".data.password"), len(s.writes())

	s.ok("init", "--reapply")
	var written []string
	for _, event := range s.writes()[before:] {
		written = append(written, event.Verb+" "+event.Resource+"/"+event.Name)
	}
	require.Subset(t, written, []string{"patch configmaps/settings", "patch secrets/db"})
	require.Equal(t, password, s.get("secret/db", ".data.password"))
	s.withoutWriting(func() { s.ok("init") })
}
