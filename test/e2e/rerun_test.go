package e2e

import (
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"example.com/installer/test/cluster"
	"example.com/installer/test/faultproxy"
)

// stopAfterEachPhase has stop end one run after each phase in turn, at the first write of the next one. So each run
// has to get past all that the earlier ones left, a node port among it. Then one plain run has to converge.
func stopAfterEachPhase(t *testing.T, stop func(c *chaosSite, at func(faultproxy.Request) bool)) {
	c := newChaosSite(newSite(t))
	c.app([]string{configMap("outdated", "a: b")})
	c.ok("init")
	release := chaosV1(c.nodePort)
	c.app(append(release.all(), "{apiVersion: v1, kind: Namespace, metadata: {name: @NAME@-more}}"),
		"certificates: ["+chaosCA+", "+chaosLeaf+"]", chaosPassword)

	in := "/namespaces/" + c.name + "/"
	configuration := func(request faultproxy.Request) bool {
		return writeTo(in+"configmaps")(request) || writeTo(in+"services")(request)
	}
	var workloadsWritten atomic.Bool
	for _, step := range []struct {
		phase string
		next  func(faultproxy.Request) bool
		made  string
	}{
		{"preflight", writeTo("/namespaces/" + c.name + "-more"), "configmap/outdated"},
		{"namespaces", writeTo("/customresourcedefinitions"), "namespace/@NAME@-more"},
		{"crds", writeTo(in + "serviceaccounts"), "crd/" + widgets},
		{"rbac", writeTo(in + "secrets"), "serviceaccount/moved"},
		{"secrets", configuration, "secret/db"},
		{"config", writeTo("/validatingwebhookconfigurations"), "service/web"},
		{"webhooks", writeTo(in + "statefulsets"), "validatingwebhookconfiguration/@NAME@"},
		{"statefulsets", writeTo(in + "deployments"), "statefulset/db"},
		{"deployments", func(request faultproxy.Request) bool {
			if writeTo(in + "deployments")(request) {
				workloadsWritten.Store(true)
			}
			return workloadsWritten.Load() && writeTo("/validatingwebhookconfigurations")(request)
		}, "deployment/hook"},
		{"admission", writeTo(in + "widgets"), "job/migrate"},
		{"resources", writeTo(in + "configmaps/outdated"), widgets + "/changed"},
	} {
		t.Log("stopping after", step.phase)
		stop(c, step.next)
		require.True(t, c.exists(step.made), "%s after %s", step.made, step.phase)
		require.NoError(t, c.noteGenerated())
		if step.phase == "admission" {
			c.requireWebhookClosed()
			c.awaitWebhook()
		}
	}
	require.True(t, c.exists("configmap/outdated"), "a run pruned before its end")

	t.Log("stopping after prune")
	var pruned atomic.Bool
	stop(c, func(request faultproxy.Request) bool {
		if writeTo(in + "configmaps/outdated")(request) {
			pruned.Store(true)
		}
		return pruned.Load() && writeTo("/kube-system/secrets")(request)
	})

	c.ok("init")
	c.requireInstalled(release)
	require.Empty(t, c.changesOfRun("init"))
}

func TestARunThatIsKilledAfterEachPhaseInTurnConverges(t *testing.T) {
	stopAfterEachPhase(t, func(c *chaosSite, at func(faultproxy.Request) bool) {
		c.proxied("init").killAt(false, at).dies()
		c.deleteLockLease()
	})
}

func TestARunThatFailsAfterEachPhaseInTurnConverges(t *testing.T) {
	stopAfterEachPhase(t, func(c *chaosSite, at func(faultproxy.Request) bool) {
		p := c.proxied("init", "--retries", "4")
		p.failOn(at, func(int) faultproxy.Fault { return faultproxy.ServerError })
		p.begin().exits(1).says("injected fault", "to go on: installer init")
		require.Nil(t, c.lockLease(), "a run that failed kept its lock")
	})
}

