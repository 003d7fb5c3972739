package e2e

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/creack/pty"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/client-go/rest"

	"example.com/installer/test/cluster"
)

const (
	dataMount         = "volumeMounts: [{name: data, mountPath: /data}]"
	storedPassword    = "secrets: [{name: db, data: {password: {random: 32}}}]"
	deletesItsClaims  = "persistentVolumeClaimRetentionPolicy: {whenDeleted: Delete}"
	neverScheduled    = "nodeSelector: {example.com/absent: node}"
	markedToKeep      = `installer/keep: "true"`
	markedForHelmKeep = "helm.sh/resource-policy: keep"
)

// withAnnotations adds annotations to a manifest in flow style.
func withAnnotations(manifest, annotations string) string {
	return strings.Replace(manifest, "metadata: {", "metadata: {annotations: {"+annotations+"}, ", 1)
}

// withDataTemplate describes the StatefulSet "db", which mounts a claim from the template "data" at /data.
func withDataTemplate(size, spec string) workload {
	template := fmt.Sprintf("volumeClaimTemplates: [{metadata: {name: data}, spec: %s}]", claimSpec(size))
	return workload{name: "db", spec: keys(template, spec), container: dataMount}
}

// dataFile reads or writes a file under /data in a ready pod of an app, and returns the answer.
func (s *site) dataFile(app, verb, content string) string {
	s.t.Helper()
	pod := s.kubectl("get", "pods", "-l", "app="+app, "-o", "jsonpath={.items[0].metadata.name}")
	request := func() *rest.Request {
		return s.api.CoreV1().RESTClient().Verb(verb).Namespace(s.name).Resource("pods").Name(pod + ":8080").SubResource("proxy")
	}
	s.eventually(func(c *assert.CollectT) { assert.NoError(c, request().Do(s.t.Context()).Error()) }) // it has no probe
	answer, err := request().Suffix("file").Param("path", "/data/rows").Body([]byte(content)).DoRaw(s.t.Context())
	require.NoError(s.t, err, "%s", answer)
	return string(answer)
}

func (s *site) storeData() {
	s.t.Helper()
	s.dataFile("db", "PUT", "rows of "+s.name)
}

func (s *site) requireData(app string) {
	s.t.Helper()
	require.Equal(s.t, "rows of "+s.name, s.dataFile(app, "GET", ""))
}

// requireAlive requires objects to be there, and not on their way out.
func (s *site) requireAlive(objects ...string) {
	s.t.Helper()
	for _, object := range objects {
		require.Empty(s.t, s.get(object, ".metadata.deletionTimestamp"), "%s is being deleted", object)
	}
}

func (s *site) requireGone(objects ...string) {
	s.t.Helper()
	for _, object := range objects {
		require.False(s.t, s.exists(object), "%s is still there", object)
	}
}

func (s *site) uidOf(object string) string {
	s.t.Helper()
	return s.get(object, ".metadata.uid")
}

func (s *site) ownerOf(object string) string {
	s.t.Helper()
	return s.get(object, ".metadata.labels.installer/name")
}

// recordSecrets returns the names of the Secrets that hold the site's record.
func (s *site) recordSecrets() []string {
	s.t.Helper()
	names := strings.Fields(s.kubectl("-n", "kube-system", "get", "secrets", "-o", "name"))
	return slices.DeleteFunc(names, func(name string) bool { return !strings.Contains(name, s.name) })
}

// purgeWholly purges until the namespace is gone. It is rightly kept while another test's APIService is down.
func (s *site) purgeWholly() {
	s.t.Helper()
	for deadline := time.Now().Add(patience); ; {
		r := s.ok("deinit", "--name", "@NAME@", "--yes", "--purge")
		if !s.exists("namespace/@NAME@") {
			return
		}
		r.says("its content could not be read")
		require.True(s.t, time.Now().Before(deadline), "the namespace is still kept by %s", r)
		time.Sleep(time.Second)
	}
}

