// Package cmd is the installer's command line.
package cmd

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"example.com/installer/internal/outcome"
)

const (
	exitDone    = 0
	exitFailed  = 1
	exitRefused = 2
)

// exit is the error of a command that has printed its outcome, and only has an exit code left to give.
type exit int

func (e exit) Error() string { return fmt.Sprintf("exit code %d", int(e)) }

// Run runs the installer with the given arguments, and returns its exit code.
// The first SIGINT or SIGTERM stops it cleanly; a second has its usual effect.
func Run(ctx context.Context, args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	ctx, stop := interruptible(ctx)
	defer stop()
	root := newRoot(args)
	root.SetArgs(args)
	root.SetIn(stdin)
	root.SetOut(stdout)
	root.SetErr(stderr)
	command, err := root.ExecuteContextC(ctx)
	if code, reported := errors.AsType[exit](err); reported || err == nil {
		return int(code)
	}
	_, _ = fmt.Fprintf(stderr, "✗ %v\n  for help: %s --help\n", err, command.CommandPath())
	return exitRefused
}

func newRoot(args []string) *cobra.Command {
	root := &cobra.Command{
		Use:   "installer",
		Short: "Take a Kubernetes cluster from empty to a working platform, and back",
		Long: `Takes a Kubernetes cluster from empty to a working platform, and back.

Results go to standard output and progress to standard error. The exit code is 0 when done, 1 after a
failure, and 2 after bad usage, bad input or a refusal, in which case nothing was changed.`,
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	app := &app{args: args}
	app.output.bind(root.PersistentFlags())
	for _, add := range []func(*cobra.Command){app.addInit, app.addDeinit, app.addDiff, app.addStatus, app.addList, app.addRender, app.addVersion} {
		add(root)
	}
	return root
}

func interruptible(ctx context.Context) (context.Context, func()) {
	ctx, cancel := context.WithCancelCause(ctx)
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	go func() {
		defer signal.Stop(signals)
		select {
		case <-signals:
			cancel(outcome.ErrInterrupted)
		case <-ctx.Done():
		}
	}()
	return ctx, func() { cancel(nil) }
}
