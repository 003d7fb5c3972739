package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func (s *site) requireNoDeletions() {
	s.t.Helper()
	for _, event := range s.writes() {
		if event.Namespace != "kube-system" { // where the record and the lock are
			require.NotEqual(s.t, "delete", event.Verb, "%s", event)
		}
	}
}

func TestWhatLeftTheInputIsPruned(t *testing.T) {
	s := newSite(t)
	const role = "{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: @NAME@}}"
	s.app([]string{configMap("stays", ""), configMap("leaves", ""), configMap("already-gone", ""), role, widgetCRD, widget("first", 1)})
	s.ok("init")
	s.kubectl("delete", "configmap/already-gone")
	s.apply(configMap("copy", ""))
	s.kubectl("label", "configmap/copy", "installer/name=@NAME@")

	s.app([]string{configMap("stays", "")})
	s.withoutWriting(func() { s.ok("init", "--dry-run").says("4 to delete") })
	s.ok("init").says("deleted ConfigMap "+s.name+"/leaves", "4 deleted")
	s.requireGone("configmap/leaves", "clusterrole/@NAME@", "crd/"+widgets)
	s.requireAlive("configmap/stays", "configmap/copy")
	s.requireDeletedInOrder("widgets/first", "customresourcedefinitions/"+widgets)
	s.withoutWriting(func() { s.ok("init").omits("leaves") })
}

func TestPruneKeepsWhatMayHoldDataAndALaterInitTakesItUp(t *testing.T) {
	s := newSite(t)
	s.write("base.yaml", configMap("base", ""))
	s.write("extra.yaml", "{apiVersion: v1, kind: Namespace, metadata: {name: @NAME@-extra}}", claim("data"), widgetCRD,
		configMap("plain", ""), configMap("by-override", ""), configMap("live", ""), withAnnotations(configMap("helm", ""), markedForHelmKeep))
	s.configure(`
values: {extra: true}
components:
  - {name: base, manifests: [base.yaml]}
  - name: extra
    enabled: "${values.extra}"
    manifests: [extra.yaml]
    certificates: [{name: root, ca: true}]
    overrides: [{match: {name: by-override}, keep: true}]
    ` + storedPassword)
	s.ok("init")
	s.apply(widget("theirs", 1))
	s.kubectl("annotate", "configmap/live", "installer/keep=true")
	password := s.get("secret/db", ".data.password")
	kept := []string{
		"namespace/@NAME@-extra", "pvc/data", "crd/" + widgets, "secret/db", "secret/root", "configmap/by-override", "configmap/live", "configmap/helm",
	}

	s.ok("init", "--set", "extra=false").says("1 deleted, 8 kept", "kept PersistentVolumeClaim "+s.name+"/data")
	s.requireGone("configmap/plain")
	s.requireAlive(kept...)
	s.withoutWriting(func() {
		s.ok("init", "--set", "extra=false")
		s.ok("diff", "--set", "extra=false")
	})

	s.ok("init", "--set", "extra=true").says("1 created").omits("kept")
	require.Equal(t, password, s.get("secret/db", ".data.password"))
}

func TestPruningAStatefulSetThatDeletesItsClaimsLosesNoData(t *testing.T) {
	s := newSite(t)
	set := withDataTemplate("1Gi", deletesItsClaims).statefulSet()
	s.app([]string{configMap("stays", ""), set})
	s.ok("init")
	s.storeData()

	s.app([]string{configMap("stays", "")})
	s.ok("init").says("kept PersistentVolumeClaim " + s.name + "/data-db-0")
	s.requireGone("statefulset/db", "pod/db-0")
	s.requireAlive("pvc/data-db-0")

	s.app([]string{configMap("stays", ""), set})
	s.ok("init").omits("kept")
	s.requireData("db")
}

func TestPruneLeavesAnObjectThatLostOurLabel(t *testing.T) {
	s := newSite(t)
	s.app([]string{configMap("stays", ""), configMap("unlabelled", ""), configMap("remade", "")})
	s.ok("init")
	s.kubectl("label", "configmap/unlabelled", "installer/name-")
	s.kubectl("delete", "configmap/remade")
	s.apply(configMap("remade", "by: someone"))

	s.app([]string{configMap("stays", "")})
	s.ok("init").says("unlabelled", "remade", "label")
	s.requireNoDeletions()
}

func TestOnlyAWholeRunOrThePrunePhasePrunes(t *testing.T) {
	s := newSite(t)
	s.app([]string{configMap("stays", "a: old"), configMap("leaves", "")})
	s.ok("init")

	s.app([]string{configMap("stays", "a: new")})
	for _, args := range []string{"--no-prune", "--skip-phases prune", "--component app", "phase config"} {
		s.ok(strings.Fields("init " + args)...)
		s.requireAlive("configmap/leaves")
	}

	s.app([]string{configMap("stays", "a: newest")})
	s.ok("init", "phase", "prune")
	s.requireGone("configmap/leaves")
	require.Equal(t, "new", s.get("configmap/stays", ".data.a"))
}

