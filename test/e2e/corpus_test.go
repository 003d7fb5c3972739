//go:build corpus

package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"example.com/installer/test/cluster"
)

// These tests are not parallel, since each starts a cluster.

// published returns the path of a set of published manifests.
func published(t *testing.T, set string) string {
	t.Helper()
	dir := os.Getenv("INSTALLER_CORPUS")
	require.NotEmpty(t, dir, "INSTALLER_CORPUS must name the folder of published manifests")
	path, err := filepath.Abs(filepath.Join(dir, set))
	require.NoError(t, err)
	return path
}

// labelledInCluster lists the objects of every kind that have the installation's label.
func (s *site) labelledInCluster() []string {
	s.t.Helper()
	kinds := strings.Fields(s.kubectl("api-resources", "--verbs=list,delete", "-o", "name"))
	return strings.Fields(s.kubectl("get", strings.Join(kinds, ","), "--all-namespaces", "-l", "installer/name=@NAME@", "-o", "name"))
}

func TestCorpusInstallsUnchangedAndIsRemoved(t *testing.T) {
	for set, namespace := range map[string]string{
		"kube-prometheus": "monitoring", "argo-cd.yaml": "argocd", "gatekeeper.yaml": "gatekeeper-system", "ingress-nginx.yaml": "ingress-nginx",
	} {
		t.Run(set, func(t *testing.T) {
			install := []string{"init", "-f", published(t, set), "--name", "@NAME@", "-n", namespace, "--no-wait", "-o", "json"}
			s := newSiteOn(t, cluster.Private(t))

			first := s.ok(install...).result()
			require.Empty(t, first.Warnings)
			require.Equal(t, map[string]int{"create": len(first.Objects)}, first.Summary)
			s.withoutWriting(func() {
				require.Equal(t, map[string]int{"unchanged": len(first.Objects)}, s.ok(install...).result().Summary)
			})

			s.ok("deinit", "--name", "@NAME@", "--yes")
			require.Equal(t, []string{"namespace/" + namespace}, s.withoutTheRecord(s.labelledInCluster()))

			s.ok(install...)
			s.ok("deinit", "--name", "@NAME@", "--yes", "--purge")
			require.Empty(t, s.labelledInCluster())
			require.False(t, s.exists("namespace/"+namespace))
			s.ok("list").says("nothing is installed")
		})
	}
}

func (s *site) withoutTheRecord(objects []string) []string {
	return slices.DeleteFunc(objects, func(object string) bool { return object == "secret/installer."+s.name })
}

func TestCorpusArgoCDPassesItsGatesWithNoOverride(t *testing.T) {
	manifest := published(t, "argo-cd.yaml")
	s := newSiteOn(t, cluster.Private(t))
	require.NoError(t, s.cluster.LoadArgoCDStandin(t.Context()))
	s.configure(fmt.Sprintf(`
images:
  replace:
    - {name: quay.io/argoproj/argocd, with: %[1]q}
    - {name: ghcr.io/dexidp/dex, with: %[1]q}
    - {name: public.ecr.aws/docker/library/redis, with: %[1]q}
components: [{name: argo-cd, manifests: [%[2]q]}]`, cluster.ArgoCDStandinImage, manifest))

	s.ok("init").says("argocd-application-controller needs the Secret", "argocd-redis", "its gate moves").omits("✗")
	require.Equal(t, "1", s.get("statefulset/argocd-application-controller", ".status.readyReplicas"))
	s.withoutWriting(func() {
		s.ok("init")
		s.ok("status")
	})
	s.ok("deinit", "--yes")
	require.Empty(t, s.kubectl("get", "deployments,statefulsets", "-o", "name"))
}
