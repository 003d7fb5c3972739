//go:build unix

package e2e

import (
	"crypto/rand"
	"encoding/base64"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"example.com/installer/test/faultproxy"
)

// lockedWord puts the value "word" in a component's ConfigMaps.
const lockedWord = `overrides: [{match: {kind: ConfigMap}, patch: {data: {word: "${values.word}"}}}]`

// writeLockedApp writes an installation that makes the ConfigMap "early", waits until the test has made the one named
// signal, and then makes "late". Both hold the value "word".
func (s *site) writeLockedApp(signal string) {
	s.t.Helper()
	s.write("early.yaml", configMap("early", ""))
	s.write("late.yaml", configMap("late", ""))
	s.configure(`
values: {word: default}
components:
  - {name: early, manifests: [early.yaml], ` + lockedWord + `, wait: [{object: configmap/` + signal + `}]}
  - {name: late, needs: [early], manifests: [late.yaml], ` + lockedWord + `}`)
}

// lockHolder is an init of writeLockedApp's installation.
type lockHolder struct {
	*proxiedRun
	changes atomic.Int64
}

// startLockHolder returns when the run is waiting for its signal.
func (s *site) startLockHolder(args ...string) *lockHolder {
	s.t.Helper()
	h := &lockHolder{proxiedRun: s.proxied(append([]string{"init"}, args...)...)}
	var waiting atomic.Bool
	h.proxy.Before(func(request faultproxy.Request) faultproxy.Fault {
		if changesCluster(request) {
			h.changes.Add(1)
		}
		if request.Query.Has("watch") && strings.HasSuffix(request.Path, "/configmaps") {
			waiting.Store(true)
		}
		return faultproxy.None
	})
	h.begin()
	s.eventually(func(t *assert.CollectT) { assert.True(t, waiting.Load(), "%s", h.run) })
	return h
}

func (h *lockHolder) pid() string { return fmt.Sprintf("pid %d,", h.command.Process.Pid) }

func (s *site) requireLockHeldBy(h *lockHolder) {
	s.t.Helper()
	lease := s.lockLease()
	require.NotNil(s.t, lease, "the lock is gone")
	require.Contains(s.t, *lease.Spec.HolderIdentity, h.pid())
}

// goOnAsAdvised runs the command that a stopped run has suggested, and requires it to succeed.
func (s *site) goOnAsAdvised(stopped *run) {
	s.t.Helper()
	advice := regexp.MustCompile(`to go on: installer (.*)`).FindStringSubmatch(stopped.output())
	require.NotNil(s.t, advice, "no advice from %s", stopped)
	s.ok(strings.Fields(advice[1])...).omits("locked by")
}

func TestASecondRunIsRefusedNamingTheHolderOfTheLock(t *testing.T) {
	s := newSite(t)
	s.writeLockedApp("signal")
	first := s.startLockHolder()
	host, err := os.Hostname()
	require.NoError(t, err)

	for _, args := range [][]string{{"init", "--set", "word=second"}, {"deinit", "--name", s.name, "--yes"}} {
		second := s.proxied(args...)
		second.begin().exits(2).says("another run is working on "+s.name, "init by ", host, first.pid(), "nothing was changed")
		require.Zero(t, second.proxy.Counts().Writes)
	}
	s.ok("init", "--dry-run") // looking needs no lock
	s.requireLockHeldBy(first)

	s.apply(configMap("signal", ""))
	first.exits(0)
	require.Equal(t, "default", s.get("configmap/late", ".data.word"))
	require.Nil(t, s.lockLease())
}

func TestOfTwoRunsThatFindADeadRunsLockOnlyOneTakesItOver(t *testing.T) {
	s := newSite(t)
	s.writeLockedApp("signal")
	dead := s.startLockHolder()
	dead.signal(os.Kill)
	dead.exits(-1)
	s.requireLockHeldBy(dead)

	ended := make(chan *run, 2)
	for range 2 {
		r := s.start("init")
		go func() { ended <- r.wait() }()
	}
	loser := <-ended // the winner cannot end before its signal
	require.Equal(t, 2, loser.code, "%s", loser)
	loser.says("another run is working on")

	s.apply(configMap("signal", ""))
	winner := <-ended
	require.Equal(t, 0, winner.code, "%s", winner)
	winner.says(dead.pid(), "took over the lock")
	loser.says(fmt.Sprintf("pid %d,", winner.command.Process.Pid))
	require.True(t, s.exists("configmap/late"))
	require.Nil(t, s.lockLease())
}