// requireDeletedInOrder requires that the user deleted the objects, given as "resource/name", in this order.
func (s *site) requireDeletedInOrder(objects ...string) {
	s.t.Helper()
	wanted := strings.Fields(s.expand(strings.Join(objects, " ")))
	var deleted []string
	for _, event := range s.writes() {
		if object := event.Resource + "/" + event.Name; event.Verb == "delete" && slices.Contains(wanted, object) {
			deleted = append(deleted, object)
		}
	}
	require.Equal(s.t, wanted, slices.Compact(deleted))
}

// deinitOnTerminal runs deinit with a terminal as its input, and returns once it has asked.
func (s *site) deinitOnTerminal(args ...string) (r *run, answer func(string) *run) {
	s.t.Helper()
	keyboard, terminal, err := pty.Open()
	require.NoError(s.t, err)
	s.t.Cleanup(func() { _, _ = keyboard.Close(), terminal.Close() })
	r = s.command(append([]string{"deinit"}, args...)...)
	r.command.Stdin = terminal
	require.NoError(s.t, r.command.Start())
	r.awaitOutput("[y/N]")
	return r, func(keystrokes string) *run {
		_, err := io.WriteString(keyboard, keystrokes)
		require.NoError(s.t, err)
		return r
	}
}

func TestDataAndItsPasswordSurviveDeinitAndGoWithPurge(t *testing.T) {
	t.Parallel()
	mountsClaim := workload{name: "db", pod: "volumes: [{name: data, persistentVolumeClaim: {claimName: data}}]", container: dataMount}
	for name, test := range map[string]struct {
		claim     string
		manifests []string
	}{
		"a claim in a manifest":                 {"data", []string{claim("data"), mountsClaim.deployment()}},
		"a claim from a template":               {"data-db-0", []string{withDataTemplate("1Gi", "").statefulSet()}},
		"a StatefulSet that deletes its claims": {"data-db-0", []string{withDataTemplate("1Gi", deletesItsClaims).statefulSet()}},
	} {
		t.Run(name, func(t *testing.T) {
			s := newSite(t)
			s.app(test.manifests, storedPassword)
			s.ok("init")
			s.storeData()
			password := s.get("secret/db", ".data.password")

			s.ok("deinit", "--yes").says("kept PersistentVolumeClaim", test.claim, "kept Secret", "kept Namespace")
			require.Empty(t, s.kubectl("get", "pods,deployments,statefulsets", "-o", "name"))
			s.requireAlive("pvc/" + test.claim)
			require.NotEmpty(t, s.recordSecrets())

			s.ok("init")
			s.requireData("db")
			require.Equal(t, password, s.get("secret/db", ".data.password"))
			s.withoutWriting(func() { s.ok("init") })

			s.purgeWholly()
			require.Empty(t, s.recordSecrets())
		})
	}
}

func TestPurgeRemovesOnlyTheClaimsThatTheInstallationMade(t *testing.T) {
	s := newSite(t)
	s.kubectl("create", "namespace", "@NAME@")
	s.apply(claim("data-db-0"), claim("data-db-backup"), claim("unrelated"))
	s.kubectl("label", "pvc", "--all", "app=db")
	set := withDataTemplate("1Gi", "replicas: 4, podManagementPolicy: Parallel")
	set.pod = neverScheduled
	s.app([]string{set.statefulSet(), claim("scratch"), withAnnotations(claim("archive"), markedToKeep)})
	s.ok("init", "--no-wait")
	s.eventually(func(c *assert.CollectT) { assert.True(c, s.exists("pod/db-2") && s.exists("pod/db-3")) })
	s.kubectl("annotate", "pvc/data-db-2", "installer/keep=true")
	s.kubectl("scale", "statefulset/db", "--replicas=3") // which leaves data-db-3 with no pod

	s.ok("deinit", "--yes", "--purge")
	s.requireGone("statefulset/db", "pvc/scratch", "pvc/data-db-1", "pvc/data-db-3")
	s.requireAlive("pvc/data-db-0", "pvc/data-db-2", "pvc/data-db-backup", "pvc/unrelated", "pvc/archive")
	require.Empty(t, s.ownerOf("pvc/data-db-0"))
}

