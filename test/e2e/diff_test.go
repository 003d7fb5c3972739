package e2e

import (
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/creack/pty"
	"github.com/stretchr/testify/require"

	"example.com/installer/test/cluster"
)

// requestsOf returns the user's requests while act runs.
func (s *site) requestsOf(act func()) []cluster.AuditEvent {
	s.t.Helper()
	before, err := s.cluster.Audit(s.name)
	require.NoError(s.t, err)
	act()
	after, err := s.cluster.Audit(s.name)
	require.NoError(s.t, err)
	return after[len(before):]
}

// looks runs the installer, and requires an exit code with nothing written, not even the lock.
func (s *site) looks(code int, args ...string) (r *run) {
	s.t.Helper()
	require.Empty(s.t, cluster.Writes(s.requestsOf(func() { r = s.exits(code, args...) })), "the run wrote")
	return r
}

// onScreen runs the installer with both streams on a terminal. What that shows is the run's standard output.
// The function waits until the run has ended and the terminal is read.
func (s *site) onScreen(args ...string) (*run, func(code int) *run) {
	s.t.Helper()
	r := s.command(args...)
	r.command.Stdout, r.command.Stderr = nil, nil
	screen, err := pty.StartWithSize(r.command, &pty.Winsize{Rows: 40, Cols: 120})
	require.NoError(s.t, err)
	read := make(chan struct{})
	go func() {
		defer close(read)
		defer screen.Close()
		_, _ = io.Copy(&r.stdout, screen) // ends with an error when the other side closes
	}()
	return r, func(code int) *run {
		s.t.Helper()
		<-read
		return r.exits(code)
	}
}

// fieldChanges returns each field of a diff as "Kind/name path: before → after".
func (r result) fieldChanges() []string {
	var changes []string
	for _, object := range r.Objects {
		for _, field := range object.Fields {
			changes = append(changes, fmt.Sprintf("%s/%s %s: %v → %v", object.Kind, object.Name, field.Path, field.Before, field.After))
		}
	}
	return changes
}

const generatedPassword = "secrets: [{name: db, data: {password: {random: 32}}}]"

func TestDiffOnAnEmptyClusterShowsEveryObjectAndIsSilentAfterInit(t *testing.T) {
	s := newSite(t)
	s.app([]string{widgetCRD, widget("first", 7), configMap("settings", "colour: blue")},
		generatedPassword, "certificates: [{name: root, ca: true}]")

	first := s.looks(1, "diff").says("size: 7", "colour: blue", "password: ", "6 to create").omits("BEGIN", "LS0tLS1CRUdJTi")
	require.Equal(t, first.stdout.String(), s.looks(1, "diff").stdout.String(), "the same input gave another diff")
	require.Equal(t, map[string]string{
		"Namespace/" + s.name: "create", s.expand("CustomResourceDefinition/" + widgets): "create",
		"Widget/first": "create", "ConfigMap/settings": "create", "Secret/db": "create", "Secret/root": "create",
	}, s.looks(1, "diff", "-o", "json").result().actions())

	s.ok("init")
	require.Empty(t, s.looks(0, "diff").stdout.String())
	require.Empty(t, s.looks(0, "diff", "--reapply", "-o", "json").result().fieldChanges())
}

func TestDiffShowsTheChangedFieldsAndNoOthers(t *testing.T) {
	s := newSite(t)
	const script = `script: "one\ntwo\nthree\nfour\nfive\nsix\n%s\n"`
	s.app([]string{
		configMap("settings", "same: a, changed: old, removed: gone"), configMap("long", fmt.Sprintf(script, "seven")), configMap("untouched", "a: b"),
		workload{name: "web", spec: "replicas: 0"}.deployment(),
	})
	s.ok("init")
	s.write("app.yaml",
		configMap("settings", "same: a, changed: new, added: here"), configMap("long", fmt.Sprintf(script, "eight")), configMap("untouched", "a: b"),
		workload{name: "web", image: "@IMAGE2@", spec: "replicas: 0"}.deployment())

	s.looks(1, "diff").
		says(`~ data.changed: "old" → "new"`, `+ data.added: "here"`, `- data.removed: "gone"`, "- seven", "+ eight", "3 to update").
		omits("untouched", "data.same", "three")
	require.ElementsMatch(t, []string{
		"ConfigMap/settings data.added: <nil> → here",
		"ConfigMap/settings data.changed: old → new",
		"ConfigMap/settings data.removed: gone → <nil>",
		"ConfigMap/long data.script: one\ntwo\nthree\nfour\nfive\nsix\nseven\n → one\ntwo\nthree\nfour\nfive\nsix\neight\n",
		s.expand("Deployment/web spec.template.spec.containers[name=main].image: @IMAGE@ → @IMAGE2@"),
	}, s.looks(1, "diff", "-o", "json").result().fieldChanges())
}