func TestARunThatSleptThroughATakeoverWritesNothingMore(t *testing.T) {
	s := newSite(t)
	s.writeLockedApp("first-signal")
	sleeper := s.startLockHolder("--set", "word=stale")
	sleeper.signal(syscall.SIGSTOP)

	s.writeLockedApp("second-signal")
	successor := s.startLockHolder("--set", "word=fresh")
	s.apply(configMap("first-signal", "")) // so the sleeper wakes with its next write due
	before := sleeper.changes.Load()
	sleeper.signal(syscall.SIGCONT)

	sleeper.exits(1).says("lost its lock", successor.pid())
	require.Equal(t, before, sleeper.changes.Load(), "it wrote without the lock")
	s.requireLockHeldBy(successor)

	s.apply(configMap("second-signal", ""))
	successor.exits(0)
	require.Equal(t, "fresh fresh", s.kubectl("get", "configmaps", "early", "late", "-o", "jsonpath={.items[*].data.word}"))
}

func TestARunWhoseLeaseIsDeletedWritesNothingMore(t *testing.T) {
	s := newSite(t)
	s.writeLockedApp("signal")
	holder := s.startLockHolder()
	before := holder.changes.Load()

	s.deleteLockLease()
	holder.exits(1).says("lost its lock", "deleted")
	require.Equal(t, before, holder.changes.Load(), "it wrote without the lock")
	require.Nil(t, s.lockLease())

	s.apply(configMap("signal", ""))
	s.goOnAsAdvised(holder.run)
	require.True(t, s.exists("configmap/late"))
}

func TestCtrlCDuringInitStopsCleanlyAndSaysHowToGoOn(t *testing.T) {
	s := newSite(t)
	s.writeLockedApp("signal")
	holder := s.startLockHolder("--set", "word=chosen")

	holder.signal(os.Interrupt)
	holder.exits(1).says("interrupted").omits("context canceled")
	require.Nil(t, s.lockLease())
	require.False(t, s.exists("configmap/late"))
	s.start("status", "--name", s.name).wait().says("interrupted")

	s.apply(configMap("signal", ""))
	s.goOnAsAdvised(holder.run)
	require.Equal(t, "chosen", s.get("configmap/late", ".data.word"))
}

func TestCtrlCWhileAnAnswerIsOutstandingLeavesNoLockAndNoOrphan(t *testing.T) {
	t.Parallel()
	for name, match := range map[string]func(faultproxy.Request) bool{
		"the lock":   func(request faultproxy.Request) bool { return request.IsWrite() && concernsLock(request) },
		"the record": writeTo("/kube-system/secrets"),
		"an object":  writeTo("/configmaps/early"),
	} {
		t.Run(name, func(t *testing.T) {
			s := newSite(t)
			s.kubectl("create", "namespace", s.name)
			s.writeLockedApp("signal")
			p := s.proxied("init")
			p.proxy.After(func(request faultproxy.Request, _ int) faultproxy.Fault {
				if !match(request) || !p.struck.CompareAndSwap(nil, &request) {
					return faultproxy.None
				}
				p.signal(os.Interrupt)
				return faultproxy.DropAfter
			})

			p.begin().exits(1).says("interrupted", "to go on").omits("context canceled")
			require.Nil(t, s.lockLease())
			s.ok("deinit", "--name", s.name, "--yes")
			require.False(t, s.exists("configmap/early"))
			require.Zero(t, len(s.storedRecordParts()))
		})
	}
}

