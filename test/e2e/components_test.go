package e2e

import (
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"example.com/installer/test/cluster"
)

// phaseOrder is the contract's list of phases.
var phaseOrder = []string{
	"preflight", "images", "terraform", "namespaces", "crds", "rbac", "secrets", "config", "webhooks",
	"statefulsets", "deployments", "admission", "apiservices", "charts", "resources", "prune",
}

// heldByASignal is a component's key that keeps it from finishing until the ConfigMap "signal" exists.
const heldByASignal = "wait: [{object: configmap/signal}]"

// objectsWrittenBy returns the objects that act writes, as sorted "resource/name", the record aside.
func (s *site) objectsWrittenBy(act func()) []string {
	s.t.Helper()
	before := len(s.writes())
	act()
	written := map[string]bool{}
	for _, event := range s.writes()[before:] {
		if event.Namespace != "kube-system" {
			written[event.Resource+"/"+strings.ReplaceAll(event.Name, s.name, "@NAME@")] = true
		}
	}
	return slices.Sorted(maps.Keys(written))
}

func TestEveryPhaseAloneInTurnEndsLikeOneRun(t *testing.T) {
	s := newSite(t)
	greeter := workload{name: "greeter", pod: hookBackend("").pod, container: `args: [apiserver], volumeMounts: [{name: tls, mountPath: /tls}],
  env: [{name: GROUP, value: greetings.@NAME@.example.com}, {name: VERSION, value: v1}]`}
	s.app([]string{
		widget("w", 1), widgetCRD, configMap("settings", "v: one"),
		"{apiVersion: v1, kind: ServiceAccount, metadata: {name: runner}}",
		hookConfiguration("Mutating", keys(podRule, widgetRule), ""), service("hook", 443, 8443), hookBackend("").deployment(),
		strings.Replace(workload{name: "db", spec: "replicas: 0"}.statefulSet(), "{name: db}", "{name: db, annotations: {installer/phase: statefulsets}}", 1),
		workload{name: "api", pod: "serviceAccountName: runner"}.deployment(),
		greeter.deployment(), service("greeter", 443, 8443),
		`{apiVersion: apiregistration.k8s.io/v1, kind: APIService, metadata: {name: v1.greetings.@NAME@.example.com},
  spec: {group: greetings.@NAME@.example.com, version: v1, groupPriorityMinimum: 100, versionPriority: 10, service: {namespace: @NAME@, name: greeter}}}`,
	}, strings.Replace(hookCertificates, "[hook]", "[hook, greeter]", 1), "secrets: [{name: db, data: {password: {random: 16}}}]")
	const hook = "mutatingwebhookconfigurations/@NAME@"
	writes := map[string][]string{
		"namespaces":   {"namespaces/@NAME@"},
		"crds":         {"customresourcedefinitions/" + widgets},
		"rbac":         {"serviceaccounts/runner"},
		"secrets":      {"secrets/ca", "secrets/db", "secrets/hook-tls"},
		"config":       {"configmaps/settings", "services/greeter", "services/hook"},
		"webhooks":     {hook},
		"statefulsets": {"statefulsets/db"},
		"deployments":  {"deployments/hook"},
		"admission":    {"deployments/api", "deployments/greeter", hook},
		"apiservices":  {"apiservices/v1.greetings.@NAME@.example.com"},
		"resources":    {"widgets/w"},
	}

	listed := regexp.MustCompile(`(?m)^([a-z]+)  +\S`).FindAllStringSubmatch(s.ok("init", "--help").output(), -1)
	require.Len(t, listed, len(phaseOrder))
	for i, phase := range phaseOrder {
		require.Equal(t, phase, listed[i][1])
		require.Equal(t, writes[phase], s.objectsWrittenBy(func() { s.ok("init", "phase", phase) }), phase)
	}

	s.requireFailurePolicy(mutatingHook, "Fail")
	require.Equal(t, "true", s.get(widgets+"/w", ".metadata.annotations.mutated"))
	require.Equal(t, "true", s.kubectl("get", "pods", "-l", "app=api", "-o", "jsonpath={.items[*].metadata.annotations.mutated}"))
	s.ok("diff")
	require.Empty(t, s.objectsWrittenBy(func() { s.ok("init") }))
	s.withoutWriting(func() { s.ok("init") })
	s.ok("deinit", "--yes")
	require.False(t, s.exists("apiservice/v1.greetings.@NAME@.example.com"))
}

func TestAPhaseBeforeItsTurnSaysWhatItLacks(t *testing.T) {
	s := newSite(t)
	s.app([]string{widgetCRD, widget("w", 1), configMap("a", "")})
	lacks := func(phase, earlier string) {
		r := s.start("init", "phase", phase).wait()
		require.Positive(t, r.code, "%s", r)
		require.Regexp(t, earlier+".? phase|phase "+earlier, r.output())
	}

	lacks("config", "namespaces")
	s.ok("init", "phase", "namespaces")
	lacks("resources", "crds")
}

