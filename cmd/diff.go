package cmd

import (
	"slices"

	"github.com/spf13/cobra"

	"example.com/installer/internal/outcome"
)

// The exit codes of diff are those of kubectl diff.
const (
	exitDifferent = 1
	exitDiffError = 2
)

func (a *app) addDiff(root *cobra.Command) {
	command := &cobra.Command{
		Use:   "diff",
		Short: "Show what init would change, field by field",
		Long: `Shows what init would change, field by field, drift included. Secrets are masked.
It changes nothing, and works on an empty cluster.

The exit code is 0 if nothing would change, 1 if something would, and 2 after an error.`,
		Example: `  installer diff -f platform
  installer diff -f platform --adopt --color always | less -R`,
		Args: cobra.NoArgs,
	}
	root.AddCommand(command)
	flags := command.Flags()
	source, cluster, options := bindSource(flags).bindRemembered(flags), bindCluster(flags), bindPlan(flags)

	command.RunE = func(command *cobra.Command, _ []string) error {
		i, err := a.start(command, "diff", source, cluster)
		if err != nil {
			return err
		}
		err = i.Diff(i.ctx, *options)
		result := i.result(err)
		differs := slices.ContainsFunc(result.Objects, outcome.Change.Differs)
		if err == nil {
			result.Differs = &differs
		}
		i.printer.Diff(result)
		switch {
		case err != nil:
			return exit(exitDiffError)
		case differs:
			return exit(exitDifferent)
		}
		return nil
	}
}
