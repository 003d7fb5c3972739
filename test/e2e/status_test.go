package e2e

import (
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// listing is the JSON of one installation in list.
type listing struct {
	Name, Version, Namespace, RecordNamespace, State string
	ObjectCount, KeptCount                           int
}

// healthReport is the JSON of status.
type healthReport struct {
	listing

	Healthy  bool
	Error    string
	Pending  []struct{ Name, Action string }
	Clusters []struct {
		Name       string
		Kept       []struct{ Kind, Name string }
		Components []struct {
			Name    string
			Healthy bool
			Phases  []struct {
				Name     string
				Findings []struct{ Name, Condition string }
			}
		}
	}
}

func (r *run) healthReport() (parsed healthReport) {
	r.t.Helper()
	require.NoError(r.t, json.Unmarshal([]byte(r.stdout.String()), &parsed), "%s", r)
	return parsed
}

// conditions returns what is wrong, by "component/phase/name".
func (h healthReport) conditions() map[string]string {
	conditions := map[string]string{}
	for _, component := range h.Clusters[0].Components {
		for _, phase := range component.Phases {
			for _, finding := range phase.Findings {
				conditions[component.Name+"/"+phase.Name+"/"+finding.Name] = finding.Condition
			}
		}
	}
	return conditions
}

func TestStatusFindsWhatIsMissingOrDriftedByTheNameAlone(t *testing.T) {
	s := newSite(t)
	s.write("a.yaml", configMap("lost", "a: b"), configMap("edited", "a: b"))
	s.write("b.yaml", configMap("fine", "a: b"))
	s.configure("version: 1.2.3\ncomponents: [{name: first, manifests: [a.yaml]}, {name: second, manifests: [b.yaml]}]")
	s.looks(1, "status", "--name", s.name).says(s.name, "not installed")
	s.ok("init")
	source := s.dir
	s.dir = t.TempDir()

	require.Empty(t, s.looks(0, "status", "--name", s.name).says("✓ "+s.name+" 1.2.3: installed", "✓ first", "2 of 2").stderr.String())
	health := s.looks(0, "status", "--name", s.name, "-o", "json").healthReport()
	require.True(t, health.Healthy)
	require.Equal(t, listing{Name: s.name, Version: "1.2.3", Namespace: s.name, RecordNamespace: "kube-system", State: "installed", ObjectCount: 4}, health.listing)

	s.kubectl("delete", "configmap/lost")
	s.kubectl("patch", "configmap/edited", "-p", `{"data":{"a":"c"}}`)
	s.kubectl("patch", "configmap/fine", "-p", `{"data":{"theirs":"c"}}`)
	s.looks(1, "status", "--name", s.name).says("✗ first", "✓ second", "lost: missing", "edited: drifted")
	health = s.looks(1, "status", "--name", s.name, "-o", "json").healthReport()
	require.False(t, health.Healthy)
	require.Equal(t, map[string]string{"first/config/lost": "missing", "first/config/edited": "drifted"}, health.conditions())
	s.looks(0, "status", "--name", s.name, "--component", "second").omits("first")

	s.ok("init", "-f", source)
	s.looks(0, "status", "--name", s.name)
}

func TestStatusWithTheInputListsWhatInitWouldChangeAndWhatIsKept(t *testing.T) {
	s := newSite(t)
	s.app([]string{configMap("settings", "a: old"), claim("data")})
	s.ok("init")
	s.looks(0, "status", "-f", ".").omits("init would")

	s.write("app.yaml", configMap("settings", "a: new"))
	s.looks(0, "status", "-f", ".").says("init would", "settings")
	require.Contains(t, s.looks(0, "status", "-o", "json").healthReport().Pending, struct{ Name, Action string }{"settings", "update"})

	s.ok("init")
	s.looks(0, "status").says("kept PersistentVolumeClaim " + s.name + "/data")
	require.Equal(t, []struct{ Kind, Name string }{{"PersistentVolumeClaim", "data"}}, s.looks(0, "status", "-o", "json").healthReport().Clusters[0].Kept)

	s.ok("deinit", "--yes")
	s.looks(1, "status", "--name", s.name).says("removed", "kept PersistentVolumeClaim")
}

func TestStatusShowsAFailedRunAndWhyAnObjectIsNotReady(t *testing.T) {
	s := newSite(t)
	s.app([]string{workload{name: "migrate", spec: "backoffLimit: 0", container: "args: [exit, '3', no such table]"}.job()})
	s.exits(1, "init")

	s.looks(1, "status", "--name", s.name).says("✗ "+s.name+": failed", "last error", "migrate: not ready", "no such table")
	health := s.looks(1, "status", "--name", s.name, "-o", "json").healthReport()
	require.Equal(t, "failed", health.State)
	require.Contains(t, health.Error, "migrate")
	require.Equal(t, map[string]string{"app/deployments/migrate": "not-ready"}, health.conditions())
}

func TestStatusJudgesWhatInitDidNotWaitFor(t *testing.T) {
	s := newSite(t)
	s.app([]string{widgetCRD, widget("first", 1), workload{name: "web", pod: "nodeSelector: {disk: none}"}.deployment()},
		`overrides: [{match: {kind: Widget}, ready: "self.status.phase == 'Running'"}]`)
	s.ok("init", "--no-wait")

	s.eventually(func(c *assert.CollectT) {
		assert.Contains(c, s.start("status", "--name", s.name).wait().stdout.String(), "node affinity/selector")
	})
	require.Equal(t, map[string]string{"app/deployments/web": "not-ready", "app/resources/first": "not-ready"},
		s.looks(1, "status", "--name", s.name, "-o", "json").healthReport().conditions())
	s.kubectl("patch", widgets+"/first", "--type", "merge", "-p", `{"status":{"phase":"Running"}}`)
	require.Equal(t, map[string]string{"app/deployments/web": "not-ready"},
		s.looks(1, "status", "--name", s.name, "-o", "json").healthReport().conditions())
}

func TestListShowsInstallationsWhereverTheirRecordsAre(t *testing.T) {
	s := newSite(t)
	s.kubectl("create", "namespace", s.name)
	listed := func(args ...string) []listing {
		var parsed struct{ Installations []listing }
		require.NoError(t, json.Unmarshal([]byte(s.looks(0, append([]string{"list", "-o", "json"}, args...)...).stdout.String()), &parsed))
		require.NotNil(t, parsed.Installations)
		return parsed.Installations
	}
	require.Empty(t, listed("--record-namespace="+s.name))
	s.write("a.yaml", configMap("a", "a: b"))
	s.write("b.yaml", configMap("b", "a: b"), configMap("c", "a: b"))
	s.configure("version: 1.2.3\ncomponents: [{name: app, manifests: [a.yaml]}]")
	s.ok("init")
	s.ok("init", "-f", "b.yaml", "--name", "@NAME@-b", "-n", s.name, "--record-namespace", s.name)

	first := listing{Name: s.name, Version: "1.2.3", Namespace: s.name, RecordNamespace: "kube-system", State: "installed", ObjectCount: 1}
	second := listing{Name: s.name + "-b", Namespace: s.name, RecordNamespace: s.name, State: "installed", ObjectCount: 2}
	require.Subset(t, listed(), []listing{first, second})
	require.Equal(t, []listing{second}, listed("--record-namespace="+s.name))
	require.Regexp(t, s.expand(`(?m)^@NAME@ +1\.2\.3 +@NAME@ +installed +1 +0 `), s.looks(0, "list").stdout.String())
	s.looks(2, "status", "--name", "@NAME@-b").says("--record-namespace " + s.name)

	s.ok("deinit", "--yes")
	require.NotContains(t, listed(), first)
}

func TestVersionAsksNoCluster(t *testing.T) {
	s := newSite(t)
	var build struct {
		Version      string
		RecordFormat int
	}
	require.Empty(t, s.requestsOf(func() {
		require.NoError(t, json.Unmarshal([]byte(s.ok("version", "-o", "json").stdout.String()), &build))
		require.Contains(t, s.ok("version").stdout.String(), "installer "+build.Version)
	}))
	require.NotEmpty(t, build.Version)
	require.Positive(t, build.RecordFormat)
}

func TestRenderPrintsTheFinalObjectsInApplyOrderWithNoCluster(t *testing.T) {
	s := newSite(t)
	s.write("late.yaml", "{apiVersion: v1, kind: LimitRange, metadata: {name: late}}")
	s.write("app.yaml", widget("first", 1), workload{name: "web"}.deployment(), workload{name: "db"}.statefulSet(), configMap("settings", "a: b"),
		"{apiVersion: v1, kind: ServiceAccount, metadata: {name: web}}", widgetCRD)
	s.configure(`
values: {replicas: 1}
components:
  - {name: late, needs: [app], manifests: [late.yaml]}
  - name: app
    manifests: [app.yaml]
    overrides: [{match: {kind: Deployment}, patch: {spec: {replicas: "${values.replicas}"}}}]
    ` + generatedPassword)

	var rendered *run
	require.Empty(t, s.requestsOf(func() { rendered = s.ok("render", "--set", "replicas=7").says("replicas: 7", "namespace: "+s.name) }))
	var kinds []string
	for _, match := range regexp.MustCompile(`(?m)^kind: (\w+)$`).FindAllStringSubmatch(rendered.stdout.String(), -1) {
		kinds = append(kinds, match[1])
	}
	require.Equal(t, strings.Fields("Namespace CustomResourceDefinition ServiceAccount Secret ConfigMap StatefulSet Deployment Widget LimitRange"), kinds)

	s.kubeconfig = filepath.Join(t.TempDir(), "empty")
	require.NoError(t, os.WriteFile(s.kubeconfig, nil, 0o600))
	require.Equal(t, rendered.stdout.String(), s.ok("render", "--set", "replicas=7").stdout.String())
	s.ok("render", "--component", "late").says("LimitRange").omits("Deployment")
	var list struct{ Items []any }
	require.NoError(t, json.Unmarshal([]byte(s.ok("render", "-o", "json").stdout.String()), &list))
	require.Len(t, list.Items, len(kinds))
}

func TestRenderMasksSecretsUnlessAskedAndThenKubectlAppliesIt(t *testing.T) {
	s := newSite(t)
	const token = "given-token-value"
	s.app([]string{"{apiVersion: v1, kind: Secret, metadata: {name: given}, stringData: {token: " + token + "}}", configMap("settings", "a: b")},
		generatedPassword, "certificates: [{name: root, ca: true}]",
		`overrides: [{match: {kind: ConfigMap}, patch: {data: {url: "db://app:${secrets.db.password}@db"}}}]`)
	masked := s.ok("render").says("token: '***'", "tls.key: '***'").keepsSecret(token)
	require.Regexp(t, `db://app:(\*\*\*|\(known after apply\))@db`, masked.stdout.String())
	s.ok("render", "-o", "json").keepsSecret(token)

	s.apply(s.ok("render", "--show-secrets").stdout.String())
	require.Equal(t, token, s.plainSecret("given", "token"))
	require.Len(t, s.plainSecret("db", "password"), 32)
	require.Equal(t, "db://app:"+s.plainSecret("db", "password")+"@db", s.get("configmap/settings", ".data.url"))
}
