package waiter

import (
	"context"
	"fmt"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"example.com/installer/kubeclient"
	"example.com/installer/manifests"
)

// diagnosedByCheck bounds the requests of a Check when a whole installation is down.
const diagnosedByCheck = 20

// WaitForObjects waits until every target is ready. One that is ready as given costs no request.
// The first that cannot recover, is deleted or runs out of time ends the wait for all.
func (w *Waiter) WaitForObjects(ctx context.Context, targets ...Target) error {
	var gates []*gate
	group := newBatch()
	for _, target := range targets {
		tracked := w.track(target, group)
		if first, final := tracked.asGiven(); !final {
			gates = append(gates, tracked.join(first))
		} else if target.Done != nil {
			target.Done()
		}
	}
	return w.wait(ctx, gates...)
}

// Check returns the targets that are not ready as given, the first twenty of them diagnosed.
// It does not wait, and takes no notice of Changed, Timeout and Done.
func (w *Waiter) Check(ctx context.Context, targets ...Target) ([]Pending, error) {
	var findings []finding
	for _, target := range targets {
		result, err := w.check(ctx, target)
		if err != nil {
			return nil, fmt.Errorf("checking %s: %w", manifests.IDOf(target.Object), err)
		}
		if !result.ready {
			findings = append(findings, finding{result.pending(manifests.IDOf(target.Object)), result.explain})
		}
	}
	diagnoses := diagnose(ctx, w.client, findings[:min(len(findings), diagnosedByCheck)], withLogs)
	var pending []Pending
	for i, found := range findings {
		if i < len(diagnoses) {
			found.Pending = found.with(diagnoses[i].lines(), diagnoses[i].log)
		}
		pending = append(pending, found.Pending)
	}
	return pending, context.Cause(ctx)
}

func (w *Waiter) check(ctx context.Context, target Target) (verdict, error) {
	tracked := w.track(Target{Object: target.Object, Ready: target.Ready}, nil)
	result, final := tracked.asGiven()
	switch {
	case final || target.Ready != nil:
		return result, nil
	case result.ready:
		return w.checkServed(ctx, target.Object)
	}
	return w.excuseClaim(ctx, target.Object, result)
}

func (w *Waiter) checkServed(ctx context.Context, object *unstructured.Unstructured) (verdict, error) {
	for _, discover := range []func(context.Context) (*kubeclient.Catalog, error){w.client.Discover, w.client.Rediscover} {
		if catalog, err := discover(ctx); err != nil || isServed(catalog, object) {
			return passed(), err
		}
	}
	return notServed(), nil
}