func TestAFailedUpgradePrunesNothingAndTheNextGoodOneDoes(t *testing.T) {
	s := newSite(t)
	s.app([]string{configMap("first", "")})
	s.ok("init")

	s.app([]string{configMap("second", ""), widgetCRD, widget("never-ready", 1)},
		`overrides: [{match: {kind: Widget}, ready: "self.spec.size > 1", timeout: 1s}]`)
	s.exits(1, "init").says("never-ready")
	s.requireAlive("configmap/first", "configmap/second")

	s.app([]string{configMap("third", "")})
	s.ok("init")
	s.requireGone("configmap/first", "configmap/second", "crd/"+widgets)
}

func TestAnObjectThatMovesBetweenComponentsIsNotRecreated(t *testing.T) {
	s := newSite(t)
	s.write("a.yaml", configMap("a", ""), configMap("moves", ""))
	s.write("b.yaml", configMap("b", ""))
	s.configure("components: [{name: a, manifests: [a.yaml]}, {name: b, manifests: [b.yaml]}]")
	s.ok("init")
	uid := s.uidOf("configmap/moves")

	s.write("a.yaml", configMap("a", ""))
	s.write("b.yaml", configMap("b", ""), configMap("moves", ""))
	s.ok("init", "phase", "prune")
	s.ok("init")
	s.configure("components: [{name: a, manifests: [a.yaml]}, {name: renamed, manifests: [b.yaml]}]")
	s.ok("init")
	s.requireNoDeletions()

	s.ok("deinit", "--yes", "--component", "a")
	require.Equal(t, uid, s.uidOf("configmap/moves"))
	s.ok("deinit", "--yes", "--component", "renamed")
	s.requireGone("configmap/moves", "configmap/b")
}

func TestAnObjectThatMovesBetweenAPIVersionsIsNotRecreated(t *testing.T) {
	s := newSite(t)
	autoscaler := func(version string) string {
		return "{apiVersion: autoscaling/" + version + ", kind: HorizontalPodAutoscaler, metadata: {name: web}, " +
			"spec: {maxReplicas: 3, scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}}}"
	}
	s.app([]string{autoscaler("v1"), widgetCRD, widget("first", 1)})
	s.ok("init")

	s.app([]string{autoscaler("v2"), widgetCRDServing(false), widgetV2("first", 2)})
	s.ok("init").omits("created")
	require.Equal(t, "2", s.get("widgets.v2.@NAME@.example.com/first", ".spec.size"))
	s.requireNoDeletions()
	s.withoutWriting(func() { s.ok("init") })
}

func TestASourceThatSuddenlyYieldsNothingIsAnErrorAndPrunesNothing(t *testing.T) {
	s := newSite(t)
	s.write("file.yaml", configMap("from-file", ""))
	s.write("folder/one.yaml", configMap("from-folder", ""))
	s.configure("components: [{name: app, manifests: [file.yaml, folder/]}]")
	s.ok("init")

	for _, emptied := range []string{"", "# nothing here", "---\n---", "{apiVersion: v1, kind: List, items: []}"} {
		s.write("file.yaml", emptied)
		s.refuses("init").says("file.yaml", "no objects")
	}
	s.refuses("init", "phase", "prune").says("file.yaml")
	s.refuses("init", "--name", "@NAME@", "-n", "@NAME@", "-f", "-").says("no objects")

	s.write("file.yaml", configMap("from-file", ""))
	require.NoError(t, os.Remove(filepath.Join(s.dir, "folder", "one.yaml")))
	s.refuses("init").says("folder")

	s.configure("components: []")
	s.refuses("init").says("components")
}

func TestAPruneThatAFinalizerHoldsUpNamesItAndIsFinishedByTheNextRun(t *testing.T) {
	s := newSite(t)
	s.app([]string{configMap("stays", ""), configMap("held", "")})
	s.ok("init")
	s.kubectl("patch", "configmap/held", "--type=merge", "-p", `{"metadata": {"finalizers": ["example.com/cleanup"]}}`)

	s.app([]string{configMap("stays", "")})
	s.exits(1, "init", "--timeout", "3s").says("held", "example.com/cleanup")
	require.Equal(t, "example.com/cleanup", s.get("configmap/held", ".metadata.finalizers[*]"))

	s.kubectl("patch", "configmap/held", "--type=merge", "-p", `{"metadata": {"finalizers": null}}`)
	s.eventually(func(c *assert.CollectT) { assert.False(c, s.exists("configmap/held")) })
	s.ok("init")
	s.ok("status")
}

func TestACRDThatLeavesTheInputStaysWhileTheInputHasAnObjectOfIt(t *testing.T) {
	s := newSite(t)
	s.app([]string{widgetCRD, widget("first", 1)})
	s.ok("init")

	s.app([]string{widget("first", 1)})
	s.ok("init").says("kept CustomResourceDefinition", "first")
	s.requireNoDeletions()
}
