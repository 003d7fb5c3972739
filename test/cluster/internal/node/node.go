// Package node runs the test cluster with no container engine: Kubernetes' own
// programs, in private network, mount, PID and cgroup namespaces. When process 1
// of those ends, the kernel takes all processes, mounts and links with it.
package node

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"

	"example.com/installer/test/cluster/internal/state"
)

// ProcessName is the name under which the program must call Init.
const ProcessName = "installer-cluster-init"

const (
	containerdSocket = "containerd.sock"
	killSocket       = "kill-apiserver.sock"
)

// Backend is a cluster in private namespaces.
type Backend struct{ state.State }

// Check says what this machine lacks.
func Check(controlPlaneOnly bool) error {
	if runtime.GOOS != "linux" || os.Geteuid() != 0 {
		return errors.New("a node without an engine needs root on Linux")
	}
	programs := []string{"ip", "etcd", "kube-apiserver", "kube-controller-manager"}
	var missing []string
	if !controlPlaneOnly {
		programs = append(programs, "kube-scheduler", "kubelet", "kube-proxy", "containerd", "ctr", "runc", "coredns", "iptables")
		if cniDir() == "" {
			missing = append(missing, "the CNI plugins")
		}
	}
	for _, program := range programs {
		if !filepath.IsAbs(state.Tool(program)) {
			missing = append(missing, program)
		}
	}
	if len(missing) > 0 {
		return fmt.Errorf("not installed: %s; hack/tools.sh installs them", strings.Join(missing, ", "))
	}
	return nil
}

func cniDir() string {
	for _, dir := range []string{"/usr/lib/cni", "/opt/cni/bin"} {
		if _, err := os.Stat(filepath.Join(dir, "bridge")); err == nil {
			return dir
		}
	}
	return ""
}

// Import loads an image archive into the node's containerd.
func (b Backend) Import(ctx context.Context, archive io.Reader) error {
	cmd := exec.CommandContext(ctx, state.Tool("ctr"), "--address", b.Path(containerdSocket), "--namespace", "k8s.io", "images", "import", "-")
	cmd.Stdin = archive
	if out, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("ctr: %w: %s", err, out)
	}
	return nil
}

// KillAPIServer asks process 1, which hangs up once the server is dead.
func (b Backend) KillAPIServer(ctx context.Context) error {
	conn, err := new(net.Dialer).DialContext(ctx, "unix", b.Path(killSocket))
	if err != nil {
		return err
	}
	defer func() { _ = conn.Close() }()
	defer context.AfterFunc(ctx, func() { _ = conn.Close() })()
	_, err = io.ReadAll(conn)
	return err
}
