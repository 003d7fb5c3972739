package cmd

import (
	"github.com/spf13/cobra"
)

func (a *app) addStatus(root *cobra.Command) {
	command := &cobra.Command{
		Use:   "status",
		Short: "Show the health of an installation",
		Long: `Shows, by component and phase, which objects are missing, have drifted or are not ready, and why.
Given the input, it also lists what init would change.

The exit code is 0 if the installation is healthy, and 1 if it is not.`,
		Example: `  installer status --name platform
  installer status -f platform -o json`,
		Args: cobra.NoArgs,
	}
	root.AddCommand(command)
	flags := command.Flags()
	source, cluster := bindSource(flags).bindRemembered(flags), bindCluster(flags)

	command.RunE = func(command *cobra.Command, _ []string) error {
		i, err := a.start(command, "status", source, cluster)
		if err != nil {
			return err
		}
		health, err := i.Status(i.ctx)
		if err != nil {
			return i.fail(err)
		}
		if i.printer.Status(health); !health.Healthy {
			return exit(exitFailed)
		}
		return nil
	}
}