func TestDiffShowsACustomResourceThatUsesAFieldOfItsNewCRD(t *testing.T) {
	s := newSite(t)
	s.app([]string{widgetCRD, widget("first", 1)})
	s.ok("init")
	s.write("app.yaml", strings.Replace(widgetCRD, "note:", "colour: {type: string}, note:", 1),
		strings.Replace(widget("first", 2), "size:", "colour: red, size:", 1))

	require.Subset(t, s.looks(1, "diff", "-o", "json").result().fieldChanges(),
		[]string{"Widget/first spec.colour: <nil> → red", "Widget/first spec.size: 1 → 2"})
}

func TestDiffShowsDriftButNotWhatOthersAdded(t *testing.T) {
	s := newSite(t)
	s.app([]string{configMap("settings", "mode: ours"), configMap("lost", "a: b")})
	s.ok("init")
	s.kubectl("patch", "configmap/settings", "-p", `{"data":{"extra":"theirs"}}`)
	s.looks(0, "diff")

	s.kubectl("patch", "configmap/settings", "-p", `{"data":{"mode":"edited"}}`)
	s.kubectl("delete", "configmap/lost")
	s.looks(1, "diff").says(`~ data.mode: "edited" → "ours"`, "kubectl-patch", "lost", "1 to create, 1 to update").omits("theirs")
	require.Equal(t, "edited", s.get("configmap/settings", ".data.mode"))
}

func TestDiffShowsWhatWouldBePrunedAndReplaced(t *testing.T) {
	s := newSite(t)
	frozen := func(value string) string {
		return "{apiVersion: v1, kind: ConfigMap, metadata: {name: frozen}, immutable: true, data: {a: " + value + "}}"
	}
	const replace = "overrides: [{match: {name: frozen}, replace: true}]"
	s.app([]string{frozen("old"), configMap("dropped", "a: b"), claim("data")}, replace)
	s.ok("init")

	s.write("app.yaml", frozen("old"), claim("data"))
	s.looks(1, "diff").says("dropped", "1 to delete")
	s.looks(0, "diff", "--no-prune")

	s.write("app.yaml", frozen("new"))
	s.looks(1, "diff").says(`~ data.a: "old" → "new"`, "1 to replace, 1 to delete")
	require.Subset(t, s.looks(1, "diff", "-o", "json").result().actions(),
		map[string]string{"ConfigMap/frozen": "replace", "ConfigMap/dropped": "delete", "PersistentVolumeClaim/data": "keep"})

	s.app([]string{frozen("new")})
	s.looks(2, "diff").says("frozen", "data cannot be changed", "replace: true")
}

func TestDiffExitsWithTwoAfterAnError(t *testing.T) {
	s := newSite(t)
	s.kubectl("create", "namespace", s.name)
	s.app([]string{service("web", 70000, 80)})
	s.looks(2, "diff").says("web", "65535")

	s.write("app.yaml", "kind: [")
	s.looks(2, "diff").says("app.yaml")
	s.looks(2, "diff", "--no-such-flag").says("--no-such-flag")
}

func TestDiffAdoptShowsExactlyTheFieldsThatAdoptionDrops(t *testing.T) {
	s := newSite(t)
	s.kubectl("create", "namespace", s.name)
	s.apply(configMap("settings", "stays: a, dropped: b"), service("web", 80, 8080),
		workload{name: "web", spec: "replicas: 0, minReadySeconds: 5"}.deployment())
	s.kubectl("patch", "configmap/settings", "-p", `{"data":{"patched":"c"}}`)
	s.app([]string{configMap("settings", "stays: a"), service("web", 80, 8080), workload{name: "web", spec: "replicas: 0"}.deployment()})
	s.looks(2, "diff").says("--adopt")

	var changes []string
	for _, change := range s.looks(1, "diff", "--adopt", "-o", "json").result().fieldChanges() {
		if !strings.Contains(change, "installer/name") {
			changes = append(changes, change)
		}
	}
	require.ElementsMatch(t, []string{"ConfigMap/settings data.dropped: b → <nil>", "Deployment/web spec.minReadySeconds: 5 → <nil>"}, changes)

	s.ok("init", "--adopt")
	require.JSONEq(t, `{"stays": "a", "patched": "c"}`, s.get("configmap/settings", ".data"))
	require.Empty(t, s.get("deployment/web", ".spec.minReadySeconds"))
	s.looks(0, "diff")
}

