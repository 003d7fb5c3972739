package waiter

import (
	"context"
	"reflect"
	"slices"
	"time"
)

const (
	// tick is how often progress and timeouts are looked at. Readiness does not wait for it.
	tick = 100 * time.Millisecond

	firstDiagnosis = 2 * time.Second
	diagnosisEvery = 4 * time.Second

	diagnosedWhileWaiting = 5
	diagnosedOnFailure    = 10
)

// reporter tells of the gates of one call, while they wait and when they fail.
type reporter struct {
	waiter *Waiter
	sent   []Pending

	causes  map[*gate][]string      // from the last diagnosis
	due     time.Time               // of the next one; zero while one is under way
	results chan map[*gate][]string // a diagnosis runs aside, so that it never delays readiness
}

func newReporter(w *Waiter) *reporter {
	return &reporter{waiter: w, due: time.Now().Add(firstDiagnosis), results: make(chan map[*gate][]string, 1)}
}

func (r *reporter) update(ctx context.Context, gates []*gate) {
	if r.waiter.progress == nil || len(gates) == 0 {
		return
	}
	select {
	case r.causes = <-r.results:
		r.due = time.Now().Add(diagnosisEvery)
	default:
	}
	if !r.due.IsZero() && time.Now().After(r.due) {
		r.due = time.Time{}
		go r.diagnoseAside(ctx, slices.Clone(gates[:min(len(gates), diagnosedWhileWaiting)]))
	}
	pending := make([]Pending, len(gates))
	for i, g := range gates {
		pending[i] = g.snapshot().with(r.causes[g], nil)
	}
	r.send(pending)
}

func (r *reporter) diagnoseAside(ctx context.Context, gates []*gate) {
	causes := map[*gate][]string{}
	for i, d := range diagnose(ctx, r.waiter.client, snapshots(gates), withoutLogs) {
		causes[gates[i]] = d.lines()
	}
	r.results <- causes
}

func (r *reporter) send(pending []Pending) {
	if !reflect.DeepEqual(pending, r.sent) {
		r.sent = pending
		r.waiter.progress(slices.Clone(pending))
	}
}

// final diagnoses the gates that end a call. Where the cluster no longer answers, what was found earlier stands.
func (r *reporter) final(ctx context.Context, gates []*gate) []Pending {
	findings := snapshots(gates)
	diagnoses := diagnose(ctx, r.waiter.client, findings[:min(len(findings), diagnosedOnFailure)], withLogs)
	pending := make([]Pending, len(gates))
	for i, found := range findings {
		pending[i] = found.with(r.causes[gates[i]], nil)
		if i < len(diagnoses) && (diagnoses[i].err == nil || len(r.causes[gates[i]]) == 0) {
			pending[i] = found.with(diagnoses[i].lines(), diagnoses[i].log)
		}
	}
	return pending
}

func snapshots(gates []*gate) []finding {
	findings := make([]finding, len(gates))
	for i, g := range gates {
		findings[i] = g.snapshot()
	}
	return findings
}

func (f finding) with(causes, log []string) Pending {
	pending := f.Pending
	pending.Causes, pending.Log = slices.Concat(pending.Causes, causes), log
	return pending
}
