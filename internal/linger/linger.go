// Package linger lets work that must not be left half done outlast an interrupt.
package linger

import (
	"context"
	"time"
)

// grace bounds how long an interrupted run goes on.
const grace = 20 * time.Second

// After returns a context that ends only some seconds after ctx does.
func After(ctx context.Context) (context.Context, context.CancelFunc) {
	later, cancel := context.WithCancel(context.WithoutCancel(ctx))
	stop := context.AfterFunc(ctx, func() { time.AfterFunc(grace, cancel) })
	return later, func() { stop(); cancel() }
}
