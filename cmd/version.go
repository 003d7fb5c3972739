package cmd

import (
	"runtime"
	"runtime/debug"

	"github.com/spf13/cobra"

	"example.com/installer/internal/outcome"
	"example.com/installer/internal/record"
)

func (a *app) addVersion(root *cobra.Command) {
	root.AddCommand(&cobra.Command{
		Use:     "version",
		Short:   "Print the version",
		Example: "  installer version -o json",
		Args:    cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			i, err := a.start(command, "version", nil, nil)
			if err == nil {
				i.printer.Version(outcome.Build{
					Version: version(), Go: runtime.Version(), Platform: runtime.GOOS + "/" + runtime.GOARCH, RecordFormat: record.Format,
				})
			}
			return err
		},
	})
}

// version is the one that the go command stamped: a tag or a commit.
func version() string {
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" && info.Main.Version != "(devel)" {
		return info.Main.Version
	}
	return "devel"
}
