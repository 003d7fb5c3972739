// Package kindnode runs the test cluster in a container, through kind.
package kindnode

import (
	"bytes"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"strings"
	"text/template"
	"time"

	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/kind/pkg/cluster"

	"example.com/installer/test/cluster/internal/pki"
	"example.com/installer/test/cluster/internal/state"
)

//go:embed kind.yaml
var configTemplate string

// mount is where kind.yaml puts the cluster's folder in the node.
const mount = "/testcluster/"

// Backend is a kind cluster of one node.
type Backend struct{ state.State }

// Check returns nil if an engine answers.
func Check(ctx context.Context) error {
	_, err := connect(ctx)
	return err
}

func connect(ctx context.Context) (*cluster.Provider, error) {
	answers := func(engine string) bool {
		ctx, cancel := context.WithTimeout(ctx, 20*time.Second)
		defer cancel()
		return exec.CommandContext(ctx, engine, "info").Run() == nil
	}
	switch {
	case answers("docker"):
		return cluster.NewProvider(cluster.ProviderWithDocker()), nil
	case answers("podman"):
		return cluster.NewProvider(cluster.ProviderWithPodman()), nil
	default:
		return nil, errors.New("no Docker or Podman engine answers")
	}
}

// Run creates the cluster and waits for ctx to end.
func (b Backend) Run(ctx context.Context) error {
	provider, err := connect(ctx)
	if err != nil {
		return err
	}
	var config bytes.Buffer
	if err := template.Must(template.New("kind").Parse(configTemplate)).Execute(&config, b.State); err != nil {
		return err
	}
	// With a kubeconfig path of its own, kind leaves the user's alone.
	err = provider.Create(b.Name(), cluster.CreateWithRawConfig(config.Bytes()), cluster.CreateWithKubeconfigPath(b.kubeconfig()))
	if err != nil {
		return fmt.Errorf("creating the kind cluster: %w", err)
	}
	if err := b.prepare(ctx); err != nil {
		return err
	}
	<-ctx.Done()
	return nil
}

func (b Backend) kubeconfig() string { return b.Path("kind.kubeconfig") }

func (b Backend) prepare(ctx context.Context) error {
	if !b.ControlPlaneOnly {
		script := fmt.Sprintf(`mkdir -p /etc/containerd/certs.d/%[1]s
			echo '[host."http://%[2]s"]' >/etc/containerd/certs.d/%[1]s/hosts.toml
			systemd-run %[3]s %[2]s %[4]s`,
			state.RegistryHost, state.RegistryAddress, mount+state.RegistryProgram, mount+state.Images)
		if _, err := b.exec(ctx, nil, "sh", "-ec", script); err != nil {
			return err
		}
	}
	cert, certErr := b.exec(ctx, nil, "cat", "/etc/kubernetes/pki/ca.crt")
	key, keyErr := b.exec(ctx, nil, "cat", "/etc/kubernetes/pki/ca.key")
	config, configErr := clientcmd.BuildConfigFromFlags("", b.kubeconfig())
	if err := errors.Join(certErr, keyErr, configErr); err != nil {
		return err
	}
	ca := pki.Pair{Cert: cert, Key: key}
	if err := ca.Save(b.Path("ca")); err != nil {
		return err
	}
	return ca.WriteKubeconfig(b.Path(state.SystemKubeconfig), config.Host, "system", "system:masters")
}

// Remove deletes the node's container.
func (b Backend) Remove() error {
	provider, err := connect(context.Background())
	if err != nil {
		return err
	}
	return provider.Delete(b.Name(), b.kubeconfig())
}

// Import loads an image archive into the node's containerd.
func (b Backend) Import(ctx context.Context, archive io.Reader) error {
	_, err := b.exec(ctx, archive, "ctr", "--namespace", "k8s.io", "images", "import", "-")
	return err
}

// KillAPIServer holds the kubelet back for a while, since it would restart the server at once.
func (b Backend) KillAPIServer(ctx context.Context) error {
	_, err := b.exec(ctx, nil, "sh", "-ec", `systemctl stop kubelet
		crictl stop --timeout 0 $(crictl ps --quiet --name kube-apiserver)
		systemd-run --on-active=3 systemctl start kubelet`)
	return err
}

// exec runs a command in the node and returns its output.
func (b Backend) exec(ctx context.Context, stdin io.Reader, name string, args ...string) ([]byte, error) {
	provider, err := connect(ctx)
	if err != nil {
		return nil, err
	}
	nodes, err := provider.ListInternalNodes(b.Name())
	if err != nil {
		return nil, err
	}
	if len(nodes) == 0 {
		return nil, fmt.Errorf("kind cluster %s has no node", b.Name())
	}
	var stdout, stderr bytes.Buffer
	if err := nodes[0].CommandContext(ctx, name, args...).SetStdin(stdin).SetStdout(&stdout).SetStderr(&stderr).Run(); err != nil {
		return nil, fmt.Errorf("%w: %s", err, strings.TrimSpace(stderr.String()))
	}
	return stdout.Bytes(), nil
}
