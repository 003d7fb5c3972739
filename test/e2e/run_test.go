package e2e

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// patience bounds whatever a test waits for. It only keeps a broken test from hanging.
const patience = 4 * time.Minute

// run is one run of the installer.
type run struct {
	t              *testing.T
	command        *exec.Cmd
	stdout, stderr syncBuffer
	code           int // -1 after a kill
}

// command prepares a run in the site's folder, with an empty home folder and no terminal.
func (s *site) command(args ...string) *run {
	ctx, cancel := context.WithTimeout(s.t.Context(), patience)
	s.t.Cleanup(cancel)
	r := &run{t: s.t, command: exec.CommandContext(ctx, binary)}
	for _, arg := range args {
		r.command.Args = append(r.command.Args, s.expand(arg))
	}
	r.command.Dir, r.command.Stdout, r.command.Stderr = s.dir, &r.stdout, &r.stderr
	r.command.Env = append([]string{"KUBECONFIG=" + s.kubeconfig, "HOME=" + s.t.TempDir(), "PATH=" + os.Getenv("PATH")}, s.env...)
	return r
}

// start runs the installer in the background.
func (s *site) start(args ...string) *run {
	s.t.Helper()
	r := s.command(args...)
	require.NoError(s.t, r.command.Start())
	return r
}

// exits runs the installer, and requires an exit code.
func (s *site) exits(code int, args ...string) *run {
	s.t.Helper()
	return s.start(args...).exits(code)
}

// ok runs the installer, and requires it to succeed.
func (s *site) ok(args ...string) *run {
	s.t.Helper()
	return s.exits(0, args...)
}

// refuses runs the installer, and requires exit code 2 with nothing written.
func (s *site) refuses(args ...string) (r *run) {
	s.t.Helper()
	s.withoutWriting(func() { r = s.exits(2, args...) })
	return r
}

func (r *run) wait() *run {
	_ = r.command.Wait() // the exit code tells
	r.code = r.command.ProcessState.ExitCode()
	return r
}

func (r *run) exits(code int) *run {
	r.t.Helper()
	require.Equal(r.t, code, r.wait().code, "exit code of %s", r)
	return r
}

// says requires each text in the output, on either stream.
func (r *run) says(texts ...string) *run {
	r.t.Helper()
	for _, text := range texts {
		require.True(r.t, strings.Contains(r.output(), text), "%q is not in the output of %s", text, r)
	}
	return r
}

// omits requires that none of the texts is in the output.
func (r *run) omits(texts ...string) *run {
	r.t.Helper()
	for _, text := range texts {
		require.False(r.t, strings.Contains(r.output(), text), "%q is in the output of %s", text, r)
	}
	return r
}

// awaitOutput waits until a run in the background has printed a text.
func (r *run) awaitOutput(text string) {
	r.t.Helper()
	require.Eventually(r.t, func() bool { return strings.Contains(r.output(), text) }, patience, 10*time.Millisecond,
		"%q did not appear in the output of %s", text, r)
}

// result is the JSON of init, deinit and diff. It is spelled out here, so that a renamed key fails a test.
type result struct {
	Command, Name, Version, Namespace, Status, Resume string

	DryRun     bool
	Summary    map[string]int
	Warnings   []string
	Components []struct {
		Name, Cluster, Status, BlockedBy string
		Phases                           []struct{ Name, Status string }
	}
	Objects []struct {
		Group, Kind, Namespace, Name, Component, Phase, Action, Reason string

		Overridden []struct{ Manager, Field string }
		Fields     []struct {
			Path          string
			Before, After any
		}
	}
	Errors []struct {
		Component, Phase, Message, File, Hint string

		Line        int
		Causes, Log []string
	}
}

// result parses the output of a run with -o json.
func (r *run) result() result {
	r.t.Helper()
	var parsed result
	require.NoError(r.t, json.Unmarshal([]byte(r.stdout.String()), &parsed), "%s", r)
	return parsed
}

// actions returns the action on each object, by "Kind/name".
func (r result) actions() map[string]string {
	actions := map[string]string{}
	for _, object := range r.Objects {
		actions[object.Kind+"/"+object.Name] = object.Action
	}
	return actions
}

func (r *run) output() string { return r.stdout.String() + r.stderr.String() }

func (r *run) String() string {
	return fmt.Sprintf("installer %s\n--- stderr\n%s--- stdout\n%s", strings.Join(r.command.Args[1:], " "), &r.stderr, &r.stdout)
}

type syncBuffer struct {
	mu     sync.Mutex
	buffer bytes.Buffer
}

func (b *syncBuffer) Write(data []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.buffer.Write(data)
}

func (b *syncBuffer) String() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.buffer.String()
}
