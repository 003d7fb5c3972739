package waiter_test

import (
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/rest"

	"example.com/installer/test/cluster"
	"example.com/installer/waiter"
)

const expiredEvent = `{"type": "ERROR", "object": {"kind": "Status", "status": "Failure", "reason": "Expired", "code": 410}}`

var errRefused = &net.OpError{Op: "dial", Net: "tcp", Err: syscall.ECONNREFUSED}

func answer(request *http.Request, code int, body string) *http.Response {
	return &http.Response{StatusCode: code, Request: request, Header: http.Header{}, Body: io.NopCloser(strings.NewReader(body))}
}

// unreachable makes every request a failure of the test.
func unreachable(t *testing.T) func(*rest.Config) {
	return func(config *rest.Config) {
		intercept(config, func(request *http.Request, _ http.RoundTripper) (*http.Response, error) {
			t.Errorf("unexpected request %s", request.URL)
			return nil, errors.ErrUnsupported
		})
	}
}

func TestAWatchOutlastsEveryKindOfOutage(t *testing.T) {
	b := newBench(t)
	b.defineWidgets(anySchema)
	faults := make(chan func(*http.Request) (*http.Response, error), 10)
	respond := func(code int, body string) {
		//nolint:unparam // other faults of this type do fail
		faults <- func(request *http.Request) (*http.Response, error) { return answer(request, code, body), nil }
	}
	respond(http.StatusOK, `{"type": "MODIFIED", "obj`)
	respond(http.StatusTooManyRequests, "")
	respond(http.StatusInternalServerError, "")
	faults <- func(*http.Request) (*http.Response, error) { return nil, errRefused }
	respond(http.StatusForbidden, "") // as a restarted server does, before it has read its roles
	respond(http.StatusGone, "")
	respond(http.StatusOK, expiredEvent)
	b.connect(func(config *rest.Config) {
		intercept(config, func(request *http.Request, next http.RoundTripper) (*http.Response, error) {
			if request.URL.Query().Has("watch") && len(faults) > 0 {
				return (<-faults)(request)
			}
			return next.RoundTrip(request)
		})
	})

	widget := b.patch(b.widget("a"), withCondition("Ready", "False", "Starting"))
	wait := b.startFor(widget)
	require.Eventually(t, func() bool { return len(faults) == 0 }, patience, 20*time.Millisecond)
	b.patch(widget, withCondition("Ready", "True", "Up"))
	wait.succeeds()
}

func TestAGateOutlastsARestartOfTheAPIServer(t *testing.T) {
	t.Parallel()
	own := cluster.ControlPlane(t)
	b := benchOn(t, own)
	b.defineWidgets(anySchema)
	widget := b.patch(b.widget("a"), withCondition("Ready", "False", "Starting"))
	held := b.patch(b.widget("held"), hold)
	ready, gone := b.startFor(widget), b.startDeletion(held)
	gone.shows("finalizer example.com/hold")

	require.NoError(t, own.RestartAPIServer(t.Context()))
	b.patch(widget, withCondition("Ready", "True", "Up"))
	ready.succeeds()
	assert.Empty(t, gone.result, "a kind that is being loaded again is not gone")
	b.patch(held, release)
	gone.succeeds()
}

func TestNotBeingAllowedToWatchFailsAtOnce(t *testing.T) {
	b := newBench(t)
	b.connectAs("deployments")
	err := b.waitFor(b.job("later", "suspend: true,", succeeds))
	assert.True(t, apierrors.IsForbidden(err), err)
	assert.ErrorContains(t, err, "waiting for Job "+b.namespace+"/later")
}

func TestCancellationReturnsItsCause(t *testing.T) {
	b := newBench(t)
	job, interrupted := b.job("later", "suspend: true,", succeeds), errors.New("interrupted")
	ctx, cancel := context.WithCancelCause(t.Context())
	wait := b.start(func(context.Context) error { return b.waiter.WaitForObjects(ctx, waiter.Target{Object: job}) })
	wait.shows("suspended")
	cancel(interrupted)
	assert.ErrorIs(t, <-wait.result, interrupted)
}

func TestTheAPIIsAwaitedThroughItsStart(t *testing.T) {
	b := newBench(t)
	var stage atomic.Int32
	b.connect(func(config *rest.Config) {
		intercept(config, func(request *http.Request, next http.RoundTripper) (*http.Response, error) {
			switch {
			case stage.Load() == 0:
				return nil, errRefused
			case stage.Load() == 1:
				return answer(request, http.StatusInternalServerError, "[+]ping ok\n[-]etcd failed: reason withheld\n"), nil
			case request.URL.Path == "/readyz":
				return answer(request, http.StatusForbidden, ""), nil
			}
			return next.RoundTrip(request)
		})
	})
	wait := b.start(b.waiter.WaitForAPI)
	wait.shows("connection refused")
	stage.Add(1)
	wait.shows("failing checks: etcd")
	stage.Add(1)
	wait.succeeds()
	assert.NotEmpty(t, b.sent("/version"))
}

func TestWhatWaitingCannotMendFailsTheAPIGateAtOnce(t *testing.T) {
	for want, adjust := range map[string]func(*rest.Config){
		"certificate": func(config *rest.Config) { config.ServerName = "another.invalid" },
		"credentials": func(config *rest.Config) {
			*config = *rest.AnonymousClientConfig(config)
			config.BearerToken = "wrong"
		},
		"no such host": func(config *rest.Config) {
			config.Dial = func(context.Context, string, string) (net.Conn, error) {
				return nil, &net.OpError{Op: "dial", Err: &net.DNSError{Err: "no such host", IsNotFound: true}}
			}
		},
	} {
		t.Run(want, func(t *testing.T) {
			b := newBench(t)
			require.NoError(t, b.waiter.WaitForAPI(t.Context()))
			b.connect(adjust)
			err := b.waiter.WaitForAPI(t.Context())
			require.ErrorContains(t, err, want)
			assert.NotErrorAs(t, err, new(*waiter.Error))
		})
	}
}
