package record

import (
	"encoding/json"
	"os"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"example.com/installer/manifests"
)

// The file is the Secret that the first version of the installer left in a cluster, less the metadata that the server
// sets. It is never regenerated: every later version must read it. A new format gets a folder of its own beside it.
func TestARecordOfFormat1IsRead(t *testing.T) {
	text, err := os.ReadFile("testdata/format-1/installer.fixture.json")
	require.NoError(t, err)
	head := &corev1.Secret{}
	require.NoError(t, json.Unmarshal(text, head))
	require.Equal(t, headName("fixture"), head.Name)

	record, err := decode(head, among(nil))
	require.NoError(t, err)
	require.Equal(t, &Record{
		Name: "fixture", State: Installed, Updated: time.Date(2026, 12, 25, 14, 2, 29, 0, time.UTC),
		Version: "1.4.0", Completed: "1.4.0", Namespace: "fixture", NamespaceChosen: true,
		Values:     map[string]any{"account": int64(9007199254740993), "legacy": false, "region": "Zürich"},
		Components: []Component{{Name: "base"}, {Name: "app", Needs: []string{"base"}}, {Name: "legacy"}},
		Objects: []Entry{
			{
				ID:      manifests.ID{Kind: "ConfigMap", Namespace: "fixture", Name: "inherited"},
				Version: "v1", Component: "base", Phase: "config", UID: "1382e9d3-6bf5-4c5d-9995-ecc092d6b5a8",
				Input: "c5344762299875bc3ab2cc6b1b981055", Applied: "38546bf948e386aa7759cd56d7d1e58d",
				Adopted: true,
			},
			{
				ID:      manifests.ID{Kind: "ConfigMap", Namespace: "fixture", Name: "tuning"},
				Version: "v1", Component: "base", Phase: "config", UID: "39d4e092-15d9-4a6b-bca4-61c00ba9ce69",
				Input: "9221aac3e7f56ca77e309f092b9a3a8f", Applied: "283b1f78d16eae9bcc7ea9b9286bc251",
				Keep: true, Yielded: []string{"/data/cacheSize"},
			},
			{
				ID:      manifests.ID{Group: "apiextensions.k8s.io", Kind: "CustomResourceDefinition", Name: "notes.fixture.example.com"},
				Version: "v1", Component: "base", Phase: "crds", UID: "a9b834e6-f54e-40a2-bfe3-5b839fc618fb",
				Input: "251ca54ef8250b5fccb6847f3434e0de", Applied: "16ee299c0e8f51eeed82bdd6024e4896",
				Since: "1.4.0",
			},
			{
				ID:      manifests.ID{Group: "batch", Kind: "Job", Namespace: "fixture", Name: "migrate"},
				Version: "v1", Component: "app", Phase: "deployments", UID: "19587826-1dfe-451c-bf71-be05bcc09adb",
				Input: "aae099ee99f6d5b946f01ffa9a0184cd", Applied: "b2a935425cb1b68b7c6fa5be647b3f5f",
				Finished: true,
			},
			{
				ID:      manifests.ID{Kind: "Namespace", Name: "fixture"},
				Version: "v1", Component: "base", Phase: "namespaces", UID: "da177da7-ebbb-451b-85e2-57b4bdd084e6",
				Input: "1cceac5c39baa339a2fc76c870f0a77c", Applied: "283b1f78d16eae9bcc7ea9b9286bc251",
			},
			{
				ID:      manifests.ID{Kind: "PersistentVolumeClaim", Namespace: "fixture", Name: "archive"},
				Version: "v1", Component: "legacy", Phase: "config", UID: "ae96feb6-01e0-48f3-bc6d-f95d6787f23c",
				Input: "44fe53d6f4cc5906d56becf501a25f1b", Applied: "1cb43cd1814f673cb527d415d5001eec",
				Kept: true,
			},
			{
				ID:      manifests.ID{Kind: "Secret", Namespace: "fixture", Name: "archive"},
				Version: "v1", Component: "legacy", Phase: "secrets", UID: "bc2cf6a6-15a1-4af6-8cc1-365927382124",
				Input: "589f2f6059a86d0db4e8a894845b0a98", Applied: "cc82ddb7c89b7aa67d522619c688d1ae",
				Generated: true, Kept: true, Guards: []string{"archive", "data-db-0", "data-db-7"},
			},
			{
				ID:      manifests.ID{Kind: "Secret", Namespace: "fixture", Name: "db"},
				Version: "v1", Component: "base", Phase: "secrets", UID: "a55d9925-6d43-4a10-83ea-2874655e2ac0",
				Input: "bf825aafd86d78e591d38d9dd331209c", Applied: "be7e3c4920926ab16003cb39da2b88a8",
				Generated: true,
			},
			{
				ID:      manifests.ID{Kind: "Secret", Namespace: "fixture", Name: "root-ca"},
				Version: "v1", Component: "base", Phase: "secrets", UID: "fdaf792f-3b7b-4d2a-a804-29571d075840",
				Input: "8e4567b7bb25063b329a622d6203cb07", Applied: "88a6484eb176adbb7771d374fbbf226b",
				Generated: true, CA: true,
			},
			{
				ID:      manifests.ID{Kind: "ServiceAccount", Namespace: "fixture", Name: "default"},
				Version: "v1", Component: "base", Phase: "rbac", UID: "507ff99d-721a-4a97-9fb5-9ca65fa808a3",
				Input: "453683ffdee9911dd36bfccb920bc50f", Applied: "8621e5994a99d1232b65d2ef1e1428d4",
				Shared: true,
			},
			{
				ID:      manifests.ID{Group: "apps", Kind: "StatefulSet", Namespace: "fixture", Name: "db"},
				Version: "v1", Component: "app", Phase: "statefulsets", UID: "94c846f6-de72-4248-ba51-01bb004767ed",
				Input: "a3ab8b23d2cc543605a025661f3ae03e", Applied: "da13d23bf2e080285ab819294d41ee5d",
				Ready:  "self.status.replicas == 1",
				Claims: &Claims{Prefixes: []string{"data-db-"}, Labels: map[string]string{"app": "db"}, Foreign: []string{"data-db-7"}},
			},
		},
	}, record)
}

