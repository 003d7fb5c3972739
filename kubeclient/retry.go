package kubeclient

import (
	"context"
	"errors"
	"math/rand/v2"
	"sync/atomic"
	"time"
)

const (
	firstDelay    = 50 * time.Millisecond
	longestDelay  = 8 * time.Second
	longestAdvice = time.Minute
)

// DefaultRetries outlasts a restart of the API server: the delays add up to about a minute.
const DefaultRetries = 15

// Retry bounds TryRunCommand.
type Retry struct {
	// Retries is how many times a command is run again after its first failure.
	Retries int
	// Also, if set, picks further errors to retry.
	Also func(error) bool
	// Notify, if set, is told of each failure that will be retried.
	Notify func(err error, delay time.Duration)
}

// TryRunCommand runs command until it succeeds, fails for good (see IsTemporary), or has used up its retries.
// Delays grow exponentially up to a cap, with jitter, and are never shorter than the server's Retry-After.
// It returns the command's last error; if ctx ends first, joined with the reason.
func TryRunCommand(ctx context.Context, retry Retry, command func(context.Context) error) error {
	var advice retryAdvice
	attemptCtx := context.WithValue(ctx, adviceKey{}, &advice)
	var last error
	for attempt := 0; ; attempt++ {
		err := command(attemptCtx)
		if err != nil && ctx.Err() != nil {
			return errors.Join(context.Cause(ctx), last)
		}
		if err == nil || !IsTemporary(err) && (retry.Also == nil || !retry.Also(err)) {
			return err
		}
		if attempt >= retry.Retries {
			return exhausted{err}
		}
		last = err
		delay := max(backoff(attempt), min(time.Duration(advice.Swap(0)), longestAdvice))
		if retry.Notify != nil {
			retry.Notify(err, delay)
		}
		select {
		case <-ctx.Done():
			return errors.Join(context.Cause(ctx), last)
		case <-time.After(delay):
		}
	}
}

func backoff(attempt int) time.Duration {
	delay := min(firstDelay<<min(attempt, 20), longestDelay)
	return delay/2 + rand.N(delay/2)
}

// retryAdvice carries a Retry-After header from the transport to TryRunCommand.
type retryAdvice struct{ atomic.Int64 }

type adviceKey struct{}

// exhausted is an error whose retries are spent, so that nested commands do not multiply them.
type exhausted struct{ error }

func (e exhausted) Unwrap() error { return e.error }
