package cluster

import (
	"path/filepath"
	"testing"

	"example.com/installer/test/cluster/internal/pki"
)

const (
	userGroup  = "test-users" // audited
	adminGroup = "test-admins"
)

// KubeconfigFor returns the path of a kubeconfig for a user, who is cluster-admin
// or has no rights beyond those of every user. With a name of its own, a test
// finds its requests through Audit, and can bind roles to it.
func (c *Cluster) KubeconfigFor(t testing.TB, user string, admin bool) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "kubeconfig")
	if err := c.writeKubeconfig(path, user, admin); err != nil {
		t.Fatalf("writing a kubeconfig for %q: %v", user, err)
	}
	return path
}

func (c *Cluster) writeKubeconfig(path, user string, admin bool) error {
	ca, err := pki.Load(c.state.Path("ca"))
	if err != nil {
		return err
	}
	groups := []string{userGroup}
	if admin {
		groups = append(groups, adminGroup)
	}
	return ca.WriteKubeconfig(path, c.config.Host, user, groups...)
}
