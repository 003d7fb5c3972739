package e2e

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// atVersion writes an installation of a version, whose ConfigMap "release" holds that version.
func (s *site) atVersion(version, requires string, manifests ...string) {
	s.t.Helper()
	s.write("app.yaml", append(manifests, configMap("release", "version: '"+version+"'"))...)
	s.configure("version: " + version + "\nrequires: {" + requires + "}\ncomponents: [{name: app, manifests: [app.yaml]}]")
}

func TestADowngradeNeedsItsFlagAndLeavesTheCRDsAsTheyAre(t *testing.T) {
	s := newSite(t)
	withField := func(field string) string {
		return strings.Replace(widgetCRD, "note:", field+": {type: string}, note:", 1)
	}
	fields := func() string { return s.get("crd/"+widgets, ".spec.versions[0].schema") }
	s.atVersion("1.10.0", "", withField("colour"))
	s.ok("init")

	s.atVersion("1.9.0", "", widgetCRD)
	s.refuses("init").says("1.10.0", "1.9.0", "--allow-downgrade")
	s.looks(1, "diff", "--allow-downgrade").says("release").omits("colour")
	s.ok("init", "--allow-downgrade")
	require.Equal(t, "1.9.0", s.get("configmap/release", ".data.version"))
	require.Contains(t, fields(), "colour")

	s.withoutWriting(func() { s.ok("init") })
	s.looks(0, "status").says("1.9.0").omits("init would")
	s.atVersion("1.9.1", "", widgetCRD)
	s.ok("init")
	require.Contains(t, fields(), "colour")

	s.atVersion("1.11.0", "", withField("shape"))
	s.ok("init")
	require.Contains(t, fields(), "shape")
	require.NotContains(t, fields(), "colour")
}

func TestADowngradeDoesNotPruneACRDOfTheHigherVersion(t *testing.T) {
	s := newSite(t)
	s.atVersion("2.0.0", "", widgetCRD)
	s.ok("init")

	s.atVersion("1.0.0", "")
	s.ok("init", "--allow-downgrade")
	s.ok("init")
	require.True(t, s.exists("crd/"+widgets))
}

func TestAnUpgradeFromTooLowAVersionIsRefused(t *testing.T) {
	s := newSite(t)
	s.atVersion("1.1.0", "upgradeFrom: '>=1.0'")
	s.ok("init")
	latest := func() { s.atVersion("2.0.0", "upgradeFrom: '>=1.2, <2'") }
	latest()
	s.refuses("init").says("installer.yaml:6", ">=1.2", "1.1.0")

	// A version in between counts only once it is installed in full.
	s.atVersion("1.2.0", "", neverReadyConfigMap)
	s.exits(1, "init")
	latest()
	s.refuses("init").says("1.1.0")

	s.atVersion("1.2.0", "")
	s.ok("init")
	latest()
	s.ok("init").says("2.0.0")
	s.withoutWriting(func() { s.ok("init") })
}

func TestLeavingOutTheVersionDoesNotOpenTheWayToADowngrade(t *testing.T) {
	s := newSite(t)
	s.atVersion("2.0.0", "")
	s.ok("init")
	s.configure("components: [{name: app, manifests: [app.yaml]}]")
	s.ok("init")

	s.atVersion("1.0.0", "")
	s.refuses("init").says("--allow-downgrade")
}

func TestGivenValuesAreNeverDroppedSilently(t *testing.T) {
	s := newSite(t)
	s.write("app.yaml", configMap("settings", "a: b"))
	s.write("site.yaml", "size: medium\ncolour: green")
	s.configure(`
values: {size: small, colour: red, id: 1}
components:
  - name: app
    manifests: [app.yaml]
    overrides: [{match: {kind: ConfigMap}, patch: {data: {a: "${values.size} ${values.colour} ${values.id}"}}}]`)
	gives := func(want string, flags ...string) {
		t.Helper()
		s.ok(append([]string{"init"}, flags...)...)
		require.Equal(t, want, s.get("configmap/settings", ".data.a"))
	}

	gives("large green 9007199254740993", "--set", "size=large,id=9007199254740993", "--values", "site.yaml")
	s.refuses("init").says("--reuse-values", "--reset-values")
	s.looks(2, "diff").says("--reuse-values")
	s.looks(0, "diff", "--reuse-values")
	s.looks(0, "status").omits("init would")
	s.withoutWriting(func() { gives("large green 9007199254740993", "--reuse-values") })
	gives("large blue 9007199254740993", "--reuse-values", "--set", "colour=blue")
	gives("tiny red 1", "--set", "size=tiny")
	gives("tiny red 1", "--reuse-values")
	gives("small red 1", "--reset-values")
	gives("small red 1")
}

func TestARememberedValueThatTheFileNoLongerDeclaresIsExplained(t *testing.T) {
	s := newSite(t)
	s.write("app.yaml", configMap("settings", "a: b"))
	s.configure("values: {retired: 1}\ncomponents: [{name: app, manifests: [app.yaml]}]")
	s.ok("init", "--set", "retired=2")

	s.configure("components: [{name: app, manifests: [app.yaml]}]")
	s.refuses("init", "--reuse-values").says("retired", "--reset-values")
	s.ok("init", "--reset-values")
}

func TestTheNamespaceIsRemembered(t *testing.T) {
	s := newSite(t)
	s.write("app.yaml", configMap("settings", "a: b"))
	s.write("installer.yaml", "{apiVersion: installer/v1, kind: Installation, name: @NAME@, namespace: @NAME@-file, components: [{name: app, manifests: [app.yaml]}]}")
	s.ok("init", "-n", s.name)
	require.True(t, s.exists("configmap/settings"))

	s.withoutWriting(func() { require.Equal(t, s.name, s.ok("init", "-o", "json").result().Namespace) })
	s.looks(0, "diff")
	s.looks(0, "diff", "-f", "app.yaml", "--name", s.name)
}

func TestAnotherMachineKeepsTheKeysAndPasswords(t *testing.T) {
	s := newSite(t)
	const file = `
components:
  - name: app
    certificates: [{name: root, ca: true}, {name: web-tls, issuer: root, services: [web]}]
    secrets:
      - name: db
        data: {password: {random: 32}, key: {privateKey: ecdsa-p256}, token: {env: TOKEN}, licence: {file: licence.txt}}`
	s.configure(file)
	s.write("licence.txt", "licensed to the first machine")
	s.env = []string{"TOKEN=from-the-first-machine"}
	s.ok("init")
	stored := s.kubectl("get", "secrets", "-o", "jsonpath={.items[*].data}")

	// Each run has an empty home folder of its own.
	s.dir, s.env = t.TempDir(), nil
	s.configure(file)
	s.withoutWriting(func() { s.ok("init") })
	s.ok("init", "--reapply")
	require.Equal(t, stored, s.kubectl("get", "secrets", "-o", "jsonpath={.items[*].data}"))
	require.Equal(t, "from-the-first-machine", s.plainSecret("db", "token"))
}
