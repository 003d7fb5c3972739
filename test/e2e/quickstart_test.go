package e2e

import (
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"example.com/installer/test/cluster"
)

func TestTheQuickstartInstallsWorksAndIsRemoved(t *testing.T) {
	t.Parallel()
	s := newSiteOn(t, cluster.Private(t)) // its names are fixed
	example, err := filepath.Abs("../../examples/quickstart")
	require.NoError(t, err)

	s.ok("init", "-f", example).says("✓ quickstart 1.0.0: 17 created").omits("✗")
	refusal, err := s.tryKubectl("", "-n", "quickstart", "apply", "-f", filepath.Join(example, "bad-widget.yaml"))
	require.Error(t, err)
	require.Contains(t, refusal, "denied the request")
	require.Equal(t, "Fail", s.get("validatingwebhookconfiguration/quickstart-widgets", ".webhooks[0].failurePolicy"))
	require.NotEmpty(t, s.kubectl("get", "greetings", "-o", "name"))
	require.Equal(t, "Bound", s.kubectl("-n", "quickstart", "get", "pvc", "-o", "jsonpath={.items[*].status.phase}"))

	s.withoutWriting(func() {
		s.ok("init", "-f", example).says("17 unchanged")
		s.ok("diff", "-f", example)
		s.ok("status", "--name", "quickstart")
	})

	s.ok("deinit", "--name", "quickstart", "--yes", "--purge").omits("deprecated")
	require.False(t, s.exists("namespace/quickstart"))
	require.Empty(t, s.kubectl("get", "crds,apiservices,validatingwebhookconfigurations", "-l", "installer/name", "-o", "name"))
	s.ok("list").says("nothing is installed")
}
