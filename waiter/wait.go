package waiter

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"k8s.io/klog/v2"
)

// wait holds the gates side by side. It ends when all are ready, or when the first fails or runs out of time.
func (w *Waiter) wait(ctx context.Context, gates ...*gate) error {
	if len(gates) == 0 {
		return nil
	}
	// client-go would log each request that the end of the wait cuts short.
	holding, stop := context.WithCancel(klog.NewContext(ctx, klog.Logger{}))
	defer stop()
	c := &call{gates: gates, outcomes: make(chan outcome, len(gates)), reporter: newReporter(w), started: time.Now()}
	shared := newSources(holding, w.client)
	for _, g := range gates {
		g.timeout = cmp.Or(g.timeout, time.Duration(w.timeout.Load()))
		go func() { c.outcomes <- outcome{g, g.hold(holding, newView(shared, g))} }()
	}
	return c.run(holding)
}

// call is the state of one wait. Only the caller's goroutine touches it.
type call struct {
	gates    []*gate // those not yet ready, as of the last tick
	outcomes chan outcome
	reporter *reporter
	started  time.Time
}

type outcome struct {
	gate *gate
	err  error
}

func (c *call) run(ctx context.Context) error {
	ticker := time.NewTicker(tick)
	defer ticker.Stop()
	for open := len(c.gates); open > 0; {
		select {
		case <-ctx.Done():
			return c.interrupted(ctx)
		case <-ticker.C:
			c.gates = slices.DeleteFunc(c.gates, (*gate).isReady)
			if err := c.expire(ctx); err != nil {
				return err
			}
			c.reporter.update(ctx, c.gates)
		case ended := <-c.outcomes:
			if err := c.settle(ctx, ended); err != nil {
				return err
			}
			open--
		}
	}
	c.reporter.send(nil)
	return nil
}

func (c *call) settle(ctx context.Context, ended outcome) error {
	switch {
	case ctx.Err() != nil:
		return c.interrupted(ctx)
	case ended.err != nil:
		return ended.err
	case !ended.gate.isReady():
		return &Error{Pending: c.reporter.final(ctx, c.where(func(g *gate) bool { return g.snapshot().Failed }))}
	case ended.gate.done != nil:
		ended.gate.done()
	}
	return nil
}

// expire returns the error of the gates whose time is up, if there are any.
func (c *call) expire(ctx context.Context) error {
	elapsed := time.Since(c.started)
	late := c.where(func(g *gate) bool { return g.timeout <= elapsed })
	if len(late) == 0 {
		return nil
	}
	return &Error{After: late[0].timeout, Pending: c.reporter.final(ctx, late)}
}

func (c *call) interrupted(ctx context.Context) error {
	var names []string
	for _, g := range c.where(func(g *gate) bool { return !g.isReady() }) {
		names = append(names, g.snapshot().Object.String())
	}
	return fmt.Errorf("waiting for %s: %w", cmp.Or(someOf(names), "a gate"), context.Cause(ctx))
}

func (c *call) where(holds func(*gate) bool) []*gate {
	return slices.DeleteFunc(slices.Clone(c.gates), func(g *gate) bool { return !holds(g) })
}
