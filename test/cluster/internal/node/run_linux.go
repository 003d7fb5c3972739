package node

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"runtime"
	"syscall"

	"example.com/installer/test/cluster/internal/state"
)

// Run starts process 1 in new namespaces, and kills it when ctx ends.
func (b Backend) Run(ctx context.Context) error {
	// A socket stays in the network in which it was made, so this one is the way in.
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	if err != nil {
		return err
	}
	defer func() { _ = listener.Close() }()
	socket, err := listener.File()
	if err != nil {
		return err
	}
	defer func() { _ = socket.Close() }()
	if err := errors.Join(writeCredentials(b.State, "https://"+listener.Addr().String()), writeConfig(b.State)); err != nil {
		return err
	}
	output, err := os.Create(b.Path("log", "init.out"))
	if err != nil {
		return err
	}
	defer func() { _ = output.Close() }()

	cmd := exec.CommandContext(ctx, "/proc/self/exe", b.Dir)
	cmd.Args[0] = ProcessName
	cmd.Env = []string{"PATH=" + state.SearchPath(), "HOME=" + b.Dir} // no proxy settings
	cmd.Stdout, cmd.Stderr = output, output
	cmd.ExtraFiles = []*os.File{socket}
	cmd.SysProcAttr = &syscall.SysProcAttr{
		Cloneflags: syscall.CLONE_NEWNET | syscall.CLONE_NEWNS | syscall.CLONE_NEWPID |
			syscall.CLONE_NEWUTS | syscall.CLONE_NEWIPC | syscall.CLONE_NEWCGROUP,
		Pdeathsig: syscall.SIGKILL,
	}
	runtime.LockOSThread() // Pdeathsig follows the thread
	defer runtime.UnlockOSThread()
	if b.ControlPlaneOnly {
		err = cmd.Start()
	} else {
		err = inNewCgroups(b.State, cmd.Start)
	}
	if err == nil {
		err = cmd.Wait()
	}
	if ctx.Err() == nil {
		return fmt.Errorf("running the node: %w", err)
	}
	return nil
}