func TestDiffIsColouredOnATerminalOrOnRequest(t *testing.T) {
	s := newSite(t)
	s.app([]string{configMap("settings", "a: b")})
	const escape, green = "\x1b", "\x1b[32m"
	shown := func(args ...string) *run {
		_, ends := s.onScreen(args...)
		return ends(1).says("a: b")
	}

	s.exits(1, "diff").omits(escape)
	s.exits(1, "diff", "--color", "always").says(green)
	s.exits(1, "diff", "--color", "always", "-o", "json").result()
	shown("diff").says(green)
	shown("diff", "--color", "never").omits(green)
	s.env = []string{"NO_COLOR=1"}
	shown("diff").omits(green)
	shown("diff", "--color", "always").says(green)
}

func TestAUserWhoMayOnlyReadCanDiffAndSeeTheStatus(t *testing.T) {
	s := newSite(t)
	s.kubectl("create", "namespace", s.name)
	s.app([]string{configMap("settings", "mode: old, removed: gone"), workload{name: "web", spec: "replicas: 0"}.deployment()}, generatedPassword)
	s.ok("init", "--record-namespace", s.name)
	s.becomeTenant(`{apiGroups: ["*"], resources: ["*"], verbs: [get, list, watch]}`)

	s.looks(0, "diff", "--record-namespace", s.name)
	s.looks(0, "status", "--record-namespace", s.name)
	s.write("app.yaml", configMap("settings", "mode: new"), workload{name: "web", image: "@IMAGE2@", spec: "replicas: 0"}.deployment())
	require.ElementsMatch(t, []string{
		"ConfigMap/settings data.mode: old → new",
		"ConfigMap/settings data.removed: gone → <nil>",
		s.expand("Deployment/web spec.template.spec.containers[name=main].image: @IMAGE@ → @IMAGE2@"),
	}, s.looks(1, "diff", "--record-namespace", s.name, "-o", "json").result().fieldChanges())
	s.looks(2, "init", "--dry-run", "--record-namespace", s.name).says("no permission")
}

func TestADryRunListsTheActionsThatInitThenTakes(t *testing.T) {
	s := newSite(t)
	foretells := func(want map[string]string) {
		t.Helper()
		dry := s.looks(0, "init", "--dry-run", "--adopt", "-o", "json").result()
		require.True(t, dry.DryRun)
		require.Subset(t, dry.actions(), want)
		taken := s.ok("init", "--adopt", "-o", "json").result()
		require.False(t, taken.DryRun)
		require.Equal(t, dry.actions(), taken.actions())
		require.Equal(t, dry.Summary, taken.Summary)
	}
	job := func(image string) string {
		return workload{name: "once", image: image, container: "args: [exit, '0']"}.job()
	}
	s.app([]string{widgetCRD, widget("first", 1), configMap("changed", "a: old"), configMap("dropped", "a: b"), claim("data"), job("@IMAGE@")},
		generatedPassword)
	foretells(map[string]string{"Widget/first": "create", "Secret/db": "create"})

	s.apply(configMap("foreign", "a: b"))
	s.write("app.yaml", widgetCRD, widget("first", 1), configMap("changed", "a: new"), configMap("added", "a: b"), configMap("foreign", "a: b"), job("@IMAGE2@"))
	s.looks(0, "init", "--dry-run", "--adopt").says("dropped", "1 to create, 1 to update, 1 to replace, 1 to adopt, 1 to delete, 1 to keep", "dry run")
	foretells(map[string]string{
		"Widget/first": "unchanged", "Secret/db": "unchanged", "ConfigMap/changed": "update", "ConfigMap/added": "create",
		"ConfigMap/foreign": "adopt", "ConfigMap/dropped": "delete", "PersistentVolumeClaim/data": "keep", "Job/once": "replace",
	})
}
