package cmd

import (
	"fmt"
	"slices"

	"github.com/spf13/pflag"

	"example.com/installer/internal/engine"
	"example.com/installer/internal/report"
)

type outputFlags struct {
	format  string
	color   string
	verbose int
}

func (o *outputFlags) bind(flags *pflag.FlagSet) {
	flags.StringVarP(&o.format, "output", "o", "text", "form of the result: text or json")
	flags.StringVar(&o.color, "color", string(report.Auto), "when to use colours: auto, always or never")
	flags.CountVarP(&o.verbose, "verbose", "v", "show each object and each retry")
}

func (o *outputFlags) check() error {
	if o.format != "text" && o.format != "json" {
		return fmt.Errorf("--output: %q is neither text nor json", o.format)
	}
	if !slices.Contains([]report.Color{report.Auto, report.Always, report.Never}, report.Color(o.color)) {
		return fmt.Errorf("--color: %q is not auto, always or never", o.color)
	}
	return nil
}

func (o *outputFlags) options() report.Options {
	return report.Options{JSON: o.format == "json", Verbose: o.verbose > 0, Color: report.Color(o.color)}
}

type sourceFlags struct{ engine.Source }

func bindSource(flags *pflag.FlagSet) *sourceFlags {
	s := &sourceFlags{}
	flags.StringArrayVarP(&s.Paths, "filename", "f", nil,
		"an installer.yaml or its folder (default: the current folder); or plain manifests: files, folders, URLs or -, repeated")
	flags.StringVar(&s.Name, "name", "", "name of the installation; needed for plain manifests")
	flags.StringArrayVar(&s.Values.Files, "values", nil, "a YAML file of values, over those of installer.yaml")
	flags.StringArrayVar(&s.Values.Set, "set", nil, "a value, as key=value, over those of --values")
	flags.StringArrayVar(&s.Values.SetFiles, "set-file", nil, "a value read from a file, as key=FILE")
	flags.StringSliceVar(&s.Components, "component", nil, "only these components, without what they need")
	return s
}

// bindRemembered adds the flags for commands that compare the values with those of the last run.
func (s *sourceFlags) bindRemembered(flags *pflag.FlagSet) *sourceFlags {
	flags.BoolVar(&s.ReuseValues, "reuse-values", false, "start from the values that the last run was given")
	flags.BoolVar(&s.ResetValues, "reset-values", false, "forget the values that the last run was given")
	return s
}

// bindPlan adds the flags that change what an install decides, and so what a diff shows.
func bindPlan(flags *pflag.FlagSet) *engine.InitOptions {
	o := &engine.InitOptions{}
	flags.BoolVar(&o.Adopt, "adopt", false, "take over objects that exist and are not part of this installation")
	flags.BoolVar(&o.Reapply, "reapply", false, "write even what is unchanged")
	flags.BoolVar(&o.NoPrune, "no-prune", false, "leave the objects that are no longer in the input")
	flags.BoolVar(&o.AllowDowngrade, "allow-downgrade", false, "install a lower version, and leave the CRDs as they are")
	return o
}
