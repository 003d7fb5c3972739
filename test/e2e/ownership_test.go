package e2e

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

const sharesCommon = "overrides: [{match: {name: common}, shared: true}]"

// newInhabitedSite returns a site whose namespace someone else has made, with these objects in it.
func newInhabitedSite(t *testing.T, manifests ...string) *site {
	t.Helper()
	s := newSite(t)
	s.apply(append([]string{"{apiVersion: v1, kind: Namespace, metadata: {name: @NAME@, labels: {team: theirs}}}"}, manifests...)...)
	return s
}

func TestForeignObjectsStopTheRunBeforeAnyWriteAndAreAllNamed(t *testing.T) {
	s := newInhabitedSite(t, configMap("theirs", "a: b"), idleDeployment("web", ""),
		withAnnotations(configMap("released", ""), "meta.helm.sh/release-name: their-release"))
	s.app([]string{configMap("new", ""), configMap("theirs", "a: b"), configMap("released", ""), idleDeployment("web", "")})

	s.refuses("init").says("ConfigMap "+s.name+"/theirs", "Deployment "+s.name+"/web", "their-release", "--adopt")
	s.refuses("init", "--dry-run")
	s.refuses("init", "phase", "config")
	s.refuses("init", "--skip-phases", "preflight")
	s.withoutWriting(func() { s.ok("deinit", "--yes", "--purge") })
}

func TestAnotherInstallationsObjectIsRefusedAndOnceAdoptedIsNoLongerItsToDelete(t *testing.T) {
	first := newSite(t)
	first.app([]string{configMap("contested", "by: first")})
	first.ok("init")
	second := newSiteOn(t, first.cluster)
	second.app([]string{configMap("contested", "by: second")})

	second.refuses("init", "-n", first.name).says("belongs to the installation " + first.name)
	second.ok("init", "-n", first.name, "--adopt")
	first.refuses("init").says("belongs to the installation " + second.name)
	first.ok("deinit", "--yes", "--purge")
	first.requireAlive("namespace/@NAME@", "configmap/contested")
	require.Equal(t, "second", first.get("configmap/contested", ".data.by"))
}

func TestAnObjectThatSomeoneRemadeIsForeign(t *testing.T) {
	s := newSite(t)
	s.app([]string{configMap("settings", "by: us")})
	s.ok("init")
	s.kubectl("delete", "configmap/settings")
	s.apply(configMap("settings", "by: someone"))

	s.refuses("init").says("settings", "--adopt")
}

func TestAdoptTakesAnObjectOverInPlaceWithItsClientSideFields(t *testing.T) {
	s := newInhabitedSite(t, configMap("settings", "same: a, changed: old, dropped: a, later: a"), idleDeployment("web", ""))
	s.patchAs("operator", "configmap/settings", `{"data": {"theirs": "a"}}`)
	uid, template := s.uidOf("configmap/settings"), s.get("deployment/web", ".spec.template")
	s.app([]string{configMap("settings", "same: a, changed: new, later: a"), idleDeployment("web", "")})

	s.withoutWriting(func() { s.exits(1, "diff", "--adopt").says("dropped").omits("theirs") })
	s.ok("init", "--adopt").says("2 adopted")
	require.Equal(t, uid, s.uidOf("configmap/settings"))
	require.Equal(t, s.name, s.ownerOf("configmap/settings"))
	require.JSONEq(t, `{"same": "a", "changed": "new", "later": "a", "theirs": "a"}`, s.get("configmap/settings", ".data"))
	require.Equal(t, template, s.get("deployment/web", ".spec.template"), "its pods would roll")
	s.withoutWriting(func() { s.ok("init") })

	s.app([]string{configMap("settings", "same: a")})
	s.ok("init")
	require.JSONEq(t, `{"same": "a", "theirs": "a"}`, s.get("configmap/settings", ".data"))
	s.requireGone("deployment/web")
}

