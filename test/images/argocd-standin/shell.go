package main

import (
	"errors"
	"io/fs"
	"os"
	"strings"
)

// shell runs `sh -c "A && B"`, where the commands need no quoting.
func shell(args []string) error {
	if len(args) != 2 || args[0] != "-c" {
		return errors.New("usage: sh -c COMMANDS")
	}
	for command := range strings.SplitSeq(args[1], "&&") {
		if err := run(strings.Fields(command)); err != nil {
			return err
		}
	}
	return nil
}

// copyFile is `cp [FLAGS] FROM TO`. All files here are one program, so whether
// an existing one is overwritten makes no difference.
func copyFile(args []string) error {
	if len(args) < 2 {
		return errors.New("usage: cp [FLAGS] FROM TO")
	}
	data, err := os.ReadFile(args[len(args)-2])
	if err != nil {
		return err
	}
	return os.WriteFile(args[len(args)-1], data, 0o755)
}

// link is `ln -sf TARGET NAME`.
func link(args []string) error {
	if len(args) < 2 {
		return errors.New("usage: ln -sf TARGET NAME")
	}
	target, name := args[len(args)-2], args[len(args)-1]
	if err := os.Remove(name); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return os.Symlink(target, name)
}
