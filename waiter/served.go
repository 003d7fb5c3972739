package waiter

import (
	"context"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"example.com/installer/internal/kinds"
	"example.com/installer/internal/objects"
	"example.com/installer/kubeclient"
	"example.com/installer/manifests"
)

// stragglerTime is how long a CRD waits for the others of its batch before it asks discovery without them.
const stragglerTime = time.Second

// batch is the targets of one call. They share watches, and one discovery once all their CRDs are established.
type batch struct {
	scopes scopes

	mu       sync.Mutex
	expected map[manifests.ID]bool
	complete chan struct{} // closed when nothing is expected any more
}

func newBatch() *batch {
	return &batch{scopes: scopes{}, expected: map[manifests.ID]bool{}, complete: make(chan struct{})}
}

func (b *batch) expect(id manifests.ID) { b.expected[id] = true }

// arrive reports whether this is the first time that the object has come.
func (b *batch) arrive(id manifests.ID) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	if !b.expected[id] {
		return false
	}
	if delete(b.expected, id); len(b.expected) == 0 {
		close(b.complete)
	}
	return true
}

// awaitServed judges a CRD or APIService that is ready by its own account.
func (b *batch) awaitServed(ctx context.Context, v *view, object *unstructured.Unstructured) (verdict, error) {
	v.gate.record(notServed(), nil)
	if b.arrive(manifests.IDOf(object)) {
		select {
		case <-b.complete:
		case <-time.After(stragglerTime):
		case <-ctx.Done():
		}
	}
	served, err := v.discovered(ctx, func(catalog *kubeclient.Catalog) bool { return isServed(catalog, object) })
	if !served {
		return notServed().explainedBy(explainObject(object)), err
	}
	return passed(), nil
}

func (t *tracker) awaitsDiscovery() bool {
	return t.Ready == nil && (kindOf(t.Object) == kinds.CRD || kindOf(t.Object) == kinds.APIService)
}

func notServed() verdict { return waiting("not in the API server's discovery yet") }

// isServed reports whether the catalog has what a CRD or an APIService adds to the API.
func isServed(catalog *kubeclient.Catalog, object *unstructured.Unstructured) bool {
	if version, ok := objects.Serves(object); ok {
		return catalog.Serves(version)
	}
	definition, _ := objects.Defines(object)
	for _, version := range definition.Served {
		if _, err := catalog.Find(definition.Kind.WithVersion(version)); err != nil {
			return false
		}
	}
	return true
}
