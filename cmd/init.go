package cmd

import (
	"github.com/spf13/cobra"

	"example.com/installer/phases"
)

func (a *app) addInit(root *cobra.Command) {
	command := &cobra.Command{
		Use:   "init",
		Short: "Install or upgrade",
		Long: `Installs or upgrades. It

  1. reads the input and the cluster, and refuses with all problems at once before any write
  2. takes the lock, and records what it is about to write
  3. takes each component through the phases, as soon as those that it needs are done
  4. removes what has left the input, but keeps whatever may hold data

It can be stopped or killed at any moment, and run again.`,
		Example: `  installer init -f platform
  installer init -f platform --set replicas=3 --dry-run
  installer init -f install.yaml --name argo-cd -n argocd
  installer init phase crds -f platform`,
		Args: cobra.NoArgs,
	}
	root.AddCommand(command)
	flags := command.PersistentFlags()
	source, cluster, options := bindSource(flags).bindRemembered(flags), bindCluster(flags), bindPlan(flags)
	flags.BoolVar(&options.NoWait, "no-wait", false, "skip the gates of workloads, webhook backends, APIServices and custom resources")
	dryRun := flags.Bool("dry-run", false, "list the actions, and change nothing")

	phases.Bind(command, func(command *cobra.Command, selection phases.Selection) error {
		i, err := a.start(command, "init", source, cluster)
		if err != nil {
			return err
		}
		run := i.Init
		if *dryRun {
			run = i.DryRun
		}
		options.Phases = selection
		return a.conclude(i, command, run(i.ctx, *options))
	})
}
