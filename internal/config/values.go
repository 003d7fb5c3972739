package config

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"

	"example.com/installer/internal/source"
)

// ValueFlags are the arguments of --values, --set and --set-file.
type ValueFlags struct {
	Files    []string
	Set      []string
	SetFiles []string
}

// Given reports whether any of the flags was used.
func (v ValueFlags) Given() bool { return len(v.Files)+len(v.Set)+len(v.SetFiles) > 0 }

// Read returns the user's values. Later wins: the files, then --set, then --set-file.
// It notes in origins, unless that is nil, where each top-level key came from. Errors quote no value, since it may be a password.
func (v ValueFlags) Read(origins map[string]source.Position) (map[string]any, error) {
	if origins == nil {
		origins = map[string]source.Position{}
	}
	values := map[string]any{}
	var errs []error
	for _, file := range v.Files {
		read, err := readValues(file, origins)
		values, errs = Merge(values, read), append(errs, err)
	}
	for _, argument := range v.Set {
		if err := set(values, argument, typed); err != nil {
			errs = append(errs, fmt.Errorf("--set: %w", err))
		}
	}
	for _, argument := range v.SetFiles {
		if err := set(values, argument, fileText); err != nil {
			errs = append(errs, fmt.Errorf("--set-file: %w", err))
		}
	}
	if err := errors.Join(errs...); err != nil {
		return nil, err
	}
	for key := range values {
		origins[key] = cmp.Or(origins[key], source.Position{File: "--set"})
	}
	return values, nil
}

// CheckValues refuses the top-level values that the file does not declare, each at its origin.
func (f *File) CheckValues(values map[string]any, origins map[string]source.Position) error {
	var declared map[string]any
	if f.root == nil {
		return nil // plain manifests: Resolve says that they take no values
	}
	if n := f.root.get("values"); n != nil {
		declared, _ = n.asValues().(map[string]any)
	}
	var errs []error
	for _, key := range slices.Sorted(maps.Keys(values)) {
		if _, ok := declared[key]; !ok {
			errs = append(errs, origins[key].Errorf("%w", unknownValue(key, declared)))
		}
	}
	return errors.Join(errs...)
}

// readValues merges the documents of a file in order, as Helm does.
func readValues(file string, origins map[string]source.Position) (map[string]any, error) {
	data, err := source.ReadFile(file)
	if err != nil {
		return nil, err
	}
	roots, found, err := parse(file, data)
	if err != nil {
		return nil, err
	}
	var values map[string]any
	for _, root := range roots {
		document, ok := root.asValues().(map[string]any)
		if !ok {
			found.malformed(root.line, "values must be a mapping, not %s", root.shape)
		}
		values = Merge(values, document)
		for _, e := range root.entries {
			origins[e.key.text] = source.Position{File: file, Line: e.key.line}
		}
	}
	return values, found.err()
}

// Merge returns base with over laid on it. Mappings merge key by key; anything else, null included, replaces.
// The result shares nothing with the arguments.
func Merge(base, over map[string]any) map[string]any {
	merged := make(map[string]any, len(base))
	for key, value := range base {
		merged[key] = clone(value)
	}
	for key, value := range over {
		lower, _ := base[key].(map[string]any)
		if upper, ok := value.(map[string]any); ok {
			merged[key] = Merge(lower, upper)
		} else {
			merged[key] = clone(value)
		}
	}
	return merged
}

func clone(value any) any {
	copied, _ := fill(value, nil) // values hold no templates, and nothing else fails
	return copied
}
