package e2e

import (
	"cmp"
	"crypto/sha256"
	byteorder "encoding/binary"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestBadInputIsRefusedWithItsFileAndLine(t *testing.T) {
	t.Parallel()
	const (
		head       = "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: settings\n"
		deployment = "apiVersion: apps/v1\nkind: Deployment\nmetadata: {name: web}\nspec:\n"
		custom     = "apiVersion: @NAME@.example.com/v1\nkind: Widget\nmetadata: {name: first}\nspec:\n"
	)
	bomb := head + "data:\n  a0: &a0 [x, x, x, x, x, x, x, x, x]\n"
	for i := range 12 {
		bomb += fmt.Sprintf("  a%d: &a%[1]d [%s]\n", i+1, strings.Repeat(fmt.Sprintf("*a%d, ", i), 9))
	}
	// The key is line 8 of installer.yaml.
	for name, test := range map[string]struct {
		manifest, key string
		says          []string
	}{
		"YAML syntax":                       {manifest: head + "data:\n  a: b: c", says: []string{"bad.yaml:6"}},
		"a tab":                             {manifest: head + "data:\n\ta: b", says: []string{"bad.yaml:6", "tab"}},
		"a missing separator":               {manifest: head + head, says: []string{"bad.yaml:5", "---"}},
		"an unknown field":                  {manifest: deployment + "  replica: 1", says: []string{"bad.yaml:5", `unknown field "replica"`, "replicas"}},
		"a wrong type":                      {manifest: deployment + "  replicas: two", says: []string{"bad.yaml:5", "spec.replicas"}},
		"an unknown custom field":           {manifest: custom + "  sise: 1", says: []string{"bad.yaml:5", `unknown field "sise"`}},
		"a wrong custom type":               {manifest: custom + "  size: big", says: []string{"bad.yaml:5", "spec.size"}},
		"no kind":                           {manifest: "apiVersion: v1\nmetadata: {name: a}", says: []string{"bad.yaml:1", "kind"}},
		"an object defined twice":           {manifest: head + "---\n" + head + "data: {a: b}", says: []string{"bad.yaml:1", "bad.yaml:6", "settings"}},
		"an alias bomb":                     {manifest: bomb, says: []string{"bad.yaml:", "alias"}},
		"deep nesting":                      {manifest: head + "data: " + strings.Repeat("[", 600) + strings.Repeat("]", 600), says: []string{"bad.yaml:5", "500"}},
		"an integer beyond 64 bits":         {manifest: custom + "  size: 99999999999999999999", says: []string{"bad.yaml:5", "64"}},
		"an unknown phase in an annotation": {manifest: head + "  annotations: {installer/phase: confg}", says: []string{"bad.yaml:5", "confg", "config"}},
		"an unknown key":                    {key: "overides: []", says: []string{"installer.yaml:8", "overides", "overrides"}},
		"an override that matches nothing":  {key: "overrides: [{match: {kind: Job}, keep: true}]", says: []string{"installer.yaml:8", "match"}},
		"a bad rule":                        {key: "overrides: [{match: {kind: ConfigMap}, ready: 'self.a =='}]", says: []string{"installer.yaml:8", "ready"}},
		"an unknown phase":                  {key: "overrides: [{match: {kind: ConfigMap}, phase: confg}]", says: []string{"installer.yaml:8", "confg", "config"}},
		"a patch with an unknown field":     {key: "overrides: [{match: {kind: ConfigMap}, patch: {date: {a: b}}}]", says: []string{"installer.yaml:8", "date"}},
		"an unknown need":                   {key: "needs: [absent]", says: []string{"installer.yaml:8", "absent"}},
		"an undeclared value":               {key: "enabled: ${values.absent}", says: []string{"installer.yaml:8", "absent"}},
	} {
		t.Run(name, func(t *testing.T) {
			s := newSite(t)
			s.write("good.yaml", widgetCRD, configMap("good", "a: b"))
			s.write("bad.yaml", cmp.Or(test.manifest, head))
			s.configure("components:\n  - name: app\n    manifests: [good.yaml, bad.yaml]\n    " + test.key)
			s.exits(2, "render").says(test.says...)
			s.looks(2, "init").says(test.says...)
		})
	}
}

func TestACustomResourceIsCheckedAgainstTheCRDInTheCluster(t *testing.T) {
	s := newSite(t)
	s.apply(widgetCRD)
	s.kubectl("wait", "--for=condition=Established", "crd/"+widgets)
	s.app([]string{configMap("good", "a: b"), strings.Replace(widget("a", 1), "size", "sise", 1), strings.Replace(widget("b", 1), "size: 1", "size: big", 1)})

	s.looks(2, "init").says("app.yaml:3", `unknown field "sise"`, "app.yaml:5", "spec.size")
}

func TestBadUsageIsRefused(t *testing.T) {
	s := newSite(t)
	s.write("app.yaml", configMap("settings", "a: b"))
	s.write("values.yaml", "size: 2\nsise: 3")
	s.configure("values: {size: 1}\ncomponents: [{name: app, manifests: [app.yaml]}]")
	s.withoutWriting(func() {
		for line, says := range map[string]string{
			"int":                                "init",
			"init --no-such-flag":                "--no-such-flag",
			"init stray":                         "stray",
			"init phase":                         "crds",
			"init phase crd":                     `"crd"`,
			"init --skip-phases crd":             `"crd"`,
			"init --component ap":                `"ap"`,
			"init --set sise=2":                  "sise",
			"init --set size":                    "KEY=VALUE",
			"init --values values.yaml":          "values.yaml:2",
			"init --values absent.yaml":          "absent.yaml",
			"init --reuse-values --reset-values": "--reset-values",
			"init -o yaml":                       "yaml",
			"init -n Not_A_Name":                 "Not_A_Name",
			"init --context absent":              "absent",
			"init -f app.yaml":                   "--name",
			"init -f app.yaml --name Not_A_Name": "Not_A_Name",
			"init -f absent.yaml --name @NAME@":  "absent.yaml",
			"init -f - --name @NAME@":            "no objects",
		} {
			r := s.start(strings.Fields(line)...).wait()
			assert.Equal(t, 2, r.code, "%s", r)
			assert.Contains(t, r.stderr.String(), says, line)
		}
	})
}

func TestPlainManifestsComeFromFilesFoldersStandardInputAndURLs(t *testing.T) {
	s := newSite(t)
	served := configMap("fetched", "a: b")
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/app.yaml" {
			http.NotFound(w, r)
			return
		}
		fmt.Fprint(w, served)
	}))
	t.Cleanup(server.Close)
	s.write("file.txt", configMap("file", "a: b"))
	s.write("folder/deep/down.yaml", configMap("folder", "a: b"))
	install := func(url string) *run {
		r := s.command("init", "--name", s.name, "-n", s.name, "-f", "file.txt", "-f", "folder", "-f", "-", "-f", url)
		r.command.Stdin = strings.NewReader(configMap("piped", "a: b"))
		require.NoError(t, r.command.Start())
		return r
	}

	install(server.URL + "/app.yaml").exits(0)
	require.Equal(t, "fetched file folder piped", s.kubectl("get", "configmaps", "-l", "installer/name=@NAME@", "-o", "jsonpath={.items[*].metadata.name}"))
	s.withoutWriting(func() {
		install(server.URL + "/app.yaml").exits(0)
		require.Positive(t, install(server.URL+"/moved.yaml").wait().says("404", "moved.yaml").code)
	})

	pinned := func(content string) {
		s.configure(fmt.Sprintf("components: [{name: app, manifests: [{url: %q, sha256: '%x'}]}]", server.URL+"/app.yaml", sha256.Sum256([]byte(content))))
	}
	pinned("something else")
	s.refuses("init").says("sha256")
	pinned(served)
	s.ok("init").says("3 deleted")
}