func TestAnAdoptedSecretsKeysCountAsGeneratedAndItsClaimSurvivesPurge(t *testing.T) {
	s := newInhabitedSite(t, claim("data"), "{apiVersion: v1, kind: Secret, metadata: {name: db}, stringData: {password: their-old-password}}")
	password := s.get("secret/db", ".data.password")
	s.app([]string{claim("data")}, "secrets: [{name: db, data: {password: {random: 32}, token: {random: 32}}}]")

	s.refuses("init").says("Secret "+s.name+"/db").omits("their-old-password", password)
	s.ok("init", "--adopt").omits("their-old-password", password)
	require.Equal(t, password, s.get("secret/db", ".data.password"))
	require.NotEmpty(t, s.get("secret/db", ".data.token"))

	// That they were adopted is remembered through an update, a removal and a new install.
	s.ok("init", "--reapply")
	s.ok("deinit", "--yes")
	s.ok("init")
	s.ok("deinit", "--yes", "--purge").says("adopted")
	s.requireAlive("pvc/data", "secret/db")
	require.Equal(t, password, s.get("secret/db", ".data.password"))
}

func TestTheClaimsOfAnAdoptedStatefulSetSurvivePurge(t *testing.T) {
	set := withDataTemplate("1Gi", deletesItsClaims).statefulSet()
	s := newInhabitedSite(t, set)
	s.kubectl("wait", "statefulset/db", "--for=jsonpath={.status.readyReplicas}=1", "--timeout", patience.String())
	s.storeData()
	pod := s.uidOf("pod/db-0")
	s.app([]string{set})

	s.ok("init", "--adopt")
	require.Equal(t, pod, s.uidOf("pod/db-0"))
	s.ok("deinit", "--yes", "--purge")
	s.requireGone("statefulset/db")
	s.requireAlive("pvc/data-db-0")
	s.ok("init")
	s.requireData("db")
}

func TestAnExistingNamespaceIsUsedAndNeverOwned(t *testing.T) {
	t.Parallel()
	for name, test := range map[string]struct{ manifest, tier string }{
		"implied":     {configMap("more", ""), ""},
		"declared":    {"{apiVersion: v1, kind: Namespace, metadata: {name: @NAME@}}", ""},
		"with labels": {"{apiVersion: v1, kind: Namespace, metadata: {name: @NAME@, labels: {tier: ours}}}", "ours"},
	} {
		t.Run(name, func(t *testing.T) {
			s := newInhabitedSite(t)
			labels := s.get("namespace/@NAME@", ".metadata.labels")
			s.app([]string{configMap("settings", ""), test.manifest})

			s.ok("init")
			s.withoutWriting(func() { s.ok("init", "--adopt") })
			require.Empty(t, s.ownerOf("namespace/@NAME@"))
			require.Equal(t, test.tier, s.get("namespace/@NAME@", ".metadata.labels.tier"))

			s.ok("deinit", "--yes", "--purge")
			s.requireAlive("namespace/@NAME@")
			require.Equal(t, labels, s.get("namespace/@NAME@", ".metadata.labels"))
			require.Empty(t, s.recordSecrets())
		})
	}
}

func TestSharedSetsAndLaterWithdrawsOnlyOurFields(t *testing.T) {
	s := newInhabitedSite(t, configMap("common", "theirs: a, both: a"))
	s.app([]string{configMap("common", "both: a, ours: b, brief: c")}, sharesCommon)
	s.ok("init")
	require.JSONEq(t, `{"theirs": "a", "both": "a", "ours": "b", "brief": "c"}`, s.get("configmap/common", ".data"))
	require.Empty(t, s.ownerOf("configmap/common"))
	s.withoutWriting(func() { s.ok("init") })

	s.app([]string{configMap("common", "both: a, ours: b")}, sharesCommon)
	s.ok("init")
	require.JSONEq(t, `{"theirs": "a", "both": "a", "ours": "b"}`, s.get("configmap/common", ".data"))

	s.ok("deinit", "--yes", "--purge").says("1 withdrawn")
	require.JSONEq(t, `{"theirs": "a", "both": "a"}`, s.get("configmap/common", ".data"))
	require.Empty(t, s.recordSecrets())
}

