package node

import (
	"fmt"
	"log"
	"os"
	"os/signal"
	"path/filepath"
	"sync"
	"syscall"
	"time"

	"example.com/installer/test/cluster/internal/state"
)

const (
	restartDelay = 3 * time.Second
	maxCrashes   = 3
)

// supervisor restarts programs that end. As process 1 it also reaps orphans, so
// nothing else in this process may wait for a child once it exists.
type supervisor struct {
	state  state.State
	failed chan error

	mu      sync.Mutex
	running map[int]*process
}

type process struct {
	command []string
	crashes int
	killed  bool
	ended   chan struct{}
}

func newSupervisor(s state.State) *supervisor {
	programs := &supervisor{state: s, failed: make(chan error, 1), running: map[int]*process{}}
	children := make(chan os.Signal, 1)
	signal.Notify(children, syscall.SIGCHLD)
	go func() {
		for range children {
			programs.reap()
		}
	}()
	return programs
}

func (s *supervisor) start(commands ...[]string) {
	for _, command := range commands {
		s.spawn(command, 0)
	}
}

func (s *supervisor) spawn(command []string, crashes int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	name := filepath.Base(command[0])
	output, err := os.OpenFile(s.state.Path("log", name+".out"), os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o600)
	if err != nil {
		s.fail(err)
		return
	}
	defer func() { _ = output.Close() }()
	path := command[0]
	if path == name {
		path = state.Tool(name)
	}
	pid, err := syscall.ForkExec(path, command, &syscall.ProcAttr{
		Dir: s.state.Dir, Env: os.Environ(), Files: []uintptr{os.Stdin.Fd(), output.Fd(), output.Fd()},
	})
	if err != nil {
		s.fail(fmt.Errorf("starting %s: %w", name, err))
		return
	}
	s.running[pid] = &process{command: command, crashes: crashes, ended: make(chan struct{})}
}

func (s *supervisor) reap() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for {
		var status syscall.WaitStatus
		pid, _ := syscall.Wait4(-1, &status, syscall.WNOHANG, nil)
		if pid <= 0 {
			return
		}
		p := s.running[pid]
		if p == nil {
			continue
		}
		delete(s.running, pid)
		close(p.ended)
		if !p.killed {
			p.crashes++
			log.Printf("%s ended with status %d", p.command[0], status.ExitStatus())
		}
		if p.crashes >= maxCrashes {
			s.fail(fmt.Errorf("%s crashed %d times", p.command[0], p.crashes))
			continue
		}
		time.AfterFunc(restartDelay, func() { s.spawn(p.command, p.crashes) })
	}
}

// kill returns when the program is dead. It is restarted like any other.
func (s *supervisor) kill(command []string) {
	var victim *process
	s.mu.Lock()
	for pid, p := range s.running {
		if p.command[0] == command[0] {
			victim, p.killed = p, true
			_ = syscall.Kill(pid, syscall.SIGKILL) // cannot fail for a child that is not reaped yet
		}
	}
	s.mu.Unlock()
	if victim != nil {
		<-victim.ended
	}
}

func (s *supervisor) fail(err error) {
	select {
	case s.failed <- err:
	default:
	}
}
