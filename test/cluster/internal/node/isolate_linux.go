package node

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"

	"example.com/installer/test/cluster/internal/state"
)

// kubeletSysctls are what the kubelet would set for the whole machine. It is
// shown files that hold these values already.
var kubeletSysctls = map[string]string{
	"vm/overcommit_memory":      "1",
	"vm/panic_on_oom":           "0",
	"kernel/panic":              "10",
	"kernel/panic_on_oops":      "1",
	"kernel/keys/root_maxkeys":  "1000000",
	"kernel/keys/root_maxbytes": "25000000",
}

// The default route leads nowhere. Service addresses need one before they are rewritten.
const network = `link set lo up
link add node0 type bridge
address add ` + nodeIP + `/24 dev node0
link set node0 up
route add default dev node0
`

// isolate furnishes the new namespaces, so that all the node writes stays in them.
func isolate(ctx context.Context, s state.State) error {
	if os.Getpid() != 1 {
		return errors.New("the node must be process 1 of new namespaces")
	}
	// Private cuts the tie to the machine's mounts; shared is what the kubelet needs among its own.
	for _, propagation := range []uintptr{syscall.MS_PRIVATE, syscall.MS_SHARED} {
		if err := mount("", "/", "", syscall.MS_REC|propagation, ""); err != nil {
			return err
		}
	}
	if _, err := os.Stat("/etc/resolv.conf"); err == nil {
		if err := mount(s.Path("config", "resolv.conf"), "/etc/resolv.conf", "", syscall.MS_BIND, ""); err != nil {
			return err
		}
	}
	for _, m := range [][2]string{{"proc", "/proc"}, {"tmpfs", "/run"}, {"tmpfs", "/var/lib"}, {"tmpfs", "/var/log"}} {
		if err := mount(m[0], m[1], m[0], 0, ""); err != nil {
			return err
		}
	}
	if err := syscall.Sethostname([]byte(nodeName)); err != nil {
		return fmt.Errorf("setting the host name: %w", err)
	}
	ip := exec.CommandContext(ctx, state.Tool("ip"), "-batch", "-")
	ip.Stdin = strings.NewReader(network)
	if out, err := ip.CombinedOutput(); err != nil {
		return fmt.Errorf("setting up the network: %w: %s", err, out)
	}
	if s.ControlPlaneOnly {
		return nil
	}
	return errors.Join(mountCgroups(), maskSysctls())
}

func maskSysctls() error {
	for name, value := range kubeletSysctls {
		file := filepath.Join("/run", filepath.Base(name))
		if err := os.WriteFile(file, []byte(value+"\n"), 0o644); err != nil {
			return err
		}
		if err := mount(file, "/proc/sys/"+name, "", syscall.MS_BIND, ""); err != nil {
			return err
		}
	}
	return nil
}

func mount(source, target, kind string, flags uintptr, options string) error {
	if err := syscall.Mount(source, target, kind, flags, options); err != nil {
		return fmt.Errorf("mounting %s: %w", target, err)
	}
	return nil
}
