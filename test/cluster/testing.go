package cluster

import (
	"context"
	"fmt"
	"os"
	"sync"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// DirVariable names the environment variable that holds the folder of a running
// cluster. If it is set, Shared uses that cluster.
const DirVariable = "INSTALLER_TEST_CLUSTER"

const requestTimeout = time.Minute

var shared struct {
	once    sync.Once
	cluster *Cluster
	err     error
}

// Main runs the tests, then stops the shared cluster if this process started it:
//
//	func TestMain(m *testing.M) { os.Exit(cluster.Main(m)) }
func Main(m *testing.M) int {
	code := m.Run()
	if c := shared.cluster; c != nil && c.keeper != nil {
		if err := c.Stop(); err != nil {
			fmt.Fprintln(os.Stderr, err)
			return max(code, 1)
		}
	}
	return code
}

// Shared returns the cluster that tests, also of other packages, use at the same
// time. Give cluster-wide objects names that no other test uses.
func Shared(t testing.TB) *Cluster {
	t.Helper()
	shared.once.Do(func() {
		if dir := os.Getenv(DirVariable); dir != "" {
			shared.cluster, shared.err = Open(dir)
		} else {
			shared.cluster, shared.err = Start(context.WithoutCancel(t.Context()), Options{})
		}
	})
	if shared.err != nil {
		t.Fatal(shared.err)
	}
	return shared.cluster
}

// ControlPlane returns a cluster for this test alone. Do not expect pods to run in it.
func ControlPlane(t testing.TB) *Cluster {
	t.Helper()
	return startFor(t, Options{ControlPlaneOnly: true})
}

// Private returns a cluster with a node, for this test alone.
func Private(t testing.TB) *Cluster {
	t.Helper()
	return startFor(t, Options{})
}

func startFor(t testing.TB, options Options) *Cluster {
	t.Helper()
	c, err := Start(t.Context(), options)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := c.Stop(); err != nil {
			t.Error(err)
		}
	})
	return c
}

// Namespace creates a namespace in which pods can start at once. The test's
// cleanup deletes it, without waiting until it is gone.
func (c *Cluster) Namespace(t testing.TB) string {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), requestTimeout)
	defer cancel()
	namespaces := c.system.CoreV1().Namespaces()
	created, err := namespaces.Create(ctx, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{
		GenerateName: "test-",
		Annotations:  map[string]string{"installer.test/test": t.Name()},
	}}, metav1.CreateOptions{})
	if err != nil {
		t.Fatalf("creating a namespace: %v", err)
	}
	t.Cleanup(func() {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(t.Context()), requestTimeout)
		defer cancel()
		if err := namespaces.Delete(ctx, created.Name, metav1.DeleteOptions{}); err != nil && !apierrors.IsNotFound(err) && !apierrors.IsConflict(err) {
			t.Errorf("deleting namespace %s: %v", created.Name, err)
		}
	})
	if err := await(ctx, "namespace "+created.Name, func(ctx context.Context) error { return c.namespaceReady(ctx, created.Name) }); err != nil {
		t.Fatal(err)
	}
	return created.Name
}
