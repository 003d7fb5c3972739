package waiter

import (
	"context"
	"fmt"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"example.com/installer/internal/kinds"
	"example.com/installer/kubeclient"
	"example.com/installer/manifests"
)

// WaitForNamed waits for an object that something else makes. The reference is RESOURCE/NAME as kubectl takes it,
// and neither the kind nor the object need exist yet. A nil rule means that of the kind.
func (w *Waiter) WaitForNamed(ctx context.Context, namespace, reference string, ready *Rule) error {
	resource, name, _ := strings.Cut(reference, "/")
	if resource == "" || name == "" || strings.Contains(name, "/") {
		return fmt.Errorf("waiting for %q: write the object as RESOURCE/NAME", reference)
	}
	n := &namedObject{waiter: w, resource: resource, namespace: namespace, name: name, ready: ready}
	return w.wait(ctx, &gate{id: manifests.ID{Kind: resource, Namespace: namespace, Name: name}, judge: n.judge})
}

// WaitForAPIService waits until an APIService exists, is Available, and its group is in the client's catalog.
func (w *Waiter) WaitForAPIService(ctx context.Context, name string) error {
	return w.WaitForNamed(ctx, "", kinds.APIService.String()+"/"+name, nil)
}

// namedObject is the gate of whichever object has a name.
type namedObject struct {
	waiter                    *Waiter
	resource, namespace, name string
	ready                     *Rule

	awaited bool // it has been seen missing, so it is new when it comes
	tracker *tracker
}

func (n *namedObject) judge(ctx context.Context, v *view) (verdict, error) {
	var resource kubeclient.Resource
	known, err := v.discovered(ctx, func(catalog *kubeclient.Catalog) (found bool) {
		resource, found = findNamed(catalog, n.resource)
		return found
	})
	if !known {
		return waiting("the cluster does not serve such a kind"), err
	}
	if !resource.Namespaced {
		n.namespace = ""
	}
	v.gate.rename(manifests.NewID(resource.GroupVersionKind().GroupKind(), n.namespace, n.name))
	covered := named(resource.GroupVersionKind(), n.namespace, n.name)
	found, err := v.all(ctx, covered)
	if len(found) == 0 {
		n.awaited = true
		return waiting("does not exist"), err
	}
	return n.judgeObject(ctx, v, covered, found[0])
}

func (n *namedObject) judgeObject(ctx context.Context, v *view, covered scope, object *unstructured.Unstructured) (verdict, error) {
	if n.tracker == nil || n.tracker.Object.GetUID() != object.GetUID() {
		isNew := n.awaited || time.Since(object.GetCreationTimestamp().Time) < reportingTime
		n.tracker = n.waiter.track(Target{Object: object, Ready: n.ready, Changed: isNew && isSilent(object)}, newBatch())
		n.tracker.batch.scopes[placeOf(object)] = covered
		n.tracker.replaceable = true
	}
	if n.tracker.readiness == nil {
		return passed(), nil
	}
	return n.tracker.judge(ctx, v)
}

// findNamed adds to Catalog.Named the form that has a version: "deployments.v1.apps".
func findNamed(catalog *kubeclient.Catalog, name string) (kubeclient.Resource, bool) {
	resource, found := catalog.Named(name)
	if parts := strings.SplitN(name, ".", 3); !found && len(parts) == 3 {
		if resource, found = catalog.Named(parts[0] + "." + parts[2]); found {
			resource, err := catalog.Find(resource.GroupVersionKind().GroupKind().WithVersion(parts[1]))
			return resource, err == nil
		}
	}
	return resource, found
}