func TestFilesAsPeopleSaveThemGiveTheResultOfTheCleanFile(t *testing.T) {
	s := newSite(t)
	const (
		first  = "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: first\ndata:\n  script: |\n    grüß 😀\n    dich\n  x: same\n  z: same\n"
		second = "apiVersion: @NAME@.example.com/v1\nkind: Widget\nmetadata:\n  name: second\nspec:\n  size: 9007199254740993\n"

		firstJSON  = `{"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "first"}, "data": {"script": "gr\u00fc\u00df \ud83d\ude00\ndich\n", "x": "same", "z": "same"}}`
		secondJSON = `{"apiVersion": "@NAME@.example.com/v1", "kind": "Widget", "metadata": {"name": "second"}, "spec": {"size": 9007199254740993}}`
	)
	clean := s.expand(first + "---\n" + second)
	crlf := strings.ReplaceAll(clean, "\n", "\r\n")
	wide := func(order byteorder.AppendByteOrder) string {
		var encoded []byte
		for _, unit := range utf16.Encode([]rune("\ufeff" + crlf)) {
			encoded = order.AppendUint16(encoded, unit)
		}
		return string(encoded)
	}
	s.write("crd.yaml", widgetCRD)
	install := func(folder string, files map[string]string) *run {
		require.NoError(t, os.Mkdir(filepath.Join(s.dir, folder), 0o700))
		for file, content := range files {
			require.NoError(t, os.WriteFile(filepath.Join(s.dir, folder, file), []byte(s.expand(content)), 0o600))
		}
		return s.ok("init", "--name", s.name, "-n", s.name, "-f", "crd.yaml", "-f", folder)
	}
	install("clean", map[string]string{"a.yaml": clean})
	require.Equal(t, "9007199254740993", s.get(widgets+"/second", ".spec.size"))
	require.Equal(t, "grüß 😀\ndich", s.get("configmap/first", ".data.script"))

	s.withoutWriting(func() {
		for folder, files := range map[string]map[string]string{
			"byte order mark":  {"a.yaml": "\ufeff" + clean},
			"joined with cat":  {"a.yaml": "\ufeff" + first + "\ufeff---\n" + second},
			"UTF-16 LE":        {"a.yaml": wide(byteorder.LittleEndian)},
			"UTF-16 BE":        {"a.yaml": wide(byteorder.BigEndian)},
			"CRLF":             {"a.yaml": crlf},
			"separators":       {"a.yaml": "--- # one\n" + first + "---\n---\n# nothing\n--- # two\n" + second + "...\n---"},
			"anchors":          {"a.yaml": strings.Replace(clean, "  x: same\n  z: same\n", "  <<: {x: &it same}\n  z: *it\n", 1)},
			"JSON":             {"a.json": firstJSON + "\n" + secondJSON},
			"List":             {"a.json": `{"apiVersion": "v1", "kind": "List", "items": [` + firstJSON + "," + secondJSON + "]}"},
			"endings and more": {"a.yml": first, "B.YAML": second, "README.md": "# Read: me: first", ".a.yml.swp": "\x00", "a.yml~": first},
			"kubectl get":      {"a.yaml": s.kubectl("get", "configmap/first", widgets+"/second", "-o", "yaml")},
			"kubectl get JSON": {"a.json": s.kubectl("get", "configmap/first", widgets+"/second", "-o", "json", "--show-managed-fields")},
		} {
			install(folder, files).says(": 4 unchanged")
		}
	})
}

func TestWhatKubectlGetPrintsInstallsAfterTheOriginalsAreGone(t *testing.T) {
	s := newSite(t)
	s.kubectl("create", "namespace", s.name)
	s.apply(service("web", 80, 8080), workload{name: "web", spec: "replicas: 0"}.deployment(), workload{name: "once", spec: "suspend: true"}.job(), claim("data"))
	objects := []string{"service/web", "deployment/web", "job/once", "pvc/data"}
	s.app([]string{s.kubectl(append([]string{"get", "-o", "yaml"}, objects...)...)})
	s.kubectl(append([]string{"delete"}, objects...)...)

	s.ok("init", "--no-wait").says("4 created")
	s.withoutWriting(func() { s.ok("init", "--no-wait") })
	s.looks(0, "diff")
}
