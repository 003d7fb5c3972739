package waiter

import (
	"cmp"
	"context"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"example.com/installer/internal/kinds"
	"example.com/installer/manifests"
)

// reportingTime is how long a controller is given to notice a change that nothing else would show it has seen.
const reportingTime = 10 * time.Second

// tracker is the gate of one Target.
type tracker struct {
	Target
	waiter    *Waiter
	batch     *batch
	readiness readiness
	// patience is when a controller that has not reported is no longer expected to.
	patience time.Time
	// replaceable is set if a successor of the same name would do, so that deletion is no failure.
	replaceable bool
}

func (w *Waiter) track(target Target, group *batch) *tracker {
	timeout := cmp.Or(target.Timeout, time.Duration(w.timeout.Load()))
	return &tracker{
		Target: target, waiter: w, batch: group, readiness: readinessOf(target),
		patience: time.Now().Add(min(reportingTime, timeout/2)),
	}
}

func (t *tracker) id() manifests.ID { return manifests.IDOf(t.Object) }

// asGiven judges the target without a request. It is final if the target is ready and there is nothing to ask.
func (t *tracker) asGiven() (result verdict, final bool) {
	if t.readiness == nil {
		return passed(), true
	}
	result = t.judgeSighting(sighting{object: t.Object})
	return result, result.ready && !t.awaitsDiscovery() && !t.mayYetReport(t.Object)
}

// join adds the target to the watches of its batch, and returns its gate. All must join before any is judged.
func (t *tracker) join(first verdict) *gate {
	t.batch.scopes.add(t.Object)
	if t.awaitsDiscovery() {
		t.batch.expect(t.id())
	}
	first.ready, first.failed = false, first.failed && !t.Changed && kindOf(t.Object) != kinds.Deployment // the judge has the last word
	return &gate{id: t.id(), verdict: first, judge: t.judge, timeout: t.Timeout, done: t.Done}
}

func (t *tracker) judge(ctx context.Context, v *view) (verdict, error) {
	if result, settled, err := t.withoutWatching(ctx); settled || err != nil {
		return result, err
	}
	seen, err := t.look(ctx, v)
	if err != nil {
		return verdict{}, err
	}
	switch result := t.judgeSighting(seen); {
	case t.Ready != nil || isLeaving(seen):
		return result, nil
	case result.failed:
		return t.doubtFailure(v, seen.object, result), nil
	case result.ready && t.awaitsDiscovery():
		return t.batch.awaitServed(ctx, v, seen.object)
	case result.ready:
		return t.awaitReport(ctx, v, seen.object)
	default:
		return t.judgeSurroundings(ctx, v, seen.object, result)
	}
}

// withoutWatching settles the targets that an answer which all of their kind share can settle.
func (t *tracker) withoutWatching(ctx context.Context) (result verdict, settled bool, err error) {
	switch {
	case t.Ready != nil || t.Object.GetDeletionTimestamp() != nil:
	case kindOf(t.Object) == kinds.Claim:
		result, err = t.waiter.excuseClaim(ctx, t.Object, verdict{})
	case t.mayYetReport(t.Object):
		var reports bool
		reports, err = t.waiter.declaresConditions(ctx, t.Object.GroupVersionKind())
		result.ready = !reports
	case t.awaitsDiscovery() && t.readiness(t.Object).ready:
		catalog, failed := t.waiter.client.Discover(ctx)
		if result.ready, err = failed == nil && isServed(catalog, t.Object), failed; result.ready {
			t.batch.arrive(t.id())
		}
	}
	return result, result.ready, err
}

// look returns the latest state. A Job may have finished and deleted itself unseen, so its own history is replayed:
// that may reach back far enough where the watch that it shares with older objects did not.
func (t *tracker) look(ctx context.Context, v *view) (sighting, error) {
	seen, err := v.latest(ctx, t.batch.scopes.of(t.Object), t.Object)
	if err == nil && seen.missed && kindOf(t.Object) == kinds.Job {
		own := scopes{}
		own.add(t.Object)
		return v.latest(ctx, own.of(t.Object), t.Object)
	}
	return seen, err
}

func isLeaving(seen sighting) bool { return seen.gone || seen.object.GetDeletionTimestamp() != nil }

func (t *tracker) judgeSighting(seen sighting) verdict {
	result := t.readiness(seen.object).explainedBy(explainObject(seen.object))
	isJob := kindOf(seen.object) == kinds.Job
	switch {
	case !isLeaving(seen), isJob && (result.ready || result.failed):
		return result
	case t.replaceable:
		return waiting("being deleted")
	case isJob && seen.missed:
		return failure("outcome unknown").because("it is gone, and the API server no longer has its history")
	case seen.gone:
		return failure("deleted while waiting")
	}
	return failure("being deleted").because(finalizersOf(seen.object))
}

// judgeSurroundings looks beyond an object that is not ready, for a reason to stop waiting.
func (t *tracker) judgeSurroundings(ctx context.Context, v *view, object *unstructured.Unstructured, result verdict) (verdict, error) {
	if reason := unusableImageOf(ctx, v, object); reason != "" {
		return failure("%s", reason).explainedBy(result.explain), nil
	}
	return t.waiter.excuseClaim(ctx, object, result)
}
