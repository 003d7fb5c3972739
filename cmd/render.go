package cmd

import (
	"github.com/spf13/cobra"
)

func (a *app) addRender(root *cobra.Command) {
	command := &cobra.Command{
		Use:   "render",
		Short: "Print the final objects in the order of applying",
		Long: `Prints the final objects in the order of applying. It needs no cluster.
Secrets are masked, and what depends on generated ones reads "(known after apply)".`,
		Example: "  installer render -f platform --set replicas=3\n  installer render -f platform -o json",
		Args:    cobra.NoArgs,
	}
	root.AddCommand(command)
	flags := command.Flags()
	source, cluster := bindSource(flags), bindCluster(flags)
	showSecrets := flags.Bool("show-secrets", false, "print the values of Secrets; generated ones are made anew, not read from a cluster")

	command.RunE = func(command *cobra.Command, _ []string) error {
		i, err := a.start(command, "render", source, cluster)
		if err != nil {
			return err
		}
		objects, err := i.Render(i.ctx, *showSecrets)
		if err != nil {
			return i.fail(err)
		}
		i.printer.Objects(objects)
		return nil
	}
}
