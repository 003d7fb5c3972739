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
	"github.com/spf13/pflag"

	"example.com/installer/internal/outcome"
	"example.com/installer/internal/redact"
	"example.com/installer/internal/report"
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
	app := &app{args: args}
	root := app.newRoot()
	root.SetArgs(args)
	root.SetIn(stdin)
	root.SetOut(stdout)
	root.SetErr(stderr)
	command, err := root.ExecuteContextC(ctx)
	if code, reported := errors.AsType[exit](err); reported || err == nil {
		if err := app.printer.Undelivered(); err != nil {
			_, _ = fmt.Fprintf(stderr, "✗ printing the result: %v\n", err)
			code = max(code, exitFailed)
			if command.Name() == "diff" {
				code = exitDiffError
			}
		}
		return int(code)
	}
	printer := report.New(stdout, stderr, &redact.Masker{}, report.Options{JSON: asksForJSON(args)})
	usage := &outcome.Context{Err: err, Hint: "for help: " + command.CommandPath() + " --help"}
	printer.Failure(outcome.NewJournal(command.Name(), printer.Event).Result(outcome.Refuse(usage)))
	return exitRefused
}

// asksForJSON finds -o json in a command line that does not parse as a whole.
func asksForJSON(args []string) bool {
	var output outputFlags
	flags := pflag.NewFlagSet("", pflag.ContinueOnError)
	flags.ParseErrorsAllowlist.UnknownFlags = true
	flags.SetOutput(io.Discard)
	output.bind(flags)
	_ = flags.Parse(args)
	return output.options().JSON
}

func (a *app) newRoot() *cobra.Command {
	root := &cobra.Command{
		Use:   "installer",
		Short: "Take a Kubernetes cluster from empty to a working platform, and back",
		Long: `Takes a Kubernetes cluster from empty to a working platform, and back.

Results go to standard output and progress to standard error. The exit code is 0 when done, 1 after a
failure, and 2 after bad usage, bad input or a refusal, in which case nothing was changed.`,
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	a.output.bind(root.PersistentFlags())
	for _, add := range []func(*cobra.Command){a.addInit, a.addDeinit, a.addDiff, a.addStatus, a.addList, a.addRender, a.addVersion} {
		add(root)
	}
	return root
}

func interruptible(ctx context.Context) (context.Context, func()) {
	ctx, cancel := context.WithCancelCause(ctx)
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	if !signal.Ignored(syscall.SIGHUP) { // as under nohup
		signal.Notify(signals, syscall.SIGHUP)
	}
	// Asking for this one makes a write to a closed pipe fail, where it would kill the run.
	pipes := make(chan os.Signal, 1)
	signal.Notify(pipes, syscall.SIGPIPE)
	go func() {
		defer signal.Stop(signals)
		select {
		case <-signals:
			cancel(outcome.ErrInterrupted)
		case <-ctx.Done():
		}
	}()
	return ctx, func() { cancel(nil); signal.Stop(pipes) }
}
