package waiter

import (
	"context"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"example.com/installer/internal/kinds"
)

// mayYetReport reports whether the object is a custom resource that looks ready only because it is new.
func (t *tracker) mayYetReport(object *unstructured.Unstructured) bool {
	return t.Changed && t.Ready == nil && isSilent(object) && isCustom(kindOf(object))
}

// awaitReport passes an object that looks ready, once its controller has had time to say otherwise.
func (t *tracker) awaitReport(ctx context.Context, v *view, object *unstructured.Unstructured) (verdict, error) {
	if !t.mayYetReport(object) || !time.Now().Before(t.patience) {
		return passed(), nil
	}
	if reports, err := t.waiter.declaresConditions(ctx, object.GroupVersionKind()); !reports {
		return passed(), err
	}
	v.againIn(time.Until(t.patience))
	return waiting("its controller has not reported yet"), nil
}

// declaresConditions reports whether the schema of a kind has status.conditions, which is the only sign that a
// controller will report. It is false if the kind has no CRD, or we may not read it.
func (w *Waiter) declaresConditions(ctx context.Context, kind schema.GroupVersionKind) (bool, error) {
	versions, err := w.reportsConditions.get(kind.GroupKind(), func() (map[string]bool, error) {
		crd, err := w.definitionOf(ctx, kind)
		if err != nil && (mayPass(err) || ctx.Err() != nil) {
			return nil, err
		}
		return versionsWithConditions(crd), nil
	})
	return versions[kind.Version], err
}

func (w *Waiter) definitionOf(ctx context.Context, kind schema.GroupVersionKind) (*unstructured.Unstructured, error) {
	resource, err := resolve(ctx, w.client, kind)
	if err != nil {
		return nil, err
	}
	definitions, err := w.client.Resource(ctx, kinds.CRD.WithVersion("v1"))
	if err != nil {
		return nil, err
	}
	return w.client.Get(ctx, definitions, "", resource.GroupResource().String())
}

func versionsWithConditions(crd *unstructured.Unstructured) map[string]bool {
	if crd == nil {
		return nil
	}
	declared := map[string]bool{}
	field, _, _ := unstructured.NestedFieldNoCopy(crd.Object, "spec", "versions") // schemas are too large to convert
	versions, _ := field.([]any)
	for _, entry := range versions {
		version, _ := entry.(map[string]any)
		name, _ := version["name"].(string)
		_, declared[name], _ = unstructured.NestedFieldNoCopy(version,
			"schema", "openAPIV3Schema", "properties", "status", "properties", "conditions")
	}
	return declared
}