// failOn gives the requests that match a fault by their number, from 1. What it returns tells when each of them came.
func (p *proxiedRun) failOn(match func(faultproxy.Request) bool, fault func(attempt int) faultproxy.Fault) (attempts func() []time.Time) {
	var mu sync.Mutex
	var times []time.Time
	p.proxy.Before(func(request faultproxy.Request) faultproxy.Fault {
		mu.Lock()
		defer mu.Unlock()
		if !match(request) {
			return faultproxy.None
		}
		times = append(times, time.Now())
		return fault(len(times))
	})
	return func() []time.Time {
		mu.Lock()
		defer mu.Unlock()
		return times
	}
}

func TestAWriteThatMeetsTemporaryFaultsIsSentAgainUntilItSucceeds(t *testing.T) {
	t.Parallel()
	for _, fault := range []faultproxy.Fault{faultproxy.ServerError, faultproxy.TooManyRequests, faultproxy.DropBefore, faultproxy.DropAfter} {
		t.Run(string(fault), func(t *testing.T) {
			s := newSite(t)
			s.app([]string{configMap("unlucky", "a: b")})
			p := s.proxied("init", "-o", "json")
			attempts := p.failOn(writeTo("/configmaps/unlucky"), func(attempt int) faultproxy.Fault {
				if attempt <= 3 {
					return fault
				}
				return faultproxy.None
			})

			require.Equal(t, "create", p.begin().exits(0).result().actions()["ConfigMap/unlucky"])
			require.Equal(t, "b", s.get("configmap/unlucky", ".data.a"))
			times := attempts()
			require.Len(t, times, 4)
			if fault == faultproxy.TooManyRequests {
				for i := range 3 {
					require.GreaterOrEqual(t, times[i+1].Sub(times[i]), time.Second, "Retry-After was not honoured")
				}
			}
			require.Empty(t, s.changesOfRun("init"))
		})
	}
}

func TestARunWhoseRetriesAreSpentFailsWithTheLastRealError(t *testing.T) {
	t.Parallel()
	for _, test := range []struct {
		earlier, last faultproxy.Fault
		says, omits   string
	}{
		{faultproxy.TooManyRequests, faultproxy.ServerError, "Internal error occurred: injected fault", "too many requests"},
		{faultproxy.ServerError, faultproxy.TooManyRequests, "too many requests", "Internal error"},
		{faultproxy.ServerError, faultproxy.DropBefore, "the connection was dropped", "Internal error"},
	} {
		t.Run(string(test.last), func(t *testing.T) {
			s := newSite(t)
			s.app([]string{configMap("unlucky", "a: b")})
			p := s.proxied("init", "--retries", "2", "-o", "json")
			attempts := p.failOn(writeTo("/configmaps/unlucky"), func(attempt int) faultproxy.Fault {
				if attempt <= 2 {
					return test.earlier
				}
				return test.last
			})

			problems := p.begin().exits(1).result().Errors
			require.Len(t, attempts(), 3)
			require.Len(t, problems, 1)
			require.Contains(t, problems[0].Message, "unlucky")
			require.Contains(t, problems[0].Message, test.says)
			require.NotContains(t, problems[0].Message, test.omits)

			s.ok("init")
			require.True(t, s.exists("configmap/unlucky"))
		})
	}
}

func TestAnInvalidObjectFailsAtOnceWithOneRequest(t *testing.T) {
	t.Parallel()
	for resource, test := range map[string]struct {
		manifest, says string
		code           int
	}{
		"services":   {service("broken", 70000, 80), "spec.ports[0].port", 2}, // preflight tries these out
		"configmaps": {configMap("broken", "not a key: b"), "not a key", 1},
	} {
		t.Run(resource, func(t *testing.T) {
			s := newSite(t)
			s.app([]string{test.manifest})
			p := s.proxied("init")
			attempts := p.failOn(func(request faultproxy.Request) bool {
				return request.Method != http.MethodGet && strings.Contains(request.Path, "/"+resource)
			}, func(int) faultproxy.Fault { return faultproxy.None })

			p.begin().exits(test.code).says("app.yaml", "broken", test.says)
			require.Len(t, attempts(), 1)
		})
	}
}

func TestARunThatCannotReadItsRecordOrItsPasswordWritesNothing(t *testing.T) {
	s := newSite(t)
	s.app([]string{configMap("settings", "a: b")}, chaosPassword)
	s.ok("init")

	for _, namespace := range []string{"kube-system", s.name} {
		p := s.proxied("init", "--retries", "1")
		p.failOn(func(request faultproxy.Request) bool {
			return request.Method == http.MethodGet && strings.Contains(request.Path, "/namespaces/"+namespace+"/secrets")
		}, func(int) faultproxy.Fault { return faultproxy.ServerError })
		s.withoutWriting(func() { p.begin().exits(1).says("injected fault") })
	}
}