func TestPurgeSparesAnOlderClaimThatItsStatefulSetWouldDelete(t *testing.T) {
	s := newSite(t)
	s.kubectl("create", "namespace", "@NAME@")
	s.apply(claim("data-db-0"))
	s.app([]string{withDataTemplate("1Gi", deletesItsClaims).statefulSet()})
	s.ok("init")
	s.storeData()

	s.ok("deinit", "--yes", "--purge")
	s.requireAlive("pvc/data-db-0")
	s.ok("init")
	s.requireData("db")
}

func TestTheRecordLastsUntilALaterPurgeRemovesWhatWasKept(t *testing.T) {
	s := newSite(t)
	set := withDataTemplate("1Gi", "")
	set.pod = neverScheduled
	s.app([]string{set.statefulSet(), configMap("settings", "a: b")}, storedPassword, "certificates: [{name: root, ca: true}, {name: leaf, issuer: root, services: [db]}]")
	s.ok("init", "--no-wait")
	s.eventually(func(c *assert.CollectT) { assert.True(c, s.exists("pvc/data-db-0")) })

	s.ok("deinit", "--name", "@NAME@", "--yes")
	s.requireGone("statefulset/db", "configmap/settings")
	s.requireAlive("pvc/data-db-0", "secret/db", "secret/root", "namespace/@NAME@")
	s.withoutWriting(func() { s.ok("deinit", "--name", "@NAME@", "--yes").says("data-db-0") })
	require.NotEmpty(t, s.recordSecrets())
	s.ok("list").says(s.name)

	s.purgeWholly()
	require.Empty(t, s.recordSecrets())
	s.withoutWriting(func() { s.ok("deinit", "--name", "@NAME@", "--yes", "--purge").says("nothing to do") })
}

func TestAGeneratedSecretWithNoClaimBesideItGoesAndACAStays(t *testing.T) {
	s := newSite(t)
	s.app([]string{configMap("settings", "a: b")}, storedPassword, "certificates: [{name: root, ca: true}, {name: leaf, issuer: root, services: [db]}]")
	s.ok("init")
	key := s.get("secret/root", `.data.tls\.key`)

	s.ok("deinit", "--yes").says("certificate authority")
	s.requireGone("secret/db", "secret/leaf")
	s.ok("init")
	require.Equal(t, key, s.get("secret/root", `.data.tls\.key`))
}

func TestACRDStaysWhileAUserHasAnObjectOfIt(t *testing.T) {
	s := newSite(t)
	s.app([]string{widgetCRD, widget("ours", 1)})
	s.ok("init")
	s.apply(widget("theirs", 2))

	s.ok("deinit", "--yes").says("kept CustomResourceDefinition", "theirs")
	s.requireAlive("crd/"+widgets, widgets+"/theirs")
	s.requireGone(widgets + "/ours")

	s.kubectl("delete", widgets+"/theirs")
	s.ok("deinit", "--yes")
	s.requireGone("crd/" + widgets)
}

func TestPurgeLeavesANamespaceThatHoldsSomeoneElsesObject(t *testing.T) {
	s := newSite(t)
	s.app([]string{configMap("ours", "a: b")})
	s.ok("init")
	s.apply(configMap("theirs", "a: b"))

	s.eventually(func(c *assert.CollectT) { // the reason is another while some APIService is down
		assert.Regexp(c, `kept Namespace .*theirs`, s.start("deinit", "--yes", "--purge").wait().output())
	})
	s.requireAlive("namespace/@NAME@", "configmap/theirs")
	s.requireGone("configmap/ours")

	s.kubectl("delete", "configmap/theirs")
	s.purgeWholly()
}

