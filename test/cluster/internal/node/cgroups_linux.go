package node

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"example.com/installer/test/cluster/internal/state"
)

// cgroupsFile lists the node's cgroups. It is written before they are made.
const cgroupsFile = "cgroups"

// inNewCgroups calls start from within the node's cgroups, since a new cgroup
// namespace has its root where its creator stands.
func inNewCgroups(s state.State, start func() error) (err error) {
	all, err := hierarchies()
	if err != nil {
		return err
	}
	var groups []string
	for _, h := range all {
		parent, err := h.parent()
		if err != nil {
			return err
		}
		groups = append(groups, filepath.Join(parent, s.Name()))
	}
	if err := os.WriteFile(s.Path(cgroupsFile), []byte(strings.Join(groups, "\n")), 0o600); err != nil {
		return err
	}
	defer func() {
		for _, h := range all {
			err = errors.Join(err, join(h.current))
		}
	}()
	for i, group := range groups {
		if err := errors.Join(createCgroup(group, all[i].controllers), join(group)); err != nil {
			return err
		}
	}
	return start()
}

func createCgroup(group, controllers string) error {
	if err := os.Mkdir(group, 0o755); err != nil {
		return err
	}
	if !slices.Contains(strings.Split(controllers, ","), "cpuset") {
		return nil
	}
	for _, name := range []string{"cpuset.cpus", "cpuset.mems"} { // empty at first, which admits no process
		value, err := os.ReadFile(filepath.Join(filepath.Dir(group), name))
		if err == nil {
			err = os.WriteFile(filepath.Join(group, name), value, 0)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// join moves this process.
func join(group string) error {
	return os.WriteFile(filepath.Join(group, "cgroup.procs"), []byte("0"), 0)
}

// Remove deletes the node's cgroups, the only thing that outlasts its namespaces.
func (b Backend) Remove() error {
	list, err := os.ReadFile(b.Path(cgroupsFile))
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	for group := range strings.SplitSeq(string(list), "\n") {
		if strings.HasPrefix(group, cgroupRoot+"/") && filepath.Base(group) == b.Name() {
			err = errors.Join(err, removeCgroup(group))
		}
	}
	return err
}

func removeCgroup(group string) error {
	entries, err := os.ReadDir(group)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	for _, entry := range entries {
		if entry.IsDir() {
			err = errors.Join(err, removeCgroup(filepath.Join(group, entry.Name())))
		}
	}
	if err != nil {
		return err
	}
	if err := whileBusy(func() error { return syscall.Rmdir(group) }); err != nil {
		return fmt.Errorf("removing cgroup %s: %w", group, err)
	}
	return nil
}

func whileBusy(try func() error) error {
	deadline := time.Now().Add(20 * time.Second)
	for {
		if err := try(); !errors.Is(err, syscall.EBUSY) || time.Now().After(deadline) {
			return err
		}
		time.Sleep(50 * time.Millisecond)
	}
}