func TestAPartialRunDoesJustThatAndPrunesNothing(t *testing.T) {
	s := newSite(t)
	release := func(version string, more ...string) {
		s.write("a.yaml", append(more, configMap("a", "v: "+version))...)
		s.write("b.yaml", configMap("b", "v: "+version), "{apiVersion: v1, kind: Secret, metadata: {name: b}, stringData: {v: "+version+"}}")
	}
	s.configure("components: [{name: a, manifests: [a.yaml]}, {name: b, needs: [a], manifests: [b.yaml]}]")
	release("one", configMap("obsolete", ""))
	s.ok("init")

	for _, test := range []struct{ args, writes string }{
		{"--skip-phases=config", "secrets/b"},
		{"--skip-phases=secrets,rbac", "configmaps/a configmaps/b"},
		{"--skip-phases=prune", "configmaps/a configmaps/b secrets/b"},
		{"--no-prune", "configmaps/a configmaps/b secrets/b"},
		{"--component=a", "configmaps/a"},
		{"--component=b", "configmaps/b secrets/b"},
		{"phase config", "configmaps/a configmaps/b"},
		{"phase config --component=b", "configmaps/b"},
	} {
		release("'" + test.args + "'")
		written := s.objectsWrittenBy(func() { s.ok(strings.Fields("init " + test.args)...) })
		require.Equal(t, strings.Fields(test.writes), written, test.args)
	}

	require.Equal(t, []string{"configmaps/obsolete"}, s.objectsWrittenBy(func() { s.ok("init", "phase", "prune") }))
	require.False(t, s.exists("configmap/obsolete"))
}

func TestAnUnknownPhaseOrComponentIsRefused(t *testing.T) {
	s := newSite(t)
	s.app([]string{configMap("a", "")})

	s.refuses("init", "phase", "crd").says("crds")
	s.refuses("init", "--skip-phases=crd").says(`"crd"`, "crds")
	s.refuses("init", "--component=ap").says(`"ap"`, "app")
}

func TestAComponentStartsWhenWhatItNeedsIsDoneAndOthersAtOnce(t *testing.T) {
	s := newSite(t)
	for _, name := range []string{"last", "middle", "first", "free"} {
		s.write(name+".yaml", configMap(name, ""))
	}
	s.configure(`
components:
  - {name: last, needs: [middle, free], manifests: [last.yaml]}
  - {name: middle, needs: [first], manifests: [middle.yaml]}
  - {name: first, manifests: [first.yaml], ` + heldByASignal + `}
  - {name: free, manifests: [free.yaml]}`)

	r := s.start("init")
	r.awaitOutput("✓ free/config")
	r.awaitOutput("first/resources: waiting for")
	require.False(t, s.exists("configmap/middle"))
	require.False(t, s.exists("configmap/last"))
	s.apply(configMap("signal", ""))
	r.exits(0)
	s.wroteInOrder("configmaps/first", "configmaps/middle", "configmaps/last")
}

func TestAComponentWaitsUnaskedForItsCRDItsIssuerAndItsNamespace(t *testing.T) {
	s := newSite(t)
	s.write("widget.yaml", widget("w", 1))
	s.write("tenant.yaml", configMap("tenant", ""))
	s.write("base.yaml", widgetCRD, "{apiVersion: v1, kind: Namespace, metadata: {name: @NAME@}}")
	s.configure(`
components:
  - {name: widget, manifests: [widget.yaml]}
  - {name: leaf, certificates: [{name: leaf, issuer: ca, dnsNames: [leaf.example.com]}]}
  - {name: tenant, manifests: [tenant.yaml]}
  - {name: base, manifests: [base.yaml], certificates: [{name: ca, ca: true}], ` + heldByASignal + `}`)

	r := s.start("init")
	r.awaitOutput("✓ tenant/config") // a namespace is there long before its component is done
	r.awaitOutput("base/resources: waiting for")
	require.False(t, s.exists(widgets+"/w"))
	require.False(t, s.exists("secret/leaf"))
	s.apply(configMap("signal", ""))
	r.exits(0)
	s.wroteInOrder("namespaces/@NAME@", "configmaps/tenant", "widgets/w")
	require.Equal(t, s.get("secret/ca", `.data.tls\.crt`), s.get("secret/leaf", `.data.ca\.crt`))
}

func TestACycleIsShownWithItsReasons(t *testing.T) {
	s := newSite(t)
	s.write("a.yaml", widgetCRD)
	s.write("b.yaml", configMap("b", ""))
	s.write("c.yaml", widget("w", 1))
	s.configure(`
components:
  - {name: a, needs: [b], manifests: [a.yaml]}
  - {name: b, needs: [c], manifests: [b.yaml]}
  - {name: c, manifests: [c.yaml]}`)

	s.refuses("init").says("installer.yaml:6", "a → b → c → a", "c uses the kind Widget of a")
}