func TestDeinitRemovesUsersBeforeWhatServesThemAndLeavesNoNamespaceTerminating(t *testing.T) {
	s := newSite(t)
	const tls = "volumeMounts: [{name: tls, mountPath: /tls}], readinessProbe: {tcpSocket: {port: 8443}, periodSeconds: 1}"
	const volume = "serviceAccountName: operator, volumes: [{name: tls, secret: {secretName: tls}}]"
	s.app([]string{
		"{apiVersion: v1, kind: ServiceAccount, metadata: {name: operator}}",
		widgetCRD, widget("first", 1), service("hook", 443, 8443), service("api", 443, 8443),
		workload{name: "hook", pod: volume, container: "args: [webhook], " + tls}.deployment(),
		workload{name: "api", pod: volume, container: "args: [apiserver], env: [{name: GROUP, value: api.@NAME@.example.com}], " + tls}.deployment(), `
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata: {name: @NAME@}
webhooks:
  - name: widgets.example.com
    admissionReviewVersions: [v1]
    sideEffects: None
    rules: [{apiGroups: [@NAME@.example.com], apiVersions: [v1], resources: [widgets], operations: [CREATE]}]
    clientConfig: {service: {namespace: @NAME@, name: hook, path: /validate}}`, `
apiVersion: apiregistration.k8s.io/v1
kind: APIService
metadata: {name: v1.api.@NAME@.example.com}
spec: {group: api.@NAME@.example.com, version: v1, groupPriorityMinimum: 1000, versionPriority: 10, service: {namespace: @NAME@, name: api}}`,
	}, "certificates: [{name: root, ca: true}, {name: tls, issuer: root, services: [hook, api]}]")
	s.ok("init")

	s.purgeWholly()
	s.requireDeletedInOrder("widgets/first", "validatingwebhookconfigurations/@NAME@", "deployments/hook", "services/hook",
		"serviceaccounts/operator", "customresourcedefinitions/"+widgets)
	s.requireDeletedInOrder("deployments/hook", "secrets/tls")
	s.requireDeletedInOrder("apiservices/v1.api.@NAME@.example.com", "deployments/api", "services/api")
}

func TestAFinalizerIsNamedAndNeverStrippedAndTheNextDeinitGoesOn(t *testing.T) {
	s := newSite(t)
	s.write("operator.yaml", widgetCRD, workload{name: "controller", spec: "replicas: 0"}.deployment())
	s.write("user.yaml", widget("held", 1))
	s.configure("components: [{name: operator, manifests: [operator.yaml]}, {name: user, manifests: [user.yaml]}]")
	s.ok("init")
	s.kubectl("patch", widgets+"/held", "--type=merge", "-p", `{"metadata": {"finalizers": ["example.com/cleanup"]}}`)

	for range 2 {
		s.exits(1, "deinit", "--name", "@NAME@", "--yes", "--timeout", "3s").says("held", "example.com/cleanup", "installer deinit")
		require.Equal(t, "example.com/cleanup", s.get(widgets+"/held", ".metadata.finalizers[*]"))
		s.requireAlive("deployment/controller", "crd/"+widgets)
	}

	s.kubectl("patch", widgets+"/held", "--type=merge", "-p", `{"metadata": {"finalizers": null}}`)
	s.ok("deinit", "--name", "@NAME@", "--yes")
	s.requireGone("deployment/controller", "crd/"+widgets)
}

