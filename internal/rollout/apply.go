package rollout

import (
	"cmp"
	"context"
	"slices"
	"sync"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"example.com/installer/internal/kinds"
	"example.com/installer/internal/outcome"
	"example.com/installer/internal/parallel"
	"example.com/installer/internal/plan"
	"example.com/installer/internal/write"
)

// Apply writes the objects of the current phase in parallel. It tries them all, and returns all errors.
func (c *Component) Apply(ctx context.Context) error {
	now := filter(c.unheld(), func(action *plan.Action) bool {
		if c.awaitsWebhook(action) {
			c.unadmitted = append(c.unadmitted, action)
			return false
		}
		return true
	})
	// The server checks a binding against its role, unless the user may bind anything.
	isBinding := func(action *plan.Action) bool { return kinds.IsBinding(action.GroupKind()) }
	err := c.apply(ctx, slices.DeleteFunc(slices.Clone(now), isBinding))
	if err != nil {
		return err
	}
	return c.apply(ctx, filter(now, isBinding))
}

func (c *Component) apply(ctx context.Context, actions []*plan.Action) error {
	return parallel.Each(ctx, actions, func(action *plan.Action) error {
		if action.GroupKind() != kinds.Namespace {
			return c.applyOne(ctx, action)
		}
		once, _ := c.run.namespaces.LoadOrStore(action, sync.OnceValue(func() error { return c.applyOne(ctx, action) }))
		return once.(func() error)()
	})
}

func (c *Component) applyOne(ctx context.Context, action *plan.Action) error {
	change := outcome.ChangeOf(action)
	if action.Verb.Writes() {
		result, err := c.write(ctx, action, opened(action))
		if err != nil {
			return err
		}
		change = result.Change
		change.Reason = cmp.Or(action.Object.Note, change.Reason)
	}
	if len(action.Open) > 0 {
		c.run.Journal.Notef(c.step, "%s lets requests pass until its backend is up", action.ID)
		for _, held := range filter(c.actions, func(other *plan.Action) bool { return slices.Contains(other.HeldBy, action) }) {
			c.run.Journal.Notef(c.step, "%s waits until that is closed", held.ID)
		}
	}
	change.Step = c.step
	c.run.Journal.Add(change)
	return nil
}

func (c *Component) write(ctx context.Context, action *plan.Action, object *unstructured.Unstructured) (write.Result, error) {
	writer := write.Writer{Client: c.run.Client, Waiter: c.waiter(), Ledger: c.run.Ledger, Installation: c.run.Input.Name, Adopt: c.run.Adopt}
	result, err := writer.Write(ctx, action, object)
	if err != nil {
		return result, err
	}
	if len(action.Open) > 0 { // not yet what the input says
		result.Entry.Input, result.Entry.Applied = "", ""
	}
	c.run.Ledger.Put(result.Entry)
	c.run.latest.Store(action, result.Live)
	return result, nil
}
