package kubeclient

import (
	"context"
	"net/http"
	"strconv"
	"strings"
	"time"

	utilnet "k8s.io/apimachinery/pkg/util/net"
)

// Fence is asked before each write. It may block, and the write is not sent if it returns an error.
type Fence func(context.Context) error

// SetFence makes every later write of this client, through any of its interfaces, pass the fence.
func (c *Client) SetFence(fence Fence) { c.fence.Store(&fence) }

// Unfenced returns a context whose writes skip the fence. It is for the lock that the fence stands on.
func Unfenced(ctx context.Context) context.Context {
	return context.WithValue(ctx, unfencedKey{}, true)
}

type unfencedKey struct{}

// fenced is a fence's refusal.
type fenced struct{ error }

func (e fenced) Unwrap() error { return e.error }

func (c *Client) passFence(ctx context.Context) error {
	fence := c.fence.Load()
	if fence == nil || ctx.Value(unfencedKey{}) != nil {
		return nil
	}
	switch err := (*fence)(ctx); {
	case err == nil:
		return nil
	case ctx.Err() != nil:
		return ctx.Err()
	default:
		return fenced{err}
	}
}

type transport struct {
	next   http.RoundTripper
	client *Client
}

func (t transport) RoundTrip(request *http.Request) (*http.Response, error) {
	ctx := request.Context()
	if isWrite(request) {
		if err := t.client.passFence(ctx); err != nil {
			if request.Body != nil {
				_ = request.Body.Close()
			}
			return nil, err
		}
	}
	response, err := t.next.RoundTrip(request)
	if err != nil {
		if ctx.Err() == nil {
			t.client.lastOutage.Store(new(time.Now()))
		}
		if utilnet.IsConnectionReset(err) || utilnet.IsProbableEOF(err) {
			err = errDropped // client-go would recognise the original, and retry a GET by itself
		}
		return nil, err
	}
	// client-go retries by itself when it sees this header. Hand it to TryRunCommand, the only retry layer.
	if seconds, err := strconv.Atoi(response.Header.Get("Retry-After")); err == nil {
		response.Header.Del("Retry-After")
		if advice, ok := ctx.Value(adviceKey{}).(*retryAdvice); ok {
			advice.Store(int64(time.Duration(seconds) * time.Second))
		}
	}
	return response, nil
}

// WrappedRoundTripper lets client-go find the TLS settings and idle connections below.
func (t transport) WrappedRoundTripper() http.RoundTripper { return t.next }

func isWrite(request *http.Request) bool {
	return request.Method != http.MethodGet && !request.URL.Query().Has("dryRun") &&
		!strings.Contains(request.URL.Path, "/apis/authorization.k8s.io/")
}
