package config

import (
	"errors"
	"fmt"

	"example.com/installer/internal/source"
)

// File is an installation whose values and namespace are still open.
type File struct {
	path  string
	name  string
	root  *node    // nil for plain manifests
	plain []string // their locations
}

// Load reads an installer file. If it has a problem that no choice of values would mend, the error
// lists all its problems; otherwise they are left to Resolve. Each is a *source.Error.
func Load(file string) (*File, error) {
	data, err := source.ReadFile(file)
	if err != nil {
		return nil, err
	}
	return load(file, data)
}

func load(file string, data []byte) (*File, error) {
	roots, found, err := parse(file, data)
	if err != nil {
		return nil, err
	}
	if len(roots) == 0 {
		return nil, found.at(1).Errorf("the file is empty; it starts with apiVersion: %s and kind: %s", apiVersion, kind)
	}
	if len(roots) > 1 {
		found.malformed(roots[1].line, "an installer file holds one document; put objects in another file, and list that under manifests")
	}
	f := &File{path: file, root: roots[0]}
	trial, d := f.decode(Settings{}, found)
	if err := d.err(); err != nil && (d.anyCertain() || d.references == 0) {
		return nil, err
	}
	f.name = trial.Name
	return f, nil
}

// Plain returns an installation of plain manifests: one component, named as the installation.
func Plain(name string, locations []string) (*File, error) {
	if name == "" {
		return nil, errors.New("plain manifests need --name")
	}
	if len(locations) == 0 {
		return nil, errors.New("no manifests are given")
	}
	f := &File{plain: append([]string(nil), locations...)}
	if err := f.Rename(name); err != nil {
		return nil, err
	}
	return f, nil
}

// Name returns the name of the installation.
func (f *File) Name() string { return f.name }

// Rename gives the installation another name than the file does.
func (f *File) Rename(name string) error {
	if err := CheckName(name); err != nil {
		return fmt.Errorf("--name: %w", err)
	}
	f.name = name
	return nil
}
