package node

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
)

const cgroupRoot = "/sys/fs/cgroup"

// hierarchy is a mounted tree of cgroups: one of several in v1, the only one in v2.
type hierarchy struct {
	controllers string // as /proc/self/cgroup names them; empty for cgroup2
	mountpoint  string
	current     string // the folder of this process's cgroup
}

func cgroupV2() bool {
	_, err := os.Stat(filepath.Join(cgroupRoot, "cgroup.controllers"))
	return err == nil
}

func hierarchies() ([]hierarchy, error) {
	data, err := os.ReadFile("/proc/self/cgroup")
	if err != nil {
		return nil, err
	}
	var found []hierarchy
	for line := range strings.Lines(string(data)) {
		fields := strings.SplitN(strings.TrimSpace(line), ":", 3)
		name := strings.TrimPrefix(fields[1], "name=")
		if name == "" && !cgroupV2() {
			name = "unified"
		}
		mountpoint := filepath.Join(cgroupRoot, name)
		if _, err := os.Stat(mountpoint); err == nil {
			found = append(found, hierarchy{fields[1], mountpoint, filepath.Join(mountpoint, fields[2])})
		}
	}
	return found, nil
}

// parent is where the node's cgroup goes. In v1 that is the caller's, whose limits
// then hold. In v2 it is the nearest that hands the kubelet's controllers down.
func (h hierarchy) parent() (string, error) {
	if h.mountpoint != cgroupRoot {
		return h.current, nil
	}
	needed := []string{"cpu", "cpuset", "memory", "pids"}
	for dir := h.current; strings.HasPrefix(dir, cgroupRoot); dir = filepath.Dir(dir) {
		data, err := os.ReadFile(filepath.Join(dir, "cgroup.subtree_control"))
		if err != nil {
			return "", err
		}
		enabled := strings.Fields(string(data))
		if !slices.ContainsFunc(needed, func(controller string) bool { return !slices.Contains(enabled, controller) }) {
			return dir, nil
		}
	}
	return "", errors.New("no cgroup above this process delegates cpu, cpuset, memory and pids: enable them in " + cgroupRoot + "/cgroup.subtree_control")
}

// mountCgroups shows the node its own cgroups as the root, and its own network in /sys.
func mountCgroups() error {
	all, err := hierarchies()
	if err != nil {
		return err
	}
	v2 := cgroupV2()
	if err := mount("sysfs", "/sys", "sysfs", 0, ""); err != nil {
		return err
	}
	if v2 {
		return mountV2()
	}
	if err := mount("tmpfs", cgroupRoot, "tmpfs", 0, ""); err != nil {
		return err
	}
	for _, h := range all {
		kind, options := "cgroup", h.controllers
		if options == "" {
			kind = "cgroup2"
		} else if strings.HasPrefix(options, "name=") {
			options = "none," + options
		}
		if err := errors.Join(os.Mkdir(h.mountpoint, 0o755), mount(kind, h.mountpoint, kind, syscall.MS_NOEXEC, options)); err != nil {
			return err
		}
	}
	return nil
}

// mountV2 also empties the root, since a cgroup with processes cannot hand controllers down.
func mountV2() error {
	if err := mount("cgroup2", cgroupRoot, "cgroup2", syscall.MS_NOEXEC, ""); err != nil {
		return err
	}
	own := filepath.Join(cgroupRoot, "init")
	if err := errors.Join(os.Mkdir(own, 0o755), join(own)); err != nil {
		return err
	}
	controllers, err := os.ReadFile(filepath.Join(cgroupRoot, "cgroup.controllers"))
	if err != nil {
		return err
	}
	enable := []byte("+" + strings.Join(strings.Fields(string(controllers)), " +"))
	// The keeper is still here for a moment after it has started this process.
	return whileBusy(func() error { return os.WriteFile(filepath.Join(cgroupRoot, "cgroup.subtree_control"), enable, 0) })
}
