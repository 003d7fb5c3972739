package plan_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/yaml"
	"pgregory.net/rapid"

	"example.com/installer/internal/config"
	"example.com/installer/internal/desired"
	"example.com/installer/internal/kinds"
	"example.com/installer/internal/secrets"
	"example.com/installer/manifests"
	"example.com/installer/phases"
)

const (
	us   = "ours"
	home = "home"
)

var (
	widgetKind = schema.GroupKind{Group: "example.com", Kind: "Widget"}

	homeID   = manifests.NewID(kinds.Namespace, "", home)
	crdID    = manifests.NewID(kinds.CRD, "", "widgets.example.com")
	volumeID = manifests.NewID(kinds.Volume, "", "disk")
	claimID  = manifests.NewID(kinds.Claim, home, "files")
	setID    = manifests.NewID(kinds.StatefulSet, home, "db")
	jobID    = manifests.NewID(kinds.Job, home, "migrate")
	widgetID = manifests.NewID(widgetKind, home, "first")
	caID     = manifests.NewID(kinds.Secret, home, "root-ca")
	secretID = manifests.NewID(kinds.Secret, home, "password")
)

const (
	claimSpec = "{accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}"
	podSpec   = "containers: [{name: main, image: app}]"
)

// part is an object that an input may have. One with no body is generated.
type part struct {
	id               manifests.ID
	apiVersion, body string
}

var parts = []part{
	{homeID, "v1", "spec: {}"},
	{crdID, "apiextensions.k8s.io/v1", crdSpec("v1")},
	{volumeID, "v1", "spec: {accessModes: [ReadWriteOnce], capacity: {storage: 1Gi}, hostPath: {path: /disk}}"},
	{claimID, "v1", "spec: " + claimSpec},
	{manifests.NewID(kinds.ConfigMap, home, "settings"), "v1", "data: {size: small}"},
	{setID, "apps/v1", "spec: {" + selecting("db") + ", volumeClaimTemplates: [{metadata: {name: data}, spec: " + claimSpec + "}]}"},
	{jobID, "batch/v1", "spec: {template: {spec: {restartPolicy: Never, " + podSpec + "}}}"},
	{widgetID, "example.com/v1", "spec: {size: 1}"},
	{caID, "v1", ""},
	{secretID, "v1", ""},
}

func selecting(app string) string {
	return fmt.Sprintf("selector: {matchLabels: {app: %s}}, template: {metadata: {labels: {app: %[1]s}}, spec: {%s}}", app, podSpec)
}

// crdSpec defines Widget. The first version is the one that is stored.
func crdSpec(versions ...string) string {
	var list []string
	for i, version := range versions {
		list = append(list, fmt.Sprintf("{name: %s, served: true, storage: %t, "+
			"schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}", version, i == 0))
	}
	return "spec: {group: example.com, scope: Namespaced, names: {kind: Widget, plural: widgets}, versions: [" + strings.Join(list, ", ") + "]}"
}

func (p part) manifest(annotations string) string {
	return fmt.Sprintf("{apiVersion: %s, kind: %s, metadata: {name: %s, annotations: {%s}}, %s}", p.apiVersion, p.id.Kind, p.id.Name, annotations, p.body)
}

// drawInput builds an installation from a random choice of parts, some of them marked.
func drawInput(t *rapid.T, dir string) *desired.Installation {
	documents := []string{"{apiVersion: v1, kind: ConfigMap, metadata: {name: always}}"}
	var keys, overrides []string
	hasCRD, stateless := false, chance(t, 4, "stateless") // a claim keeps the Secrets near it, which would hide their own rules
	for _, p := range parts {
		if chance(t, 3, "leave out "+p.id.String()) || p.id == widgetID && !hasCRD || stateless && (p.id == claimID || p.id == setID) {
			continue
		}
		hasCRD = hasCRD || p.id == crdID
		annotations := ""
		switch mark := pick(t, "mark", "", "", "", "", "", "", "", "revision: other", "revision: other",
			`installer/keep: "true"`, "helm.sh/resource-policy: keep", "keep: true", "shared: true", "ignore: [/metadata/annotations/revision]"); {
		case mark == "keep: true", mark == "shared: true", strings.HasPrefix(mark, "ignore"):
			overrides = append(overrides, fmt.Sprintf("{match: {kind: %s, name: %s}, %s}", p.id.Kind, p.id.Name, mark))
		default:
			annotations = mark
		}
		switch p.id {
		case caID:
			keys = append(keys, "certificates: [{name: root-ca, ca: true}]")
		case secretID:
			keys = append(keys, "secrets: [{name: password, data: {password: {random: 16}}}]")
		default:
			documents = append(documents, p.manifest(annotations))
		}
	}
	return build(t, dir, "", documents, append(keys, "overrides: ["+strings.Join(overrides, ", ")+"]")...)
}

// build writes and builds an installation of one component. The head is further top-level lines of its file,
// and the keys are further lines of the component.
func build(t require.TestingT, dir, head string, documents []string, keys ...string) *desired.Installation {
	path := filepath.Join(dir, "installer.yaml")
	text := fmt.Sprintf("apiVersion: installer/v1\nkind: Installation\nname: %s\nnamespace: %s\n%s\n"+
		"components:\n  - name: app\n    manifests: [app.yaml]\n    %s\n", us, home, head, strings.Join(keys, "\n    "))
	require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
	require.NoError(t, os.WriteFile(filepath.Join(dir, "app.yaml"), []byte(strings.Join(documents, "\n---\n")), 0o600))
	file, err := config.Load(path)
	require.NoError(t, err)
	resolved, err := file.Resolve(config.Settings{})
	require.NoError(t, err)
	material, err := secrets.Generate(resolved.Components, secrets.Inputs{Now: time.Now(), LookupEnv: os.LookupEnv})
	require.NoError(t, err)
	input, err := desired.Build(context.Background(), desired.Inputs{
		Config: resolved, Reader: &manifests.Reader{}, Material: material, Phases: phases.WithObjects(),
	})
	require.NoError(t, err)
	return input
}

func parse(t require.TestingT, text string) *unstructured.Unstructured {
	object := &unstructured.Unstructured{}
	require.NoError(t, yaml.Unmarshal([]byte(text), &object.Object))
	return object
}

// pick draws evenly, where rapid.SampledFrom would favour the first choices. It still shrinks towards them.
func pick[T any](t *rapid.T, label string, choices ...T) T {
	return choices[rapid.Custom(func(t *rapid.T) int {
		n := 0
		for range 7 {
			if n *= 2; rapid.Bool().Draw(t, "bit") {
				n++
			}
		}
		return n % len(choices)
	}).Draw(t, label)]
}

// chance is true about once in so many draws.
func chance(t *rapid.T, oneIn int, label string) bool {
	return pick(t, label, append(make([]bool, oneIn-1), true)...)
}
