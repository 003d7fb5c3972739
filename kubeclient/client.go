// Package kubeclient talks to one API server: it connects, discovers, reads, applies and deletes.
// Every request goes through TryRunCommand.
package kubeclient

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"sync/atomic"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
)

// DefaultConcurrency is enough to keep a small API server busy, and little enough not to swamp it.
const DefaultConcurrency = 32

const (
	// requestTimeout is a little over the API server's own limit, so that its answer comes first.
	requestTimeout = 70 * time.Second
	// startupGrace is how long after a lost connection the server may be one that has just started.
	startupGrace = 10 * time.Second
)

// Options tune a Client.
type Options struct {
	Retry Retry
	// Concurrency bounds the reads and writes of objects that are in flight; 0 means DefaultConcurrency.
	Concurrency int
	// Warn, if set, receives the API server's warnings.
	Warn func(message string)
}

// Client is a connection to one cluster. It is safe for concurrent use.
type Client struct {
	config *rest.Config
	typed  kubernetes.Interface
	raw    rest.Interface
	retry  Retry
	slots  chan struct{}

	discovery  discoveryCache
	fence      atomic.Pointer[Fence]
	lastOutage atomic.Pointer[time.Time]
}

// Connect returns a client with no client-side throttle. It sends no request.
func Connect(config *rest.Config, options Options) (*Client, error) {
	c := &Client{retry: options.Retry, slots: make(chan struct{}, cmp.Or(options.Concurrency, DefaultConcurrency))}
	c.config = rest.CopyConfig(config)
	c.config.QPS, c.config.RateLimiter = -1, nil
	c.config.WarningHandler, c.config.WarningHandlerWithContext = nil, warnings(options.Warn)

	wrapped := rest.CopyConfig(c.config)
	wrapped.Wrap(func(next http.RoundTripper) http.RoundTripper { return transport{next: next, client: c} })
	shared, err := rest.HTTPClientFor(wrapped)
	if err == nil {
		c.typed, err = kubernetes.NewForConfigAndClient(wrapped, shared)
	}
	if err == nil {
		c.raw, err = rest.UnversionedRESTClientForConfigAndClient(dynamic.ConfigFor(wrapped), shared)
	}
	if err != nil {
		return nil, fmt.Errorf("connecting to %s: %w", config.Host, err)
	}
	return c, nil
}

// Config returns the settings of the connection, for requests that need one of their own.
func (c *Client) Config() *rest.Config { return rest.CopyConfig(c.config) }

// Typed returns the clients of the built-in kinds. Call them inside Try.
func (c *Client) Typed() kubernetes.Interface { return c.typed }

// Try is TryRunCommand with the client's settings. It also retries a 403 from an API server that is starting,
// which refuses everything until it has read its roles. After a lost connection it waits at the fence,
// so that an outage costs a run that holds a lock no retries.
func (c *Client) Try(ctx context.Context, command func(context.Context) error) error {
	return TryRunCommand(ctx, c.retry, func(ctx context.Context) error {
		err := command(ctx)
		switch {
		case apierrors.IsForbidden(err) && c.mayBeStarting():
			return temporary{err}
		case IsTemporary(err) && isLostConnection(err):
			if refusal := c.passFence(ctx); refusal != nil {
				return fmt.Errorf("%w: %w", refusal, err)
			}
		}
		return err
	})
}

// Call is Try for a single request that returns a value. Each attempt has a deadline, so it does not suit a watch.
func Call[T any](ctx context.Context, c *Client, request func(context.Context) (T, error)) (T, error) {
	var result T
	err := c.Try(ctx, func(ctx context.Context) (err error) {
		ctx, cancel := context.WithTimeout(ctx, requestTimeout)
		defer cancel()
		result, err = request(ctx)
		return err
	})
	return result, err
}

func (c *Client) mayBeStarting() bool {
	outage := c.lastOutage.Load()
	return outage != nil && time.Since(*outage) < startupGrace
}

// quietKey marks a context whose requests' warnings are of no use to the user.
type quietKey struct{}

type warnings func(string)

func (warn warnings) HandleWarningHeaderWithContext(ctx context.Context, code int, _, text string) {
	if warn != nil && code == 299 && text != "" && ctx.Value(quietKey{}) == nil {
		warn(text)
	}
}
