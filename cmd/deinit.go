package cmd

import (
	"bufio"
	"context"
	"errors"
	"io"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"example.com/installer/internal/engine"
	"example.com/installer/internal/outcome"
	"example.com/installer/internal/plan"
)

func (a *app) addDeinit(root *cobra.Command) {
	command := &cobra.Command{
		Use:   "deinit",
		Short: "Remove an installation, and keep its data",
		Long: `Removes an installation. It

  1. lists what would go and what would stay, and asks
  2. removes the components in reverse order, and waits at each step
  3. keeps namespaces, claims, volumes, CAs, the passwords beside a claim, and CRDs that others use

A later init takes up what was kept. It can be stopped or killed at any moment, and run again.`,
		Example: `  installer deinit --name platform
  installer deinit --name platform --purge --dry-run
  installer deinit -f platform --yes`,
		Args: cobra.NoArgs,
	}
	root.AddCommand(command)
	flags := command.Flags()
	source, cluster := bindSource(flags), bindCluster(flags)
	yes := flags.BoolP("yes", "y", false, "do not ask")
	purge := flags.Bool("purge", false, "also remove what would be kept, if this installation made it: its data is lost")
	orphan := flags.Bool("orphan", false, "let go of the objects, and leave them running")
	dryRun := flags.Bool("dry-run", false, "list the actions, and change nothing")

	command.RunE = func(command *cobra.Command, _ []string) error {
		i, err := a.start(command, "deinit", source, cluster)
		options := engine.DeinitOptions{DryRun: *dryRun}
		switch {
		case err != nil:
			return err
		case *purge && *orphan:
			return errors.New("--purge and --orphan contradict each other")
		case *purge:
			options.Mode = plan.Purging
		case *orphan:
			options.Mode = plan.Orphaning
		}
		if !*yes && !*dryRun {
			if !isTerminal(command.InOrStdin()) {
				return i.fail(outcome.Refuse(errors.New("there is no terminal to ask on: --dry-run lists what would go, and --yes removes it")))
			}
			options.Confirm = i.ask
		}
		return a.conclude(i, command, i.Deinit(i.ctx, options))
	}
}

func (i *invocation) ask(ctx context.Context, name string, changes []outcome.Change) error {
	i.printer.Question(name, changes)
	answers := make(chan string, 1)
	go func() {
		line, _ := bufio.NewReader(i.Source.Stdin).ReadString('\n')
		answers <- strings.ToLower(strings.TrimSpace(line))
	}()
	select {
	case <-ctx.Done():
		return context.Cause(ctx)
	case answer := <-answers:
		if answer != "y" && answer != "yes" {
			return errors.New("the answer was not yes")
		}
		return nil
	}
}

func isTerminal(input io.Reader) bool {
	file, ok := input.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}