func TestARunOutlastsARestartOfTheAPIServer(t *testing.T) {
	t.Parallel()
	s := newSiteOn(t, cluster.ControlPlane(t))
	s.write("writing.yaml", configMap("during", "a: b"))
	s.write("waiting.yaml", configMap("before", "a: b"))
	s.write("later.yaml", widgetCRD, widget("after", 1))
	s.configure(`
components:
  - {name: writing, manifests: [writing.yaml]}
  - {name: waiting, manifests: [waiting.yaml], wait: [{object: configmap/signal}]}
  - {name: later, needs: [writing, waiting], manifests: [later.yaml]}`)

	// The restart meets one component in a watch, and the other in a write.
	p := s.proxied("init")
	var writing, watching atomic.Bool
	down := make(chan struct{})
	p.proxy.Before(func(request faultproxy.Request) faultproxy.Fault {
		if request.Query.Has("watch") && strings.HasSuffix(request.Path, "/configmaps") {
			watching.Store(true)
		}
		if writeTo("/configmaps/during")(request) {
			writing.Store(true)
			select {
			case <-down:
			case <-t.Context().Done():
			}
		}
		return faultproxy.None
	})
	r := p.begin()
	s.eventually(func(t *assert.CollectT) { assert.True(t, writing.Load() && watching.Load(), "%s", r) })
	restarted := make(chan error, 1)
	go func() { restarted <- s.cluster.RestartAPIServer(t.Context()) }()
	s.eventually(func(t *assert.CollectT) {
		_, err := s.api.Discovery().ServerVersion()
		assert.True(t, err != nil || len(restarted) > 0)
	})
	close(down)
	require.NoError(t, <-restarted)
	s.apply(configMap("signal", ""))

	r.exits(0)
	require.True(t, s.exists("configmap/during"))
	require.True(t, s.exists(widgets+"/after"))
	require.Nil(t, s.lockLease())
	require.Empty(t, s.changesOfRun("init"))
}

func TestAFailedUpgradeLeavesAllThatTheHealthyVersionHad(t *testing.T) {
	s := newSite(t)
	s.write("old.yaml", configMap("of-dropped-component", "a: b"))
	v1 := func() {
		s.write("app.yaml", workload{name: "server", pod: chaosStopsNow}.deployment(), service("server", 80, 8080), configMap("dropped", "a: b"), chaosFrozen("one"))
		s.configure("components: [{name: app, manifests: [app.yaml]}, {name: old, manifests: [old.yaml]}]")
	}
	identities := func() string {
		return s.kubectl("get", "deployment/server", "service/server", "configmap/dropped", "configmap/frozen", "configmap/of-dropped-component",
			"-o", "jsonpath={.items[*].metadata.uid}") + " " + s.kubectl("get", "pods", "-l", "app=server", "-o", "name")
	}
	v1()
	s.ok("init")
	healthy := identities()

	for _, v2 := range []struct{ manifest, says string }{
		{workload{name: "migrate", spec: "backoffLimit: 0", container: `args: [exit, "1", no such table]`}.job(), "no such table"},
		{workload{name: "server", image: "installer.test/NOT A NAME", pod: chaosStopsNow}.deployment(), "NOT A NAME"},
		{strings.Replace(chaosFrozen("two"), "{a: ", "{not a key: ", 1), "not a key"}, // a replacement that the server would refuse
	} {
		s.app([]string{configMap("added", "a: b"), v2.manifest})
		s.exits(1, "init").says(v2.says, "nothing was removed")
		require.Subset(t, strings.Fields(identities()), strings.Fields(healthy))
		require.Equal(t, "1", s.get("deployment/server", ".status.availableReplicas"))
	}

	v1()
	s.ok("init")
	require.Subset(t, strings.Fields(identities()), strings.Fields(healthy))
	require.False(t, s.exists("configmap/added"), "what only the failed version had is left")
	require.False(t, s.exists("job/migrate"), "what only the failed version had is left")
}