func TestOrphanLetsGoOfEverythingAndDeletesNothing(t *testing.T) {
	s := newSite(t)
	s.app([]string{configMap("settings", "a: b"), claim("data"), workload{name: "web", spec: "replicas: 0"}.deployment()}, storedPassword)
	s.ok("init")
	template := s.get("deployment/web", ".spec")

	s.refuses("deinit", "--yes", "--orphan", "--purge").says("--purge", "--orphan")
	s.ok("deinit", "--yes", "--orphan").says("5 orphaned")
	for _, object := range []string{"configmap/settings", "pvc/data", "deployment/web", "secret/db", "namespace/@NAME@"} {
		s.requireAlive(object)
		require.Empty(t, s.ownerOf(object), object)
	}
	require.Equal(t, template, s.get("deployment/web", ".spec"))
	require.Empty(t, s.recordSecrets())

	s.withoutWriting(func() { s.ok("deinit", "--yes", "--purge") })
	s.refuses("init").says("--adopt")
	s.ok("init", "--adopt")
	require.Equal(t, template, s.get("deployment/web", ".spec"))
}

func TestADryRunOfDeinitListsWhatTheRealOneDoes(t *testing.T) {
	s := newSite(t)
	s.app([]string{configMap("settings", "a: b"), claim("data")})
	s.ok("init")
	want := map[string]string{"ConfigMap/settings": "delete", "PersistentVolumeClaim/data": "keep", "Namespace/" + s.name: "keep"}

	s.withoutWriting(func() {
		s.ok("deinit", "--dry-run").says("1 to delete, 2 to keep", "nothing was changed")
		require.Equal(t, want, s.ok("deinit", "--dry-run", "-o", "json").result().actions())
		require.Equal(t, "delete", s.ok("deinit", "--dry-run", "--purge", "-o", "json").result().actions()["PersistentVolumeClaim/data"])
	})
	require.Equal(t, want, s.ok("deinit", "--yes", "-o", "json").result().actions())
}

func TestDeinitOfOneComponentLeavesTheOthers(t *testing.T) {
	s := newSite(t)
	s.write("base.yaml", configMap("base", "a: b"))
	s.write("top.yaml", configMap("top", "a: b"), claim("top"))
	s.configure("components: [{name: base, manifests: [base.yaml]}, {name: top, needs: [base], manifests: [top.yaml]}]")
	s.ok("init")

	s.refuses("deinit", "--yes", "--component", "base").says("top needs base")
	s.refuses("deinit", "--yes", "--component", "tpo").says("tpo", "top")
	s.ok("deinit", "--yes", "--purge", "--component", "top")
	s.requireGone("configmap/top", "pvc/top")
	s.requireAlive("configmap/base", "namespace/@NAME@")

	actions := s.ok("init", "-o", "json").result().actions()
	require.Equal(t, "unchanged", actions["ConfigMap/base"])
	require.Equal(t, "create", actions["ConfigMap/top"])
}

func TestDeinitRefusesWithNoTerminalAndNoYes(t *testing.T) {
	s := newSite(t)
	s.app([]string{configMap("settings", "a: b")})
	s.ok("init")

	s.refuses("deinit").says("--yes", "--dry-run")
	s.withoutWriting(func() {
		piped := s.command("deinit")
		piped.command.Stdin = strings.NewReader("y\n")
		require.NoError(t, piped.command.Start())
		piped.exits(2)
	})
}

func TestTheQuestionListsAllThatWouldGoAndOnlyYesRemovesIt(t *testing.T) {
	s := newSite(t)
	set := withDataTemplate("1Gi", "")
	set.pod = neverScheduled
	s.app([]string{set.statefulSet(), widgetCRD, configMap("settings", "a: b")}, storedPassword)
	s.ok("init", "--no-wait")
	s.apply(widget("theirs", 1))
	s.eventually(func(c *assert.CollectT) { assert.True(c, s.exists("pvc/data-db-0")) })

	for _, keystrokes := range []string{"n\n", "\n", "\x04"} {
		s.withoutWriting(func() {
			_, answer := s.deinitOnTerminal("--purge")
			answer(keystrokes).exits(2)
		})
	}

	r, answer := s.deinitOnTerminal("--purge")
	for _, object := range []string{"StatefulSet.*db", "PersistentVolumeClaim.*data-db-0", "Secret.*db", "ConfigMap.*settings", "CustomResourceDefinition.*widgets", "Widget.*theirs"} {
		require.Regexp(t, `(?m)^delete +`+object, r.output())
	}
	answer("y\n").exits(0)
	s.requireGone("statefulset/db", "pvc/data-db-0", "secret/db", "configmap/settings", "crd/"+widgets)
}