func TestADisabledComponentIsPrunedAndCountsAsDone(t *testing.T) {
	s := newSite(t)
	s.write("extra.yaml", configMap("extra", ""))
	s.write("main.yaml", configMap("main", "v: one"))
	s.configure(`
values: {extra: true}
components:
  - {name: extra, enabled: "${values.extra}", manifests: [extra.yaml], overrides: [{match: {name: extra}, patch: {data: {a: b}}}]}
  - {name: main, needs: [extra], manifests: [main.yaml]}`)
	s.ok("init")

	s.write("main.yaml", configMap("main", "v: two"))
	actions := s.ok("init", "--set", "extra=false", "-o", "json").result().actions()
	require.Equal(t, "delete", actions["ConfigMap/extra"])
	require.False(t, s.exists("configmap/extra"))
	require.Equal(t, "two", s.get("configmap/main", ".data.v"))

	s.ok("init", "--reset-values")
	require.True(t, s.exists("configmap/extra"))
}

func TestLaterValuesWinAndCannotAddStructure(t *testing.T) {
	s := newSite(t)
	s.write("app.yaml", configMap("settings", "raw: '${values.a}'"), workload{name: "api"}.deployment())
	s.write("site.yaml", "{b: file, c: file, d: file}")
	s.write("note.txt", "x\"}, evil: {y: z")
	s.configure(`
values: {a: default, b: default, c: default, d: default, replicas: 1}
components:
  - name: app
    manifests: [app.yaml]
    overrides:
      - {match: {kind: Deployment}, patch: {spec: {replicas: "${values.replicas}"}}}
      - match: {kind: ConfigMap}
        patch: {data: {all: "${values.a} ${values.b} ${values.c} $${values.a} ${namespace}", d: "${values.d}"}}`)

	s.refuses("init", "--set", "replica=0").says("replica", "replicas")
	s.ok("init", "--set-file", "d=note.txt", "--set", "c=flag,d=flag,replicas=0", "--values", "site.yaml")
	require.JSONEq(t, s.expand(`{"raw": "${values.a}", "all": "default file flag ${values.a} @NAME@", "d": "x\"}, evil: {y: z\n"}`),
		s.get("configmap/settings", ".data"))
	require.Equal(t, "0", s.get("deployment/api", ".spec.replicas"))

	s.refuses("init").says("--reuse-values", "--reset-values")
	s.withoutWriting(func() { s.ok("init", "--reuse-values") })
}

func TestPatchMergesAndSkipLeavesOut(t *testing.T) {
	s := newSite(t)
	objects := []string{
		workload{name: "api", spec: "replicas: 0", container: "env: [{name: A, value: one}]"}.deployment(),
		widgetCRD, widget("w", 1), configMap("optional", ""),
	}
	s.app(objects)
	s.ok("init")

	s.app(append(objects, "{apiVersion: unknown.example.com/v1, kind: ServiceMonitor, metadata: {name: api}}"), `overrides:
      - {match: {kind: Deployment}, patch: {spec: {template: {spec: {containers: [{name: main, env: [{name: B, value: two}]}]}}}}}
      - {match: {group: @NAME@.example.com}, patch: {spec: {size: null, note: patched}}}
      - {match: {kind: ServiceMonitor}, skip: true}
      - {match: {group: "", name: optional}, skip: true}`)
	s.ok("init")
	require.Equal(t, cluster.AppImage, s.get("deployment/api", ".spec.template.spec.containers[*].image"))
	require.ElementsMatch(t, []string{"A", "B"}, strings.Fields(s.get("deployment/api", ".spec.template.spec.containers[0].env[*].name")))
	require.JSONEq(t, `{"note": "patched"}`, s.get(widgets+"/w", ".spec"))
	require.False(t, s.exists("configmap/optional"))

	s.app(objects, "overrides: [{match: {kind: Deployment, name: apo}, skip: true}]")
	s.refuses("init").says("installer.yaml:8", "matches no object", `did you mean "api"?`)
}

func TestImagesReplaceReachesEveryContainerAndMustMatch(t *testing.T) {
	s := newSite(t)
	s.write("app.yaml", workload{
		name: "api", image: "example.com/api:1.4",
		pod: "initContainers: [{name: setup, image: example.com/api, args: [exit, '0']}]",
	}.deployment(), workload{name: "other", image: "example.com/api-docs:1.4", spec: "replicas: 0"}.deployment())
	replace := func(name string) {
		s.configure("images: {replace: [{name: " + name + ", with: '@IMAGE2@'}]}\ncomponents: [{name: app, manifests: [app.yaml]}]")
	}

	replace("example.com/ap")
	s.refuses("init").says("installer.yaml:5", "example.com/ap")
	replace("example.com/api")
	s.ok("init")
	require.Equal(t, cluster.AppImageV2+" "+cluster.AppImageV2, s.get("deployment/api", "..image"))
	require.Equal(t, "example.com/api-docs:1.4", s.get("deployment/other", "..image"))
}
