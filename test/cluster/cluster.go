// Package cluster gives tests a real Kubernetes cluster: kind where a container
// engine answers, and otherwise a node in private namespaces. A cluster ends with
// the process that started it, however that ends. See docs/testing.md.
package cluster

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"

	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"example.com/installer/test/cluster/internal/keeper"
	"example.com/installer/test/cluster/internal/state"
)

// AdminUser is the user of Cluster.Kubeconfig.
const AdminUser = "admin"

// Cluster is a running cluster. Its methods are safe for parallel tests.
type Cluster struct {
	// Kubeconfig is the path of AdminUser's kubeconfig. That user is audited, and
	// is cluster-admin through RBAC.
	Kubeconfig string

	state  state.State
	config *rest.Config
	system kubernetes.Interface // not audited, so the package's own requests stay out of the log
	keeper *keeper.Process      // nil if the cluster is not tied to this process
}

// Open returns the cluster that another process started in dir.
func Open(dir string) (*Cluster, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	if !keeper.Alive(dir) {
		return nil, fmt.Errorf("no cluster runs in %s", dir)
	}
	s, err := state.Load(dir)
	if err != nil {
		return nil, err
	}
	c := &Cluster{Kubeconfig: s.Path("kubeconfig"), state: s}
	if c.system, err = systemClient(s); err != nil {
		return nil, err
	}
	if c.config, err = loadConfig(c.Kubeconfig); err != nil {
		return nil, err
	}
	return c, nil
}

// Dir is the cluster's folder. The components' logs are in its log folder.
func (c *Cluster) Dir() string { return c.state.Dir }

// RESTConfig returns a new copy of AdminUser's configuration, with no client-side throttle.
func (c *Cluster) RESTConfig() *rest.Config { return rest.CopyConfig(c.config) }

// Kubectl returns a kubectl command that runs as AdminUser.
func (c *Cluster) Kubectl(args ...string) *exec.Cmd {
	cmd := exec.CommandContext(context.Background(), state.Tool("kubectl"), args...)
	cmd.Env = append(os.Environ(), "KUBECONFIG="+c.Kubeconfig, "KUBECACHEDIR="+c.state.Path("kubectl-cache"))
	return cmd
}

// RestartAPIServer kills the API server, leaves it down for some seconds, and
// returns when it is ready again. All users of the cluster notice, so call it on
// one from ControlPlane or Private.
func (c *Cluster) RestartAPIServer(ctx context.Context) error {
	if err := keeper.BackendOf(c.state).KillAPIServer(ctx); err != nil {
		return fmt.Errorf("killing the API server: %w", err)
	}
	return await(ctx, "the API server", c.apiReady)
}

// Stop returns when the cluster and its folder are gone.
func (c *Cluster) Stop() error {
	if c.keeper != nil {
		return c.keeper.Stop()
	}
	return Remove(c.Dir())
}

// Remove stops the cluster in dir, or clears away a dead one. If there is none, it does nothing.
func Remove(dir string) error {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return err
	}
	return keeper.Stop(dir)
}

func loadConfig(kubeconfig string) (*rest.Config, error) {
	config, err := clientcmd.BuildConfigFromFlags("", kubeconfig)
	if err != nil {
		return nil, err
	}
	config.QPS = -1
	return config, nil
}

func systemClient(s state.State) (kubernetes.Interface, error) {
	config, err := loadConfig(s.Path(state.SystemKubeconfig))
	if err != nil {
		return nil, err
	}
	return kubernetes.NewForConfig(config)
}
