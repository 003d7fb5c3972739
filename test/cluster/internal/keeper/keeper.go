// Package keeper runs a cluster from a process of its own, which outlives
// whoever started it just long enough to remove everything.
//
// The keeper is the calling program run again under another name, so nothing has
// to be built. It holds a lock on the cluster's folder for as long as it lives.
package keeper

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"syscall"

	"example.com/installer/test/cluster/internal/kindnode"
	"example.com/installer/test/cluster/internal/node"
	"example.com/installer/test/cluster/internal/state"
	"example.com/installer/test/images"
)

const (
	processName = "installer-cluster-keeper"
	lockFD      = 3
)

// Backend runs a cluster and reaches into it.
type Backend interface {
	// Run serves until ctx ends. It writes the CA, then the system kubeconfig.
	Run(ctx context.Context) error
	// Remove deletes what Run left outside the cluster's folder.
	Remove() error
	// Import loads an image archive into the node.
	Import(ctx context.Context, archive io.Reader) error
	// KillAPIServer returns once the server is dead. It starts again a few seconds later.
	KillAPIServer(ctx context.Context) error
}

// BackendOf returns the backend that a cluster uses.
func BackendOf(s state.State) Backend {
	if s.Backend == state.Kind {
		return kindnode.Backend{State: s}
	}
	return node.Backend{State: s}
}

func init() {
	roles := map[string]func(state.State) error{processName: keep, node.ProcessName: node.Init}
	role := roles[os.Args[0]]
	if role == nil {
		return
	}
	s, err := state.Load(os.Args[1])
	if err == nil {
		err = role(s)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	os.Exit(0)
}

func keep(s state.State) error {
	syscall.CloseOnExec(lockFD)
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM, syscall.SIGINT, syscall.SIGHUP, syscall.SIGPIPE)
	defer stop()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	go func() {
		// However the starter ends, the pipe closes. A byte before that means "stay".
		if n, _ := os.Stdin.Read(make([]byte, 1)); n == 0 {
			cancel()
		}
	}()

	err := run(ctx, s)
	return errors.Join(err, remove(s))
}

func run(ctx context.Context, s state.State) error {
	if !s.ControlPlaneOnly {
		if err := images.Compile(ctx, "registry", s.Path(state.RegistryProgram)); err != nil {
			return err
		}
	}
	if err := BackendOf(s).Run(ctx); err != nil {
		return fmt.Errorf("%w\n%s", err, s.LogTails())
	}
	return nil
}

func remove(s state.State) error {
	if err := BackendOf(s).Remove(); err != nil {
		return err // the folder stays, so that a later sweep tries again
	}
	return os.RemoveAll(s.Dir)
}
