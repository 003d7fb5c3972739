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
// Its key crdVersion is no longer used, and stands for any that a reader does not know.
func TestARecordOfFormat1IsRead(t *testing.T) {
	text, err := os.ReadFile("testdata/format-1/installer.fixture.json")
	require.NoError(t, err)
	head := &corev1.Secret{}
	require.NoError(t, json.Unmarshal(text, head))
	require.Equal(t, headName("fixture"), head.Name)

	record, err := decode(head, among(nil))
	require.NoError(t, err)
	require.Equal(t, &Record{
		Name: "fixture", State: Installed, Updated: time.Date(2026, 12, 25, 13, 25, 28, 0, time.UTC),
		Version: "1.4.0", Completed: "1.4.0", Namespace: "fixture", NamespaceChosen: true,
		Values:     map[string]any{"account": int64(9007199254740993), "legacy": false, "region": "Zürich"},
		Components: []Component{{Name: "base"}, {Name: "app", Needs: []string{"base"}}, {Name: "legacy"}},
		Objects: []Entry{
			{
				ID:      manifests.ID{Kind: "ConfigMap", Namespace: "fixture", Name: "inherited"},
				Version: "v1", Component: "base", Phase: "config", UID: "50f5a46a-d398-4d9d-811f-e67c242b6a5d",
				Input: "c5344762299875bc3ab2cc6b1b981055", Applied: "38546bf948e386aa7759cd56d7d1e58d",
				Adopted: true,
			},
			{
				ID:      manifests.ID{Kind: "ConfigMap", Namespace: "fixture", Name: "tuning"},
				Version: "v1", Component: "base", Phase: "config", UID: "db3b3a00-6899-499d-91fe-413a8645cc45",
				Input: "2181b828f238258e18ee85cbee104119", Applied: "283b1f78d16eae9bcc7ea9b9286bc251",
				Keep: true, Yielded: []string{"/data/cacheSize"},
			},
			{
				ID:      manifests.ID{Group: "batch", Kind: "Job", Namespace: "fixture", Name: "migrate"},
				Version: "v1", Component: "app", Phase: "deployments", UID: "bd572c55-0561-47c1-9b2d-46e24c8e5a02",
				Input: "1fd47a55b1f6ebee9e00734816de184c", Applied: "de179f0fa276d91932b39c45c0bb20f6",
				Finished: true,
			},
			{
				ID:      manifests.ID{Kind: "Namespace", Name: "fixture"},
				Version: "v1", Component: "base", Phase: "namespaces", UID: "4ea99de0-7957-420d-a271-f85899299edd",
				Input: "1cceac5c39baa339a2fc76c870f0a77c", Applied: "283b1f78d16eae9bcc7ea9b9286bc251",
			},
			{
				ID:      manifests.ID{Kind: "PersistentVolumeClaim", Namespace: "fixture", Name: "archive"},
				Version: "v1", Component: "legacy", Phase: "config", UID: "cd9a7952-cb5d-4782-8178-34ed68b86ef0",
				Input: "44fe53d6f4cc5906d56becf501a25f1b", Applied: "1cb43cd1814f673cb527d415d5001eec",
				Kept: true,
			},
			{
				ID:      manifests.ID{Kind: "Secret", Namespace: "fixture", Name: "db"},
				Version: "v1", Component: "base", Phase: "secrets", UID: "3e27516b-be57-4e5e-9d5a-de6d45ec8ca1",
				Input: "427dff8a419cf5917baf0cb81209a8a0", Applied: "8ceb1c16ec2751fea1bfaa4253119117",
				Generated: true,
			},
			{
				ID:      manifests.ID{Kind: "Secret", Namespace: "fixture", Name: "root-ca"},
				Version: "v1", Component: "base", Phase: "secrets", UID: "887b7d66-dff8-4dff-ad44-710c6bb55236",
				Input: "adb66dcb37305436efeddcf5519679f0", Applied: "993878f972f4f1b8b85c06d1d9f2dd55",
				Generated: true, CA: true,
			},
			{
				ID:      manifests.ID{Kind: "ServiceAccount", Namespace: "fixture", Name: "default"},
				Version: "v1", Component: "base", Phase: "rbac", UID: "44e69bfe-bb15-4c7a-bc7c-e55e20305961",
				Input: "cddf9c53fe49afc1a7239b0c185724b7", Applied: "697579b50ec32b843c2a611f776bb401",
				Shared: true,
			},
			{
				ID:      manifests.ID{Group: "apps", Kind: "StatefulSet", Namespace: "fixture", Name: "db"},
				Version: "v1", Component: "app", Phase: "statefulsets", UID: "a1064a33-204a-46e0-9373-9e2544e57c5b",
				Input: "165c99aac48965d869361d09556aa7b0", Applied: "c401bb138338752b647bde4e792d3348",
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
