package e2e

import (
	"net/http"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/stretchr/testify/require"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	typedv1 "k8s.io/client-go/kubernetes/typed/coordination/v1"

	"example.com/installer/test/faultproxy"
)

// lostAnswerWait is how long a kill waits for an answer that the server may never give.
const lostAnswerWait = 10 * time.Second

// proxiedRun is a run behind a proxy of its own, so that no request of an earlier run is taken for one of its.
type proxiedRun struct {
	*run
	proxy   *faultproxy.Proxy
	started chan struct{}
	// struck is the request at which the run got its signal, if it did.
	struck atomic.Pointer[faultproxy.Request]
}

// proxied prepares a run. Set the proxy's hooks, then call begin.
func (s *site) proxied(args ...string) *proxiedRun {
	p := &proxiedRun{run: s.command(args...), proxy: faultproxy.New(s.t, s.kubeconfig), started: make(chan struct{})}
	p.command.Env = append(p.command.Env, "KUBECONFIG="+p.proxy.Kubeconfig) // the last one counts
	return p
}

func (p *proxiedRun) begin() *run {
	p.t.Helper()
	defer close(p.started)
	require.NoError(p.t, p.command.Start())
	return p.run
}

// signal may be called from a hook.
func (p *proxiedRun) signal(signal os.Signal) {
	<-p.started
	_ = p.command.Process.Signal(signal) // a run that has already ended shows in its exit code
}

// killAt has the run killed at the first request that matches, before or after the server does the work.
// The match is called for one request at a time.
func (p *proxiedRun) killAt(after bool, match func(faultproxy.Request) bool) *proxiedRun {
	var mu sync.Mutex
	p.proxy.Before(func(request faultproxy.Request) faultproxy.Fault {
		mu.Lock()
		defer mu.Unlock()
		if p.struck.Load() != nil {
			return faultproxy.DropBefore
		}
		if !match(request) {
			return faultproxy.None
		}
		p.struck.Store(&request)
		// A read changes nothing either way, and may never be answered: a wait that is over cancels its watches.
		if after && request.IsWrite() {
			time.AfterFunc(lostAnswerWait, func() { p.signal(os.Kill) })
			return faultproxy.DropAfter // whatever the rates say, it reaches the server
		}
		p.signal(os.Kill)
		return faultproxy.DropBefore
	})
	p.proxy.After(p.killIfStruck)
	return p
}

func (p *proxiedRun) killIfStruck(request faultproxy.Request, _ int) faultproxy.Fault {
	if struck := p.struck.Load(); struck != nil && struck.N == request.N {
		p.signal(os.Kill)
	}
	return faultproxy.None
}

// dies runs the installer, and requires that killAt's request came.
func (p *proxiedRun) dies() {
	p.t.Helper()
	p.begin().exits(-1)
	require.NotNil(p.t, p.struck.Load(), "it hung: %s", p.run)
}

// changesOfRun runs the installer, requires it to succeed, and returns its writes, the lock aside.
// Unlike the audit log, this costs the same however much the cluster has been used.
func (s *site) changesOfRun(args ...string) []string {
	s.t.Helper()
	var mu sync.Mutex
	var changes []string
	p := s.proxied(args...)
	p.proxy.Before(func(request faultproxy.Request) faultproxy.Fault {
		mu.Lock()
		defer mu.Unlock()
		if changesCluster(request) {
			changes = append(changes, request.Method+" "+request.Path)
		}
		return faultproxy.None
	})
	p.begin().exits(0)
	mu.Lock()
	defer mu.Unlock()
	return changes
}

func concernsLock(request faultproxy.Request) bool { return strings.Contains(request.Path, "/leases") }

func releasesLock(request faultproxy.Request) bool {
	return concernsLock(request) && request.Method == http.MethodDelete
}

// changesCluster reports whether a request stores or deletes something other than the lock.
func changesCluster(request faultproxy.Request) bool {
	return request.IsWrite() && !concernsLock(request) && !strings.HasPrefix(request.Path, "/apis/authorization.k8s.io/")
}

// writeTo matches the writes whose path has a text in it.
func writeTo(path string) func(faultproxy.Request) bool {
	return func(request faultproxy.Request) bool {
		return changesCluster(request) && strings.Contains(request.Path, path)
	}
}

// fromMatch passes over the first n-1 requests that match.
func fromMatch(n int, match func(faultproxy.Request) bool) func(faultproxy.Request) bool {
	var seen atomic.Int64
	return func(request faultproxy.Request) bool { return match(request) && seen.Add(1) >= int64(n) }
}

func (s *site) lockLeases() typedv1.LeaseInterface {
	return s.api.CoordinationV1().Leases(metav1.NamespaceSystem)
}

// lockLease returns the installation's Lease, or nil.
func (s *site) lockLease() *coordinationv1.Lease {
	s.t.Helper()
	lease, err := s.lockLeases().Get(s.t.Context(), "installer."+s.name, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return nil
	}
	require.NoError(s.t, err)
	return lease
}

// deleteLockLease also spares a test that kills many runs the wait for each takeover.
func (s *site) deleteLockLease() {
	s.t.Helper()
	require.NoError(s.t, s.lockLeases().Delete(s.t.Context(), "installer."+s.name, metav1.DeleteOptions{}))
}

// storedRecordParts returns the Secrets of the installation's record, spare ones included.
func (s *site) storedRecordParts() []corev1.Secret {
	s.t.Helper()
	list, err := s.api.CoreV1().Secrets(metav1.NamespaceSystem).List(s.t.Context(), metav1.ListOptions{LabelSelector: "installer/record=" + s.name})
	require.NoError(s.t, err)
	return list.Items
}
