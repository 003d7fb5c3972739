package cmd

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"example.com/installer/internal/engine"
	"example.com/installer/internal/outcome"
	"example.com/installer/internal/redact"
	"example.com/installer/internal/report"
)

// app is what all commands share.
type app struct {
	args    []string // as typed
	output  outputFlags
	printer *report.Printer // nil until a command has started
}

// invocation is one command under way.
type invocation struct {
	*engine.Engine
	ctx     context.Context
	printer *report.Printer
}

// start checks the flags that cobra cannot, and wires an engine to a printer. Either set of flags may be nil.
func (a *app) start(command *cobra.Command, name string, source *sourceFlags, cluster *clusterFlags) (*invocation, error) {
	if err := errors.Join(a.output.check(), cluster.check()); err != nil {
		return nil, err
	}
	masker := &redact.Masker{}
	printer := report.New(command.OutOrStdout(), command.ErrOrStderr(), masker, a.output.options())
	a.printer = printer
	e := &engine.Engine{Journal: outcome.NewJournal(name, printer.Event), Masker: masker}
	if cluster != nil {
		e.Cluster = cluster.cluster(command)
	}
	if source != nil {
		e.Journal.Describe(func(result *outcome.Result) { result.Name = source.Name })
		e.Source = source.Source
		e.Source.Stdin, e.Source.Namespace = command.InOrStdin(), *cluster.connection.Namespace
	}
	return &invocation{Engine: e, ctx: command.Context(), printer: printer}, nil
}

// result closes the account of a command that ended with err.
func (i *invocation) result(err error) *outcome.Result {
	if cause := context.Cause(i.ctx); err != nil && cause != nil {
		err = errors.Join(err, outcome.ErrInterrupted)
	}
	return i.Journal.Result(err)
}

// fail prints why a command has nothing to show.
func (i *invocation) fail(err error) error {
	result := i.result(err)
	i.printer.Failure(result)
	return exitOf(result)
}

// conclude prints how a command that writes has ended.
func (a *app) conclude(i *invocation, command *cobra.Command, err error) error {
	result := i.result(err)
	if err != nil && !result.DryRun {
		result.Resume = resumeCommand(command.Root().Name(), a.args, i.Remembered())
	}
	i.printer.Result(result)
	return exitOf(result)
}

func exitOf(result *outcome.Result) error {
	switch result.Status {
	case outcome.Succeeded:
		return exit(exitDone)
	case outcome.Refused:
		return exit(exitRefused)
	}
	return exit(exitFailed)
}
