package cluster

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"example.com/installer/test/cluster/internal/keeper"
	"example.com/installer/test/cluster/internal/kindnode"
	"example.com/installer/test/cluster/internal/node"
	"example.com/installer/test/cluster/internal/state"
)

const (
	backendVariable = "INSTALLER_TEST_BACKEND"
	folderPattern   = "installer-cluster-*"
	startTimeout    = 8 * time.Minute // kind may have its node image to pull
)

// Options are for Start.
type Options struct {
	// Dir is the folder to create for the cluster. The default is a temporary one.
	Dir string
	// ControlPlaneOnly means that no pod needs to run.
	ControlPlaneOnly bool
	// Detached lets the cluster outlive this process, once it is ready.
	Detached bool
}

// Start returns a ready cluster, or leaves nothing. ctx covers only the start.
func Start(ctx context.Context, options Options) (*Cluster, error) {
	ctx, cancel := context.WithTimeout(ctx, startTimeout)
	defer cancel()
	backend, err := chooseBackend(ctx, options)
	if err != nil {
		return nil, fmt.Errorf("no test cluster can start here: %w", err)
	}
	dir, err := createDir(options.Dir)
	if err != nil {
		return nil, err
	}
	s := state.State{Dir: dir, Backend: backend, ControlPlaneOnly: options.ControlPlaneOnly}
	c := &Cluster{Kubeconfig: s.Path("kubeconfig"), state: s}
	if err = writeFiles(s); err == nil {
		c.keeper, err = keeper.Start(ctx, s)
	}
	if err != nil {
		return nil, errors.Join(err, os.RemoveAll(dir))
	}
	go func() {
		<-c.keeper.Done()
		cancel()
	}()
	if err = c.setUp(ctx); err == nil && options.Detached {
		if err = c.keeper.Detach(); err == nil {
			return Open(dir)
		}
	}
	if err != nil {
		return nil, errors.Join(fmt.Errorf("starting the test cluster: %w\n%s", err, s.LogTails()), c.Stop())
	}
	return c, nil
}

func chooseBackend(ctx context.Context, options Options) (state.Backend, error) {
	switch backend := state.Backend(os.Getenv(backendVariable)); backend {
	case state.Kind:
		return backend, kindnode.Check(ctx)
	case state.Node:
		return backend, node.Check(options.ControlPlaneOnly)
	case "":
		kindErr := kindnode.Check(ctx)
		if kindErr == nil {
			return state.Kind, nil
		}
		if err := node.Check(options.ControlPlaneOnly); err != nil {
			return "", fmt.Errorf("%w (install and start one), and the alternative fails too: %w", kindErr, err)
		}
		return state.Node, nil
	default:
		return "", fmt.Errorf("%s is %q, not %q or %q", backendVariable, backend, state.Kind, state.Node)
	}
}

func createDir(dir string) (string, error) {
	keeper.Sweep(filepath.Join(os.TempDir(), folderPattern))
	var err error
	if dir == "" {
		dir, err = os.MkdirTemp("", folderPattern)
	} else {
		err = errors.Join(os.MkdirAll(filepath.Dir(dir), 0o755), os.Mkdir(dir, 0o700))
	}
	if err != nil {
		return "", err
	}
	return filepath.Abs(dir)
}

func writeFiles(s state.State) error {
	return errors.Join(
		s.Save(),
		os.Mkdir(s.Path("log"), 0o700),
		os.Mkdir(s.Path(state.Images), 0o700),
		os.WriteFile(s.Path(state.AuditPolicy), []byte(auditPolicy), 0o600),
		// Made here so that it is the caller's to read, whoever the API server runs as.
		os.WriteFile(s.Path(state.AuditLog), nil, 0o600),
	)
}
