// Testcluster starts the test cluster outside a test.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"syscall"
	"time"

	"example.com/installer/test/cluster"
)

const usage = `usage:
  testcluster up [DIR]           start or reuse a lasting cluster, and print its kubeconfig's path
  testcluster down [DIR]         remove that cluster
  testcluster run -- COMMAND...  run a command with a cluster of its own`

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGINT, syscall.SIGTERM)
	code, err := dispatch(ctx, os.Args[1:])
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		code = max(code, 1)
	}
	os.Exit(code)
}

func dispatch(ctx context.Context, args []string) (int, error) {
	if len(args) > 2 && args[0] == "run" && args[1] == "--" {
		return run(ctx, args[2:])
	}
	if len(args) == 0 || len(args) > 2 || args[0] != "up" && args[0] != "down" {
		return 2, errors.New(usage)
	}
	dir, err := folder(args[1:])
	if err != nil {
		return 1, err
	}
	if args[0] == "down" {
		return 0, cluster.Remove(dir)
	}
	return 0, up(ctx, dir)
}

func folder(args []string) (string, error) {
	if len(args) > 0 {
		return args[0], nil
	}
	cache, err := os.UserCacheDir()
	return filepath.Join(cache, "installer", "demo"), err
}

func up(ctx context.Context, dir string) error {
	c, err := cluster.Open(dir)
	if err != nil {
		if err := cluster.Remove(dir); err != nil {
			return err
		}
		fmt.Fprintln(os.Stderr, "starting a cluster in", dir)
		if c, err = cluster.Start(ctx, cluster.Options{Dir: dir, Detached: true}); err != nil {
			return err
		}
	}
	fmt.Println(c.Kubeconfig)
	return nil
}

// run returns the command's exit code.
func run(ctx context.Context, command []string) (int, error) {
	c, err := cluster.Start(ctx, cluster.Options{})
	if err != nil {
		return 1, err
	}
	cmd := exec.CommandContext(ctx, command[0], command[1:]...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, os.Stdout, os.Stderr
	cmd.Env = append(os.Environ(), cluster.DirVariable+"="+c.Dir(), "KUBECONFIG="+c.Kubeconfig)
	cmd.Cancel = func() error { return cmd.Process.Signal(os.Interrupt) }
	cmd.WaitDelay = 10 * time.Second
	err = cmd.Run()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && exit.Exited() {
		return exit.ExitCode(), c.Stop()
	}
	return 0, errors.Join(err, c.Stop())
}