func TestTwoInstallationsShareOneObject(t *testing.T) {
	first := newInhabitedSite(t, configMap("common", "theirs: a"))
	second := newSiteOn(t, first.cluster)
	first.app([]string{configMap("common", "first: a, both: a")}, sharesCommon)
	second.app([]string{withAnnotations(configMap("common", "second: a, both: a"), `installer/shared: "true"`)})
	first.ok("init")
	second.ok("init", "-n", first.name)
	first.withoutWriting(func() { first.ok("init") })

	first.app([]string{configMap("other", "")})
	first.ok("init")
	require.JSONEq(t, `{"theirs": "a", "second": "a", "both": "a"}`, first.get("configmap/common", ".data"))
	second.withoutWriting(func() { second.ok("init") })
	second.ok("deinit", "--yes")
	require.JSONEq(t, `{"theirs": "a"}`, first.get("configmap/common", ".data"))
}

func TestSharingAnotherInstallationsObjectLeavesItTheirs(t *testing.T) {
	owner := newSite(t)
	guest := newSiteOn(t, owner.cluster)
	owner.app([]string{configMap("common", "owner: a")})
	guest.app([]string{configMap("common", "guest: a")}, sharesCommon)
	owner.ok("init")
	guest.ok("init", "-n", owner.name)
	owner.withoutWriting(func() { owner.ok("init") })

	guest.ok("deinit", "--yes", "--purge")
	require.JSONEq(t, `{"owner": "a"}`, owner.get("configmap/common", ".data"))
	require.Equal(t, owner.name, owner.ownerOf("configmap/common"))
}

func TestAnOwnedObjectBecomesSharedAndIsThenNeverDeleted(t *testing.T) {
	s := newSite(t)
	s.app([]string{configMap("common", "ours: a, brief: a")})
	s.ok("init")
	s.patchAs("operator", "configmap/common", `{"data": {"theirs": "a"}}`)

	s.app([]string{configMap("common", "ours: b")}, sharesCommon)
	s.ok("init").omits("overrides")
	require.Empty(t, s.ownerOf("configmap/common"))
	require.JSONEq(t, `{"ours": "b", "theirs": "a"}`, s.get("configmap/common", ".data"))
	s.withoutWriting(func() { s.ok("init") })

	s.ok("deinit", "--yes", "--purge")
	s.requireAlive("namespace/@NAME@")
	require.JSONEq(t, `{"theirs": "a"}`, s.get("configmap/common", ".data"))
}

func TestASharedObjectBecomesOwnedOnlyWithAdopt(t *testing.T) {
	s := newInhabitedSite(t)
	s.kubectl("create", "configmap", "common", "--from-literal=theirs=a")
	s.app([]string{configMap("common", "ours: a, brief: a")}, sharesCommon)
	s.ok("init")

	s.app([]string{configMap("common", "ours: b")})
	s.refuses("init").says("--adopt")
	s.ok("init", "--adopt").omits("overrides")
	require.JSONEq(t, `{"ours": "b", "theirs": "a"}`, s.get("configmap/common", ".data"))
	s.withoutWriting(func() { s.ok("init") })

	s.ok("deinit", "--yes")
	s.requireGone("configmap/common")
}

func TestWithdrawingFromASharedClaimOrSecretDestroysNothing(t *testing.T) {
	const secret = "{apiVersion: v1, kind: Secret, metadata: {name: common}, stringData: {theirs: their-value}}"
	s := newInhabitedSite(t, claim("common"), secret)
	data := s.get("secret/common", ".data")
	s.app([]string{withAnnotations(claim("common"), "backup: daily"), strings.ReplaceAll(secret, "their", "our")}, sharesCommon)
	s.ok("init")
	require.Equal(t, "daily", s.get("pvc/common", ".metadata.annotations.backup"))

	s.ok("deinit", "--yes", "--purge")
	s.requireNoDeletions()
	require.Empty(t, s.get("pvc/common", ".metadata.annotations.backup"))
	require.Equal(t, data, s.get("secret/common", ".data"))
}
