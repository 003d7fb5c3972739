package bench

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

const groups = 20

// workload is a folder of manifests in two files, since kubectl cannot apply a CRD and its objects in one go.
type workload struct{ dir, foundations, objects string }

// many writes count objects of five kinds, a fifth of them custom resources, with 20 CRDs and count/100 namespaces.
func many(b *testing.B, count int) workload {
	b.Helper()
	namespaces := max(1, count/100)
	var foundations, objects []string
	for n := range namespaces {
		foundations = append(foundations, fmt.Sprintf("apiVersion: v1\nkind: Namespace\nmetadata: {name: many-%d}\n", n))
	}
	for n := range groups {
		foundations = append(foundations, fmt.Sprintf(crd, n))
	}
	for n := range count {
		objects = append(objects, object(n, n/5%namespaces))
	}
	dir := b.TempDir()
	w := workload{dir: dir, foundations: filepath.Join(dir, "foundations.yaml"), objects: filepath.Join(dir, "objects.yaml")}
	require.NoError(b, os.WriteFile(w.foundations, []byte(strings.Join(foundations, "---\n")), 0o600))
	require.NoError(b, os.WriteFile(w.objects, []byte(strings.Join(objects, "---\n")), 0o600))
	return w
}

func object(n, namespace int) string {
	head := func(version, kind string) string {
		return fmt.Sprintf("apiVersion: %s\nkind: %s\nmetadata: {name: o%d, namespace: many-%d, labels: {app: o%[3]d}}\n", version, kind, n, namespace)
	}
	switch n % 5 {
	case 0:
		var data strings.Builder
		for key := range 20 {
			fmt.Fprintf(&data, "  key%d: value-%d-%[1]d\n", key, n)
		}
		return head("v1", "ConfigMap") + "data:\n" + data.String()
	case 1:
		return head("v1", "Secret") + "data: {token: bm90LWEtc2VjcmV0}\n"
	case 2:
		return head("v1", "ServiceAccount")
	case 3:
		return head("rbac.authorization.k8s.io/v1", "Role") + `rules: [{apiGroups: [""], resources: [configmaps], verbs: [get, list]}]` + "\n"
	}
	return head(fmt.Sprintf("g%d.example.com/v1", n/5%groups), "Widget") + fmt.Sprintf("spec: {size: %d}\n", n)
}

const crd = `apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: widgets.g%[1]d.example.com}
spec:
  group: g%[1]d.example.com
  scope: Namespaced
  names: {kind: Widget, plural: widgets}
  versions:
    - name: v1
      served: true
      storage: true
      schema: {openAPIV3Schema: {type: object, properties: {spec: {type: object, properties: {size: {type: integer}}}}}}
`
