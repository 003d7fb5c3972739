package waiter

import (
	"context"
	"errors"
	"time"

	"example.com/installer/kubeclient"
)

const (
	shortestPause = 20 * time.Millisecond
	longestPause  = time.Second
)

// pace spaces out the attempts at something that cannot be watched. The first is not delayed.
type pace struct{ next time.Duration }

func (p *pace) wait(ctx context.Context) error {
	select {
	case <-ctx.Done():
	case <-time.After(p.next):
	}
	p.next = min(max(2*p.next, shortestPause), longestPause)
	return context.Cause(ctx)
}

// mayPass reports whether an error is temporary, even if the client has spent its retries on it:
// a gate keeps on until its own timeout.
func mayPass(err error) bool {
	for ; err != nil; err = errors.Unwrap(err) {
		if kubeclient.IsTemporary(err) {
			return true
		}
	}
	return false
}