func TestTheNamesOfStoredPartsAndStatesNeverChange(t *testing.T) {
	assert.Equal(t, "installer.demo.0123456789ab.2", partName("demo", "0123456789abcdef", 2))
	assert.EqualValues(t, "installer/record-part", partType)
	assert.Equal(t, []State{"installing", "installed", "partial", "failed", "removing", "removed"},
		[]State{Installing, Installed, Partial, Failed, Removing, Removed})
}

// Keys may be added. One that is renamed, removed or given another type would be lost from the records in clusters.
func TestNoStoredKeyIsRenamedOrRemoved(t *testing.T) {
	keys := map[string]string{}
	collectKeys(reflect.TypeFor[Record](), "", keys)
	for kind, paths := range map[string]string{
		"string": `name state error version completed namespace components.name
			objects.group objects.kind objects.namespace objects.name objects.version objects.component objects.phase
			objects.uid objects.input objects.applied objects.ready objects.since`,
		"bool":   `namespaceChosen objects.keep objects.shared objects.adopted objects.generated objects.ca objects.finished objects.kept`,
		"slice":  `components components.needs objects objects.yielded objects.guards objects.claims.prefixes objects.claims.foreign`,
		"map":    `values objects.carried objects.claims.labels`,
		"struct": `updated`,
	} {
		for path := range strings.FieldsSeq(paths) {
			assert.Equal(t, kind, keys[path], path)
		}
	}
}

// collectKeys notes the kind of value under each JSON path of a type.
func collectKeys(of reflect.Type, prefix string, keys map[string]string) {
	for of.Kind() == reflect.Pointer || of.Kind() == reflect.Slice {
		of = of.Elem()
	}
	if of.Kind() != reflect.Struct {
		return
	}
	for field := range of.Fields() {
		switch name, _, _ := strings.Cut(field.Tag.Get("json"), ","); {
		case name != "":
			keys[prefix+name] = field.Type.Kind().String()
			collectKeys(field.Type, prefix+name+".", keys)
		case field.Anonymous:
			collectKeys(field.Type, prefix, keys)
		}
	}
}