func TestWhatChangesWhileTheQuestionIsOpenIsRespected(t *testing.T) {
	s := newSite(t)
	s.app([]string{widgetCRD, widget("first", 1), claim("data"), configMap("given-away", "a: b"), configMap("plain", "a: b")}, storedPassword)
	s.ok("init")

	_, answer := s.deinitOnTerminal("--purge")
	s.kubectl("annotate", "pvc/data", widgets+"/first", "installer/keep=true")
	s.kubectl("label", "configmap/given-away", "installer/name-")
	answer("y\n").exits(0)
	s.requireGone("configmap/plain")
	s.requireAlive("namespace/@NAME@", "pvc/data", "secret/db", widgets+"/first", "configmap/given-away")
}

func TestWithNoRecordDeinitRemovesTheInputsObjectsThatCarryOurLabel(t *testing.T) {
	s := newSite(t)
	s.app([]string{configMap("ours", "a: b"), configMap("unlabelled", "a: b"), claim("data")}, storedPassword)
	s.ok("init")
	s.kubectl(append([]string{"-n", "kube-system", "delete"}, s.recordSecrets()...)...)
	s.kubectl("label", "configmap/unlabelled", "installer/name-")
	s.apply(configMap("not-in-the-input", "a: b"))
	s.kubectl("label", "configmap/not-in-the-input", "installer/name=@NAME@")

	s.withoutWriting(func() { s.ok("deinit", "--name", "@NAME@", "--yes") })
	s.ok("deinit", "-f", ".", "--yes")
	s.requireGone("configmap/ours")
	s.requireAlive("configmap/unlabelled", "configmap/not-in-the-input", "pvc/data", "secret/db")
}

func TestPurgeLeavesWhatIsMarkedToKeepOrHasLostOurLabel(t *testing.T) {
	s := newSite(t)
	s.app([]string{
		configMap("plain", ""), configMap("by-override", ""), configMap("live", ""), configMap("live-helm", ""),
		withAnnotations(configMap("annotated", ""), markedToKeep), withAnnotations(configMap("helm", ""), markedForHelmKeep),
		configMap("unlabelled", ""), configMap("relabelled", ""),
	}, "overrides: [{match: {name: by-override}, keep: true}]")
	s.ok("init")
	s.kubectl("annotate", "configmap/live", "installer/keep=true")
	s.kubectl("annotate", "configmap/live-helm", "helm.sh/resource-policy=keep")
	s.kubectl("label", "configmap/unlabelled", "installer/name-")
	s.kubectl("label", "configmap/relabelled", "installer/name=another", "--overwrite")

	for range 2 {
		s.ok("deinit", "--name", "@NAME@", "--yes", "--purge").says("marked to keep")
		s.requireGone("configmap/plain")
		s.requireAlive("namespace/@NAME@", "configmap/by-override", "configmap/annotated", "configmap/helm", "configmap/live",
			"configmap/live-helm", "configmap/unlabelled", "configmap/relabelled")
	}
	require.NotEmpty(t, s.recordSecrets())
}

// widgetCRDServing returns widgetCRD with v2 as its storage version, and v1 served or not.
func widgetCRDServing(v1 bool) string {
	head, version, _ := strings.Cut(widgetCRD, "  versions:")
	old := strings.NewReplacer("served: true", fmt.Sprint("served: ", v1), "storage: true", "storage: false").Replace(version)
	return head + "  versions:" + old + strings.Replace(version, "name: v1", "name: v2", 1)
}

func widgetV2(name string, size int) string {
	return strings.Replace(widget(name, size), "/v1", "/v2", 1)
}

