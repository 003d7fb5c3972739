// Package parallel does the same work on many items at once.
package parallel

import (
	"context"
	"errors"

	"golang.org/x/sync/errgroup"
)

// most bounds the memory of work that is under way. The client bounds the requests.
const most = 256

// Each calls work for every item, whether or not others fail, and joins the errors in the order of the items.
// Once ctx has ended it starts no more, and returns only the reason.
func Each[T any](ctx context.Context, items []T, work func(T) error) error {
	problems := make([]error, len(items))
	var group errgroup.Group
	group.SetLimit(most)
	for i, item := range items {
		group.Go(func() error {
			if ctx.Err() == nil {
				problems[i] = work(item)
			}
			return nil
		})
	}
	_ = group.Wait()
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return errors.Join(problems...)
}