func TestCtrlCDuringDeinitStopsCleanlyAndSaysHowToGoOn(t *testing.T) {
	s := newSite(t)
	s.kubectl("create", "namespace", s.name)
	s.writeLockedApp("signal")
	s.apply(configMap("signal", ""))
	s.ok("init")
	s.kubectl("patch", "configmap/late", "-p", `{"metadata": {"finalizers": ["example.com/slow"]}}`)
	r := s.start("deinit", "--name", s.name, "--yes")
	r.awaitOutput("example.com/slow")

	require.NoError(t, r.command.Process.Signal(os.Interrupt))
	r.exits(1).says("interrupted").omits("context canceled")
	require.Nil(t, s.lockLease())
	require.True(t, s.exists("configmap/early"))
	s.start("status", "--name", s.name).wait().says("interrupted")

	s.kubectl("patch", "configmap/late", "-p", `{"metadata": {"finalizers": null}}`)
	s.goOnAsAdvised(r)
	require.False(t, s.exists("configmap/early"))
	require.Zero(t, len(s.storedRecordParts()))
}

// largeRecord is an installation whose record holds a large value, and whose ConfigMap "label" shows a small one.
type largeRecord struct{ *site }

func newLargeRecord(t *testing.T) largeRecord {
	s := newSite(t)
	s.kubectl("create", "namespace", s.name)
	s.write("app.yaml", configMap("label", ""))
	s.configure("values: {blob: none, word: none}\ncomponents: [{name: app, manifests: [app.yaml], " + lockedWord + "}]")
	t.Cleanup(func() {
		_, _ = s.tryKubectl("", "-n", "kube-system", "delete", "secrets", "-l", "installer/record="+s.name)
	})
	return largeRecord{s}
}

// newBlob fills the file "blob" with what takes three parts even when compressed.
func (l largeRecord) newBlob() {
	noise := make([]byte, 2<<20)
	_, _ = rand.Read(noise) // it never fails
	blob := []byte(base64.StdEncoding.EncodeToString(noise))
	require.NoError(l.t, os.WriteFile(filepath.Join(l.dir, "blob"), blob, 0o600))
}

// killedAfterRecordWrite reports whether the run had so many writes to its record.
func (l largeRecord) killedAfterRecordWrite(n int, args ...string) bool {
	l.t.Helper()
	l.t.Log("killing after write", n)
	p := l.proxied(args...).killAt(true, fromMatch(n, writeTo("/kube-system/secrets")))
	if p.begin().wait(); p.struck.Load() == nil {
		require.Equal(l.t, 0, p.code, "%s", p.run)
		return false
	}
	l.deleteLockLease()
	return true
}

func TestAKillBetweenTheWritesOfALargeRecordLeavesTheOldOneOrTheNew(t *testing.T) {
	l := newLargeRecord(t)
	l.newBlob()
	stored := "first"
	l.ok("init", "--set-file", "blob=blob", "--set", "word="+stored)

	outcomes := map[bool]int{}
	for n := 1; ; n++ {
		l.newBlob()
		offered := "attempt-" + strconv.Itoa(n)
		if !l.killedAfterRecordWrite(n, "init", "--set-file", "blob=blob", "--set", "word="+offered) {
			break
		}
		l.ok("init", "--reuse-values")
		found := l.get("configmap/label", ".data.word")
		require.Contains(t, []string{stored, offered}, found)
		outcomes[found == offered]++
		stored = found
		assert.Equal(t, 3, len(l.storedRecordParts()), "parts after a kill at write %d and a plain run", n)
	}
	require.Len(t, outcomes, 2, "kills on both sides of the head's write")
}

func TestAKillWhileALargeRecordIsRemovedLeavesNoPartBehind(t *testing.T) {
	l := newLargeRecord(t)
	l.newBlob()
	for n := 1; ; n++ {
		l.ok("init", "--set-file", "blob=blob")
		killed := l.killedAfterRecordWrite(n, "deinit", "--name", l.name, "--yes")
		l.ok("deinit", "--name", l.name, "--yes")
		require.False(t, l.exists("configmap/label"))
		require.Zero(t, len(l.storedRecordParts()))
		if !killed {
			require.Greater(t, n, 3, "the record had too few parts")
			return
		}
	}
}