func TestARecordedAPIVersionThatIsNoLongerServedStopsNeitherUpgradeNorDeinit(t *testing.T) {
	t.Parallel()
	retire := func(t *testing.T) *site {
		s := newSite(t)
		s.apply(widgetCRDServing(true))
		s.app([]string{widget("stays", 1), widget("leaves", 1)})
		s.ok("init")
		s.apply(widgetCRDServing(false))
		s.eventually(func(c *assert.CollectT) {
			_, err := s.tryKubectl("", "get", "--raw", "/apis/@NAME@.example.com/v1")
			assert.Error(c, err)
		})
		return s
	}
	const widgetsV2 = "widgets.v2.@NAME@.example.com"

	t.Run("upgrade", func(t *testing.T) {
		s := retire(t)
		uid := s.uidOf(widgetsV2 + "/stays")
		s.app([]string{widgetV2("stays", 2)})
		s.ok("init")
		require.Equal(t, uid, s.uidOf(widgetsV2+"/stays"))
		require.Equal(t, "2", s.get(widgetsV2+"/stays", ".spec.size"))
		s.requireGone(widgetsV2 + "/leaves")
	})
	t.Run("deinit", func(t *testing.T) {
		s := retire(t)
		s.ok("deinit", "--name", "@NAME@", "--yes").says("2 deleted")
		require.Empty(t, s.kubectl("get", widgetsV2, "-o", "name"))
	})
}

func TestABrokenAPIGroupStopsNeitherInitNorDeinit(t *testing.T) {
	t.Parallel()
	s := newSiteOn(t, cluster.ControlPlane(t)) // no namespace can be deleted while a group is down
	s.apply(`
apiVersion: apiregistration.k8s.io/v1
kind: APIService
metadata: {name: v1.broken.example.com}
spec: {group: broken.example.com, version: v1, groupPriorityMinimum: 1000, versionPriority: 10, service: {namespace: default, name: absent}}`)
	s.kubectl("wait", "apiservice/v1.broken.example.com", "--for=condition=Available=False", "--timeout", patience.String())

	s.app([]string{widgetCRD, widget("first", 1), configMap("settings", "a: b"), configMap("leaves", "a: b")})
	s.ok("init")
	s.app([]string{widgetCRD, widget("first", 1), configMap("settings", "a: b")})
	s.ok("init")
	s.requireGone("configmap/leaves")

	s.ok("deinit", "--yes", "--purge").says("kept Namespace", "broken.example.com")
	s.requireGone("configmap/settings", "crd/"+widgets)
	s.requireAlive("namespace/@NAME@")
}

func TestAVolumeIsKeptAndPurgedOnlyAfterItsClaim(t *testing.T) {
	s := newSite(t)
	s.app([]string{
		"{apiVersion: v1, kind: PersistentVolume, metadata: {name: @NAME@}, spec: {storageClassName: @NAME@, " +
			"accessModes: [ReadWriteOnce], capacity: {storage: 1Gi}, csi: {driver: absent.example.com, volumeHandle: @NAME@}}}",
		strings.Replace(claim("data"), "spec: {", "spec: {storageClassName: @NAME@, ", 1),
	})
	s.ok("init")
	s.eventually(func(c *assert.CollectT) { assert.Equal(c, "Bound", s.get("pvc/data", ".status.phase")) })

	s.ok("deinit", "--yes")
	s.requireAlive("pv/@NAME@", "pvc/data")
	s.kubectl("annotate", "pvc/data", "installer/keep=true")
	s.ok("deinit", "--yes", "--purge").says("bound to a claim that stays")
	s.requireAlive("pv/@NAME@", "pvc/data")

	s.kubectl("annotate", "pvc/data", "installer/keep-")
	s.purgeWholly()
	s.requireDeletedInOrder("persistentvolumeclaims/data", "persistentvolumes/@NAME@")
}
