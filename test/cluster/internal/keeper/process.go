package keeper

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strconv"
	"syscall"

	"example.com/installer/test/cluster/internal/state"
)

// Process is a keeper that this process started.
type Process struct {
	lifeline io.WriteCloser
	done     chan struct{}
	err      error
}

// Start starts the keeper of a saved state.
func Start(ctx context.Context, s state.State) (*Process, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	lock, err := createLock(s)
	if err != nil {
		return nil, err
	}
	defer func() { _ = lock.Close() }()

	var stderr bytes.Buffer
	cmd := exec.CommandContext(context.WithoutCancel(ctx), self, s.Dir)
	cmd.Args[0] = processName
	cmd.Dir = s.Dir
	cmd.Stderr = &stderr
	cmd.ExtraFiles = []*os.File{lock}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true} // out of reach of signals to the test's process group
	lifeline, err := cmd.StdinPipe()
	if err != nil {
		return nil, err
	}
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	p := &Process{lifeline: lifeline, done: make(chan struct{})}
	go func() {
		if err := cmd.Wait(); err != nil {
			p.err = fmt.Errorf("the cluster's keeper: %w: %s", err, &stderr)
		}
		close(p.done)
	}()
	if _, err := lock.WriteString(strconv.Itoa(cmd.Process.Pid)); err != nil {
		return nil, errors.Join(err, p.Stop())
	}
	return p, nil
}

// Done is closed when the keeper has ended.
func (p *Process) Done() <-chan struct{} { return p.done }

// Detach lets the cluster outlive this process.
func (p *Process) Detach() error {
	_, err := p.lifeline.Write([]byte{1})
	return err
}

// Stop returns when the cluster is gone, with the reason if it had failed.
// It is not for a detached keeper.
func (p *Process) Stop() error {
	_ = p.lifeline.Close() // already closed if the keeper has ended
	<-p.done
	return p.err
}
