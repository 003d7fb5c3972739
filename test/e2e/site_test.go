package e2e

import (
	"crypto/rand"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"k8s.io/client-go/kubernetes"

	"example.com/installer/test/cluster"
)

// site is one user's folder, installation and identity on a cluster. All three go by one name that no other test has.
type site struct {
	t       *testing.T
	cluster *cluster.Cluster
	// api is the cluster as its administrator sees it, which is not in the user's audit trail.
	api  kubernetes.Interface
	name string
	dir  string
	// kubeconfig is what the installer is run with; a test may swap it.
	kubeconfig string
	env        []string
}

// newSite makes the test parallel, and returns a site on the shared cluster.
func newSite(t *testing.T) *site {
	t.Helper()
	t.Parallel()
	return newSiteOn(t, cluster.Shared(t))
}

func newSiteOn(t *testing.T, c *cluster.Cluster) *site {
	t.Helper()
	name := "t" + strings.ToLower(rand.Text()[:9])
	s := &site{
		t: t, cluster: c, api: kubernetes.NewForConfigOrDie(c.RESTConfig()),
		name: name, dir: t.TempDir(), kubeconfig: c.KubeconfigFor(t, name, true),
	}
	t.Cleanup(s.sweep)
	return s
}

// sweep frees the node of the test's pods, and the cluster of what could disturb other tests. It does not wait.
func (s *site) sweep() {
	const clusterWide = "validatingwebhookconfigurations,mutatingwebhookconfigurations,apiservices,namespaces"
	_ = s.cluster.Kubectl("delete", clusterWide, "--selector", "installer/name="+s.name, "--wait=false").Run()
	_ = s.cluster.Kubectl("delete", "namespace", s.name, "--ignore-not-found", "--wait=false").Run()
}

// expand fills in @NAME@, @IMAGE@ and @IMAGE2@.
func (s *site) expand(text string) string {
	return strings.NewReplacer("@NAME@", s.name, "@IMAGE@", cluster.AppImage, "@IMAGE2@", cluster.AppImageV2).Replace(text)
}

// write puts the parts, as YAML documents, in a file of the site's folder.
func (s *site) write(file string, parts ...string) {
	s.t.Helper()
	for i, part := range parts {
		parts[i] = strings.TrimPrefix(part, "\n")
	}
	path := filepath.Join(s.dir, file)
	require.NoError(s.t, os.MkdirAll(filepath.Dir(path), 0o700))
	require.NoError(s.t, os.WriteFile(path, []byte(s.expand(strings.Join(parts, "\n---\n")+"\n")), 0o600))
}

// configure writes an installer.yaml that has the site's name and namespace, followed by body.
func (s *site) configure(body string) {
	s.t.Helper()
	s.write("installer.yaml", "apiVersion: installer/v1\nkind: Installation\nname: @NAME@\nnamespace: @NAME@\n"+strings.TrimPrefix(body, "\n"))
}

// app writes an installation with the one component "app", whose manifests are in app.yaml.
// The keys are further lines of the component, such as "overrides: [...]".
func (s *site) app(manifests []string, keys ...string) {
	s.t.Helper()
	s.write("app.yaml", manifests...)
	s.configure("components:\n  - name: app\n    manifests: [app.yaml]\n    " + strings.Join(keys, "\n    "))
}

// writes returns the user's writes so far, the lock aside.
func (s *site) writes() []cluster.AuditEvent {
	s.t.Helper()
	events, err := s.cluster.Audit(s.name)
	require.NoError(s.t, err)
	var writes []cluster.AuditEvent
	for _, event := range cluster.Writes(events) {
		if event.Resource != "leases" {
			writes = append(writes, event)
		}
	}
	return writes
}

// withoutWriting fails the test if act writes anything but the lock.
func (s *site) withoutWriting(act func()) {
	s.t.Helper()
	before := len(s.writes())
	act()
	require.Empty(s.t, s.writes()[before:], "the run wrote")
}
