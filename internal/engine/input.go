package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"example.com/installer/internal/config"
	"example.com/installer/internal/desired"
	"example.com/installer/internal/outcome"
	"example.com/installer/internal/record"
	"example.com/installer/internal/source"
	"example.com/installer/manifests"
)

// input is what the user gave, read as far as it can be without a cluster.
type input struct {
	Source
	file   *config.File
	values map[string]any
	reader *manifests.Reader
}

// open reads the installer.yaml and the values. Its errors are refusals.
func (s Source) open() (*input, error) {
	if s.ReuseValues && s.ResetValues {
		return nil, outcome.Refuse(errors.New("--reuse-values and --reset-values contradict each other"))
	}
	file, fileErr := s.file()
	origins := map[string]source.Position{}
	values, valuesErr := s.Values.Read(origins)
	if fileErr == nil && valuesErr == nil {
		valuesErr = file.CheckValues(values, origins)
	}
	return &input{Source: s, file: file, values: values, reader: &manifests.Reader{Stdin: s.Stdin}}, outcome.Refuse(fileErr, valuesErr)
}

func (s Source) file() (*config.File, error) {
	paths := s.Paths
	if len(paths) == 0 {
		paths = []string{"."}
	}
	for _, path := range paths {
		name, found, err := config.Locate(path)
		switch {
		case err != nil:
			return nil, err
		case !found:
			continue
		case len(paths) > 1:
			return nil, fmt.Errorf("%s cannot be given with another -f: list further manifests in it", name)
		}
		file, err := config.Load(name)
		if err == nil && s.Name != "" {
			err = file.Rename(s.Name)
		}
		return file, err
	}
	switch {
	case len(s.Paths) == 0:
		return nil, errors.New("the current folder has no installer.yaml: name one, or plain manifests, with -f")
	case s.Name == "":
		return nil, fmt.Errorf("%s is no installer.yaml, and plain manifests need --name", s.Paths[0])
	}
	return config.Plain(s.Name, s.Paths)
}

// namedOnly reports whether the user gave a name in place of an input.
func (s Source) namedOnly() bool { return s.Name != "" && len(s.Paths) == 0 }

// openOrName is open for the commands to which a name is enough. With only that, it returns no input.
func (s Source) openOrName() (in *input, name string, err error) {
	if s.namedOnly() {
		return nil, s.Name, outcome.Refuse(config.CheckName(s.Name))
	}
	if in, err = s.open(); err != nil {
		return nil, "", err
	}
	return in, in.file.Name(), nil
}

// check reads the manifests, so that bad input is reported whether or not the cluster answers.
func (in *input) check(ctx context.Context) error {
	if in.ReuseValues {
		return nil // the record has a say in what is read
	}
	resolved, err := in.resolve(&record.Record{}, "")
	if err != nil {
		return err
	}
	var problems []error
	for _, component := range resolved.Components {
		if component.Enabled {
			_, err := desired.Read(ctx, in.reader, component)
			problems = append(problems, err)
		}
	}
	return outcome.Refuse(problems...)
}

// resolve fills in the values and the namespace, of which a record may remember some.
func (in *input) resolve(past *record.Record, contextNamespace string) (*config.Installation, error) {
	if len(past.Values) > 0 && !in.Values.Given() && !in.ReuseValues && !in.ResetValues {
		return nil, outcome.Refuse(fmt.Errorf("the last run of %s was given values, and this one has none\n"+
			"--reuse-values uses them again, and --reset-values goes back to those of the file", past.Name))
	}
	if err := in.file.CheckValues(past.Values, nil); err != nil && in.ReuseValues {
		hint := "it is remembered from an earlier run; --reset-values forgets those, and --set or --values gives the rest again"
		return nil, outcome.Refuse(&outcome.Context{Err: err, Hint: hint})
	}
	resolved, err := in.file.Resolve(config.Settings{
		Values:           in.userValues(past),
		Namespace:        in.chosenNamespace(past),
		DefaultNamespace: cmp.Or(past.Namespace, contextNamespace),
	})
	return resolved, outcome.Refuse(err)
}

func (in *input) userValues(past *record.Record) map[string]any {
	if in.ReuseValues {
		return config.Merge(past.Values, in.values)
	}
	return in.values
}

func (in *input) chosenNamespace(past *record.Record) string {
	if in.Namespace == "" && past.NamespaceChosen {
		return past.Namespace
	}
	return in.Namespace
}

// includes reports whether the run is for a component.
func (s Source) includes(component string) bool {
	return len(s.Components) == 0 || slices.Contains(s.Components, component)
}

func (s Source) checkComponents(known []string) error {
	for _, name := range s.Components {
		if !slices.Contains(known, name) {
			return outcome.Refuse(fmt.Errorf("--component: %q is no enabled component; they are %s", name, strings.Join(known, ", ")))
		}
	}
	return nil
}
