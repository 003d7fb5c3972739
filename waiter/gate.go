package waiter

import (
	"context"
	"fmt"
	"sync"
	"time"

	"example.com/installer/manifests"
)

// judge gives a gate's verdict. It is called again, never concurrently, when something that it read through the
// view has changed. An error that may pass is shown and the judge asked again; any other ends the wait.
type judge func(context.Context, *view) (verdict, error)

// gate is one thing that a call waits for.
type gate struct {
	judge   judge
	timeout time.Duration // 0 means the waiter's
	done    func()        // may be nil

	mu      sync.Mutex
	id      manifests.ID
	verdict verdict
	trouble error            // why the last judgement came to nothing
	mirrors map[*mirror]bool // what the judge has read
}

// hold judges the gate until it is ready or has failed.
func (g *gate) hold(ctx context.Context, v *view) error {
	var retries pace
	for {
		result, err := g.judge(ctx, v)
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		if err != nil && !mayPass(err) {
			return fmt.Errorf("waiting for %s: %w", g.snapshot().Object, err)
		}
		g.record(result, err)
		switch {
		case err != nil:
			err = retries.wait(ctx)
		case result.ready || result.failed:
			return nil
		default:
			err = v.awaitChange(ctx)
		}
		if err != nil {
			return err
		}
	}
}

func (g *gate) record(result verdict, trouble error) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.trouble = trouble; trouble == nil {
		g.verdict = result
	}
}

func (g *gate) rename(id manifests.ID) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.id = id
}

func (g *gate) reads(m *mirror) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.mirrors == nil {
		g.mirrors = map[*mirror]bool{}
	}
	g.mirrors[m] = true
}

// finding is the state of a gate, and the means to learn more.
type finding struct {
	Pending
	explain explainer
}

func (g *gate) snapshot() finding {
	g.mu.Lock()
	defer g.mu.Unlock()
	result, trouble := g.verdict, g.trouble
	for m := range g.mirrors {
		if trouble == nil && !m.scope.optional {
			trouble = m.lastTrouble()
		}
	}
	if trouble != nil {
		result = result.because("cannot read its state: " + trouble.Error())
	}
	if result.summary == "" {
		result.summary = "no answer yet"
	}
	return finding{Pending: result.pending(g.id), explain: result.explain}
}

func (g *gate) isReady() bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.verdict.ready
}
