package phases

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"
	"k8s.io/kubernetes/cmd/kubeadm/app/cmd/phases/workflow"

	"example.com/installer/manifests"
)

// Bind gives a command its `phase` subcommands, --skip-phases and the list of phases in its help.
// The command and each subcommand call run. Only persistent flags reach the subcommands.
func Bind(command *cobra.Command, run func(*cobra.Command, Selection) error) {
	runner := workflow.NewRunner()
	for _, p := range table {
		declared := p.declaration()
		declared.Example = "  " + command.Root().Name() + " " + command.Name() + " phase " + declared.Name + " -f platform"
		runner.AppendPhase(declared)
	}
	runner.BindToCommand(command)
	command.Long = strings.NewReplacer("```\n", "", "```", "").Replace(command.Long)
	command.RunE = func(command *cobra.Command, _ []string) error {
		return run(command, Selection{Skip: runner.Options.SkipPhases})
	}
	command.Flag("skip-phases").Usage = "phases to leave out, separated by commas"
	_ = command.RegisterFlagCompletionFunc("skip-phases", cobra.FixedCompletions(names(), cobra.ShellCompDirectiveNoFileComp))

	// The generated subcommands would run the bound Runner directly, around the lock and the record.
	parent, _, _ := command.Find([]string{"phase"})
	parent.Short, parent.Args = "Run one phase alone", cobra.ArbitraryArgs
	parent.RunE = func(_ *cobra.Command, args []string) error {
		if len(args) > 0 {
			return fmt.Errorf("%q is no phase; they are %s", args[0], strings.Join(names(), ", "))
		}
		return fmt.Errorf("name a phase: %s", strings.Join(names(), ", "))
	}
	for _, leaf := range parent.Commands() {
		leaf.RunE = func(leaf *cobra.Command, _ []string) error {
			return run(leaf, Selection{Only: manifests.Phase(leaf.Name())})
		}
	}
}
