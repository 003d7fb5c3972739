package cmd

import (
	"github.com/spf13/cobra"
)

func (a *app) addList(root *cobra.Command) {
	command := &cobra.Command{
		Use:     "list",
		Short:   "List the installations in a cluster",
		Long:    "Lists the installations whose records are in any namespace, or in the one that --record-namespace names.",
		Example: "  installer list\n  installer list --record-namespace team-a -o json",
		Args:    cobra.NoArgs,
	}
	root.AddCommand(command)
	cluster := bindCluster(command.Flags())

	command.RunE = func(command *cobra.Command, _ []string) error {
		i, err := a.start(command, "list", nil, cluster)
		if err != nil {
			return err
		}
		namespace := ""
		if command.Flags().Changed("record-namespace") {
			namespace = i.Cluster.RecordNamespace
		}
		all, err := i.List(i.ctx, namespace)
		if err != nil {
			return i.fail(err)
		}
		i.printer.List(all)
		return nil
	}
}
